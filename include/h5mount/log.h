/* Lines to stderr or, once the process is a daemon, to syslog. Any thread may log. Whatever in the
 * text could end a line or drive a terminal is replaced, so names from files are safe to pass. */
#pragma once

#include "h5mount/buffer.h"
#include <stdint.h>

void log_to_syslog(void);
/* For a program that reports its errors itself. */
void log_quietly(void);
/* The recent lines that follow the first `since` bytes of the log. A line comes before them with
 * the length of the whole log, which is the `since` for the next call. */
void log_put_recent(uint64_t since, Buffer *out);

/* Logs one line, unless this place in the code has logged too many of late; the log then says how
 * many were dropped. Each place has its own limit, so that a flood of one message hides no other.
 */
#define log_line(...)                                                                              \
    ({                                                                                             \
        static LogLimit limit_of_this_place;                                                       \
        log_within_limit(&limit_of_this_place, __VA_ARGS__);                                       \
    })

/* Logs one line with no limit. It is for traces that the mount's owner has asked for. */
void log_trace(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The rest serves log_line(). A lock in log.c guards every field. */
typedef struct {
    int64_t paid_until; /* on the monotonic clock */
    uint64_t dropped;   /* since the last line that was logged */
    char *last_dropped;
} LogLimit;

void log_within_limit(LogLimit *limit, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
