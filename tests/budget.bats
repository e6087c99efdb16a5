#!/usr/bin/env bats
# Every step and view keeps to the memory bound, lets others work, and ends with its caller.
# To see the peak of one case or name, which lib/budget.py describes:
#     BUDGET_ONLY='table:@by=KEY' bats --show-output-of-passing-tests -f 'at once' tests/budget.bats

load helpers
load resources

budget() { # MODE
    local inputs
    inputs=$(fixture budget)
    # One call makes many mounts, each with a limit of its own.
    MOUNT_TIMEOUT=600 check budget "$inputs" "$1"
}

@test "every step and view fits the memory bound, 16 at once and 30 in turn" {
    budget memory
}

@test "many groups, pictures, histograms and genes fit the memory bound" {
    budget known
}

@test "every step and view lets others work beside it, and stops when its caller has gone" {
    budget leaving
}
