#!/usr/bin/env bats
# A URL or an rclone remote as the source.
# shellcheck disable=SC2016 # The commands are for sh to expand.

load ../helpers
load remote

H5RUN=$TESTS/../mnt-scripts/h5run

assert_no_secret_shows() {
    local keeper pid
    keeper=$(pgrep -P "$FRONT_PID" rclone-keeper)
    {
        for pid in "$FRONT_PID" "$keeper" "$(pgrep -P "$keeper")"; do
            cat "/proc/$pid/cmdline"
        done
        cat /proc/self/mounts "$LOG"
        "$H5MOUNT" --status "$MNT"
        "$H5MOUNT" --log "$MNT"
        getfattr --absolute-names -d -m - "$MNT"
        find "$TMPDIR"/*/cache
    } >shown
    assert_finds_nothing grep -a "$SECRET" shown
}

signed_url() {
    mount_h5 "http://me:$SECRET@$HOST/data/run.h5?sign=$SECRET&a=%2F" debug
    cmp "$MNT/x.raw" "$FILES/run.raw"
    assert_no_secret_shows
    grep -qF "$URL/data/run.h5 $MNT " /proc/self/mounts
    "$H5MOUNT" -u "http://me:$SECRET@$HOST/data/run.h5?sign=$SECRET"
    is_unmounted "$MNT"
}

@test "a signed URL is read from a server that lists nothing, and its secrets show nowhere" {
    order "listing=0&login=me:$SECRET&query=sign%3D$SECRET%26a%3D%252F"
    with_each_rclone signed_url
}

# The port on which the front redirects rclone to the URL of a file.
signpost_port() {
    local inode port
    for inode in $(find "/proc/$FRONT_PID/fd" -lname 'socket:*' -printf '%l\n' | tr -dc '0-9\n'); do
        port=$(awk -v inode="$inode" '$4 == "0A" && $10 == inode { print substr($2, 10) }' /proc/net/tcp)
        [[ -z $port ]] || echo $((16#$port))
    done
}

@test "the keeper of rclone holds none of the descriptors that were inherited" {
    ulimit -S -n 4096
    eval exec {300..2300}'</dev/zero'
    mount_h5 "$URL/data/run.h5"
    eval exec {300..2300}'<&-'
    test -e "/proc/$FRONT_PID/fd/2300"
    assert_prints_nothing find "/proc/$(pgrep -P "$FRONT_PID" rclone-keeper)/fd" -lname /dev/zero
}

@test "connections to our own port that say nothing hold up no read" {
    local port idle
    mount_h5 "$URL/data/run.h5"
    port=$(signpost_port)
    for _ in {1..200}; do
        exec {idle}<>"/dev/tcp/127.0.0.1/$port"
    done
    timeout 60 cmp "$MNT/x.raw" "$FILES/run.raw"
    exec {idle}>&-
    assert_contains "$(curl --disable --silent --include "127.0.0.1:$port/run.h5")" "404 Not Found"
}

reach() { # SOURCE PATH
    mount_h5 "$1"
    assert_lines "$MNT$2/beside.csv" 7 8
    cat "$MNT/.errors.csv" >errors
    assert_fails_with "" cat "$MNT$2/above.csv"
    assert_fails_with "" cat "$MNT$2/local.csv"
    assert_contains "$("$H5MOUNT" --why "$MNT$2/local")" allow_path
}

@test "names in a file reach what is beneath its directory on the server, and no more" {
    with_each_rclone reach "$URL/data/run.h5" ""
    with_each_rclone reach "$URL/data" /run.h5
}

bucket() {
    mount_h5 "${S3}data/run.h5"
    cmp "$MNT/x.raw" "$FILES/run.raw"
    assert_no_secret_shows
    "$H5RUN" "${S3}data" sh -c 'cat "$H5ROOT/deeper/a b%.h5/y.csv"; env >seen
        cat /proc/$PPID/cmdline >>seen' >got 3>&-
    assert_lines got 7 8
    assert_finds_nothing grep -a "$SECRET" seen
}

@test "h5mount and h5run read a bucket, and its keys show nowhere" {
    serve_s3
    with_each_rclone bucket
    assert_refused 3 "denies access" "${S3/=$SECRET/=x$SECRET}data" mnt
    assert_refused 3 "cannot read :s3:data/none.h5: " "${S3}data/none.h5" mnt
}

@test "the mount point is named after the address, no shell sees it, and a local name wins" {
    cp www/private.h5 'www/$(touch ran);`touch ran`.h5'
    "$H5MOUNT" "$URL/"'$(touch ran);`touch ran`.h5' 3>&-
    assert_lines '$(touch ran);`touch ran`/y.csv' 7 8
    "$H5MOUNT" -u '$(touch ran);`touch ran`'
    is_all_gone
    [[ ! -e ran ]]
    export RCLONE_CONFIG_FAR_TYPE=http RCLONE_CONFIG_FAR_URL=$URL
    "$H5MOUNT" far:data/deeper 3>&-
    assert_lines 'deeper/a b%.h5/y.csv' 7 8
    "$H5MOUNT" -u far:data/deeper
    [[ ! -e deeper ]]
    cp www/data/run.h5 far:private.h5
    mount_h5 far:private.h5
    cmp "$MNT/x.raw" "$FILES/run.raw"
    is_all_gone
}

@test "mount.hdf5 takes a URL, and does not show it" {
    mkdir mnt
    "$TESTS/../mnt-scripts/mount.hdf5" "http://me:$SECRET@$HOST/private.h5" mnt -v >said 3>&-
    assert_lines mnt/y.csv 7 8
    assert_finds_nothing grep "$SECRET" said
    "$H5MOUNT" -u mnt
    wait_until is_all_gone
}

@test "commands that take no address say so in a line, without its secrets" {
    local address flag
    for address in "http://me:$SECRET@$HOST/data/run.h5?$SECRET" "far,key=$SECRET:data/run.h5"; do
        run -3 "${H5MOUNT%/*}/h5cat" "$address"
        assert_contains "$output" "data/run.h5: it is no file here, and a URL or a remote needs 'h5run"
        assert_equal "${#lines[@]}" 1
        assert_finds_nothing grep "$SECRET" <<<"$output"
        for flag in -u --why --status --log --measure --complete; do
            run ! "$H5MOUNT" "$flag" "$address"
            assert_contains "$output" data/run.h5
            assert_finds_nothing grep "$SECRET" <<<"$output"
        done
    done
    cp www/private.h5 far:private.h5
    "${H5MOUNT%/*}/h5cat" far:private.h5/y.csv >got
    assert_lines got 7 8
    assert_equal "$(served requests)" 0
}

refusals() {
    order fault=whole
    assert_refused 3 "ignores requests for a part" "$URL/data/run.h5?$SECRET"
    assert_refused 3 "ignores requests for a part" "$URL/data/"
    order fault=403
    assert_refused 3 "denies access" "http://me:$SECRET@$HOST/data/run.h5?$SECRET"
    order 'fault=&listing=0'
    assert_refused 3 "no such name" "http://me:$SECRET@$HOST/data/"
    order listing=1
}

@test "a failed start says why, with no secret, and leaves nothing" {
    with_each_rclone refusals
    assert_refused 4 "not an HDF5 file" "$URL/data/notes.txt?$SECRET"
    assert_refused 7 "cannot mount on" "$URL/data/run.h5" no/such/place
    assert_refused 3 "nor such a remote" "absent,key=$SECRET:bucket"
    assert_refused 2 "malformed" "http://me:$SECRET/x@$HOST/run.h5"
    assert_refused 2 "malformed" ":http,url=http://me:$SECRET@$HOST:run.h5"
    assert_refused 2 "allow_other" -o allow_other "$URL/data/run.h5?$SECRET"
    run -3 env PATH=/nonexistent "$H5MOUNT" "$URL/data/run.h5"
    assert_contains "$output" "apt install rclone"
    run -8 env PATH="$CURRENT" "$H5MOUNT" "$URL/data/run.h5"
    assert_contains "$output" fusermount3
    is_all_gone
}

signalled() { # SIGNAL STATUS
    local before reader
    mount_h5 "$URL/data/run.h5"
    before=$(served faults)
    order fault=stall
    cat "$MNT/x.raw" >/dev/null 3>&- &
    reader=$!
    wait_until has_met_faults "$before"
    kill "-$1" "$FRONT_PID"
    wait_until is_all_gone
    wait "$reader" && fail "it read from a server that stalls"
    unmount_h5 "$MNT" "$2"
    order fault=
}

@test "a signal leaves nothing, even SIGKILL while the server stalls" {
    # Nothing but the signal may end the wait.
    export RCLONE_TIMEOUT=1h
    with_each_rclone signalled TERM 0
    with_each_rclone signalled KILL 137
    order fault=stall
    local before front
    before=$(served faults)
    "$H5MOUNT" -f "$URL/data/" mnt 3>&- &
    front=$!
    wait_until has_met_faults "$before"
    kill -KILL "$front"
    wait_until is_all_gone
}
