#!/usr/bin/env bats
# FP8, FP6 and FP4, whose greatest exponent holds ordinary numbers.

load helpers

@test "every bit pattern of FP8, FP6 and FP4 has its value in every view" {
    mount_h5 "$(fixture byte_floats)/floats.h5"
    check small_floats "$MNT"
}
