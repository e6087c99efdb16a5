#!/usr/bin/env bats
# Real programs, each on a fresh mount of a text that nobody has measured, against a plain copy.
# shellcheck disable=SC2016 # The commands are for sh to expand.

load ../helpers
load matrix

STREAMERS=('cat d/x.csv' 'head -n 70000 d/x.csv' 'grep "row 7" d/x.csv' 'grep -r -c 5 d'
    'awk 1 d/x.csv' 'gawk -F, "{print \$2}" d/x.csv' 'mawk -F, "{print \$3}" d/x.csv'
    'sed s/row/r/ d/x.csv' 'sed -n \$p d/x.csv' 'cut -d, -f2 d/x.csv' 'paste d/x.csv y.csv'
    'uniq d/x.csv' 'nl d/x.csv' 'wc -l d/x.csv' 'md5sum d/x.csv' 'sha1sum d/x.csv'
    'sha256sum d/x.csv' 'sha512sum d/x.csv' 'rg -N "row 7" d/x.csv' 'rg -c 5 d'
    'less d/x.csv')

@test "streamers get the right bytes" {
    assert_as_on_a_copy "${STREAMERS[@]}"
}

@test "so they do in pairs, beside a loop of ls -l" {
    local command
    for command in "${STREAMERS[@]}"; do
        assert_as_on_a_copy "(while [ ! -e \$T/end ]; do ls -l d . >/dev/null; done) &
            $command >\$T/a & $command >\$T/b && wait \$! && touch \$T/end && wait && cat \$T/a \$T/b"
    done
}

@test "streamers measure nothing" {
    local command
    for command in 'cat d/x.csv' 'head d/x.csv' 'grep -m1 row d/x.csv' 'sed 5q d/x.csv' \
        {awk,gawk,mawk}' "{print; exit}" d/x.csv' {'cut -c1',paste,uniq,nl}' d/x.csv'; do
        enter programs/programs.h5 index_dir=none,cache_size=8M
        [[ -n $(sh -c "$command | head -n 1") ]]
        assert_equal "$command $(xattr d/x.csv h5.size_exact)" "$command 0"
    done
    # These read to the end, and a measure beforehand would decode every chunk a second time.
    for command in 'wc -l' md5sum sha{1,256,512}sum; do
        enter programs/programs.h5 index_dir=none,cache_size=32M
        $command d/x.csv
        assert_at_most "$(counter chunks_decoded)" 200
    done
}

@test "programs that copy get the exact size" {
    assert_as_on_a_copy 'bsdtar cf - d | tar xOf -' 'echo d/x.csv | cpio -o --quiet | bsdtar xOf -' \
        'echo d/x.csv | bsdcpio -o --quiet | bsdtar xOf -' 'pax -w d | tar xOf -' \
        'tar cf - d | tar xOf -' 'busybox tar cf - d | tar xOf -' \
        'git init -q --bare $T && git --git-dir=$T --work-tree=. add d && git --git-dir=$T show :d/x.csv' \
        'diff -q d/x.csv $PLAIN/y.csv && echo same' 'diff -r d $PLAIN/d && echo same' \
        'wc -c d/x.csv y.csv' 'wc -l d/x.csv y.csv' 'wc d/x.csv' 'rsync -a d $T && cat $T/d/x.csv' \
        'rclone -q --config /dev/null copy d $T && cat $T/x.csv' \
        'printf "GET /d/x.csv HTTP/1.0\r\n\r\n" | busybox httpd -i -h . | grep -av "^Date\|^Last-Mod\|^ETag"'
}

@test "programs that only look like streamers get the right bytes" {
    assert_as_on_a_copy 'busybox '{cat,tail,'head -n 70000','grep 7','wc -c',md5sum,'awk 1','sed 1d'}' d/x.csv' \
        '$UUTILS/'{cat,tail,'head -n -1','wc -c','wc -l'}' d/x.csv' \
        'head -n -1 d/x.csv' 'grep -nT -m3 row d/x.csv' 'rg -c --max-filesize 1M 5 d; echo $?' \
        'gawk -l readfile "BEGIN {print length(readfile(\"d/x.csv\"))}"' \
        '(head -n1; tail -n1) <d/x.csv' 'grep -c . <d/x.csv' \
        'mawk "NR == 1 {system(\"tail -n 1 \" FILENAME)} END {print NR}" d/x.csv'
}

@test "a cat that splices never reads NULs" {
    ln -s "$(command -v busybox)" "$BATS_TEST_TMPDIR/cat"
    for _ in {1..20}; do
        assert_as_on_a_copy "$BATS_TEST_TMPDIR/cat d/x.csv" '$UUTILS/cat d/x.csv | cat'
    done
}

@test "editors, pagers and libraries get the right bytes" {
    DUCKDB=$("$TESTS/conda-env" peers)/bin/python
    export DUCKDB
    assert_as_on_a_copy 'tail -n 3 d/x.csv' 'tac d/x.csv' 'sort d/x.csv' 'cp d/x.csv $T && cat $T/x.csv' \
        'cmp d/x.csv $PLAIN/y.csv && echo same' 'gzip -c d/x.csv | gunzip' 'dd if=d/x.csv bs=64k skip=20 status=none' \
        'vim.tiny -u NONE -n -es "+w $T/out" +q! d/x.csv </dev/null; cat $T/out' \
        'TERM=vt100 script -qec "less -E +G d/x.csv" /dev/null </dev/null | grep -ac "^71999,"' \
        '$PYTHON -c "import pandas; print(pandas.read_csv(\"d/x.csv\").describe())"' \
        '$DUCKDB -c "import duckdb; print(duckdb.sql(\"select count(*), max(note) from \\\"d/x.csv\\\"\"))"'
}

@test "a second rsync after a remount sends nothing" {
    enter programs/programs.h5 index_dir=none
    rsync -a d "$BATS_TEST_TMPDIR/copy"
    enter programs/programs.h5 index_dir=none
    assert_prints_nothing rsync -ai d "$BATS_TEST_TMPDIR/copy"
}

@test "vim can be ended while it waits for a measure" {
    local signal editor
    for signal in TERM HUP; do
        enter busy/busy.h5 readers=1
        ls >/dev/null
        pause_readers
        vim.tiny -u NONE -n -es long.csv </dev/null 3>&- &
        editor=$!
        wait_until grep -q 'long.csv: measuring' "$LOG"
        kill "-$signal" "$editor"
        wait_until has_ended "$editor"
        resume_readers
    done
}
