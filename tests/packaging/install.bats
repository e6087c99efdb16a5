#!/usr/bin/env bats
# The make targets that a new user meets: the plain build, deps, demo, install and uninstall.

load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# Runs make on the build under test, without building again.
make_built() {
    timeout 300 make -s -C "$TESTS/.." -o all BUILD="$(dirname "$H5MOUNT")" "$@" 3>&-
}

files_in() { # DIRECTORY
    find "$1" ! -type d -printf '%P\n' | sort
}

# Puts a script on PATH in place of a program.
mock() { # NAME SCRIPT
    mkdir -p mocks
    printf '#!/bin/sh\n%s\n' "$2" >"mocks/$1"
    chmod +x "mocks/$1"
    PATH=$PWD/mocks:$PATH
}

@test "install puts everything under DESTDIR, and uninstall removes it" {
    make_built install DESTDIR="$PWD/a stage"
    assert_lines <(files_in "a stage") sbin/mount.hdf5 \
        usr/local/{bin/{h5cat,h5mount,h5run},libexec/h5mount/{h5mount-reader,plugins/libh5lzo.so},sbin/mount.hdf5} \
        usr/local/share/bash-completion/completions/{h5cat,h5mount,h5run} \
        usr/local/share/man/{man1/{h5cat,h5mount,h5run}.1,man7/h5mount{-conventions,-steps,}.7,man8/mount.hdf5.8}
    assert_equal "$(readlink "a stage/sbin/mount.hdf5")" /usr/local/sbin/mount.hdf5
    make_built uninstall DESTDIR="$PWD/a stage"
    assert_prints_nothing files_in "a stage"
}

@test "another PREFIX gets every file, and its scripts find their own h5mount" {
    make_built install PREFIX=/opt/h5 DESTDIR="$PWD/stage"
    staged=$(files_in stage)
    run -1 grep -v ^opt/h5/ <<<"$staged"
    mkdir mnt
    env -u H5MOUNT timeout 60 stage/opt/h5/sbin/mount.hdf5 "$(fixture scripts)/small.h5" mnt 3>&-
    assert_lines mnt/group/x.csv 1,2,3 4,5,6
    env -u H5MOUNT timeout 60 stage/opt/h5/bin/h5run "$(fixture scripts)/small.h5" true 3>&-
}

@test "plain make names the missing packages and installs nothing" {
    mock apt-get "touch $PWD/installed"
    mock pkg-config "case \$* in *blosc* | *fuse3*) exit 1 ;; esac; exec $(command -v pkg-config) \"\$@\""
    run -2 make -C "$TESTS/.." BUILD="$PWD/build"
    assert_contains "$output" ": libfuse3-dev libblosc-dev"$'\n'
    assert_contains "$output" "make deps"
    [[ ! -e installed && ! -e build ]]
}

@test "only missing packages are installed, named first, with sudo for a user" {
    mock id 'echo 1000'
    mock sudo 'echo "sudo $*"'
    run -0 "$TESTS/../packaging/install-packages" dpkg absent-one bash absent-two
    assert_equal "${lines[0]}" "Installing missing packages: absent-one absent-two"
    [[ ${lines[2]} == "sudo "*" apt-get "*" install "*"-recommends absent-one absent-two" ]]
    run -0 "$TESTS/../packaging/install-packages" dpkg bash
    assert_equal "$output" ""
}

@test "make demo shows the sample and leaves nothing behind" {
    mkdir temp
    TMPDIR=$PWD/temp run -0 make_built demo
    assert_contains "$output" $'\n0,1,4,9,16,25\n'
    assert_contains "$output" "mnt/detector/events.csv:1,14.5,overflow"
    assert_contains "$output" 'user.units="photons"'
    rmdir temp
}

@test "make demo FILE= shows that file, whatever its name" {
    cp "$(fixture scripts)/small.h5" "it's mine; ok.h5"
    run -0 make_built demo FILE="$PWD/it's mine; ok.h5"
    assert_contains "$output" $'\n1,2,3\n4,5,6\n'
    assert_contains "$output" $'\n1:1,2,3\n'
    assert_contains "$output" 'user.units="metres"'
    run -2 make_built demo FILE="$PWD/absent.h5"
    assert_contains "$output" "No such file"
}
