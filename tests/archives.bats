#!/usr/bin/env bats
# An archive of HDF5 files is not its first member with a user block.

load helpers

setup() {
    PATH=${H5MOUNT%/*}:$PATH
    cd "$(fixture packed)" || return
}

@test "an archive in a directory is an ordinary file, whatever its name" {
    mount_h5 archives
    for file in archives/*; do
        cmp "$file" "$MNT/${file#*/}"
    done
}

@test "an archive is refused as a source by its kind, and a check names it" {
    for file in archives/*; do
        kind=${file#*/}
        cause=" ${kind%-*} archive"
        run -4 timeout 60 h5mount "$file" "$BATS_TEST_TMPDIR/mnt"
        assert_contains "$output" "$cause"
        run -4 timeout 60 h5cat "$file/x"
        assert_contains "$output" "$cause"
        run -0 timeout 60 h5cat --check "$file"
        assert_contains "$output" "did not look into $file (${kind%-*})"
    done
}

@test "a user block may hold text, MATLAB's header or a whole archive" {
    for file in blocks/*; do
        assert_equal "$file: $(timeout 60 h5cat "$file/x")" "$file: 7"
    done
}
