/* Hints that files are about to be used. On distant storage dozens of them are then opened and
 * fetched side by side, into the kernel's cache. Nobody waits for that, and a failure is left for
 * whoever uses the file. A hint reaches only a short way, so fetching ends when the hints do. */
#pragma once

#include "h5mount/source.h"

#define MOST_FILES_AHEAD 32

/* The strings are borrowed, and are those that source_get() will be given. */
typedef struct {
    const char *path, *named_in;
    bool is_only_probed;  /* to learn whether it is HDF5 */
    uint64_t value_bytes; /* about how many will be decoded */
    const void *pass;     /* stands for the work; one pass fetches a file only once */
} ComingFile;

/* It never waits. `caller` is NULL if they are known to be allowed to read the file. False if
 * too many are ahead already. */
bool fetch_file(const Mount *mount, const Caller *caller, const ComingFile *file);

/* How far to look ahead of one who has used so many files in order, and may stop at any. */
static inline uint64_t files_ahead_after(uint64_t used) {
    return MIN(3 * used, MOST_FILES_AHEAD);
}

/* The numbered file that this thread is about to use, and those after it. They are fetched only
 * if it does go to distant storage, so neither a local disk nor a cached answer costs anything. */
typedef struct Coming Coming;
struct Coming {
    /* It leaves the path NULL for a number that needs no file. */
    ComingFile (*file)(const void *context, uint64_t number);
    const void *context;
    uint64_t current, end;
    Coming *outer; /* set by coming_begin() */
};

/* The hint holds until it is cleared, which `g_auto` does. */
void coming_begin(Coming *coming);
void coming_clear(Coming *coming);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Coming, coming_clear)
