#!/usr/bin/env bats
# The conda install has its own libfuse and libhdf5, so it is tried with real programs too.
# shellcheck disable=SC2016 # $H5ROOT is for the command's own shell

export MOUNT_TIMEOUT=900 # it also bounds the build
load ../helpers
load ../scratch_system

setup() {
    start_scratch_system
}

teardown() {
    stop_scratch_system
}

# A time of birth is what makes the kernel send FUSE_STATX. If no answer comes, only the end of the
# front frees the caller.
assert_answers_statx() {
    MOUNT_TIMEOUT=30 mount_h5 "$(fixture scripts)/small.h5"
    assert_equal "$(stat -c '%W %s' "$MNT/group/x.csv")" "0 12"
    unmount_h5
}

# A run of bats within another must see nothing of the outer one.
assert_program_matrix_passes() {
    local matrix
    mapfile -t matrix < <(grep -l assert_as_on_a_copy "$TESTS"/peers/*.bats)
    env -i PATH="${PATH#"$BATS_LIBEXEC:"}" HOME="$HOME" H5MOUNT="$H5MOUNT" PYTHON="$PYTHON" \
        H5MOUNT_ENVIRONMENTS="$H5MOUNT_ENVIRONMENTS" FIXTURES="${FIXTURES-}" \
        "$TESTS/run" "${matrix[@]}" 3>&-
}

@test "an ordinary user builds and installs the conda package, and the tour and programs read from it" {
    inside git clone --quiet "file://$PROJECT" clone
    inside install -D "$(command -v micromamba)" /usr/local/sbin/micromamba
    # The environment is too large for the scratch system's memory.
    local home=$BATS_TEST_TMPDIR/home
    install -d -o nobody "$home"
    chmod a+x "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR"/{..,.}
    install -m 644 "$(fixture plugins)"/*.h5 "$home"
    local user=(as_nobody env -u XDG_CACHE_HOME HOME="$home" MAMBA_ROOT_PREFIX="$home/mamba")
    install -d -o nobody "$home/temp"
    run -0 "${user[@]}" WERROR=1 TMPDIR="$home/temp" clone/packaging/conda-install "$home/h5mount"
    assert_equal "${#lines[@]}" 5
    assert_equal "${lines[4]}" "    export PATH=$home/h5mount/bin:\"\$PATH\""
    rmdir "$home/temp"
    assert_prints_nothing find "$home" -name cc1
    inside cp -r clone/demo tour
    inside rm -r clone
    run -0 "${user[@]}" H5MOUNT="$home/h5mount/bin/h5mount" PYTHON="$PYTHON" tour/run
    assert_contains "$output" "mnt/detector/events.csv:1,14.5,overflow"
    assert_contains "$(inside ldd "$home/h5mount/libexec/h5mount/h5mount-reader")" \
        "$home/h5mount/libexec/h5mount/../../lib/libhdf5.so"
    assert_equal "$("${user[@]}" "$home/h5mount/bin/h5run" small.h5 \
        sh -c 'head -n 1 "$H5ROOT/group/x.csv"')" 1,2,3
    for filter in bzip2 zfp lzo; do
        "${user[@]}" "$home/h5mount/bin/h5cat" "$home/plugins.h5/$filter" | cmp - <(seq 0 999)
    done
    assert_serves_archives "${user[@]:1}" PATH="$home/h5mount/bin:/usr/bin:/bin" h5run
    H5MOUNT=$home/h5mount/bin/h5mount
    assert_answers_statx
    assert_program_matrix_passes
}
