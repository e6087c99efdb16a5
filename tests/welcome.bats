#!/usr/bin/env bats
# The first ten minutes: what mounting says, what a refusal suggests, and what may follow an @.

load helpers
load resources

setup() {
    FILES=$(fixture welcome)
    RUN=$FILES/folder/sub/run.h5
    PATH=${H5MOUNT%/*}:$PATH
    cd "$BATS_TEST_TMPDIR" || return
}

on_terminal() { # COMMAND
    SHELL=/bin/bash timeout 60 script -qec "$1" /dev/null </dev/null 3>&- | tr -d '\r'
    return "${PIPESTATUS[0]}"
}

# Runs the commands that mounting shows, and leaves what they print in `printed`.
follow_welcome() { # SOURCE
    on_terminal "h5mount ${1@Q} mnt" >said
    assert_contains "$(head -n 1 said)" " on mnt."
    assert_equal "$(grep -c '^  ' said)" 3
    grep '^  ' said | timeout 60 bash -e >printed
    timeout 60 h5mount -u mnt
    [[ ! -e mnt ]]
    assert_equal "$(head -qc 4 ./*.png ./*.parquet | tr -d '\211')" PNGPAR1
    rm -f ./*.png ./*.parquet
}

assert_refused() { # PART PATH: h5cat and --why both say it, of a path in $SOURCE and in $MNT
    run -1 timeout 60 h5cat "$SOURCE/$2"
    assert_contains "$output" "$1"
    assert_contains "$(timeout 60 h5mount --why "$MNT/$2")" "$1"
}

@test "a terminal is shown three commands that work, for a file, a directory and a huge dataset" {
    for given in "$RUN" "$FILES/folder"; do
        follow_welcome "$given"
        assert_lines printed 0,1,2,3,4 10,11,12,13,14 20,21,22,23,24 30,31,32,33,34 40,41,42,43,44
    done
    follow_welcome "$FILES/huge.h5"
    assert_equal "$(sort -u printed)" 7,7,7,7,7
}

@test "those commands show a field, and not its coordinates or their bounds" {
    follow_welcome "$FILES/ocean.h5"
    assert_equal "$(grep -c ' mnt/tos[@.]' said)" 3
}

@test "names in those commands stay text" {
    for name in quotes escapes; do
        follow_welcome "$FILES/$name.h5"
        assert_equal "$(head -n 1 printed)" 0,1,2,3,4
        assert_finds_nothing grep -a '[^ -~]' said
    done
    [[ ! -e acted ]]
}

@test "a missing mount point is made and removed, and a pipe is told nothing" {
    said=$(timeout 60 h5mount "$FILES/folder" new 2>&1 3>&-)
    assert_equal "$said" ""
    assert_lines new/notes.txt "no data"
    timeout 60 h5mount -u new
    [[ ! -e new ]]
}

@test "a refusal lists the views, or suggests the nearest name, step, column or label" {
    enter welcome/folder/sub/run.h5
    assert_refused ".xlsx is not a view; the views are .csv" events.xlsx
    assert_refused "did you mean events@0.parquet?" events@0.parqet
    assert_refused " .zarr; did you mean events.zarr?" events.zar
    assert_refused "the .zarr in it" detector.zarr
    assert_refused "did you mean counts@0.csv?" detector/cuonts@0.csv
    assert_refused "did you mean detector?" Detector/counts.csv
    assert_refused "did you mean .contents.csv?" .content.csv
    assert_refused "did you mean @mean?" events@meen.csv
    assert_refused "did you mean @fields=time?" events@feilds=time.csv
    assert_refused "did you mean energy?" events@fields=enrgy.csv
    assert_refused "did you mean energy?" events@enrgy=3.csv
    assert_refused "did you mean pressure?" log/.table@fields=presure.csv
    assert_refused "did you mean stopped?" events@state=stoped.csv
    [[ $(timeout 60 h5mount --why zebra.csv) == *"no such name"*holds ]]
    enter welcome/towns.nc
    assert_refused "did you mean Lisbon?" rain@town=Lisboa.csv
    assert_refused "did you mean town?" rain@interpreted@mean=twon.csv
}

@test "--why explains names in a directory of the host" {
    enter welcome/folder
    assert_contains "$(timeout 60 h5mount --why sub/rnu.h5/events.csv)" "did you mean run.h5?"
    assert_contains "$(timeout 60 h5mount --why sub/run.h5@0.csv)" "inside an HDF5 file"
    assert_contains "$(timeout 60 h5mount --why .contents.xls)" "the views are"
    assert_contains "$(timeout 60 h5mount --why .zarr)" "@all/.zarr"
    assert_contains "$(timeout 60 h5mount --why notes.txt/x.csv)" "not an HDF5 file"
}

@test "steps, axes, columns and views are offered after @" {
    enter welcome/folder/sub/run.h5
    assert_lines <(timeout 60 h5mount --complete events@st) events@stats events@stored events@std \
        events@state=
    assert_lines <(timeout 60 h5mount --complete odd@fields=) odd@fields=a%20%24%28b%29
    assert_lines odd@fields=a%20%24%28b%29.csv "a \$(b)" 0
    assert_lines <(timeout 60 h5cat -l "$RUN/detector/counts@0.p") \
        "$RUN/detector/counts@0."{png,parquet}
    assert_lines <(timeout 60 h5cat -l "$FILES/towns.nc/rain@mean=") "$FILES/towns.nc/rain@mean=town"
}

@test "h5cat writes text to a terminal, and no binary" {
    for suffix in png npy raw parquet; do
        run -1 on_terminal "h5cat ${RUN@Q}/detector/counts@0.$suffix"
        assert_equal "${output##*: }" \
            "it is binary, and the output is a terminal; add > FILE.$suffix, or a pipe"
    done
    assert_equal "$(on_terminal "h5cat ${RUN@Q}/log/pressure")" $'1\n2'
    assert_equal "$(on_terminal "h5cat ${RUN@Q}/log/pressure.raw | wc -c")" 16
}

@test "--why and completion suggest nothing that the caller may not read" {
    require_root
    chmod a+x "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR"/{..,.}
    cp "$H5MOUNT" h5mount
    mkdir -m 755 site
    install -m 600 -o 60001 "$RUN" site/secret.h5
    mount_h5 site allow_other
    cd "$MNT"
    ask() { setpriv --reuid "$1" --regid "$1" --clear-groups "$BATS_TEST_TMPDIR/h5mount" "${@:2}" 2>&1; }
    assert_contains "$(ask 60001 --why secrte.h5)" "did you mean secret.h5?"
    [[ $(ask 60002 --why secrte.h5) == *"no such name"*holds ]]
    assert_contains "$(ask 60001 --why secret.h5/evnts.csv)" "did you mean events.csv?"
    assert_contains "$(ask 60002 --why secret.h5/evnts.csv)" "Permission denied"
    assert_equal "$(ask 60001 --complete secret.h5/events@ene)" secret.h5/events@energy=
    run ask 60002 --complete secret.h5/events@ene
    assert_at_most "$status" 1
    [[ $output != *energy* ]]
}

@test "--help fits on two screens" {
    assert_at_most "$(h5mount --help | wc -l)" 48
    assert_at_most "$(h5cat --help | wc -l)" 48
}
