#!/usr/bin/env bats
# Bash completion, by pressing Tab in a real shell.

load helpers

setup() {
    PATH=${H5MOUNT%/*}:$TESTS/../mnt-scripts:$PATH
    cd "$BATS_TEST_TMPDIR" || return
    mkdir folder
    touch "my data.nc" file.h5
}

# Prints each LINE as it stands after a Tab at its end.
press_tab() { # LINE...
    cat >bashrc <<RC
source /usr/share/bash-completion/bash_completion
source "$TESTS/../mnt-scripts/completion.bash"
bind -x '"\C-t": printf "%s\n" "\$READLINE_LINE" >>completed'
unset HISTFILE
RC
    rm -f completed
    { printf '%s\t\024\025' "$@" && echo exit; } |
        INPUTRC=/dev/null TERM=dumb timeout 60 bash --rcfile bashrc -i >/dev/null 2>&1
    cat completed
}

@test "any file is a source, and only a directory is a mount point" {
    assert_lines <(press_tab "h5mount my" "h5mount -o views=csv:raw fi" "h5mount file.h5 f") \
        'h5mount my\ data.nc ' "h5mount -o views=csv:raw file.h5 " "h5mount file.h5 folder/"
}

@test "flags, options and their values complete, also within a list" {
    assert_lines <(press_tab "h5mount --v" "h5mount -o ca" "h5mount -o uid=1,noh" \
        "h5mount -o views=csv:n" "h5run -o noheader,missing=f" "h5mount -o allow_path=f") \
        "h5mount --version " "h5mount -o cache_size=" "h5mount -o uid=1,noheader" \
        "h5mount -o views=csv:npy" "h5run -o noheader,missing=fill" "h5mount -o allow_path=folder/"
}

@test "-u offers only what h5mount has mounted" {
    MOUNT_AT="$PWD/for now" mount_h5 "$(fixture scripts)/small.h5"
    assert_lines <(press_tab "h5mount -u fo" "h5mount -u $PWD/fo") \
        'h5mount -u for\ now/' "h5mount -u $PWD/for\\ now/"
}

@test "after h5run's source come a command and that command's own completions" {
    assert_lines <(press_tab "h5run fi" "h5run file.h5 getfatt" \
        "h5run -o views=csv:raw file.h5 -- h5mount --v") \
        "h5run file.h5 " "h5run file.h5 getfattr " \
        "h5run -o views=csv:raw file.h5 -- h5mount --version "
}

@test "h5cat completes the paths inside a file" {
    cp "$(fixture scripts)/small.h5" .
    assert_lines <(press_tab "h5cat small.h5/gr" "h5cat small.h5/group/x") \
        "h5cat small.h5/group/" "h5cat small.h5/group/x.csv "
}

@test "steps, columns and views complete after @, for h5cat and in a mount" {
    cp "$(fixture welcome)/folder/sub/run.h5" .
    MOUNT_AT="$PWD/my run" mount_h5 run.h5
    assert_lines <(press_tab "h5cat run.h5/events@fi" "h5cat run.h5/events@fields=time,en" \
        'cat my\ run/events@0:1.pa' 'h5mount --why my\ run/events@ene' "cat fil" 'head my\ run/ev') \
        "h5cat run.h5/events@fields=" "h5cat run.h5/events@fields=time,energy" \
        'cat my\ run/events@0:1.parquet' 'h5mount --why my\ run/events@energy=' "cat file.h5 " \
        'head my\ run/events.csv '
}

type_and_run() { # LOCALE KEYS OUTPUT...
    cp "$(fixture hostile_names)/names.h5" .
    "$PYTHON" "$TESTS/lib/tabbing.py" "$@"
}

@test "any name completes to a command that reads it and runs nothing" {
    type_and_run C.UTF-8 $'h5cat names.h5/n%03d\t' each
}

@test "any name completes within quotes, and in a locale that has only ASCII" {
    type_and_run C.UTF-8 $'h5cat "names.h5/n%03d\t' each
    type_and_run C $'h5cat \'names.h5/n%03d\t' each
}

@test "any name in a mount completes for the programs that read it" {
    MOUNT_AT=$PWD/mnt mount_h5 "$(fixture hostile_names)/names.h5"
    type_and_run C.UTF-8 $'cat mnt/n%03d\t' each $'cat <mnt/after0/a@\t' 0 \
        $'cat mnt/line\t\b\b\b\b\b@fields=co\t.csv' $'column\n7' \
        $'h5mount --why mnt/after1/a=\t | grep -c "without an error"' 1
}

@test "a name completes after @, = and :, after a quote, and step by step" {
    type_and_run C.UTF-8 $'h5cat names.h5/after0/a@\t' 0 $'h5cat names.h5/after1/a=\t' 1 \
        $'h5cat names.h5/after2/a:\t' 2 $'h5cat names.h5/after3/\'\t' 3 \
        $'h5cat names.h5/after3/"\t' 3 $'h5cat "names.h5/after0/a@\t' 0 \
        $'h5cat names.h5/g\t\t' 8 $'h5cat \'names.h5/g\t\t' 8 $'h5cat "$PWD"/names.h5/g\t\t' 8 \
        $'h5cat names.h5/two/\t\t\t\\$\t' 2 $'h5cat names.h5/controls/\t\t\t$\'\\034\'\t' 2 \
        $'h5cat names.h5/line\t\b\b\b\b\b@fields=co\t' $'column\n7' \
        $'h5run names.h5 h5cat names.h5/after0/a@\t' 0 $'command h5cat names.h5/after2/a:\t' 2
}

@test "a name completes before a closing quote, with hostcomplete, and from a menu" {
    type_and_run C.UTF-8 $'h5cat "names.h5/after3/"\002\t\005' 3 \
        $'shopt -s hostcomplete; echo on' on $'h5cat names.h5/after0/a@\t' 0 \
        $'bind TAB:menu-complete; echo on' on $'h5cat names.h5/two/\t\t | tr 1 2' 2 \
        $'h5cat \'names.h5/after3/\t' 3
}

@test "any name of a source or a mount point completes" {
    local name=$'odd:`>ran` \'\e\n@x'
    cp "$(fixture scripts)/small.h5" "$name.h5"
    mkdir "at $name"
    type_and_run C.UTF-8 $'h5run odd:\t echo 1' 1 $'h5cat odd\t/gr\t -l | grep -ac x.csv' 1 \
        $'h5mount odd\t at\t && echo 2' 2 $'h5mount -u at\t && echo 3' 3
}
