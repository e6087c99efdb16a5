#!/usr/bin/env bats
# The size of a text view, and programs that depend on it.

load helpers

# Runs a command on a fresh mount of a text that stat will not measure, and on a plain copy.
assert_as_on_a_copy() { # COMMAND: it finds the file as $1
    enter large/large.h5
    assert_equal "$(xattr d/table.csv h5.size_exact)" 0
    assert_same_output timeout 120 sh -c "$1" - d/table.csv -- sh -c "$1" - "${SOURCE%/*}/table.csv"
    cd /
    unmount_h5
}

# shellcheck disable=SC2016 # for sh to expand
@test "readers of the start, the end and the whole get what a plain copy gives" {
    for command in 'cat $1' 'head $1' 'head -c 100000 $1' 'head -n -1 $1' 'head -c-7 $1' \
        'head --lines=-2 $1' 'head --lines -2 $1' 'tail $1' 'tail -c 12345 $1' 'wc -c <$1' 'tac $1' \
        'grep -c "row 35" $1' 'awk -F, "{s += \$2} END {print s}" $1'; do
        assert_as_on_a_copy "$command"
    done
}

# shellcheck disable=SC2016
@test "so do programs that copy or map it" {
    export COPY=$BATS_TEST_TMPDIR/copy
    for command in 'cp $1 $COPY.$$ && cat $COPY.$$' 'cat $1 >$COPY.$$ && cat $COPY.$$' 'tar -cPf - $1 | tar -xPOf -' \
        'rsync $1 $COPY.$$ && cat $COPY.$$' \
        '$PYTHON -c "import mmap; f = open(\"$1\"); print(mmap.mmap(f.fileno(), 0, prot=1)[:])"' \
        '$PYTHON -c "import shutil; shutil.copyfile(\"$1\", \"$COPY.$$\")" && cat $COPY.$$'; do
        assert_as_on_a_copy "$command"
    done
}

listed() { # FILE: its mode and size, as ls shows them
    local mode size
    read -r mode _ _ _ size _ < <(ls -ln "$1")
    echo "$mode $size"
}

@test "ls gets a marked estimate past the allowance, and stat the exact size" {
    enter large/large.h5
    exact=$(stat -c %s "${SOURCE%/*}/matrix.csv")
    assert_equal "$(listed medium.csv)" "-r--r--r-- $(seq 200000 | wc -c)"
    assert_equal "$(stat -c %s title.{csv,raw} names.csv d/small.csv | xargs)" "6 5 6 6"
    decoded=$(counter chunks_decoded)
    read -r mode size < <(listed matrix.csv)
    assert_equal "$mode $(xattr matrix.csv h5.size_exact)" "-r--r--r-T 0"
    ((size > exact * 3 / 4 && size < exact * 5 / 4))
    assert_at_most $(($(counter chunks_decoded) - decoded)) 12
    assert_equal "$(stat -c '%A %s' matrix.csv)" "-r--r--r-- $exact"
    assert_equal "$(listed matrix.csv)" "-r--r--r-- $exact"
    cmp matrix.csv "${SOURCE%/*}/matrix.csv"
}

@test "stat of a text that cannot be measured succeeds, and open gives the error" {
    enter costly_reads/costly_reads.h5
    assert_equal "$(stat -c '%A %s' torn.csv)" "-r--r--r-T 1"
    assert_fails_with "Input/output error" tar cf "$BATS_TEST_TMPDIR/tar" torn.csv
}

@test "text_size=exact makes ls measure, and streamers= says who need not wait" {
    enter large/large.h5 text_size=exact,streamers=dd
    dd if=d/table.csv count=1 status=none | grep -q id,value
    assert_at_most "$(counter chunks_decoded)" 2
    assert_equal "$(listed d/table.csv)" "-r--r--r-- $(stat -c %s "${SOURCE%/*}/table.csv")"
}

@test "a PyTables table has its header, and ls and head do not read its 17.6 GB array through" {
    enter pytables/pytables.h5
    assert_equal "$(xattr . CLASS)" GROUP
    assert_equal "$(head -n 2 table.csv | xargs) $(wc -l <table.csv)" "fcount,start,tid 0,1,2 128397"
    ls -l
    assert_equal "$(head -c 1000 array.csv | cut -d, -f1-3)" 0.5,1.5,2.5
    assert_at_most "$(counter bytes_read)" 5000000
}

has_progress() {
    [[ $(xattr "$1" h5.progress) == [1-9]*% ]]
}

@test "a long open says why, shows progress, outlasts a handled signal, and ends at Ctrl-C" {
    enter busy/busy.h5 readers=1
    "$PYTHON" - 3>&- <<'SCRIPT' &
import ctypes, signal
for number in signal.SIGUSR1, signal.SIGINT:
    signal.signal(number, lambda *_: None)
ctypes.CDLL(None).open(b"long.csv", 0)
SCRIPT
    opener=$!
    wait_until has_progress long.csv
    pause_readers
    kill -USR1 $opener
    wait_until grep -q 'long.csv: measuring.*: python.* waits.*streamers=+python.*mount with -b' "$LOG"
    run ! has_ended $opener
    kill -INT $opener
    wait_until has_ended $opener
    has_progress long.csv
    assert_equal "$(xattr long.csv h5.size_exact)" 0
}

# It opens once, and catches every signal that it is sent.
CATCHER='import ctypes, signal
for name in "INT", "TERM", "HUP", "CHLD", "WINCH", "ALRM", "URG":
    signal.signal(getattr(signal, "SIG" + name), lambda *_: None)
ctypes.CDLL(None).open(b"endless0.csv", 0)'

@test "SIGTERM and SIGHUP end a wait although they are caught, and harmless signals do not" {
    local ending harmless
    for ending in TERM HUP; do
        enter busy/busy.h5 readers=1
        ls >/dev/null
        pause_readers
        "$PYTHON" -c "$CATCHER" 3>&- &
        opener=$!
        wait_until is_awaited
        for harmless in CHLD WINCH ALRM URG; do
            kill "-$harmless" $opener
        done
        wait_until grep -q 'endless0.csv: measuring' "$LOG"
        run ! has_ended $opener
        kill "-$ending" $opener
        wait_until has_ended $opener
        resume_readers
    done
}

is_awaited() {
    [[ $("$H5MOUNT" --status "$MNT") == *"waits for the exact size"* ]]
}

@test "a redirection by a shell that streamers= names starts without a measure" {
    enter busy/busy.h5 streamers=+bash
    assert_equal "$(timeout 20 bash -c '{ read -r; head -n 1; sed 1q; } <endless0.csv' | xargs)" "0 0"
}
