#pragma once

#include <string.h>

/* For qsort() and bsearch() on an array of strings. */
static inline int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
