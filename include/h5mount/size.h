/* The size of a text is known only once it has been measured. This folder decides who waits for
 * that, and what the others and the kernel are told meanwhile. size/protocol.c tells how. */
#pragma once

#include "h5mount/view.h"

/* What is known of one file's size. Each node has one. Zero-initialise. */
typedef struct {
    _Atomic uint64_t bytes;    /* once it is exact */
    _Atomic uint64_t estimate; /* from a sample, or 0 */
    atomic_bool is_exact;
    atomic_bool was_withheld; /* The kernel has been told 0 in its place. */
    atomic_bool is_streamed;  /* A reader relies on the kernel's size not falling. */
    atomic_bool is_handed_on; /* A shell has opened it unmeasured, for whichever program it runs. */
    _Atomic pid_t pager;      /* the last that opened it */
} FileSize;

typedef struct {
    uint64_t bytes;
    bool is_exact; /* Nobody may keep an answer that is not. */
} SizeAnswer;

/* The two notices that the protocol sends to the kernel. */
typedef struct {
    /* Puts bytes in the page cache, which raises the kernel's size to reach them. */
    bool (*store)(const void *node, uint64_t offset, const uint8_t *bytes, size_t length);
    /* Keeps every answer that is on its way from changing the kernel's size. */
    void (*discard_answers)(const void *node);
} Notices;

/* Call it before the first request. */
void size_start(const Notices *notices);

/* A program's question about a file. All of it is borrowed. */
typedef struct {
    pid_t thread;
    const void *node; /* for the notices; a Shared value */
    const char *path; /* for messages */
    FileSize *size;
    Content *content;
    uint64_t inode_number;
} SizeQuestion;

/* Takes over the content's size if that is known. It never waits. */
void size_recall(Job *job, FileSize *size, const Content *content);
/* For a lookup or a listing. It never waits. */
SizeAnswer size_for_walk(const void *node, FileSize *size);
/* Whether `stat` can be answered as a lookup is. */
static inline bool size_is_settled(const FileSize *size) {
    return size->is_exact && !size->is_streamed;
}

/* Whether that program's `stat` waits for the exact size. */
bool size_is_awaited(const SizeQuestion *question);
/* For any other `stat`. The content is NULL if `error` says why there is
 * none. After `true`, an EIO in `error` says why the text cannot be measured. */
bool size_for_stat(Job *job, const SizeQuestion *question, SizeAnswer *answer, Error *error);

/* A file that a program has open. */
typedef struct OpenFile OpenFile;
DEFINE_SHARED(OpenFile)

/* `is_direct` says that its reads should bypass the page cache. */
OpenFile *open_file_new(Job *job, const SizeQuestion *question, bool *is_direct, Error *error);
bool open_file_read(Job *job, OpenFile *file, uint64_t offset, size_t length, bool fills_page_cache,
                    Slices *slices, Error *error);
/* Drops the caller's reference. */
void open_file_close(OpenFile *file);

/* Two lines for each program that waits for a measure: the remedy, and the progress. */
void size_describe_waits(Buffer *out, size_t room);
