/* What the files of this folder offer each other. */
#pragma once

#include "h5mount/program.h"
#include "h5mount/size.h"

/* A file of /proc/THREAD, which the caller frees. NULL if it cannot be read. `length` may be NULL.
 */
char *process_read(pid_t thread, const char *name, size_t *length);
/* The caller frees these. NULL if the process cannot be seen. */
char *process_name(pid_t thread);
char *thread_name(pid_t thread);

/* Whether that streamer may seek to the end of its standard input, to leave nothing for the next.
 */
bool program_skips_input(pid_t thread);

/* The descriptors that a program has of one file. */
typedef struct {
    bool are_hidden, are_any;
    bool has_standard_input;
    bool has_passed_size; /* One is at the kernel's size or beyond, where only a seek leads. */
    uint64_t furthest;
} Descriptors;

Descriptors descriptors_of(pid_t thread, uint64_t inode_number);

/* A program that waits for a measure. It lives on the stack of the waiter. */
typedef struct {
    GList place;
    const SizeQuestion *question;
    Job job; /* to measure with; it logs the wait if that gets long */
} Wait;

void wait_begin(Wait *wait, const Job *job, const SizeQuestion *question);
void wait_end(Wait *wait);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wait, wait_end)

/* These do for a lister what little can be afforded. If that is not enough they leave `size` alone
 * and succeed. */
bool measure_if_affordable(Job *job, Content *content, uint64_t *size, Error *error);
bool sample_if_affordable(Job *job, Content *content, uint64_t *size, Error *error);
