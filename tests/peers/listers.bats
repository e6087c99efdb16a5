#!/usr/bin/env bats
# Programs that show sizes to a person never wait, and their estimate reaches nobody else.
# shellcheck disable=SC2016 # The commands are for sh to expand.

load ../helpers
load matrix

assert_lists_an_estimate() { # COMMAND...: it prints one line as ls -l does
    local mode shown
    read -r mode _ _ _ shown _ < <("$@")
    assert_equal "$mode" -r--r--r-T
    ((shown * 4 > SIZE * 3 && shown * 4 < SIZE * 5)) || fail "estimated $SIZE as $shown"
    assert_unmeasured "$*"
}

assert_lists_the_size() { # COMMAND...
    local mode shown
    read -r mode _ _ _ shown _ < <("$@")
    assert_equal "$mode $shown" "-r--r--r-- $SIZE"
}

@test "ls -l marks an estimate with the sticky bit, until somebody needs the size" {
    enter_unmeasured
    assert_lists_an_estimate ls -l d/x.csv
    assert_lists_an_estimate ls -l d/x.csv
    assert_equal "$(stat -c '%A %s' d/x.csv)" "-r--r--r-- $SIZE"
    assert_lists_the_size ls -l d/x.csv
}

# shellcheck disable=SC2012 # It has to be ls that asks.
@test "within the allowance ls -l is exact" {
    enter busy/busy.h5
    assert_equal "$(ls -l small.csv | awk '{print $1, $5}')" "-r--r--r-- 6"
}

# A measure of endless0.csv would take hours.
@test "listers never wait" {
    local command
    for command in 'ls -l' 'ls --color=always' 'ls -lR' 'ls -s' 'tree' 'tree -s' 'du' 'du -sh' \
        'find . -name "*.csv"' 'find . -type f -newer small.csv -o -print' \
        {sh,bash}' -c "test -f endless0.csv && echo endless*.csv"' \
        {sh,bash}' -c "[ -e endless0.csv ] && [ -s endless0.csv ] && echo */ e*"'; do
        echo "trying: $command"
        enter busy/busy.h5
        [[ -n $(timeout 60 sh -c "$command") ]]
        assert_equal "$(xattr endless0.csv h5.size_exact)" 0
    done
}

@test "ls -l does not wait while another program's stat does, which the log and --status name" {
    enter busy/busy.h5
    perl -e 'print -s "endless0.csv"' 3>&- &
    local waiter=$!
    wait_until grep -q 'endless0.csv.*perl\|perl.*endless0.csv' "$LOG"
    assert_contains "$(timeout 60 ls -l endless0.csv)" -r--r--r-T
    assert_equal "$(timeout 60 head -n 1 endless0.csv)" 0
    assert_contains "$("$H5MOUNT" --status "$MNT")" perl
    kill "$waiter"
    wait_until has_ended "$waiter"
}

HANDED_ON=(
    'find d -type f -exec cat {} +'
    'find d -type f -exec tail -c 99 {} \;'
    'find d -type f -execdir stat -c %s {} \;'
    'for f in d/*.csv; do [ -f $f ] && tac <$f; done'
    'test -s d/x.csv && exec stat -c %s d/x.csv'
    'bash -c "test -f d/x.csv && printf %s \"\$(<d/x.csv)\""'
    'bash -c "test -f d/x.csv && mapfile <d/x.csv && echo \${#MAPFILE[@]} \${MAPFILE[-1]}"'
    'bash -c "while read -r line; do last=\$line; done <d/x.csv; echo \$last"'
    '{ read -r header; ls -l d >/dev/null; tac; } <d/x.csv'
)

@test "what a lister opens or hands on reads whole" {
    assert_as_on_a_copy "${HANDED_ON[@]}"
}

@test "so it does beside a loop of ls -l" {
    assert_so_beside_listings "${HANDED_ON[@]}"
}

@test "du and find are exact when they are asked about sizes" {
    assert_so_after_a_listing 'du '{-b,-sb,--bytes,'--apparent-size -B1','--app -B1'}' d/x.csv' \
        'find d -size -$((SIZE + 1))c -size +$((SIZE - 1))c' \
        'find d -type f -printf '{%s,%12s,'"%p %-12s."'} 'find d -type f -fprintf /dev/stdout %s' \
        'find d -type f '{-ls,'-fls /dev/stdout'}' | awk "{print \$7}"' \
        'find d -type f ! -empty -printf %s'
}

@test "find -empty is told the exact size" {
    enter_unmeasured
    assert_prints_nothing find d/x.csv -empty
    assert_equal "$(xattr d/x.csv h5.size_exact)" 1
}

@test "a program that only has a lister's name is exact" {
    cp "$(command -v perl)" "$BATS_TEST_TMPDIR/perl"
    assert_as_on_a_copy 'bash -c "exec -a ls stat -c %s d/x.csv"' \
        'ln -s $BATS_TEST_TMPDIR/perl $T/ls && $T/ls -e "print -s q(d/x.csv)"' \
        'ln -s $(command -v busybox) $T/sh && $T/sh -c "stat -c %s d/x.csv; wc -c d/x.csv"'
}

LIKE_LS=(stat -c '%A %h %u %g %s %n' d/x.csv)

@test "listers= replaces the list, or adds to it" {
    enter_unmeasured listers=+stat
    assert_lists_an_estimate "${LIKE_LS[@]}"
    assert_lists_an_estimate ls -l d/x.csv
    enter_unmeasured listers=stat
    assert_lists_an_estimate "${LIKE_LS[@]}"
    assert_lists_the_size ls -l d/x.csv
}

@test "copiers= makes a lister or a streamer exact" {
    enter_unmeasured copiers=ls
    assert_lists_the_size ls -l d/x.csv
    enter_unmeasured copiers=head
    assert_lists_an_estimate ls -l d/x.csv
    assert_equal "$(head -n 1 d/x.csv) $(xattr d/x.csv h5.size_exact)" "id,value,note 1"
}

@test "with text_size=exact there are no listers, and streamers still start at once" {
    enter_unmeasured text_size=exact
    assert_equal "$(head -n 1 d/x.csv)" id,value,note
    assert_unmeasured head
    assert_lists_the_size ls -l d/x.csv
}

@test "gio lists without waiting, and is exact when it copies or is asked for a size" {
    enter busy/busy.h5
    assert_contains "$(timeout 60 gio list -l .)" endless0.csv
    assert_so_after_a_listing 'gio list -l d >/dev/null; gio copy d/x.csv $T && cat $T/x.csv' \
        'gio info -a standard::size d/x.csv | grep size'
}

IN_A_NAMED_THREAD='import ctypes, os, threading
def ask():
    ctypes.CDLL(None).prctl(15, b"worker")  # PR_SET_NAME
    print(oct(os.stat("d/x.csv").st_mode))
ctypes.CDLL(None).prctl(15, b"manager")
threading.Thread(target=ask).start()'

@test "listers= names a program, and not a thread" {
    enter_unmeasured listers=+manager
    assert_equal "$("$PYTHON" -c "$IN_A_NAMED_THREAD")" 0o101444
    enter_unmeasured listers=+worker
    assert_equal "$("$PYTHON" -c "$IN_A_NAMED_THREAD")" 0o100444
}
