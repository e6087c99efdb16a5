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

assert_unsized() { # FOLDER CAUSE
    ls "$MNT/$1" >names
    assert_lines names a.h5 b.h5 c.h5
    assert_fails_with "Input/output error" stat "$MNT/$1/b.h5"
    assert_contains "$("$H5MOUNT" --why "$MNT/$1/b.h5")" "$2"
    assert_fails_with "Input/output error" cat "$MNT/$1/@all/y.csv"
    assert_lines "$MNT/$1/a.h5/y.csv" 7 8
    assert_fails_with "No such file" stat "$MNT/$1/d.h5"
}

# Each folder is first listed after the mount has begun.
unsized() {
    local fault
    touch -r www/data/run.h5 www/data/changed/b.h5
    mount_h5 "$URL/data/"
    for fault in "500:error of its own" "403:denies access" "drop:fails to tell its size"; do
        order "victim=b.h5&head=${fault%:*}"
        assert_unsized "${fault%:*}" "${fault#*:}"
    done
    order head=
    touch -d tomorrow www/data/changed/b.h5
    assert_unsized changed "had changed"
}

@test "a file whose size the server does not tell is listed and fails, unless it is not there" {
    local folder
    for folder in www/data/{500,403,drop,changed}; do
        mkdir "$folder"
        tee "$folder"/{a,b,c}.h5 <www/private.h5 >/dev/null
        ln -s nowhere "$folder/d.h5"
    done
    # The user's settings must not hide the log.
    RCLONE_LOG_FORMAT=pid RCLONE_LOG_LEVEL=ERROR with_each_rclone unsized
}

@test "a link to a file whose size the server does not tell fails as that, and not as dangling" {
    order 'head=500&victim=b%25.h5'
    mount_h5 "$URL/data/run.h5"
    assert_fails_with "Input/output error" cat "$MNT/beside.csv"
    unmount_h5
    wait_until is_all_gone
    assert_refused 3 "error of its own" "$URL/data/deeper/"
}

turns_whole() {
    local ended=0
    mount_h5 "$URL/data/run.h5"
    order fault=whole
    cat "$MNT/x.raw" >got || ended=$?
    assert_right_or_failed "$ended" got "$FILES/run.raw"
    # rclone's cache has the wrong bytes now, whatever the server does.
    order fault=
    assert_fails_with "Input/output error" cat "$MNT/x.raw"
    assert_contains "$("$H5MOUNT" --why "$MNT/x.raw")" "ignored a request for a part"
}

@test "a server that begins to ignore ranges gives an error" {
    with_each_rclone turns_whole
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
