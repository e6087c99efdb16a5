#!/usr/bin/env bats
# How far a long read from a server fetches ahead.

load ../helpers
load remote

MIB=$((1 << 20))

mount_with() { # FILE SOURCE
    cp --sparse=always "$FILES/$1" www
    mount_h5 "$URL/$2"
    SENT_BEFORE=$(served bytes)
}

sent() {
    echo $(($(served bytes) - SENT_BEFORE))
}

has_sent() { # BYTES
    (($(sent) >= $1))
}

# The kernel reads nothing ahead of such a reader.
read_start() { # DESCRIPTOR MEBIBYTES
    dd iflag=direct bs=256K count=$((4 * $2)) status=none <&"$1" >got
    cmp -n $(($2 * MIB)) got "$FILES/frames.raw"
}

goes_ahead() {
    local reading
    mount_with chunked.h5 chunked.h5
    exec {reading}<"$MNT/x.raw"
    read_start "$reading" 7
    # The file has 26 MB. Its index lies among the chunks, so most of that is still unread.
    wait_until has_sent 20000000
    exec {reading}<&-
    cmp "$MNT/x@:,5,7.raw" "$FILES/series.raw"
    cmp "$MNT/x.raw" "$FILES/frames.raw"
}

@test "a pass that has come some way has the rest fetched, and gives the right bytes" {
    with_each_rclone goes_ahead
}

@test "head fetches little more than it needs, and not the rest however far it goes" {
    mount_with contiguous.h5 contiguous.h5
    head -c 4M "$MNT/x.raw" >got
    assert_at_most "$(sent)" $((4 * MIB + 4000000))
    head -c 9M "$MNT/x.raw" >got
    assert_at_most "$(sent)" 20000000
    cmp -n $((9 * MIB)) got "$FILES/frames.raw"
}

# Two descriptors are kept for a while.
has_stopped_reading() {
    (($(find "/proc/$FRONT_PID/fd" -ignore_readdir_race -lname '*/contiguous.h5' | wc -l) <= 2))
}

@test "twelve connections that stall hold up no other file, and stop when their caller goes" {
    local reading
    export RCLONE_TIMEOUT=1h
    mount_with contiguous.h5 ""
    order "fault=hold&beyond=$((7 * MIB))"
    exec {reading}<"$MNT/contiguous.h5/x.raw"
    read_start "$reading" 5
    wait_until has_met_faults 11
    exec {reading}<&-
    timeout 60 cmp "$MNT/data/run.h5/x.raw" "$FILES/run.raw"
    order fault=
    wait_until has_stopped_reading
    # The twelve would go on to 50 MB.
    assert_at_most "$(sent)" 30000000
}
