/* A failure as the user will see it: an errno and one line that names the cause. */
#pragma once

#include <stdbool.h>

typedef enum {
    CAUSE_OTHER,
    CAUSE_NOT_HDF5,
    CAUSE_WRITER,     /* the superblock says that a writer has the file open */
    CAUSE_TRANSIENT,  /* says nothing about the file, so it must not be remembered */
    CAUSE_NEEDS_FILE, /* a reader must be handed the file that the text names */
    CAUSE_UNSOUND, /* a virtual dataset is at fault itself, so `missing=fill` does not excuse it */
    CAUSE_TOO_LARGE,  /* the values exceed a limit on memory, and fewer at a time may not */
    CAUSE_BAD_CHUNK,  /* some chunk cannot be read, and the others may be sound */
    CAUSE_NEEDS_PART, /* see RequestFile */
    CAUSE_COUNT,
} ErrorCause;

typedef struct {
    int code;
    ErrorCause cause;
    char text[1024];
} Error;

/* Such a failure must be passed on. It is never remembered, nor turned into another result. */
static inline bool is_transient(const Error *error) {
    return error->cause == CAUSE_TRANSIENT;
}

/* Names come from files: a control character in one must not forge a log line or drive a tty. */
void keep_to_one_line(char *text);

void error_set(Error *error, ErrorCause cause, int code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* A source is no longer the version that was being read. */
void error_set_stale(Error *error);
/* Puts "CONTEXT: " before the text. */
void error_prefix(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These yield false, so that a caller can write `return fail(...)`. */
#define fail(error, code, ...) (error_set(error, CAUSE_OTHER, code, __VA_ARGS__), false)
#define fail_as(error, cause, code, ...) (error_set(error, cause, code, __VA_ARGS__), false)
#define fail_within(error, ...) (error_prefix(error, __VA_ARGS__), false)
/* For a function that returns a pointer. */
#define fail_null(error, code, ...) (error_set(error, CAUSE_OTHER, code, __VA_ARGS__), NULL)
