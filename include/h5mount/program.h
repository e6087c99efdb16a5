/* The program behind a request. The kernel names it by the id of the thread that asked, which is 0
 * if that is in another PID namespace. */
#pragma once

#include "h5mount/settings.h"

#include <stdbool.h>
#include <sys/types.h>

/* The name of the thread with which --measure opens a file. */
#define MEASURING_THREAD "h5mount-measure"

/* What it does with the size of a file. */
typedef enum {
    PROGRAM_OTHER,  /* It may trust any size that it is told. */
    PROGRAM_LISTER, /* It shows sizes to a person, or only asks whether a name exists. */
    PROGRAM_SHELL,  /* A lister that opens files for other programs to read. */
    PROGRAM_EDITOR, /* It trusts sizes, and goes on with its next call when one is interrupted. */
    /* The streamers read to the end, and ignore sizes. */
    STREAMER_PAGED,    /* It reads so little at a time that it needs the page cache. */
    STREAMER_SPLICING, /* It reads much at a time, or has the kernel copy from the page cache. */
    STREAMER_DIRECT,   /* It reads much at a time, and does not mind a short read. */
    STREAMER_PAGER, /* It does without a size if that is refused, and asks again to go to the end.
                     */
} ProgramKind;

/* Keeps the settings, which add to the table of programs. */
void programs_start(const Settings *given);
ProgramKind program_kind(pid_t thread);

static inline bool is_lister(ProgramKind kind) {
    return kind == PROGRAM_LISTER || kind == PROGRAM_SHELL;
}

static inline bool is_streamer(ProgramKind kind) {
    return kind >= STREAMER_PAGED;
}

typedef enum {
    FATE_LIVING,
    FATE_DYING,   /* a signal is pending that ends it, or it has ended */
    FATE_UNKNOWN, /* we may not look at it */
} Fate;

Fate program_fate(pid_t thread);
/* False if /proc cannot tell of it, or would tell of another that has the same number there. */
bool program_is_visible(pid_t thread);
/* A bind mount or a race can lead us into our own mount, where we would wait for ourselves. */
bool program_is_ourselves(pid_t thread);
