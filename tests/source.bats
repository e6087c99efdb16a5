#!/usr/bin/env bats
# .source is a file's own bytes.

load helpers
load resources

setup() {
    PATH=${H5MOUNT%/*}:$PATH
    cd "$(fixture kept)" || return
}

@test ".source is the file, with any suffix, whether it is sound or damaged" {
    mount_h5 files interpret
    assert_fails_with "Input/output error" ls "$MNT/cut.h5"
    for file in sound.h5 cut.h5 garbled.h5; do
        for name in .source .source.nc .source.csv; do
            cmp "$MNT/$file/$name" "files/$file"
            timeout 60 h5cat "files/$file/$name" | cmp - "files/$file"
        done
        assert_same_output stat -c '%s %y %U' "$MNT/$file/.source" -- stat -c '%s %y %U' "files/$file"
    done
    timeout 60 h5cat zeroed.h5/.source | cmp - zeroed.h5
}

@test ".source is unlisted, is only at the top of a file, and takes no steps" {
    mount_h5 files
    assert_finds_nothing grep source <(ls -A "$MNT/sound.h5")
    for name in .source @all/.source sound.h5/{g/.source,.sources,.source.nc@0.csv}; do
        assert_fails_with "No such file" cat "$MNT/$name"
    done
    assert_contains "$(timeout 60 h5mount --why "$MNT/sound.h5/.source/x")" "own bytes"
}

@test "what a file stores as .source wins" {
    mount_h5 files/clash.h5
    assert_equal "$(cat "$MNT/.source")" stored
    assert_lines "$MNT/.source.nc/x.csv" 7
    cmp "$MNT/.source.h5" files/clash.h5
    assert_equal "$(timeout 60 h5cat files/clash.h5/.source.raw)" stored
}

@test ".source follows a file that is replaced" {
    cp files/sound.h5 "$BATS_TEST_TMPDIR/x.h5"
    mount_h5 "$BATS_TEST_TMPDIR/x.h5"
    cmp "$MNT/.source" files/sound.h5
    cp files/cut.h5 "$BATS_TEST_TMPDIR/x.h5"
    wait_until cmp -s "$MNT/.source" files/cut.h5
}

@test "with allow_other, .source opens for just those who may read its file" {
    require_root
    local top=$BATS_TEST_TMPDIR
    cp -r files "$top/own"
    chown 60001 "$top"/own/*
    chmod 640 "$top"/own/{sound,cut}.h5
    chmod a+x "$BATS_RUN_TMPDIR" "$top"/{..,.}
    as() { timeout 60 setpriv --reuid="$1" --regid="$1" --clear-groups "${@:2}"; }
    mount_h5 "$top/own" allow_other
    assert_equal "$(stat -c '%a %u' "$MNT/sound.h5/.source")" "440 60001"
    # With umask=0 the kernel lets everyone in, and only our own check is left.
    for options in allow_other allow_other,umask=0; do
        mount_h5 "$top/own" "$options"
        for file in sound.h5 cut.h5; do
            as 60001 cat "$MNT/$file/.source" | cmp - "files/$file"
            assert_fails_with "Permission denied" as 60002 cat "$MNT/$file/.source"
            assert_fails_with "Permission denied" as 60002 stat "$MNT/$file/.source"
        done
        as 60002 cat "$MNT/garbled.h5/.source" | cmp - files/garbled.h5
    done
}
