#!/usr/bin/env bats
# The command line: mounting, unmounting, options and exit codes.

load helpers

setup() {
    FILES=$(fixture command)
    cd "$BATS_TEST_TMPDIR" || return
}

h5mount() {
    timeout 30 "$H5MOUNT" "$@" 3>&-
}

assert_exits() { # STATUS PART ARGUMENT...: with one line that holds PART, and no mount left
    run "-$1" h5mount "${@:3}"
    assert_contains "$output" "$2"
    assert_equal "${#lines[@]}" 1
    is_unmounted "$PWD/mnt"
}

@test "with no mount point it makes one, usable at once, and removes it again" {
    h5mount "$FILES/run.h5"
    assert_lines run/x.csv 1,2 3,4
    assert_contains "$(findmnt -no FSTYPE,VFS-OPTIONS "$PWD/run")" "fuse.h5mount ro,nosuid,nodev"
    h5mount -u run
    [[ ! -e run ]]
}

@test "a directory that was there before is left, and one in use is not taken" {
    mkdir run
    h5mount "$FILES/run.h5"
    assert_exits 7 "mounted already" "$FILES/run.h5"
    h5mount -u run/
    touch run/mine
    assert_exits 7 "not empty" "$FILES/run.h5"
}

@test "a busy mount is not unmounted" {
    h5mount "$FILES/run.h5"
    exec {handle}<run/x.csv
    assert_exits 7 busy -u run
    exec {handle}<&-
    h5mount -u run
    assert_exits 7 "not a mount" -u .
}

@test "each failure is one line with its own exit code" {
    mkdir mnt
    assert_exits 2 usage:
    assert_exits 2 "'-z'" -z "$FILES/run.h5"
    assert_exits 2 "name a mount point" "$FILES"
    assert_exits 3 absent.h5 absent.h5 mnt
    assert_exits 3 "file or a directory" /dev/null mnt
    assert_exits 4 empty "$FILES/empty.h5" mnt
    assert_exits 4 "not an HDF5 file" "$FILES/text.h5" mnt
    for file in truncated truncated_new signature_only; do
        assert_exits 5 "$file.h5" "$FILES/$file.h5" mnt
    done
    assert_exits 5 "is truncated" "$FILES/truncated.h5" mnt
    assert_exits 6 h5clear "$FILES/flagged.h5" mnt
    assert_exits 7 "no such directory" "$FILES/run.h5" absent/below
    assert_exits 7 "not a directory" "$FILES/run.h5" "$FILES/text.h5"
    assert_exits 4 "not an HDF5 file" "$FILES/text.h5"
    [[ ! -e text ]]
}

@test "a bad option is named" {
    for option in nonsense views=pdf views= cache_size=12Q cache_size=1K cache_size=-1 readers=0 \
        missing=yes noheader=1 umask=9 uid= reader_timeout=soon allow_path=absent; do
        assert_exits 2 "$option" -o "$option" "$FILES/run.h5" mnt
    done
}

@test "the options of mount(8) are accepted, and cannot make it writable" {
    mount_h5 "$FILES/run.h5" rw,dev,suid,relatime,noatime,defaults,nofail,_netdev,x-systemd.automount,noexec
    assert_contains "$(findmnt -no VFS-OPTIONS "$MNT")" ro,nosuid,nodev,noexec
}

@test "any name, superblock and user block mounts alike" {
    for file in new user_block; do
        cp "$FILES/$file.h5" "odd, $file.txt"
        mount_h5 "odd, $file.txt"
        assert_lines "$MNT/x.csv" 1,2 3,4
        cmp "$MNT/g/y.csv" <(seq 0 4999)
    done
}

@test "owner and read bits come from the source, unless options set them" {
    install -m 640 "$FILES/run.h5" run.h5
    mount_h5 run.h5
    assert_equal "$(stat -c '%a %u' "$MNT/g" "$MNT/x.csv" | xargs)" "550 $EUID 440 $EUID"
    mount_h5 run.h5 uid=12,gid=34,umask=073
    assert_equal "$(stat -c '%a %u %g' "$MNT/g" "$MNT/x.csv" | xargs)" "505 12 34 404 12 34"
}

@test "every attempt to write gives EROFS, and the source is untouched" {
    cp "$FILES/run.h5" .
    mount_h5 run.h5
    cd "$MNT"
    for command in "touch new" "touch x.csv" "rm -f x.csv" "mkdir d" "rmdir g" "mv x.csv y.csv" \
        "ln -s x.csv l" "ln x.csv l" "chmod 777 x.csv" "chown 1 x.csv" "truncate -s 0 x.csv" \
        "mkfifo f" "setfattr -n user.a -v b x.csv" "setfattr -x user.units x.csv" "echo >>x.csv"; do
        assert_fails_with "Read-only file system" sh -c "$command"
    done
    cmp "$FILES/run.h5" "$BATS_TEST_TMPDIR/run.h5"
}

@test "idle_timeout unmounts, but not under an open file" {
    mount_h5 "$FILES/run.h5" idle_timeout=1
    exec {handle}<"$MNT/x.csv"
    sleep 2
    is_mounted "$MNT"
    exec {handle}<&-
    wait_until is_unmounted "$MNT"
}

@test "--help, the manual and the completion name the same options" {
    run -0 h5mount --version
    [[ $output == "h5mount "[0-9]* ]]
    helped=$(h5mount --help | sed -n '/^Options for -o/,$s/^  \([a-z_]*\).*/\1/p' | sort)
    documented=$(sed -n '/^.SH MOUNT OPTIONS/,/^.SH EXIT/{/^.TP/{n;s/^.BI* \([a-z_]*\).*/\1/p}}' \
        "$TESTS/../man/h5mount.1" | sort)
    assert_equal "$documented" "$helped"
    (($(wc -l <<<"$helped") > 10))
    for option in $helped; do
        grep -qw "$option" "$TESTS/../mnt-scripts/completion.bash"
    done
}

@test "options take units and names, and other formats are named with their remedy" {
    cd "$BATS_TEST_TMPDIR"
    cp "$(fixture summaries)/archive/a.h5" .
    mount_h5 a.h5 cache_size=1.5GiB,idle_timeout=5m,uid=nobody
    assert_contains "$("$H5MOUNT" --status "$MNT")" "of 1536 MiB"
    assert_equal "$(stat -c %U "$MNT/g")" nobody
    assert_fails_with colons "$H5MOUNT" -o views=csv,raw a.h5
    gzip -k a.h5
    assert_fails_with "gunzip" "$H5MOUNT" a.h5.gz
    timeout 60 "$H5MOUNT" --unmount a.h5
    is_unmounted "$MNT"
}
