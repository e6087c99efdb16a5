#!/usr/bin/env bats
# Sources that change under the mount. lib/change.py checks that an open handle gets the old bytes
# or ESTALE, and that within two seconds new opens get the new contents.

load helpers

setup() {
    DATA=$BATS_TEST_TMPDIR/data
    FILE=$DATA/run.h5
    mkdir "$DATA"
}

change_file() { # HOW [parts]
    check change write "$FILE" 1
    mount_h5 "$FILE" cache_size=1M
    check change "$1" "$FILE" "$MNT" "${@:2}"
}

change_in_directory() { # HOW [parts]
    check change write "$FILE" 1
    mount_h5 "$DATA" cache_size=1M
    check change "$1" "$FILE" "$MNT/run.h5" "${@:2}"
}

# The writer ends with its input, and so with the test.
start_writer() {
    coproc WRITER { check swmr_writer "$FILE" 3>&-; }
}

grow_to() { # ROWS
    local flushed
    echo "$1" >&"${WRITER[1]}"
    read -r flushed <&"${WRITER[0]}"
    assert_equal "$flushed" "$1"
}

assert_rows() { # COUNT: standard input holds that many of the writer's rows
    cmp - <(awk -v count="$1" 'BEGIN { for (n = 0; n < count; n++) print n "," 0 - n }')
}

@test "SOURCE rewritten from its start" {
    change_file rewrite
}

@test "SOURCE overwritten in place, with its mtime put back" {
    change_file overwrite_keeping_time
}

@test "SOURCE replaced by a rename" {
    change_file replace
}

@test "SOURCE truncated, and then written again" {
    change_file truncate
    check change write "$FILE" 3
    wait_until grep -qsx 3 "$MNT/only_in_3.csv"
}

@test "SOURCE deleted, and then written again" {
    change_file delete
    check change write "$FILE" 3
    wait_until grep -qsx 3 "$MNT/only_in_3.csv"
}

@test "a file of a directory overwritten in place" {
    change_in_directory overwrite
}

@test "a file of a directory replaced, which keeps its inode numbers" {
    check change write "$FILE" 1
    mount_h5 "$DATA" cache_size=1M
    before=$(stat -c %i "$MNT/run.h5" "$MNT/run.h5/contiguous.csv")
    check change replace "$FILE" "$MNT/run.h5"
    assert_equal "$(stat -c %i "$MNT/run.h5" "$MNT/run.h5/contiguous.csv")" "$before"
}

@test "a file of a directory deleted" {
    change_in_directory delete
    assert_equal "$(ls "$MNT")" $'run.part.bin\nrun.part.h5'
}

@test "linked files, virtual sources and external storage overwritten in place" {
    change_file overwrite parts
}

@test "linked files, virtual sources and external storage replaced" {
    change_in_directory replace parts
}

@test "linked files, virtual sources and external storage truncated" {
    change_file truncate parts
}

@test "a file replaced again and again never reads as a mix" {
    change_file race
}

@test "within two seconds, files that appear, change kind or come back are seen" {
    check change write "$FILE" 1
    mv "$DATA"/run.part.* "$BATS_TEST_TMPDIR"
    echo old | tee "$DATA/notes.txt" >"$DATA/becomes.h5"
    head -c 1000 "$FILE" >"$DATA/arriving.h5"
    mount_h5 "$DATA"
    assert_lines "$MNT/notes.txt" old
    assert_lines "$MNT/becomes.h5" old
    assert_eio "$MNT/run.h5/virtual.csv" run.part.h5
    assert_eio "$MNT/run.h5/stored.csv" run.part.bin
    run ! ls "$MNT/arriving.h5"
    [[ ! -e $MNT/new.h5 && ! -e $MNT/run.h5/link.csv ]]

    echo new >"$DATA/notes.txt"
    tee "$DATA"/{new,becomes}.h5 <"$FILE" >"$DATA/arriving.h5"
    mv "$BATS_TEST_TMPDIR"/run.part.* "$DATA"
    sleep 2
    assert_lines "$MNT/notes.txt" new
    for stem in {new,becomes,arriving}.h5/contiguous run.h5/{virtual,stored,link}; do
        cmp "$MNT/$stem.raw" "$DATA/run.part.bin"
    done
    assert_fails_with "No such attribute" xattr "$MNT/arriving.h5" h5.error
    assert_fails_with "No such attribute" xattr "$MNT/run.h5/virtual.csv" h5.error
}

@test "h5py can open a mounted file for writing, and what it writes shows" {
    check change write "$FILE" 1
    mount_h5 "$FILE"
    exec {handle}<"$MNT/chunked.csv"
    cat "$MNT"/*.csv >/dev/null
    HDF5_USE_FILE_LOCKING=TRUE "$PYTHON" - "$FILE" "${FILE%.h5}.part.h5" <<'SCRIPT'
import sys, h5py
for path in sys.argv[1:]:
    with h5py.File(path, "r+") as file:
        file["added"] = [4, 5]
SCRIPT
    exec {handle}<&-
    wait_until test -e "$MNT/added.csv"
    assert_lines "$MNT/added.csv" 4 5
}

@test "under a SWMR writer, each new open sees the rows flushed so far" {
    start_writer
    grow_to 3
    mount_h5 "$FILE"
    for count in 3 4 64 65 1000 30000 30001; do
        ((count == 3)) || grow_to $count
        assert_rows $count <"$MNT/rows.csv"
        assert_equal "$(wc -c <"$MNT/rows.raw")" $((16 * count))
    done
    assert_equal "$(xattr "$MNT/rows.csv" h5.shape)" 30001,2
}

@test "under a SWMR writer, a handle keeps the shape it opened with" {
    start_writer
    grow_to 100000
    mount_h5 "$DATA" cache_size=1M
    exec {handle}<"$MNT/run.h5/rows.csv"
    grow_to 150000
    assert_rows 150000 <"$MNT/run.h5/rows.csv"
    assert_rows 100000 <&$handle
    exec {handle}<&-
}

@test "a file that only carries the SWMR flag does not grow when it is overwritten" {
    start_writer
    grow_to 100000
    cp "$FILE" "$DATA/copy.h5"
    grow_to 150000
    mount_h5 "$DATA/copy.h5" cache_size=1M
    exec {handle}<"$MNT/rows.raw"
    cp "$FILE" "$DATA/copy.h5"
    assert_fails_with "Stale file handle" cat <&$handle
    exec {handle}<&-
}

@test "a virtual dataset follows a source that a SWMR writer holds" {
    start_writer
    grow_to 10
    mount_h5 "$FILE.view.h5"
    assert_rows 10 <"$MNT/rows.csv"
    grow_to 200
    assert_rows 200 <"$MNT/rows.csv"
}
