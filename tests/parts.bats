#!/usr/bin/env bats
# Only its superblock tells that a file is in several parts, and where each belongs.

load helpers

h5cat() {
    timeout 60 "${H5MOUNT%/*}/h5cat" "$@"
}

setup() {
    cp -r "$(fixture parts)" "$BATS_TEST_TMPDIR/parts"
    cd "$BATS_TEST_TMPDIR/parts" || return
}

@test "a family, split or multi file opens, whichever superblock it has" {
    for first in {old,new,old_header}0.h5 {old,new}_{long0,multi-s}.h5 split-m.h5; do
        h5cat "$first/x" | cmp - <(seq 0 3999)
    done
}

@test "a truncated file does not take its neighbour for the rest of itself" {
    for first in run0.h5 late0.h5 trial0.mat plain-m.h5; do
        assert_fails_with truncated h5cat "$first/x"
        assert_fails_with truncated h5cat -o salvage "$first/x@-1"
        h5cat -o salvage "$first/x@:1000" | cmp - <(seq 0 999)
    done
}

@test "a family does not take another file for a member" {
    cp new0.h5 old2.h5
    assert_fails_with "old2.h5 is some other file" h5cat old0.h5/x
    cp run1.h5 old2.h5
    assert_fails_with "lacks a later part" h5cat old0.h5/x
}

# Member N holds the values around 1024 * N + 700.
@test "salvage loses only what a cut or absent member held" {
    for family in old new; do
        for member in 0 1 2 3; do
            for damage in "truncate -s 4000" rm; do
                [[ $member$damage != 0rm ]] || continue
                cp "$family$member.h5" saved
                $damage "$family$member.h5"
                assert_fails_with "truncated, or lacks" h5cat "${family}0.h5/x"
                run -1 h5cat -o salvage "${family}0.h5/x@$((1024 * member + 700))"
                for other in 0 1 2 3; do
                    start=$((1024 * other + 600))
                    ((other == member)) || h5cat -o salvage "${family}0.h5/x@$start:$((start + 9))" |
                        cmp - <(seq $start $((start + 8)))
                done
                mv saved "$family$member.h5"
            done
        done
    done
}
