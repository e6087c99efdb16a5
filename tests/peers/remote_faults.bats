#!/usr/bin/env bats
# Servers that misbehave while a source is read from them.

load ../helpers
load remote

read_through() { # ORDERS...
    local orders before ended
    mount_h5 "$URL/data/run.h5"
    for orders; do
        before=$(served faults) ended=0
        order "$orders"
        cat "$MNT/x.raw" >got || ended=$?
        assert_right_or_failed "$ended" got "$FILES/run.raw"
        (($(served faults) > before)) || fail "no request met $orders"
    done
    # A failure is not remembered.
    order fault=
    wait_until cmp "$MNT/x.raw" "$FILES/run.raw"
}

@test "a server that refuses, fails, drops or stalls gives the right bytes or an error" {
    export RCLONE_LOW_LEVEL_RETRIES=1
    with_each_rclone read_through 'fault=403&faults=-1' fault=500 'fault=drop&part=0' \
        'fault=drop&part=100000&faults=3'
    RCLONE_TIMEOUT=1s with_each_rclone read_through 'fault=stall&part=100000&faults=1'
}

replaced() { # SOURCE PATH [BYTES_READ_BEFORE]
    local reading ended=0
    cp -p "$FILES/www/data/run.h5" www/data/run.h5
    mount_h5 "$1"
    exec {reading}<"$MNT$2/x.raw"
    head -c "${3-100000}" <&"$reading" >got
    cp "$FILES/replacement.h5" new.h5
    touch -d '2 seconds' new.h5 # A server tells times in whole seconds.
    mv new.h5 www/data/run.h5
    cat <&"$reading" >>got || ended=$?
    assert_right_or_failed "$ended" got "$FILES/run.raw"
    if [[ ! ${READS_ONCE-} ]]; then
        ended=0
        cat "$MNT$2/x.raw" >got || ended=$?
        assert_right_or_failed "$ended" got "$FILES/run.raw" "$FILES/replacement.raw"
    fi
    exec {reading}<&-
}

@test "a file that is replaced in mid-read is never mixed with its successor" {
    serve_s3
    with_each_rclone replaced "$URL/data/run.h5" ""
    with_each_rclone replaced "$URL/data/" /run.h5
    # This server can label new bytes with the old time while a request is in flight, so none may
    # be. The start of the old file is in the cache all the same.
    READS_ONCE=1 with_each_rclone replaced "${S3}data" /run.h5 0
    order tags=0
    with_each_rclone replaced "$URL/data/run.h5" ""
}

@test "no size is kept for a later mount, which may meet another file of that size and time" {
    # The same file on a disk shows that this is a size which would be kept, and where.
    mount_h5 www/data/run.h5
    "$H5MOUNT" --measure "$MNT/x.csv"
    unmount_h5
    rm "$XDG_CACHE_HOME"/h5mount/*.index
    KEEPS_INDEXES=1 mount_h5 "$URL/data/run.h5"
    "$H5MOUNT" --measure "$MNT/x.csv"
    unmount_h5
    assert_prints_nothing find . -name '*.index'
    cp "$FILES/replacement.h5" www/data/run.h5
    touch -r "$FILES/www/data/run.h5" www/data/run.h5
    KEEPS_INDEXES=1 mount_h5 "$URL/data/run.h5"
    assert_equal "$(stat -c %s "$MNT/x.csv")" $((500000 * 14))
}

is_cache_within() { # KIBIBYTES
    (($(du -sk "$TMPDIR"/*/cache | cut -f1) <= $1))
}

small_cache() {
    mount_h5 "$URL/data/" remote_cache=1M
    cmp "$MNT/run.h5/x.raw" "$FILES/run.raw"
    wait_until is_cache_within 1100
    cmp "$MNT/run.h5/.source" www/data/run.h5
}

@test "the cache keeps to its limit, and what it drops is fetched again" {
    RCLONE_VFS_CACHE_POLL_INTERVAL=50ms with_each_rclone small_cache
}
