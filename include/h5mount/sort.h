#pragma once

#include <stdint.h>
#include <string.h>

/* For qsort() and bsearch() on an array of strings. */
static inline int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* As people count: `run2` comes before `run10`. strverscmp() would put `run010` before `run09`. */
int compare_naturally(const char *a, const char *b);

/* The position of the last of `count` rising numbers that is at most `value`. The first must be. */
static inline size_t last_not_above(const uint64_t *numbers, size_t count, uint64_t value) {
    size_t low = 0;
    while (count - low > 1) {
        size_t middle = low + (count - low) / 2;
        if (numbers[middle] <= value)
            low = middle;
        else
            count = middle;
    }
    return low;
}
