#!/usr/bin/env bats
# With allow_other, one mount serves the files of several owners, and keeps them apart.

load helpers
load resources

setup() {
    require_root
    cp -a "$(fixture owners)/site" "$BATS_TEST_TMPDIR"
    SITE=$BATS_TEST_TMPDIR/site
    chmod a+x "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR"/{..,.}
    for number in 1 2 3 4; do
        chown "6000$number" "$SITE/user$number.h5"
    done
    chown 60001 "$SITE"/private.*
}

read_as_stored() { # NUMBER DATASET...
    local dataset
    for dataset in "${@:2}"; do
        cmp "$MNT/user$1.h5/$dataset.csv" <(seq "$1" 1000) || return
    done
}

@test "a reader serves one owner's files in its life" {
    mount_h5 "$SITE" allow_other,readers=1
    served=()
    for number in 1 2 3 4; do
        read_as_stored "$number" 0
        served+=("$(reader_pids)")
        read_as_stored "$number" 1
        assert_equal "$(reader_pids)" "${served[-1]}"
    done
    assert_equal "$(printf '%s\n' "${served[@]}" | sort -u | wc -l)" 4
    assert_equal "$(counter reader_restarts)" 0
}

@test "without allow_other, one reader serves all" {
    mount_h5 "$SITE" readers=1
    first=$(reader_pids)
    for number in 1 2 3 4; do
        read_as_stored "$number" 0
    done
    assert_equal "$(reader_pids)" "$first"
}

@test "owners who take turns keep their readers" {
    mount_h5 "$SITE" allow_other,readers=4
    first=$(reader_pids)
    for dataset in {0..5}; do
        for number in 1 2 3 4; do
            read_as_stored "$number" "$dataset"
        done
    done
    assert_equal "$(reader_pids)" "$first"
}

@test "more owners than readers are all served at once, by no more processes" {
    mount_h5 "$SITE" allow_other,readers=2
    jobs=()
    for number in 1 2 3 4; do
        read_as_stored "$number" {0..19} 3>&- &
        jobs+=($!)
    done
    wait_for_all "${jobs[@]}"
    assert_at_most "$(reader_pids | wc -l)" 2
}

assert_parts_refused() {
    mount_h5 "$SITE" allow_other
    for first in family0.h5 split-m.h5; do
        assert_fails_with "Input/output error" cat "$MNT/$first/x.csv"
    done
    assert_equal "$(grep -o 'part [^ ]* must have the owner' "$LOG" | sort -u | wc -l)" 2
    unmount_h5
}

@test "a later part must have the owner and permissions of the first, and no access list" {
    later=("$SITE"/{family1,split-r}.h5)
    mount_h5 "$SITE" allow_other
    cmp "$MNT/family0.h5/x.csv" <(seq 3000)
    cmp "$MNT/split-m.h5/x.csv" <(seq 3000)
    chmod 640 "${later[@]}"
    assert_parts_refused
    chmod 644 "${later[@]}"
    chown 60001 "${later[@]}"
    assert_parts_refused
    chown 0 "${later[@]}"
    PYTHONPATH=$TESTS/fixtures "$PYTHON" -c 'import permissions, sys
for path in sys.argv[1:]:
    permissions.deny_by_acl(path, 60002)' "${later[@]}"
    assert_parts_refused
}

as_user() { # UID COMMAND...
    timeout 60 setpriv --reuid="$1" --regid="$1" --clear-groups "${@:2}"
}

# With the values of private.h5, some of these exist, some do not, and one is faulty.
PRIVATE_NAMES=({virtual,stored,link}{.csv,.raw,@{0,3}.csv,@stats.csv} overlong.csv
    scaled@depth={777,99999999,1:800}.csv plot/counts@depth={777,99999999}.csv .table@virtual={7,8}.csv
    own@with={virtual,stored,link,overlong}.csv own@with=virtual@virtual={7,8}.csv)

assert_stranger_learns_nothing() { # NAME
    assert_fails_with "Permission denied" as_user 60002 stat "$1"
    assert_fails_with "Permission denied" as_user 60002 cat "$1"
    assert_fails_with "Permission denied" as_user 60002 getfattr -n user.h5.shape "$1"
    assert_fails_with "Permission denied" as_user 60002 getfattr -n user.h5.error "$1"
    assert_equal "$(as_user 60002 getfattr --only-values -n "user.h5.why.${1##*/}" "$(dirname "$1")")" \
        "permission denied"
}

@test "what rests on a private file is refused before any value is read" {
    mount_h5 "$SITE/public.h5" "allow_other,allow_path=$SITE"
    cd "$MNT"
    for name in "${PRIVATE_NAMES[@]}"; do
        assert_stranger_learns_nothing "$name"
    done
    assert_equal "$(counter chunks_decoded)" 0
    assert_equal "$(as_user 60001 cat scaled@depth=777.csv | tail -n 1)" 777,2
    (($(counter chunks_decoded) > 0))
}

@test "nor does a stranger learn what the owner has just been told" {
    cp "$H5MOUNT" "$BATS_TEST_TMPDIR/h5mount"
    mount_h5 "$SITE/public.h5" "allow_other,allow_path=$SITE"
    cd "$MNT"
    assert_equal "$(as_user 60001 stat -c %s virtual@{0,1,2}.csv | xargs)" "2 4 6"
    for name in "${PRIVATE_NAMES[@]}"; do
        run as_user 60001 stat "$name"
        [[ $output != *denied* ]]
        assert_stranger_learns_nothing "$name"
    done
    as_user 60001 ls -l >/dev/null
    assert_stranger_learns_nothing virtual.csv
    far=plot/counts@depth=99999999.csv
    assert_contains "$(as_user 60001 "$BATS_TEST_TMPDIR/h5mount" --why "$far")" "from 7 to 77777"
    run ! as_user 60002 "$BATS_TEST_TMPDIR/h5mount" --why "$far"
    assert_equal "$output" "h5mount: $far: Permission denied"
}

@test "a stranger still lists the public file, and reads what rests on it alone" {
    for options in allow_other allow_other,interpret; do
        mount_h5 "$SITE/public.h5" "$options"
        cd "$MNT"
        assert_contains "$(as_user 60002 ls)" virtual.csv
        assert_equal "$(as_user 60002 cat own.csv scaled@stored.csv | xargs)" "1 2 3 1 2 3"
        as_user 60001 grep '^virtual.csv,dataset,3,' .contents.csv
        as_user 60002 grep -x 'virtual.csv,dataset,*permission denied' .contents.csv
    done
    assert_stranger_learns_nothing scaled.csv
    assert_stranger_learns_nothing plot/counts.csv
}
