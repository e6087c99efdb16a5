#!/usr/bin/env bats
# Long passes: the ring that they recycle, and the pages that are stored ahead of a streamer.
# `gibibyte` has a chunk of 1 MiB for each row, and `tiles` 16 MiB in 256 chunks.
# shellcheck disable=SC2016

load helpers

assert_pass_decodes_at_most() { # CHUNKS
    local before
    before=$(counter chunks_decoded)
    assert_cat_gives gibibyte@:128.raw <(head -c 128M /dev/zero)
    assert_at_most $(($(counter chunks_decoded) - before)) "$1"
}

bytes_asked_for() {
    awk '/ read node=/ { for (i = 2; i < NF; i++) if ($i == "bytes") sum += $(i - 1) }
        END { print sum }' "$LOG"
}

@test "a pass over more than the cache holds evicts nothing, and a second earns its place" {
    enter cache/cache.h5 cache_size=64M
    assert_cat_gives tiles.csv "${SOURCE%/*}/values.csv"
    assert_pass_decodes_at_most 128
    assert_cat_gives tiles.raw "${SOURCE%/*}/values.raw"
    assert_equal "$(counter chunks_decoded)" $((256 + 128))
    assert_pass_decodes_at_most 128
    assert_pass_decodes_at_most $((128 - 16))
}

@test "a series through more chunks than the cache holds decodes each about once" {
    enter cache/cache.h5 cache_size=64M
    assert_cat_gives gibibyte@:,7.csv <(yes 0 | head -n 1024)
    assert_at_most "$(counter chunks_decoded)" $((1024 * 105 / 100))
}

@test "a streamer asks for few of its pages, measured or not, and gets every byte" {
    for measures in false true; do
        enter cache/cache.h5 debug
        ! $measures || stat -c %s rows.csv
        mawk 'NR % 4 == 0 { system("sleep 0.05") } 1' rows.csv | cmp - "${SOURCE%/*}/values.csv"
        assert_at_most "$(bytes_asked_for)" $(($(stat -c %s rows.csv) * 3 / 4))
    done
}

@test "what is stored ahead stops when the streamer does" {
    enter cache/cache.h5
    run -0 mawk 'NR == 32 { system("sleep 0.5"); print length($0); exit }' gibibyte.csv
    assert_equal "$output" $((2 * 131072 - 1))
    assert_at_most "$(counter chunks_decoded)" 48
}

@test "a streamer that is ahead of a change gets old bytes or an error" {
    cp "$(fixture cache)/cache.h5" "$BATS_TEST_TMPDIR/own.h5"
    cd "$BATS_TEST_TMPDIR"
    mount_h5 own.h5
    run ! mawk 'NR == 32 { system("truncate -s 0 own.h5") } 1' "$MNT/gibibyte@:256.csv"
    assert_equal "$(grep -c '[^0,]' <<<"${output//mawk*/}")" 0
}
