#!/usr/bin/env bats
# On distant storage, the files that are coming are opened and fetched side by side.

load helpers
load store
load resources

H5CAT=${H5MOUNT%/*}/h5cat

setup_file() {
    mkdir "$BATS_FILE_TMPDIR/runs"
    tee "$BATS_FILE_TMPDIR"/runs/run{000..299}.h5 <"$(fixture survey)/one.h5" >/dev/null
}

setup() {
    RUNS=$BATS_FILE_TMPDIR/runs
}

opened_files() {
    awk '$1 == "open" { print $2 }' "$STORE_CONTROL/events" | sort -u
}

was_opened() { # NAME
    (($(store_count open "$1") > 0))
}

# The caller cannot get past run020, so only a fetch can have asked for run045.
assert_fetches_until_killed() { # COMMAND...
    touch "$STORE_CONTROL"/stall/run{020..299}.h5
    "$@" >/dev/null 3>&- &
    local caller=$!
    wait_until has_stalled run045.h5
    kill -KILL "$caller"
    wait "$caller" || true
    end_stalls
    wait_until was_opened run045.h5
    assert_lines "$MNT/run045.h5/pressure.csv" 0 1 2
    unmount_h5
    assert_equal "$(store_count open run299.h5)" 0
}

@test "a long listing fetches ahead until its caller goes" {
    mount_store "$RUNS"
    mount_h5 "$STORE"
    assert_fetches_until_killed ls -l "$MNT"
}

@test "a catalogue fetches ahead until its caller goes" {
    mount_store "$RUNS"
    mount_h5 "$STORE"
    assert_fetches_until_killed cat "$MNT/.contents.csv"
}

@test "a join fetches ahead until its caller goes" {
    mount_store "$RUNS"
    mount_h5 "$STORE"
    assert_fetches_until_killed cat "$MNT/@each/pressure.csv"
}

@test "what is fetched ahead changes no answer" {
    mount_store "$RUNS"
    local name
    for name in .attributes.csv .values.csv .errors.csv @each/packed@::100.csv; do
        assert_same_output "$H5CAT" "$STORE/$name" -- "$H5CAT" "$RUNS/$name"
    done
}

@test "small files that are catalogued in runs keep their order and their own faults" {
    cp -r "$RUNS" "$BATS_TEST_TMPDIR"
    cd "$BATS_TEST_TMPDIR"
    truncate -s 100 runs/run200.h5
    assert_equal "$("$H5CAT" runs/.contents.csv | grep -o '^run.*/pressure' | xargs)" \
        "$(echo run{{000..199},{201..299}}.h5/pressure)"
    assert_fails_with "verified 299 files, and found errors in 1 more" "$H5CAT" --check runs
}

@test "a plain listing opens no file, and one name opens only its own" {
    mount_store "$RUNS"
    mount_h5 "$STORE"
    assert_equal "$(find "$MNT" -maxdepth 0 -exec ls {} + | wc -l)" 300
    assert_lines "$MNT/run100.h5/pressure.csv" 0 1 2
    unmount_h5
    assert_equal "$(opened_files)" run100.h5
}

@test "fetches that stall hold up no other file" {
    mount_store "$RUNS"
    mount_h5 "$STORE" readers=1
    touch "$STORE_CONTROL"/stall/run{010..199}.h5
    cat "$MNT/.contents.csv" >"$BATS_TEST_TMPDIR/contents" 3>&- &
    local caller=$! number
    wait_until has_stalled run030.h5
    for number in 20{0..9}; do
        assert_lines "$MNT/run$number.h5/pressure.csv" 0 1 2
    done
    end_stalls
    wait "$caller"
    assert_equal "$(grep -c pressure "$BATS_TEST_TMPDIR/contents")" 300
}

# It is mounted beforehand, to let every user in and have the kernel check their permissions.
mount_public_store() { # DIRECTORY
    STORE=$BATS_TEST_TMPDIR/store
    STORE_CONTROL=$BATS_TEST_TMPDIR/control
    mkdir "$STORE" "$STORE_CONTROL"
    local program device options=rootmode=40000,user_id=0,group_id=0,allow_other,default_permissions
    program=$(fixture store)/store
    exec {device}<>/dev/fuse
    mount -i -t fuse -o "fd=$device,$options" store "$STORE"
    timeout -s KILL "$MOUNT_TIMEOUT" "$program" "$1" "$STORE_CONTROL" "/dev/fd/$device" 0 0 3>&- &
    exec {device}>&-
}

@test "nothing is fetched that the caller may not read" {
    require_root
    cp -r "$RUNS" "$BATS_TEST_TMPDIR"
    chmod -R a+rX "$BATS_TEST_TMPDIR/runs"
    chmod 600 "$BATS_TEST_TMPDIR"/runs/run01?.h5
    chmod a+x "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR"/{..,.}
    mount_public_store "$BATS_TEST_TMPDIR/runs"
    mount_h5 "$STORE" allow_other
    local nobody=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
    "${nobody[@]}" ls "$MNT" >/dev/null
    "${nobody[@]}" cat "$MNT"/run00{0..9}.h5/pressure.csv >/dev/null
    wait_until was_opened run030.h5
    assert_equal "$("${nobody[@]}" cat "$MNT/.contents.csv" | grep -c pressure)" 290
    unmount_h5
    assert_finds_nothing grep run01 "$STORE_CONTROL/events"
}

@test "with match=, a listing trusts the names and opens nothing" {
    mkdir "$BATS_TEST_TMPDIR/mixed"
    cp "$RUNS/run000.h5" "$BATS_TEST_TMPDIR/mixed"
    echo words | tee "$BATS_TEST_TMPDIR"/mixed/{false.h5,notes.txt}
    mount_store "$BATS_TEST_TMPDIR/mixed"
    mount_h5 "$STORE" 'match=*.h5'
    assert_equal "$(find "$MNT" -maxdepth 0 -exec ls -l {} + | cut -c1 | xargs)" "t d - d"
    assert_prints_nothing opened_files
    assert_lines "$MNT/run000.h5/pressure.csv" 0 1 2
    assert_fails_with "Input/output error" ls "$MNT/false.h5"
    assert_contains "$(xattr "$MNT/false.h5" h5.error)" "not an HDF5 file"
    assert_lines "$MNT/false.h5/.source" words
}

@test "--measure keeps a size that was found quickly, even one that was known already" {
    export KEEPS_INDEXES=1
    local file=$BATS_TEST_TMPDIR/texts.h5 name
    "$PYTHON" -c 'import h5py, sys
with h5py.File(sys.argv[1], "w") as file:
    file["new"], file["known"] = range(20000), range(30000)' "$file"
    mount_h5 "$file"
    stat "$MNT/known.csv"
    "$H5MOUNT" --measure "$MNT"
    unmount_h5
    mount_h5 "$file"
    for name in new known; do
        assert_equal "$(xattr "$MNT/$name.csv" h5.size_exact)" 1
    done
    assert_same_output cat "$MNT/known.csv" -- seq 0 29999
}

@test "with -b, escaped names of files do not each take a listing, and follow their directory" {
    cd "$BATS_TEST_TMPDIR"
    mkdir hours
    echo noon | tee hours/{10..29}:00 >/dev/null
    mount_store "$PWD/hours"
    mount_h5 "$STORE" browse
    assert_same_output cat "$MNT"/{10..29}%3A00 -- cat hours/*
    assert_equal "$(grep -c '^list ' "$STORE_CONTROL/events")" 1
    echo late >hours/30:00
    wait_until test -e "$MNT/30%3A00"
}
