#!/usr/bin/env bats
# The commands that say why: --why, --status and --measure.

load helpers

@test "--why gives the cause of a bad step, an absent view, a refused link and a bad file" {
    enter summaries/archive
    why() { timeout 60 "$H5MOUNT" --why "$1"; }
    assert_contains "$(why a.h5/g/temperature@9.csv)" "outside an axis of length 2"
    assert_contains "$(why a.h5/g/temperature@nope.csv)" "the steps are"
    assert_contains "$(why a.h5/g/temperature@0.png)" "needs two axes"
    assert_contains "$(why a.h5/far/x.csv)" allow_path
    assert_contains "$(why cut.h5)" truncated
    assert_contains "$(why a.h5/g/temperature.csv)" "reads without an error"
    assert_contains "$(timeout 60 "$H5MOUNT" --log "$MNT")" "outside an axis"
}

@test "--why goes on after a path that it cannot explain" {
    enter summaries/archive
    run -1 timeout 60 "$H5MOUNT" --why "$BATS_TEST_TMPDIR"/absent{1..40} cut.h5 "$BATS_TEST_TMPDIR/last"
    assert_equal "$(grep -c 'absent.*not in a mount of h5mount' <<<"$output")" 40
    assert_contains "$(grep '^cut.h5' <<<"$output")" truncated
    assert_contains "$output" "last: No such file"
    assert_equal "${#lines[@]}" 42
}

has_a_measure() {
    [[ $(timeout 60 "$H5MOUNT" --status "$MNT") == *"measuring /words.tsv: "*% ]]
}

@test "--measure makes a size exact, and --status shows it meanwhile" {
    enter large/large.h5 readers=1
    assert_equal "$(xattr words.tsv h5.size_exact)" 0
    pause_readers
    timeout 60 "$H5MOUNT" --measure words.tsv 3>&- &
    wait_until has_a_measure
    resume_readers
    wait $!
    assert_equal "$(xattr words.tsv h5.size_exact)" 1
    assert_contains "$(timeout 60 "$H5MOUNT" --status)" "$SOURCE on $MNT"$'\n  cache: '
}
