# shellcheck shell=bash
# Servers on the loopback, and mounts of them.

SECRET=hush7hush
# A poll costs bats a tenth of what it costs rclone to start, and takes that from it.
export POLL_SECONDS=0.1

setup() {
    # Nothing of the user's may lead rclone to a proxy, an account or a cloud's metadata.
    local name
    for name in $(compgen -e | grep -iE '_proxy$|^(rclone|aws)_'); do
        unset "$name"
    done
    export RCLONE_CONFIG=/dev/null RCLONE_S3_ENV_AUTH=false AWS_EC2_METADATA_DISABLED=true
    CURRENT=$("$TESTS/conda-env" rclone)/bin
    RCLONES=(/usr/bin "$CURRENT")
    FILES=$(fixture remote)
    cd "$BATS_TEST_TMPDIR" || return
    cp -a "$FILES/www" .
    mkdir scratch
    export TMPDIR=$BATS_TEST_TMPDIR/scratch
    "$PYTHON" -S "$TESTS/lib/http_server.py" www port 3>&- &
    SERVERS=($!)
    wait_until test -s port
    HOST=127.0.0.1:$(<port)
    URL=http://$HOST
}

teardown() {
    local failed=0
    unmount_all || failed=1
    kill "${SERVERS[@]}"
    return "$failed"
}

order() { # NAME=VALUE&...: prints the server's counts
    curl --disable --silent --fail "$URL/.order?$1"
}

served() { # COUNT
    order "" | sed -n "s/^$1=//p"
}

has_met_faults() { # MORE_THAN
    (($(served faults) > $1))
}

# Sets S3 to the start of a connection string, in which the folders of www are buckets.
serve_s3() {
    "$CURRENT/rclone" serve s3 --addr 127.0.0.1:0 --auth-key "key,$SECRET" --dir-cache-time 0 www \
        2>s3.log 3>&- &
    SERVERS+=($!)
    wait_until grep -q 'http://127' s3.log
    S3=":s3,provider=Other,env_auth=false,access_key_id=key,secret_access_key=$SECRET"
    S3+=",endpoint='$(grep -o 'http://127[0-9.:]*' s3.log)':"
}

# Runs a check with Debian's rclone and with the current one. Neither may leave anything.
with_each_rclone() { # COMMAND...
    local folder
    for folder in "${RCLONES[@]}"; do
        echo "with $folder/rclone: $*"
        test -x "$folder/rclone"
        PATH=$folder:$PATH "$@"
        unmount_all
        cd "$BATS_TEST_TMPDIR" || return
        wait_until is_all_gone
    done
}

rclone_pids() {
    pgrep -f "rclone .*$TMPDIR/"
}

is_all_gone() {
    [[ $(find "$TMPDIR" -maxdepth 0 -empty) ]] && ! grep -qF " $TMPDIR/" /proc/self/mounts &&
        ! rclone_pids >/dev/null
}

assert_refused() { # STATUS MESSAGE ARGUMENT...
    local said ended=0
    said=$(timeout 60 "$H5MOUNT" "${@:3}" 2>&1 3>&-) || ended=$?
    assert_contains "$said" "$2"
    assert_equal "$ended" "$1"
    [[ $said != *"$SECRET"* ]] || fail "a secret is in: $said"
    is_all_gone || fail "something is left of ${*:3}"
}

# What a reader got is the start of one of the files, and all of it unless the reader failed.
assert_right_or_failed() { # STATUS GOT EXPECTED...
    local expected limit=()
    (($1 == 0)) || limit=(-n "$(count_bytes "$2")")
    for expected in "${@:3}"; do
        ! cmp -s "${limit[@]}" "$2" "$expected" || return 0
    done
    fail "wrong bytes, with status $1: $(cmp "$2" "$3" 2>&1)"
}
