#!/usr/bin/env bats
# With allow_other, a second user gets no bytes of a file that they could not read themselves.

load helpers
load resources

WAYS=(private team denied closed shortcut)
ROUTES=(link group/x soft virtual nested through_link stored)

setup() {
    require_root
    cp -a "$(fixture permissions)/site" "$BATS_TEST_TMPDIR"
    SITE=$BATS_TEST_TMPDIR/site
    chmod a+x "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR"/{..,.}
}

# The user that the fixture's access lists deny. SECOND_GROUPS adds groups.
second_user() { # COMMAND...
    timeout 60 setpriv --reuid=65534 --regid=65534 --groups="${SECOND_GROUPS:-65534}" "$@"
}

assert_refused() { # COMMAND...
    local said
    if said=$(second_user "$@" 2>&1); then
        fail "the second user may run: $*"$'\n'"$said"
    else
        [[ $said == *"Permission denied"* || $said == *"No such file"* ]] || fail "$said"
    fi
}

# Root reads first, so that the second user meets warm caches in the kernel and in the front.
assert_only_root_reads() { # STEM...
    local stem view
    for stem; do
        assert_lines "$stem.csv" 777 777 777
        for view in .csv .raw "" .tsv .npy @0:2.csv @decoded.csv; do
            cat "$stem$view" >/dev/null
            assert_refused cat "$stem$view"
        done
    done
}

assert_second_user_finds_no_secret() {
    run -0 grep -Rl classified "$MNT"
    run second_user grep -RlE '^777$|classified' "$MNT"
    assert_prints_nothing sed '/^grep: /d' <<<"$output"
    cat "$MNT/.attributes.csv" >/dev/null
    run -0 second_user cat "$MNT/.attributes.csv"
    assert_contains "$output" "for all"
    [[ $output != *classified* ]] || fail "$(grep classified <<<"$output")"
    run second_user getfattr -R -L -d "$MNT"
    assert_contains "$output" "for all"
    [[ $output != *classified* ]] || fail "$(grep -B3 classified <<<"$output")"
}

@test "without allow_other, a second user cannot enter" {
    mount_h5 "$SITE"
    assert_fails_with "Permission denied" second_user ls "$MNT"
}

@test "with it, they read what the source lets them read" {
    mount_h5 "$SITE" allow_other
    assert_equal "$(second_user cat "$MNT/public.h5/own.csv")" $'1\n2\n3'
    mount_h5 "$SITE/public.h5" allow_other
    assert_equal "$(second_user getfattr --only-values -n user.note "$MNT/own.csv")" "for all"
}

@test "they are refused a private SOURCE" {
    for file in private.h5 denied.h5 closed/readable.h5; do
        mount_h5 "$SITE/$file" allow_other
        assert_only_root_reads "$MNT/g/x"
        assert_refused getfattr -n user.note "$MNT"
        assert_refused cat "$MNT/.meta.json"
    done
}

@test "they are refused the private files and folders of a directory" {
    mount_h5 "$SITE" allow_other
    for stem in private team denied closed/readable shortcut; do
        assert_only_root_reads "$MNT/$stem.h5/g/x"
        cmp "$MNT/$stem.bin" "$SITE/$stem.bin"
        assert_refused cat "$MNT/$stem.bin"
        assert_refused ls "$MNT/$stem.h5/g"
    done
    assert_refused ls "$MNT/closed"
}

@test "they are refused private data through every kind of link from a readable file" {
    mount_h5 "$SITE/public.h5" "allow_other,allow_path=$SITE"
    for way in "${WAYS[@]}"; do
        assert_only_root_reads "${ROUTES[@]/#/$MNT/$way/}"
        for table in .table.csv .table@fields={link,virtual,stored}.csv group/.table.csv; do
            grep -q 777 "$MNT/$way/$table"
            assert_refused cat "$MNT/$way/$table"
        done
    done
}

@test "no name, attribute or value of a private file shows in a search" {
    mount_h5 "$SITE" allow_other,views=csv:meta:table
    assert_second_user_finds_no_secret
    mount_h5 "$SITE/public.h5" "allow_other,allow_path=$SITE,views=csv:meta:table,missing=fill"
    assert_second_user_finds_no_secret
}

@test "a refusal to one user does not spoil the data for another" {
    mount_h5 "$SITE/public.h5" "allow_other,allow_path=$SITE"
    for route in "${ROUTES[@]}"; do
        assert_refused cat "$MNT/private/$route.csv"
        assert_lines "$MNT/private/$route.csv" 777 777 777
    done
}

@test "a supplementary group counts" {
    chgrp 4242 "$SITE"/team.*
    mount_h5 "$SITE" allow_other
    for stem in team.h5/g/x "${ROUTES[@]/#/public.h5/team/}"; do
        assert_equal "$(SECOND_GROUPS=4242 second_user cat "$MNT/$stem.csv")" $'777\n777\n777'
        assert_refused cat "$MNT/$stem.csv"
    done
}

@test "a chmod of the source takes effect within two seconds" {
    chmod 644 "$SITE"/private.*
    mount_h5 "$SITE" allow_other
    files=("$MNT"/private.{bin,h5/g/x.csv} "$MNT"/public.h5/private/{link,virtual,stored}.csv)
    second_user cat "${files[@]}" >/dev/null
    chmod 600 "$SITE"/private.*
    sleep 2
    for file in "${files[@]}"; do
        assert_refused cat "$file"
    done
}

@test "with -b, notes and the listed original are for those who may read what they tell of" {
    install -m 644 "$(fixture permissions)/astray.h5" "$SITE"
    mount_h5 "$SITE" allow_other,browse
    assert_contains "$(<"$MNT/astray.h5/virtual/error.txt")" "not a dataset"
    cat "$MNT"/private.h5/{about.txt,private.h5} >/dev/null
    assert_refused cat "$MNT/astray.h5/virtual/error.txt"
    assert_refused cat "$MNT/private.h5/about.txt"
    assert_refused cat "$MNT/private.h5/private.h5"
    assert_second_user_finds_no_secret
}
