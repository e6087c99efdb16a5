#!/usr/bin/env bats
# What a file or a caller can do to the log.

load helpers

@test "neither a file nor a caller can forge a line of the log" {
    enter log/log.h5
    for file in forged/[0-9]*.csv; do
        assert_eio "$file" absent
    done
    assert_fails_with "No such file" stat $'x@fields=a\nh5mount: in a step.csv'
    assert_equal "$(grep -c '^h5mount: /forged/.*absent?.*h5mount: in a path' "$LOG")" 6
    grep -q '^h5mount: /x@fields=a?h5mount: in a step' "$LOG"
    run -1 grep -a '^h5mount: in a' "$LOG"
    run -1 grep -aE $'[[:cntrl:]]|\xc2[\x85\x9b]|\xe2\x80\xa8' "$LOG"
}

@test "a flood of one message is cut short and counted, and hides no other message" {
    enter log/log.h5
    run -1 stat x@{1000..1999}.csv
    assert_eio forged/0*.csv
    grep -q '^h5mount: /forged/0' "$LOG"
    run -1 stat x@{2000..2999}.csv
    cd /
    unmount_h5
    logged=$(grep -c '^h5mount: /x@' "$LOG")
    dropped=$(awk '$2 == "dropped" { sum += $3 } END { print sum }' "$LOG")
    # A hundred lines pass at once, and then one a second for as long as a mount can last.
    assert_at_most "$logged" $((100 + MOUNT_TIMEOUT))
    assert_equal $((logged + dropped)) 2000
}
