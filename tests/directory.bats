#!/usr/bin/env bats
# A directory as SOURCE: its tree is mirrored, and each HDF5 file in it is a directory.

load helpers
load resources

setup() {
    ARCHIVE=$(fixture archive)/archive
}

copy_archive() {
    cp -a "$ARCHIVE" "$BATS_TEST_TMPDIR"
    ARCHIVE=$BATS_TEST_TMPDIR/archive
}

names_in() { # DIRECTORY
    find "$1" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort
}

open_sources() {
    local pid
    for pid in "$FRONT_PID" $(reader_pids); do
        find "/proc/$pid/fd" -ignore_readdir_race -lname "$ARCHIVE/*" || return
    done
}

read_folders() { # FOLDER...: each file N.h5 in them holds N
    local folder
    for folder; do
        cat "$MNT/$folder"/*/n.csv | sort -n | cmp - <(seq $((10#${folder}000)) $((10#${folder}999)))
    done
}

read_two_folders() { # ROUND
    read_folders "$(printf %02d $((2 * $1)))" "$(printf %02d $((2 * $1 + 1)))"
}

@test "the tree is mirrored, less its special files" {
    mount_h5 "$ARCHIVE"
    for folder in . 2019 2020 2020/deep/er nothing-here; do
        names_in "$ARCHIVE/$folder" | sed /^fifo$/d >"$BATS_TEST_TMPDIR/names"
        names_in "$MNT/$folder" | diff "$BATS_TEST_TMPDIR/names" -
    done
    assert_fails_with "No such file" stat "$MNT/fifo"
    assert_fails_with "No such file" stat "$MNT/2019/absent.h5"
}

@test "a file is HDF5 by its signature, whatever its name" {
    mount_h5 "$ARCHIVE"
    first=10
    for file in 2019/run.h5 2020/deep/er/run.nc "no extension" user-block.txt $'odd\nname@0.h5'; do
        assert_lines "$MNT/$file/g/x.csv" $first $((first + 1)) $((first + 2))
        assert_equal "$(xattr "$MNT/$file" first)" $first
        ((first += 10))
    done
    assert_equal "$(stat -c %F "$MNT/text.h5" "$MNT/empty.h5")" $'regular file\nregular empty file'
}

@test "the type in a listing is the type that stat gives" {
    mount_h5 "$ARCHIVE"
    run -0 find "$MNT/2019" -mindepth 1 -maxdepth 1 -type d -printf '%f\n'
    assert_equal "$(sort <<<"$output")" $'garbage.h5\nrun.h5\ntruncated.h5'
}

@test "other files pass through with their bytes, size and time, read-only" {
    mount_h5 "$ARCHIVE"
    for file in notes.txt text.h5 empty.h5 2019/blob.bin; do
        cmp "$MNT/$file" "$ARCHIVE/$file"
        assert_same_output stat -c '%s %Y %u %g' "$MNT/$file" -- stat -c '%s %Y %u %g' "$ARCHIVE/$file"
    done
    tail -c 70001 "$MNT/2019/blob.bin" | cmp - <(tail -c 70001 "$ARCHIVE/2019/blob.bin")
    assert_fails_with "Read-only file system" truncate -s 0 "$MNT/notes.txt"
    assert_fails_with "Read-only file system" rm "$MNT/notes.txt"
}

@test "a damaged file is a directory that gives EIO and explains itself" {
    mount_h5 "$ARCHIVE"
    for file in truncated.h5 garbage.h5; do
        [[ -d $MNT/2019/$file ]]
        assert_fails_with "Input/output error" ls "$MNT/2019/$file"
        assert_fails_with "Input/output error" cat "$MNT/2019/$file/g/x.csv"
        cause=$(xattr "$MNT/2019/$file" h5.error)
        [[ -n $cause && $cause != *$'\n'* ]]
    done
    assert_contains "$(xattr "$MNT/2019/truncated.h5" h5.error)" truncated
    assert_equal "$(grep -c truncated.h5 "$LOG")" 1
    assert_lines "$MNT/2019/run.h5/g/x.csv" 10 11 12
    assert_fails_with "No such attribute" xattr "$MNT/2019/run.h5" h5.error
}

@test "symlinks lead to the same place within the mount, and find ends" {
    mount_h5 "$ARCHIVE"
    assert_lines "$MNT/latest.h5/g/x.csv" 10 11 12
    assert_lines "$MNT/year/deep/er/run.nc/g/x.csv" 20 21 22
    assert_equal "$(realpath -e "$MNT/2020/absolute.txt")" "$MNT/notes.txt"
    assert_equal "$(realpath -e "$MNT/2020/up")" "$MNT"
    for link in dangling loop; do
        [[ -L $MNT/$link && ! -e $MNT/$link ]]
    done
    run -1 timeout 60 find "$MNT" -name x.csv
    assert_equal "$(grep -c 'x\.csv$' <<<"$output")" 7
}

@test "links and virtual sources reach any file of the archive" {
    mount_h5 "$ARCHIVE"
    assert_lines "$MNT/2020/links.h5/last_year/x.csv" 10 11 12
    assert_lines "$MNT/2020/links.h5/both.csv" 10 11 12 20 21 22
}

@test "inode numbers differ between files, and are the same on every mount" {
    # The archive has damaged files, which find cannot enter. Another shows a file again.
    inodes() {
        { find "$MNT" -name links.h5 -prune -o \
            -printf '%i %P\0' 2>/dev/null || true; } | sort -z
    }
    mount_h5 "$ARCHIVE"
    inodes >"$BATS_TEST_TMPDIR/first"
    grep -qz ' 2019/run.h5/g/x.csv$' "$BATS_TEST_TMPDIR/first"
    cut -zd' ' -f1 "$BATS_TEST_TMPDIR/first" | assert_prints_nothing uniq -zd
    mount_h5 "$ARCHIVE"
    assert_lines "$MNT/user-block.txt/g/x.csv" 40 41 42
    inodes | cmp - "$BATS_TEST_TMPDIR/first"
}

@test "mounting reads nothing ahead" {
    mount_h5 "$ARCHIVE"
    assert_equal "$(counter bytes_read)" 0
    assert_prints_nothing open_sources
    assert_lines "$MNT/2019/run.h5/g/x.csv" 10 11 12
    [[ -n $(open_sources) ]]
}

@test "a mount point inside the directory is hidden, also from links that name it" {
    copy_archive
    ln -s 2019/here "$ARCHIVE/into"
    "$PYTHON" - "$ARCHIVE/inward.h5" <<'SCRIPT'
import sys, h5py
with h5py.File(sys.argv[1], "w") as file:
    file["link"] = h5py.ExternalLink("2019/here/notes.txt", "/")
    file.create_dataset("stored", (4,), "u1", external=[("into/notes.txt", 0, 4)])
SCRIPT
    MOUNT_TIMEOUT=30 MOUNT_AT=$ARCHIVE/2019/here mount_h5 "$ARCHIVE"
    assert_equal "$(names_in "$MNT/2019")" $'blob.bin\ngarbage.h5\nrun.h5\ntruncated.h5'
    assert_fails_with "No such file" stat "$MNT/2019/here"
    assert_fails_with "No such file" stat "$MNT/into/notes.txt"
    [[ -L $MNT/inward.h5/link && ! -e $MNT/inward.h5/link ]]
    assert_eio "$MNT/inward.h5/stored.csv" notes.txt
    assert_equal "$(find "$MNT" -name notes.txt 2>/dev/null)" "$MNT/notes.txt"
}

@test "a mount point that holds the directory is refused" {
    copy_archive
    run -7 timeout 20 "$H5MOUNT" -f "$ARCHIVE" "$ARCHIVE"
    run -7 timeout 20 "$H5MOUNT" -f "$ARCHIVE/2019" "$ARCHIVE"
}

@test "20,000 files read under ulimit -n 1024, in memory that levels off once they are forgotten" {
    many=$(fixture many_files)/many
    ulimit -n 1024
    MOUNT_TIMEOUT=900 mount_h5 "$many" cache_size=1M
    if ((EUID == 0)); then
        assert_memory_levels_off 600 5 10 read_two_folders
    else
        read_folders {00..19}
    fi
    read_folders 00
    assert_equal "$(counter reader_restarts)" 0
}
