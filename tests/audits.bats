#!/usr/bin/env bats
# The catalogues .values and .errors, and h5cat's --check, -r and patterns.

load helpers

H5CAT=${H5MOUNT%/*}/h5cat

setup() {
    FILES=$(fixture audits)
    cd "$FILES" || return
}

h5cat() {
    timeout 60 "$H5CAT" "$@"
}

values_by_h5py() {
    "$PYTHON" - <<'PYTHON'
import csv, sys, h5py
out = csv.writer(sys.stdout, lineterminator="\n")
out.writerow(["file", "entry.number", "entry.sample.name", "entry.temperature", "error"])
for number in [*range(201, 301), *range(1, 201)]:
    path = f"{'late/' if number > 200 else ''}scan{number}.h5"
    with h5py.File(f"scans/{path}") as file:
        entry = file["entry"]
        out.writerow([path, entry["number"][0], entry["sample/name"].asstr()[()],
                      f"{entry['temperature'][()]:g}" if "temperature" in entry else "", ""])
PYTHON
}

@test ".values has what h5py reads, a row for each file" {
    values_by_h5py >"$BATS_TEST_TMPDIR/expected"
    mount_h5 "$FILES/scans"
    assert_same_output stat -c %s "$MNT/.values.csv" -- stat -c %s "$BATS_TEST_TMPDIR/expected"
    assert_cat_gives "$MNT/.values.csv" "$BATS_TEST_TMPDIR/expected"
    assert_lines "$MNT/scan2.h5/entry/.values.csv" number,sample.name,temperature '2,"Si, ""2""",0.5'
}

@test "the columns of .values are typed" {
    mount_h5 "$FILES/scans"
    assert_lines "$MNT/.values@entry.temperature>74@fields=file.csv" file late/scan298.h5 late/scan299.h5
    assert_lines "$MNT/.values@fields=entry.number@sum.csv" entry.number_sum 45150
    assert_equal "$(head -c 4 "$MNT/.values.parquet")" PAR1
}

@test "values that share no type are text, names that clash are marked, and a failure is a cell" {
    assert_lines <(h5cat mixed/.values) file,big,file~1,sign,state,x.y,x.y~1,error \
        a.h5,9007199254740993,1,-1,1.5,3,4, b.h5,0.5,2,9223372036854775808,hot,3,4, \
        "c.h5,,,,,,,not an HDF5 file: it is empty"
}

@test ".values shows a changed file" {
    cp -r mixed "$BATS_TEST_TMPDIR/own"
    mount_h5 "$BATS_TEST_TMPDIR/own"
    assert_equal "$(grep -c hot "$MNT/.values.csv")" 1
    cp mixed/b.h5 "$BATS_TEST_TMPDIR/own/c.h5"
    wait_until grep -q '^c.h5,.*hot' "$MNT/.values.csv"
}

@test "an audit finds a flipped chunk, a truncated file, a zeroed header and an empty file" {
    run -1 --separate-stderr h5cat --check archive
    assert_lines <(cut -d, -f1 <<<"$output") path empty.h5 flipped.h5/run/x.csv truncated.h5 zeroed.h5
    assert_contains "${lines[1]}" "it is empty"
    assert_contains "${lines[2]}" "rows 1200 to 1299 are lost"
    assert_contains "${lines[3]}" "is truncated"
    assert_contains "${lines[4]}" "not an HDF5 file"
    mount_h5 "$FILES/archive"
    assert_equal "$(cat "$MNT/.errors.csv")" "$output"
    assert_lines "$MNT/sound.h5/.errors.csv" path,error
    assert_equal "$(grep -c '^\(empty\|zeroed\).h5,file,.*not an HDF5 file' "$MNT/.contents.csv")" 2
    assert_fails_with "read data" "$PYTHON" -c 'import h5py; h5py.File("archive/flipped.h5")["run/x"][1200]'
}

@test "--check gives one table for many paths, and passes only what is sound" {
    run -0 --separate-stderr h5cat --check archive/sound.h5 scans
    assert_equal "$output" path,error
    run -1 --separate-stderr h5cat --check archive/{empty,flipped,sound}.h5 attribute.h5
    assert_lines <(cut -d, -f1 <<<"$output") path archive/empty.h5 archive/flipped.h5/run/x.csv attribute.h5/x.csv
    assert_contains "${lines[3]}" "attribute note"
    run -1 --separate-stderr h5cat --check 'archive/[st]*.h5'
    assert_lines <(cut -d, -f1 <<<"$output") path truncated.h5
    assert_fails_with "a join stores nothing" h5cat --check archive/@all
    assert_fails_with "cannot read absent.h5" h5cat --check absent.h5
}

@test "an audit of huge datasets goes through only what is written" {
    run -1 --separate-stderr h5cat -o "allow_path=$FILES" --check sparse/huge.h5
    assert_lines <(cut -d, -f1 <<<"$output") path few.csv lost virtual.csv
    assert_contains "${lines[1]}" "rows 8700000 to 8700009 are lost"
    assert_contains "${lines[3]}" "rows 1200 to 1299 are lost"
}

@test "with allow_other, neither catalogue tells of a file that the caller cannot read" {
    ((EUID == 0)) || skip "needs root"
    local top=$BATS_TEST_TMPDIR
    cp -r mixed "$top/own"
    chmod 600 "$top"/own/[bc].h5
    chmod o+x "$top" "${top%/*}" "$BATS_RUN_TMPDIR"
    mount_h5 "$top/own" allow_other
    local nobody=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
    assert_equal "$(cat "$MNT"/.{values,errors}.csv | grep -c '^[bc].h5')" 3
    assert_lines <("${nobody[@]}" cat "$MNT/.errors.csv") path,error
    assert_lines <("${nobody[@]}" cat "$MNT/.values.csv") file,big,file~1,sign,state,x.y,x.y~1,error \
        a.h5,9007199254740993,1,-1,1.5,3,4,
}

write_version() { # FILE VALUE
    "$PYTHON" - "$@" <<'PYTHON'
import sys, h5py
with h5py.File(sys.argv[1], "w", track_order=True) as file:
    file["z"] = [[1, 2], [3, int(sys.argv[2])]]
    file["z"].attrs["units"] = "mm"
    file.create_group("a\n\x1b[2J")["up"] = file
    file["soft"] = h5py.SoftLink("/z")
    file["outer"] = h5py.ExternalLink("other.h5", "/x")
PYTHON
}

@test "-r writes everything under its name, and serves git diff" {
    cd "$BATS_TEST_TMPDIR"
    write_version run.h5 4
    h5cat -r run.h5 >text
    assert_lines text 'group /' 'group "/a\n\u001b[2J"' 'link "/a\n\u001b[2J/up" -> /' \
        'link /outer -> other.h5:/x' 'link /soft -> /z' 'dataset /z int64le 2x2' 1,2 3,4 \
        'attribute /z@units string' '"mm"'
    git init -q .
    echo '*.h5 diff=hdf5' >.gitattributes
    git add run.h5
    write_version run.h5 5
    git -c "diff.hdf5.textconv='$H5CAT' -r" diff --no-color -U0 run.h5 >changes
    assert_lines <(tail -n 3 changes) '@@ -8 +8 @@ dataset /z int64le 2x2' -3,4 +3,5
}

@test "-r names what fails, and writes the rest" {
    run -1 --separate-stderr h5cat -r attribute.h5
    assert_lines <(echo "$output") 'group /' 'dataset /x int64le 2' 1 2
    # shellcheck disable=SC2154 # `run` sets it.
    assert_contains "$stderr" "/x: attribute note"
}

@test "-r takes a directory, and a group in each match of a pattern" {
    run -1 h5cat -r mixed
    assert_contains "$output" $'dataset b.h5/state string\n'hot
    assert_lines <(h5cat -r 'scans/scan[1].h5/entry/counts') 'dataset scan1.h5/entry/counts int64le 3' 1 2 3
}

@test "--check shows progress on a terminal" {
    "$PYTHON" - "$H5CAT" <<'PYTHON'
import os, pty, select, signal, subprocess, sys
ours, theirs = pty.openpty()
with subprocess.Popen([sys.argv[1], "--check", *["scans"] * 1000], stderr=theirs,
                      stdout=subprocess.DEVNULL) as check:
    # To stop it now and then makes a check take long, however fast the machine is.
    for _ in range(20):
        check.send_signal(signal.SIGSTOP)
        has_drawn = select.select([ours], [], [], 0.6)[0]
        check.send_signal(signal.SIGCONT)
        if has_drawn or select.select([ours], [], [], 0.05)[0]:
            break
    check.terminate()
os.set_blocking(ours, False)
assert b"% scans" in os.read(ours, 1000)
PYTHON
}

@test "a pattern is @each of exactly its matches" {
    assert_lines <(h5cat 'scans/scan[12].h5/entry/temperature') file,value scan1.h5,0.25 scan2.h5,0.5
    assert_lines <(h5cat 'scans/*/scan20[12].h5/entry/temperature') file,value late/scan202.h5,50.5
    assert_lines <(h5cat 'scans/*/entry/temperature@count') value_count 134
    assert_lines <(h5cat 'scans/scan1?0.h5/.values@fields=file@0:2') file scan100.h5 scan110.h5
    assert_fails_with "no file matches" h5cat 'scans/*.nc/x'
}

@test "h5cat gives the CSV of a name that only a late member has" {
    assert_lines <(h5cat scans/@all/rare) 7 8
}

@test "a deleted variable in a dimension's list of users is no damage" {
    enter ambiguous_names/.
    assert_lines stale.h5/.errors.csv path,error
}
