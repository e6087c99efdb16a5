#!/usr/bin/env bats
# Nothing from a file reaches a terminal as a control, and a pipe gets every byte.

load helpers

CONTROLS=$'<\e[2J\a\r\x7f\xc2\x9b\x9b\xff>'
ESCAPED='<\x1b[2J\x07\x0d\x7f\xc2\x9b\x9b\xff>'

setup() {
    FILES=$(fixture hostile_names)
    PATH=${H5MOUNT%/*}:$TESTS/../mnt-scripts:$PATH
    cd "$BATS_TEST_TMPDIR" || return
    cp "$FILES/controls.h5" "$CONTROLS.h5"
}

# Leaves what the terminal got in `shown`. The bar's own two controls are taken out.
assert_shows() { # STATUS PART COMMAND...
    local status=0
    check terminal "${@:3}" >raw 3>&- || status=$?
    sed -E 's/\r(\[[# ]{30}\][^\r\x1b]*)?\x1b\[K/\1/g' raw >shown
    "$PYTHON" -c 'import sys, unicodedata
text = open("shown", "rb").read().decode()
sys.exit(any(unicodedata.category(c) in ("Cc", "Zl", "Zp") for c in text.replace("\n", "")))' ||
        fail "controls from ${*@Q}: $(cat -v shown)"
    assert_contains "$(<shown)" "$2"
    assert_equal "$status" "$1"
}

@test "h5cat shows a terminal escapes, in every mode and in its errors" {
    assert_shows 0 "grid$ESCAPED.csv" h5cat -l "$CONTROLS.h5"
    assert_shows 0 'z.csv' h5cat -l "$FILES/names.h5"
    assert_shows 0 "grid$ESCAPED@stats" h5cat -l "$CONTROLS.h5/grid$CONTROLS@st"
    assert_shows 0 "grid$ESCAPED" h5cat "$CONTROLS.h5"
    assert_shows 0 "$ESCAPED" h5cat "$CONTROLS.h5/text"
    assert_shows 0 'c\x1b\xc2\x9b' h5cat "$CONTROLS.h5/table"
    assert_shows 1 "$ESCAPED" h5cat -r "$CONTROLS.h5"
    assert_shows 1 "lost$ESCAPED" h5cat --check "$CONTROLS.h5"
    assert_shows 1 'gone?\xc2\x9b' h5cat "$CONTROLS.h5/lost$CONTROLS"
    assert_shows 2 usage h5cat "--$CONTROLS"
}

@test "a pipe gets the bytes, and a terminal gets a long text of wide characters whole" {
    assert_contains "$(h5cat -l "$CONTROLS.h5")" "$CONTROLS.h5/grid$CONTROLS.csv"
    assert_contains "$(h5cat "$CONTROLS.h5/text")" "$CONTROLS"
    check terminal h5cat "$CONTROLS.h5/long" >shown
    yes "$(printf '温%.0s' {1..333})" | head -n 4000 >expected || true
    cmp shown expected
}

@test "a bar of progress shows a name as text" {
    assert_shows 124 '\x1b[2J' timeout --foreground 3 h5cat "$FILES/endless.h5/x$CONTROLS@sum"
}

@test "h5mount shows a terminal no controls, of a new mount or when it is asked" {
    MOUNT_AT=$PWD/mnt mount_h5 "$CONTROLS.h5"
    assert_shows 0 "grid$ESCAPED.csv reads" h5mount --why "mnt/grid$CONTROLS.csv"
    assert_shows 0 'gone?\xc2\x9b' h5mount --why "mnt/lost$CONTROLS.csv"
    assert_shows 0 "grid$ESCAPED@stats" h5mount --complete "mnt/grid$CONTROLS@st"
    assert_shows 0 '\xc2\x9b\x9b\xff>.h5 on' h5mount --status mnt
    assert_shows 0 'lost<' h5mount --log mnt
    assert_shows 1 'lost<' h5mount --measure "mnt/lost$CONTROLS.csv"
    assert_shows 3 'cannot read' h5mount "no$CONTROLS"
    # shellcheck disable=SC2016 # for sh to expand
    assert_shows 0 "Mounted \$'" sh -c 'h5mount "$1" other && h5mount -u other' sh "$CONTROLS.h5"
}

@test "h5run and mount.hdf5 show a terminal no controls" {
    # shellcheck disable=SC2016 # for sh to expand
    assert_shows 1 'lost<' h5run "$CONTROLS.h5" sh -c 'cat "$H5ROOT"/lost* 2>/dev/null'
    assert_shows 3 'cannot read' h5run "no$CONTROLS" true
    assert_shows 32 'no such directory' mount.hdf5 -v "$CONTROLS.h5" "no$CONTROLS"
    assert_shows 32 'cannot read' mount.hdf5 "no$CONTROLS" .
    assert_shows 1 usage mount.hdf5 "--$CONTROLS"
}
