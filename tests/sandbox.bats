#!/usr/bin/env bats
# What code in a reader cannot do. A plugin tries each act on a file or a socket made here.

load helpers
load resources

ACTS=(read write chmod connect fork signal hoard exec)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir plugins
    cc -shared -fPIC -o plugins/libprobe.so "$TESTS/fixtures/probe.c"
    export HDF5_PLUGIN_PATH=$PWD/plugins
    echo secret >secret
    # It listens until its input ends, and so until the test does.
    coproc LISTENER {
        "$PYTHON" -uc 'import socket, sys
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1])
sys.stdin.read()' 3>&-
    }
    read -r port <&"${LISTENER[0]}"
    check probe write probe.h5 nothing "read $PWD/secret" "write $PWD/made" "chmod $PWD/secret" \
        "connect $port" fork signal hoard "exec /bin/echo"
}

@test "outside the sandbox, every act succeeds" {
    assert_equal "$(check probe read probe.h5 "${ACTS[@]}" | uniq -c | xargs)" "${#ACTS[@]} done"
}

@test "in a reader the plugin loads, and every act is denied" {
    mount_h5 probe.h5
    assert_lines "$MNT/nothing.csv" "done"
    for act in "${ACTS[@]}"; do
        assert_equal "$act $(<"$MNT/$act.csv")" "$act denied"
    done
    [[ ! -e made ]]
    readers=$(reader_pids)
    for reader in $readers; do
        assert_equal "$(grep -E '^(CapEff|NoNewPrivs|Seccomp):' "/proc/$reader/status" | cut -f2 | xargs)" \
            "0000000000000000 1 2"
    done
}

@test "without Landlock that is logged once, and the rest still holds" {
    require_root
    mkdir mnt
    check probe without-landlock "$H5MOUNT" -f probe.h5 mnt 2>log 3>&- &
    wait_until is_mounted "$PWD/mnt"
    assert_equal "$(timeout 60 cat mnt/{read,write,connect}.csv | xargs)" "done denied denied"
    assert_equal "$(grep -c Landlock log)" 1
}

@test "a reader holds nothing that the front inherited, nor its log" {
    mount_h5 "$(fixture labelled_views)/labelled_views.h5" 9>>inherited
    assert_lines "$MNT/first.csv" 1 2
    [[ $(readlink "/proc/$FRONT_PID/fd/9") == */inherited && -n $(reader_pids) ]]
    for reader in $(reader_pids); do
        assert_prints_nothing find "/proc/$reader/fd" -lname "$BATS_TEST_TMPDIR/*"
    done
}
