#!/usr/bin/env bats
# The package, a clone and the tarball each give a working installation, used from elsewhere.
# shellcheck disable=SC2016 # $H5ROOT is for the command's own shell

export MOUNT_TIMEOUT=900 # it also bounds the builds
load ../helpers
load ../scratch_system

setup() {
    start_scratch_system
    run ! inside sh -c 'command -v h5mount'
}

teardown() {
    stop_scratch_system
}

assert_installation_works() {
    inside h5mount small.h5
    assert_equal "$(inside grep -r 5 small)" small/group/x.csv:4,5,6
    assert_equal "$(inside getfattr --only-values -n user.units small/group/x.csv)" metres
    inside h5mount -u small
    inside mount -t hdf5 small.h5 mnt
    assert_serves_small inside
    inside umount mnt
    assert_equal "$(as_nobody h5run small.h5 sh -c 'head -n 1 "$H5ROOT/group/x.csv"')" 1,2,3
    inside man -w h5mount h5run mount.hdf5
    inside man -w 7 h5mount
    assert_nothing_mounted
}

assert_nothing_installed() {
    assert_prints_nothing inside find layers/usr ! -type d
}

@test "the Debian package declares what it needs, installs, works and purges" {
    run -0 --separate-stderr make -s -C "$PROJECT" -j"$(nproc)" deb BUILD="$BATS_TEST_TMPDIR/build"
    # shellcheck disable=SC2154 # set by run
    assert_equal "$stderr" ""
    local package=("$BATS_TEST_TMPDIR"/build/h5mount_*.deb)
    for needed in ' fuse3' libfuse3 libhdf5 libglib2.0 libblosc libseccomp; do
        assert_contains "$(dpkg-deb --field "${package[0]}" Depends)" "$needed"
    done
    inside dpkg --path-include='/usr/share/*' --install "${package[0]}"
    assert_prints_nothing inside dpkg --verify h5mount
    inside cmp "/usr/share/doc/h5mount/$(grep -oP '<img src="\K[^"]+' "$PROJECT/README.md")" \
        "$PROJECT/docs/map.svg"
    assert_installation_works
    assert_serves_archives env -u XDG_CACHE_HOME h5run
    for filter in bzip2 zfp lzo; do
        inside h5cat "$(fixture plugins)/plugins.h5/$filter" | cmp - <(seq 0 999)
    done
    inside dpkg --purge h5mount
    assert_nothing_installed
}

@test "a clone of a git URL builds, installs, works without its sources, and uninstalls" {
    inside git clone --quiet "file://$PROJECT" clone
    inside make -s -C clone -j"$(nproc)" CFLAGS=-O0 install
    inside cmp clone/build/h5mount /usr/local/bin/h5mount
    assert_prints_nothing inside git -C clone status --porcelain
    inside mv clone elsewhere
    assert_installation_works
    inside make -s -C elsewhere uninstall
    assert_nothing_installed
}

@test "the tarball builds and installs with no git" {
    make -s -C "$PROJECT" dist BUILD="$BATS_TEST_TMPDIR"
    inside tar -xf "$BATS_TEST_TMPDIR"/h5mount-*.tar.gz
    local version
    version=$("$H5MOUNT" --version | awk 'NR == 1 { print $2 }')
    inside make -s -C "h5mount-$version" -j"$(nproc)" CFLAGS=-O0 install
    inside cmp "h5mount-$version/build/h5mount" /usr/local/bin/h5mount
    assert_installation_works
}
