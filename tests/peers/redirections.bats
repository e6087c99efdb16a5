#!/usr/bin/env bats
# A shell that streamers= names opens a text without measuring it, and may hand it to any program.
# shellcheck disable=SC2016 # The commands are for sh to expand.

load ../helpers
load matrix

SHELLS=streamers=+bash:dash:zsh
export OPTIONS=$SHELLS

@test "by default a shell waits, so a jump ahead that the kernel copies from gets the right bytes" {
    OPTIONS='' assert_as_on_a_copy \
        '{ busybox dd bs=1000 skip=2000 count=0 status=none; $UUTILS/cat; } <d/x.csv' \
        '$PYTHON -c "import os; os.sendfile(1, 5, 2000000, 1000)" 5<d/x.csv'
}

# A measure of endless0.csv would take hours.
@test "streamers and read start at once, in each shell" {
    local shell command
    enter busy/busy.h5 $SHELLS
    for shell in bash dash zsh; do
        for command in 'head -n 1' {mawk,gawk}' "{print; exit}"' 'grep -m1 .' 'sed 1q' 'rg -m1 .' \
            '{ read -r line; echo $line; }' 'while read -r line; do echo $line; break; done' \
            '{ cat | head -n 1; }' '{ head -n 900000 >/dev/null; sed 1q; }'; do
            assert_equal "$shell $command $(timeout 20 "$shell" -c "$command <endless0.csv")" \
                "$shell $command 0"
        done
    done
}

@test "streamers get the right bytes" {
    local commands=(cat 'head -n 70000' 'grep "row 7"' {mawk,gawk}' 1' 'sed -n \$p' 'cut -d, -f2' paste
        uniq nl 'wc -l' {md5,sha1,sha256,sha512}sum 'rg "row 7"' 'rg --mmap "row 7"' less '$UUTILS/cat')
    assert_as_on_a_copy "${commands[@]/%/ <d/x.csv}"
}

@test "so do programs that seek, map or ask for the size" {
    local commands=('tail -n 3' 'tail -c +2000000' tac sort 'wc -c' wc 'head -n -1' 'head -c -7'
        'grep -nT -m3 row' '{ cmp - $PLAIN/y.csv && echo same; }' 'dd bs=64k skip=20 status=none'
        {'busybox ','$UUTILS/'}'tail -c +2000000' 'busybox '{tail,'wc -c','dd bs=64k skip=20 status=none'} '$UUTILS/'{tail,'wc -c'}
        'perl -e "sysseek STDIN, -99, 2; sysread STDIN, \$_, 999; print"'
        'perl -e "sysseek STDIN, 2e6, 0; sysread STDIN, \$_, 999; print"'
        '{ gzip | gunzip; }' '{ cp /dev/stdin $T/o && cat $T/o; }')
    assert_as_on_a_copy "${commands[@]/%/ <d/x.csv}"
}

# Python and Perl ask about their standard input as they start, so these use another descriptor.
kernel_copy() { # CALL: prints a command that repeats it until it copies nothing
    echo "\$PYTHON -c 'import os
while os.$1: pass' 5<d/x.csv"
}

@test "so do programs that have the kernel copy, and never ask for the size" {
    mount_other # Between two FUSE mounts, the copy_file_range() of cat works.
    local commands=("$(kernel_copy 'sendfile(1, 5, None, 1 << 30)')"
        "$(kernel_copy 'splice(5, 1, 1 << 30)') | cat"
        'cat <d/x.csv >$OTHER/o && cat $OTHER/o' 'cat <d/x.csv >$T/o && cat $T/o')
    assert_as_on_a_copy "${commands[@]}"
    assert_so_beside_listings "${commands[@]}"
}

@test "a program goes on where the last one left the descriptor" {
    local seek='busybox dd bs=1000 skip=2000 count=0 status=none'
    assert_as_on_a_copy "{ $seek; "{cat,head,'grep row','mawk 1','sed 1d',md5sum,'rg row'}'; } <d/x.csv' \
        "busybox sh -c '{ $seek; busybox cat; } <d/x.csv'" \
        '{ dd bs=1000 skip=2000 count=0 status=none; $UUTILS/cat; } <d/x.csv' \
        "{ $seek; read -r line; echo \$line; } <d/x.csv" \
        '{ head -n 50000 >/dev/null; busybox cat; } <d/x.csv' '{ grep -m1 "row 60001"; cat; } <d/x.csv' \
        '{ grep '{-l,'>/dev/null'}' row; wc -l; } <d/x.csv'
}

@test "each shell reads the whole itself" {
    assert_as_on_a_copy {bash,zsh}' -c "printf %s \"\$(<d/x.csv)\""' \
        {dash,zsh}' -c "while read -r line; do last=\$line; done <d/x.csv; echo \$last"' \
        'zsh -c "zmodload zsh/system; { read; sysseek -w end -- -99; cat; } <d/x.csv"' \
        'zsh -c "zmodload zsh/mapfile; print -rn -- \$mapfile[d/x.csv]"' \
        'bash -c "history -r d/x.csv; history 2"'
}

@test "a jump after the measure decodes only what it needs" {
    enter_unmeasured cache_size=32M,$SHELLS
    assert_same_output sh -c 'tail -n 1 <d/x.csv' -- tail -n 1 "$PLAIN/y.csv"
    assert_at_most "$(counter chunks_decoded)" 200
}

@test "a bad chunk is an error, also to a program that asks for the size" {
    local command
    enter costly_reads/costly_reads.h5 $SHELLS
    for command in md5sum 'stat -c %s -' 'perl -e "sysseek STDIN, 0, 2 or die \$!"' 'tail -n 1'; do
        assert_fails_with "Input/output error" timeout 60 sh -c "$command <torn.csv"
    done
}
