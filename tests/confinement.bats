#!/usr/bin/env bats
# A name inside a file reaches only what lies beneath SOURCE's directory, or an allow_path.

load helpers

ALLOWED=(near below near_alias absolute_near moved hop_sibling)
# Each leads to outside/secret, except `prefix`, which leads to inside-not/secret.
OUTSIDE=(parent absolute alias absolute_alias door hop_out)

setup() {
    ROOT=$(fixture confinement)
    # It holds files of the same names, which libhdf5 would take.
    cd "$ROOT/cwd" || return
}

assert_reaches() { # DIRECTORY VALUES WAY...
    local way kind
    for way in "${@:3}"; do
        for kind in link virtual stored; do
            assert_equal "$kind $way: $(paste -sd, "$1/${kind}_$way.csv")" "$kind $way: $2"
        done
    done
}

assert_refuses() { # DIRECTORY WAY...
    local way
    for way in "${@:2}"; do
        [[ -L $1/link_$way && ! -e $1/link_$way && ! -e $1/link_$way.csv ]] ||
            fail "link_$way does not dangle"
        assert_eio "$1/virtual_$way.csv" .h5
        assert_eio "$1/stored_$way.csv" .bin
    done
}

assert_no_symlink_leads_out() {
    local link links
    links=$(find "$MNT" -type l)
    [[ -n $links ]] || fail "there is no symlink to check"
    while read -r link; do
        [[ $(realpath -m "$link")/ == "$MNT"/* ]] || fail "$link leads to $(readlink "$link")"
    done <<<"$links"
}

assert_no_secret() {
    # The names that lead outside fail, and grep with them, so a listing shows that the mount lives.
    run grep -RlsP '^777$|\x09\x03\x00\x00' "$MNT"
    assert_equal "$output" ""
    find "$MNT" -mindepth 1 -maxdepth 1 | grep .
}

@test "links and virtual sources reach files beneath SOURCE's directory, and storage those beside it" {
    mount_h5 "$ROOT/inside/refers.h5"
    assert_reaches "$MNT" 1,2,3 near moved
    for way in below near_alias absolute_near hop_sibling; do
        assert_lines "$MNT/link_$way.csv" 1 2 3
        assert_lines "$MNT/virtual_$way.csv" 1 2 3
        assert_eio "$MNT/stored_$way.csv" "not directly beside" allow_path
    done
    mount_h5 "$ROOT/inside/refers.h5" "allow_path=$ROOT/inside/sub"
    assert_reaches "$MNT" 1,2,3 "${ALLOWED[@]}"
}

@test "the storage of one file is neither hidden nor more private than it, unless that is allowed" {
    mkdir -p "$BATS_TEST_TMPDIR/home/.keys"
    cd "$BATS_TEST_TMPDIR/home"
    printf '\7' | tee .keys/key .token notes >open
    ln -s .token alias
    chmod 600 notes
    chmod 644 .keys/key .token open
    "$PYTHON" -c 'import h5py
with h5py.File("got.h5", "w") as file:
    for name, path in dict(key=".keys/key", token=".token", alias="alias", notes="notes",
                           open="open").items():
        file.create_dataset(name, (1,), "u1", external=[(path, 0, 1)])'
    local h5cat=${H5MOUNT%/*}/h5cat
    for mode in 644 640; do
        chmod $mode got.h5
        assert_equal "$("$h5cat" got.h5/open)" 7
        assert_fails_with "not directly beside" "$h5cat" got.h5/key
        assert_fails_with hidden "$h5cat" got.h5/token
        assert_fails_with hidden "$h5cat" got.h5/alias
        assert_fails_with "more private" "$h5cat" got.h5/notes
    done
    assert_equal "$("$h5cat" -o allow_path=. got.h5/{key,token,alias,notes} | xargs)" "7 7 7 7"
    mount_h5 "$PWD/got.h5"
    assert_eio "$MNT/notes.csv" "more private" allow_path
    mount_h5 "$PWD"
    assert_lines "$MNT/got.h5/key.csv" 7
    chmod 600 got.h5
    assert_equal "$("$h5cat" got.h5/notes)" 7
}

@test "they reach nothing outside it, by any route, nor the working directory" {
    mount_h5 "$ROOT/inside/refers.h5" views=csv:raw
    assert_refuses "$MNT" "${OUTSIDE[@]}" prefix cwd
    assert_eio "$MNT/virtual_through_link.csv"
    assert_no_symlink_leads_out
    assert_no_secret
}

@test "a refusal names the file and the remedy" {
    mount_h5 "$ROOT/inside/refers.h5"
    assert_eio "$MNT/virtual_parent.csv" secret.h5 allow_path
    assert_eio "$MNT/stored_parent.csv" secret.bin allow_path
}

@test "the same holds for the files of a directory source" {
    mount_h5 "$ROOT/inside" views=csv:raw
    assert_reaches "$MNT/refers.h5" 1,2,3 "${ALLOWED[@]}"
    assert_refuses "$MNT/refers.h5" "${OUTSIDE[@]}" prefix cwd
}

@test "symlinks in a directory source do not lead out of it" {
    mount_h5 "$ROOT/inside" views=csv:raw
    for link in door {alias,absolute_alias}.{h5,bin}; do
        [[ -L $MNT/$link && ! -e $MNT/$link ]] || fail "$link does not dangle"
    done
    assert_lines "$MNT/near_alias.h5/x.csv" 1 2 3
    assert_no_symlink_leads_out
    assert_no_secret
}

@test "a folder swapped for a symlink after it was entered does not lead out" {
    cp -a "$ROOT/inside" "$ROOT/outside" "$BATS_TEST_TMPDIR"
    mount_h5 "$BATS_TEST_TMPDIR/inside"
    cd "$MNT/sub"
    mv "$BATS_TEST_TMPDIR/inside/sub" "$BATS_TEST_TMPDIR/inside/old"
    ln -s ../outside "$BATS_TEST_TMPDIR/inside/sub"
    run ! cat secret.h5/x.csv
    run ! cat secret.bin
    run ls
    [[ $output != *secret* ]]
}

@test "missing=fill reads what is not allowed as the fill value" {
    mount_h5 "$ROOT/inside/refers.h5" missing=fill
    assert_lines "$MNT/virtual_parent.csv" -9 -9 -9
    assert_lines "$MNT/stored_parent.csv" 0 0 0
    assert_no_secret
}

@test "allow_path opens one directory, not those whose names start the same" {
    mount_h5 "$ROOT/inside/refers.h5" "allow_path=$ROOT/outside,allow_path=$ROOT/inside"
    assert_reaches "$MNT" 777,777,777 "${OUTSIDE[@]}" shadowed
    assert_lines "$MNT/virtual_through_link.csv" 777 777 777
    assert_refuses "$MNT" prefix cwd
    assert_no_symlink_leads_out
}

@test "allow_path repeats, and may be relative or a symlink" {
    mount_h5 "$ROOT/inside/refers.h5" allow_path=../inside/door,allow_path=../inside-not/
    assert_reaches "$MNT" 777,777,777 parent prefix
}
