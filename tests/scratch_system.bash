# shellcheck shell=bash
# A private mount namespace in which /usr, /etc and /var are throwaway overlays and /dev/fuse is a
# node open to all. Tests install, edit fstab and mount there, and the machine sees none of it.

PROJECT=$(dirname "$TESTS")

inside() { # COMMAND...: as root, in $SCRATCH
    timeout -k 5 "$MOUNT_TIMEOUT" nsenter --target "${HOLDER:?}" --mount \
        env -C "$SCRATCH" -u H5MOUNT PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
        "$@" 3>&-
}

as_nobody() { # COMMAND...
    inside setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
}

# Sets SCRATCH, a directory that all can write, holding small.h5 and an empty mnt.
start_scratch_system() {
    ((EUID == 0)) || skip "needs root"
    SCRATCH=$(mktemp -d /tmp/h5mount-test.XXXXXX)
    # The holder speaks only once it is in the namespace.
    read -r HOLDER < <(exec unshare --mount --propagation private \
        sh -c 'echo $$; exec sleep 1800' 2>&1 3>&-)
    [[ $HOLDER =~ ^[0-9]+$ ]] || fail "cannot make a mount namespace: $HOLDER" || return
    drop_mounts # copies of the machine's would keep their fronts alive
    inside mount -t tmpfs -o mode=1777 scratch "$SCRATCH"
    inside bash -e <<'SCRIPT'
for top in usr etc var; do
    mkdir -p "layers/$top" "layers/$top.work"
    mount -t overlay -o "lowerdir=/$top,upperdir=$PWD/layers/$top,workdir=$PWD/layers/$top.work" \
        overlay "/$top"
done
mkdir -p /run/mount
mount -t tmpfs utab /run/mount
mknod -m 666 layers/fuse c 10 229
mount --bind layers/fuse /dev/fuse
install -d -o nobody mnt
SCRIPT
    inside install -m 644 "$(fixture scripts)/small.h5" .
}

drop_mounts() {
    inside umount --all --lazy --no-mtab --no-canonicalize --types fuse.h5mount
}

stop_scratch_system() {
    [[ -z ${SERVER-} ]] || kill "$SERVER"
    if [[ ${HOLDER-} =~ ^[0-9]+$ ]]; then
        drop_mounts || true
        kill "$HOLDER"
    fi
    [[ -z ${SCRATCH-} ]] || rmdir "$SCRATCH"
    unmount_all
}

# Installs the build under test, without building again.
install_build() { # [VARIABLE=VALUE...]
    inside make -s -C "$PROJECT" -o all install BUILD="$(dirname "$H5MOUNT")" "$@"
}

assert_serves_small() { # RUNNER: inside or as_nobody
    assert_equal "$("$1" cat mnt/group/x.csv)" $'1,2,3\n4,5,6'
}

# A classic file, by its name and by URL; its listing with -b; and a chunk of its Zarr store.
# shellcheck disable=SC2016 # $H5ROOT is for the command's own shell
assert_serves_archives() { # COMMAND...: that runs h5run as an ordinary user
    local www=$BATS_TEST_TMPDIR/www port=$BATS_TEST_TMPDIR/port
    mkdir "$www"
    "$PYTHON" -c 'import netCDF4, sys
with netCDF4.Dataset(sys.argv[1], "w", format="NETCDF3_CLASSIC") as file:
    file.createDimension("n", 2)
    file.createVariable("x", "f4", "n")[:] = 1.5, 2' "$www/classic.nc"
    inside install -m 644 "$www/classic.nc" .
    "$PYTHON" -S "$TESTS/lib/http_server.py" "$www" "$port" 3>&- &
    SERVER=$!
    wait_until test -s "$port"
    local source direct=(env no_proxy='*' NO_PROXY='*' RCLONE_CONFIG=/dev/null)
    for source in classic.nc "http://127.0.0.1:$(<"$port")/classic.nc"; do
        assert_equal "$(as_nobody "${direct[@]}" "$@" "$source" sh -c 'cat "$H5ROOT/x.csv"')" $'1.5\n2'
    done
    assert_equal "$(as_nobody "$@" -b classic.nc sh -c 'ls "$H5ROOT"' | xargs)" "about.txt classic.nc x.csv"
    assert_equal "$(as_nobody "$@" classic.nc sh -c 'od -An -tf4 "$H5ROOT/.zarr/x/0"' | xargs)" "1.5 2"
    assert_nothing_mounted
}

assert_nothing_mounted() {
    assert_finds_nothing grep ' fuse.h5mount ' "/proc/$HOLDER/mounts"
}
