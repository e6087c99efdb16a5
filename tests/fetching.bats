#!/usr/bin/env bats
# Fetching ahead within one file on distant storage, and chunks that the front reads by itself.

load helpers
load resources
load store

MIB=$((1 << 20))

setup() {
    FILES=$(fixture fetching)/files
    EXPECTED=${FILES%/*}/expected
}

mount_distant() { # [OPTIONS]
    mount_store "$FILES"
    mount_h5 "$STORE" "$@"
}

has_many_in_flight() { # NAME
    (($(store_count stall "$1") >= 16))
}

@test "each layout gives the right bytes when it is fetched ahead" {
    mount_distant
    for name in {contiguous,plain,tiled,filtered,virtual}.h5 classic.nc; do
        cmp "$MNT/$name/x@:,5,7.raw" "$EXPECTED/series.raw"
        cmp "$MNT/$name/x@3::7,1:,::5@T.raw" "$EXPECTED/crossed.raw"
        cmp "$MNT/$name/x.raw" "$EXPECTED/frames.raw"
    done
}

@test "head fetches little more than it needs" {
    mount_distant
    for name in {contiguous,plain,tiled,filtered}.h5 classic.nc; do
        assert_same_output head -c 1000 "$MNT/$name/x.raw" -- head -c 1000 "$EXPECTED/frames.raw"
        head "$MNT/$name/x.csv" >/dev/null
    done
    for name in {contiguous,plain,tiled,filtered}.h5 classic.nc; do
        assert_at_most "$(store_bytes "$name")" 4000000
    done
}

@test "a series has many reads in flight, and their stall does not block a neighbour" {
    mount_distant
    for name in {contiguous,plain,filtered}.h5 classic.nc; do
        stall "$name" $((2 * MIB))
        cmp "$MNT/$name/x@:,5,7.raw" "$EXPECTED/series.raw" 3>&- &
        wait_until has_many_in_flight "$name"
        dd if="$STORE/neighbour.h5" iflag=nocache count=0 status=none
        cmp "$MNT/neighbour.h5/x@$((++skipped)):.csv" <(seq $((skipped + 1)) 50000)
        end_stalls
        wait $!
    done
}

has_let_go() {
    assert_prints_nothing find "/proc/$FRONT_PID/fd" -ignore_readdir_race -lname "$STORE/*" 2>/dev/null
}

@test "fetching stops when its caller goes" {
    mount_distant
    for name in {contiguous,plain,filtered}.h5; do
        stall "$name" $((2 * MIB))
        cat "$MNT/$name/x@:,5,7.raw" >/dev/null 3>&- &
        wait_until has_many_in_flight "$name"
        kill -KILL $!
        wait_until has_ended $!
        end_stalls
    done
    wait_until has_let_go
    # Each of the 128 frames takes a request of its own, or two if it is read whole.
    assert_at_most "$(store_count read contiguous.h5)" 100
    assert_at_most "$(store_count read plain.h5)" 100
    assert_at_most "$(store_bytes filtered.h5)" $((20 * MIB))
}

@test "nothing is fetched of a source that the caller may not read" {
    require_root
    chmod a+x "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR"/{..,.}
    mkdir -m 755 "$BATS_TEST_TMPDIR/site"
    install -m 644 "$FILES/virtual.h5" "$BATS_TEST_TMPDIR/site"
    install -m 600 "$FILES/filtered.h5" "$BATS_TEST_TMPDIR/site"
    FILES=$BATS_TEST_TMPDIR/site mount_distant allow_other
    stranger=(setpriv --reuid=60002 --regid=60002 --clear-groups)
    "${stranger[@]}" ls -f "$MNT/virtual.h5"
    assert_fails_with "Permission denied" "${stranger[@]}" cat "$MNT/virtual.h5/x@:,5,7.raw"
    assert_at_most "$(store_bytes filtered.h5)" $((MIB / 4))
    cmp "$MNT/virtual.h5/x@:,5,7.raw" "$EXPECTED/series.raw"
}

@test "chunks with no filter pass no reader, and give the fill value where they are not written" {
    mount_h5 "$FILES"
    for name in gaps.h5 user_block.h5; do
        cmp "$MNT/$name/x.raw" "$EXPECTED/gaps.raw"
        cmp "$MNT/$name/x@5::11,1:3.raw" "$EXPECTED/gaps_sliced.raw"
        cmp "$MNT/$name/unwritten.raw" "$EXPECTED/unwritten.raw"
    done
    assert_equal "$(counter chunks_decoded) $(counter misses)" "0 0"
}

@test "a chunk that runs past the end of the file is an error, and spares the others" {
    mount_h5 "$FILES/astray.h5"
    assert_eio "$MNT/x.raw" "rows 80000 to 80999 are lost"
    cmp "$MNT/x@:80000.raw" "$EXPECTED/before_astray.raw"

    head -c -100000 "$FILES/user_block.h5" >"$BATS_TEST_TMPDIR/cut.h5"
    mount_h5 "$BATS_TEST_TMPDIR/cut.h5" salvage
    assert_eio "$MNT/x.raw" "past its end"
    cmp "$MNT/x@:300.raw" <(head -c $((300 * 16)) "$EXPECTED/gaps.raw")
}
