#!/usr/bin/env bats
# mount(8), fstab and ordinary users, against an installed copy.
# shellcheck disable=SC2016 # $H5ROOT is for the command's own shell

load helpers
load scratch_system

setup() {
    start_scratch_system
    install_build
}

teardown() {
    stop_scratch_system
}

write_fstab() { # TYPE OPTIONS
    echo "$SCRATCH/small.h5 $SCRATCH/mnt $1 $2 0 0" | inside tee /etc/fstab
}

mount_table() { # COLUMN
    inside findmnt --noheadings --raw --types fuse.h5mount --output "$1"
}

@test "mount -t hdf5 and mount -t fuse.h5mount mount read-only, and umount undoes it" {
    for type in hdf5 fuse.h5mount; do
        inside mount -t "$type" small.h5 mnt
        assert_serves_small inside
        assert_equal "$(mount_table SOURCE,TARGET)" "$SCRATCH/small.h5 $SCRATCH/mnt"
        assert_contains "$(mount_table VFS-OPTIONS)" ro,nosuid,nodev
        inside umount mnt
        assert_nothing_mounted
    done
}

@test "an fstab line of either type passes its options, generic ones too" {
    for type in hdf5 fuse.h5mount; do
        write_fstab "$type" \
            defaults,noauto,nofail,_netdev,relatime,x-systemd.automount,allow_other,views=csv:raw
        inside mount "$SCRATCH/mnt"
        assert_equal "$(as_nobody ls mnt/group)" $'x.csv\nx.raw'
        assert_serves_small as_nobody
        inside umount mnt
    done
}

@test "rw, dev and suid in fstab do not loosen the mount" {
    for type in hdf5 fuse.h5mount; do
        write_fstab "$type" rw,dev,suid
        inside mount "$SCRATCH/mnt"
        assert_contains "$(mount_table VFS-OPTIONS)" ro,nosuid,nodev
        inside umount mnt
    done
}

@test "mount -a mounts a line once, however often it runs" {
    for type in hdf5 fuse.h5mount; do
        write_fstab "$type" defaults
        inside mount -a
        inside mount -a
        assert_equal "$(mount_table TARGET)" "$SCRATCH/mnt"
        inside umount mnt
    done
}

@test "names with spaces, commas, quotes and dollars reach h5mount whole" {
    local name='a b,"c" $(d).h5'
    inside cp small.h5 "$name"
    inside mkdir "$name.d"
    inside mount -t hdf5 "$name" "$name.d"
    assert_equal "$(inside cat "$name.d/group/x.csv")" $'1,2,3\n4,5,6'
}

@test "mount -f mounts nothing, -v shows the command, -s and -n are accepted" {
    run -0 inside mount -f -v -t hdf5 -o noheader small.h5 mnt
    assert_contains "$output" "/h5mount' '-o' 'rw,noheader'"
    assert_nothing_mounted
    inside mount -s -n -t hdf5 small.h5 mnt
    assert_serves_small inside
}

@test "mount.hdf5 -N mounts in another namespace" {
    timeout 60 "$PROJECT/mnt-scripts/mount.hdf5" "$SCRATCH/small.h5" "$SCRATCH/mnt" \
        -N "/proc/$HOLDER/ns/mnt" 3>&-
    assert_serves_small inside
    is_unmounted "$SCRATCH/mnt"
}

@test "failures give mount's exit codes and h5mount's reason" {
    run -32 inside mount -t hdf5 /etc/passwd mnt
    assert_contains "$output" HDF5
    run -1 inside mount -t hdf5 -o no_such_option small.h5 mnt
    assert_contains "$output" no_such_option
    run -1 inside mount.hdf5 small.h5
    assert_contains "$output" usage:
    assert_nothing_mounted
}

@test "remount is refused, and does not stack a second mount" {
    write_fstab hdf5 defaults
    inside mount "$SCRATCH/mnt"
    run -1 inside mount -o remount,rw "$SCRATCH/mnt"
    assert_contains "$output" "cannot remount"
    assert_equal "$(mount_table TARGET)" "$SCRATCH/mnt"
}

@test "an ordinary user mounts and unmounts with h5mount" {
    as_nobody h5mount small.h5 mnt
    assert_contains "$(mount_table FS-OPTIONS)" "user_id=$(id -u nobody),"
    assert_serves_small as_nobody
    as_nobody h5mount -u mnt
    assert_nothing_mounted
}

@test "an ordinary user mounts and unmounts an fstab line marked user" {
    for type in hdf5 fuse.h5mount; do
        write_fstab "$type" user,noauto
        as_nobody mount "$SCRATCH/mnt"
        assert_serves_small as_nobody
        as_nobody umount "$SCRATCH/mnt"
        assert_nothing_mounted
    done
}

@test "an ordinary user runs h5run" {
    run -3 as_nobody env TMPDIR=mnt h5run small.h5 sh -c 'cat "$H5ROOT/group/x.csv"; exit 3'
    assert_equal "$output" $'1,2,3\n4,5,6'
    assert_nothing_mounted
    assert_prints_nothing inside ls mnt
}

@test "a user to whom /dev/fuse is closed is told so, and the command is not run" {
    inside chmod 600 layers/fuse
    run -8 as_nobody h5run small.h5 touch ran
    assert_contains "$output" /dev/fuse
    inside test ! -e ran
}
