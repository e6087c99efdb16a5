#!/usr/bin/env bats
# Real servers and clients on a mount with -b, in which no option names a program. Each lists a
# folder with gigabytes of CSV, and downloads a part and the original file.

load ../helpers

PARTS=era.nc/t2m/parts/2020/07
PART=$PARTS/2020-07-31.csv

setup() {
    SOURCE=$(fixture browsing)/archive
    mount_h5 "$SOURCE" browse
    cd "$BATS_TEST_TMPDIR" || return
    export HOME=$PWD
    PORT=$("$PYTHON" -c 'import socket
print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
}

teardown() {
    if [[ ${SERVER_PID-} ]]; then
        kill "$SERVER_PID"
        wait "$SERVER_PID" || true
    fi
    unmount_all
}

listens_or_ended() {
    (: <>"/dev/tcp/127.0.0.1/$PORT") 2>/dev/null || has_ended "$SERVER_PID"
}

serve() { # COMMAND...
    timeout -k 5 "$MOUNT_TIMEOUT" "$@" >server.log 2>&1 </dev/null 3>&- &
    SERVER_PID=$!
    wait_until listens_or_ended
    ! has_ended "$SERVER_PID" || fail "$(<server.log)"
}

get() { # PATH
    curl -qsSf --noproxy '*' --max-time 60 "http://127.0.0.1:$PORT/$1"
}

# The files `part` and `original` have been downloaded. The part's bytes are read afterwards, so
# that the program met it unmeasured.
assert_served() { # LISTING of plain.h5
    local name
    for name in about.txt plain.h5 across series; do
        assert_contains "$1" "$name"
    done
    cmp original "$SOURCE/era.nc"
    assert_cat_gives "$MNT/era.nc/t2m@time=2020-07-31.csv" part
}

@test "Jupyter's contents API" {
    serve "$PYTHON" -m jupyter_server --allow-root --no-browser --ip=127.0.0.1 --port="$PORT" \
        --ServerApp.port_retries=0 --ServerApp.token=test --ServerApp.root_dir="$MNT"
    get "api/contents/$PARTS?token=test" >listing
    get "api/contents/$PART?token=test&format=base64&type=file" | jq -r .content | base64 -d >part
    get "files/era.nc/era.nc?token=test" >original
    assert_served "$(get "api/contents/plain.h5?token=test" | jq -r '.content[].name')"
    assert_same_output jq '.content[] | select(.name == "2020-07-31.csv").size' listing -- \
        count_bytes part
}

@test "nginx's index" {
    local prefix kind
    prefix=$("$TESTS/conda-env" nginx)
    {
        echo "user $(id -un) $(id -gn);"
        echo "daemon off; master_process off; pid $PWD/pid; events {} http { access_log off;"
        for kind in client_body proxy fastcgi uwsgi scgi; do
            echo "${kind}_temp_path $PWD/$kind;"
        done
        echo "sendfile on; server { listen 127.0.0.1:$PORT;"
        echo "location / { root $MNT; autoindex on; charset utf-8; } } }"
    } >nginx.conf
    serve "$prefix/bin/nginx" -e stderr -c "$PWD/nginx.conf"
    get "$PARTS/" >listing
    get "$PART" >part
    get era.nc/era.nc >original
    assert_served "$(get plain.h5/)"
    assert_contains "$(<listing)" " $(count_bytes part)"
}

@test "smbclient against smbd" {
    local samba kind
    samba=$("$TESTS/unpacked-deb" samba)
    mkdir state
    {
        printf '%s\n' "[global]" "interfaces = 127.0.0.1" "bind interfaces only = yes" \
            "smb ports = $PORT" "disable netbios = yes" "load printers = no" \
            "map to guest = bad user" "guest account = $(id -un)" "log file = $PWD/smbd.log"
        for kind in {lock,state,cache,pid}\ directory {private,ncalrpc}\ dir; do
            echo "$kind = $PWD/state"
        done
        printf '%s\n' "[archive]" "path = $MNT" "read only = yes" "guest ok = yes"
    } >smb.conf
    serve "$samba/usr/sbin/smbd" --foreground --debug-stdout -s smb.conf -l "$PWD"
    timeout 60 smbclient -s smb.conf -N -p "$PORT" //127.0.0.1/archive \
        -c "ls plain.h5/*; ls $PARTS/*; get $PART part; get era.nc/era.nc original" >listing
    assert_served "$(<listing)"
    assert_contains "$(<listing)" " $(count_bytes part) "
}

@test "sftp" {
    printf '%s\n' "cd $MNT" "ls -l plain.h5" "ls -l $PARTS" "get $PART $PWD/part" \
        "get era.nc/era.nc $PWD/original" |
        timeout 60 sftp -q -b - -D /usr/lib/openssh/sftp-server >listing
    assert_served "$(<listing)"
    assert_contains "$(<listing)" " $(count_bytes part) "
}

@test "gio" {
    export GIO_USE_VFS=local
    timeout 60 gio list -l -a standard::content-type "$MNT/plain.h5" "$MNT/$PARTS" >listing
    timeout 60 gio copy "$MNT/$PART" part
    timeout 60 gio copy "$MNT/era.nc/era.nc" original
    assert_served "$(<listing)"
    assert_contains "$(<listing)" $'\t'"$(count_bytes part)"$'\t'
}

# The second file shows that the first owes its text to the guard.
@test "LibreOffice keeps accents, and takes a formula for text" {
    head -n 100 "$MNT/plain.h5/visits/parts/0000000-0199999.csv" >guarded.csv
    tr -d "'" <guarded.csv >bare.csv
    # Without its dialog, LibreOffice 7.4 takes Latin-1 unless it is told to go by the locale.
    LC_ALL=C.UTF-8 timeout 120 soffice --headless --infilter='Text - txt - csv (StarCalc):44,34,0' \
        --convert-to fods guarded.csv bare.csv
    grep -q '<text:p>city</text:p>' guarded.fods
    grep -q '<text:p>Montréal</text:p>' guarded.fods
    grep -q '<text:p>&apos;=1+1</text:p>' guarded.fods
    assert_finds_nothing grep table:formula guarded.fods
    grep -q 'table:formula="of:=1+1"' bare.fods
}
