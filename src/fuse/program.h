/* What /proc says of the program behind a request. The kernel names it by the id of the thread that
 * asked, which is 0 if that is in another PID namespace. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef enum {
    FATE_LIVING,
    FATE_DYING,   /* a signal is pending that ends it, or it has ended */
    FATE_UNKNOWN, /* we may not look at it */
} Fate;

Fate program_fate(pid_t thread);
/* A file of /proc/THREAD, which the caller frees. NULL if it cannot be read, as for a process of
 * another PID namespace. `length` may be NULL. */
char *program_read(pid_t thread, const char *name, size_t *length);
/* A bind mount or a race can lead us into our own mount, where we would wait for ourselves. */
bool program_is_ourselves(pid_t thread);
