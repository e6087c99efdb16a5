/* The kernel's pages of one open file, which the stream's workers fill ahead of a streamer. */
#pragma once

#include "h5mount/size.h"

/* The workers may outlast the open file, so this is a Shared value of its own. */
typedef struct {
    PieceSink sink;
    const Notices *notices;
    void *node; /* Its address is its id, which must not pass to another file meanwhile. */
    _Atomic uint64_t raised_to; /* a size that the kernel has at least; NOT_SET once it is exact */
    _Atomic uint64_t asked_to;  /* the end of the last READ */

    /* Only the sink uses these. */
    Buffer held;         /* the bytes that it was last given and has not stored */
    uint64_t held_start; /* where a page starts */
    unsigned piece_count;
} Pages;

Pages *pages_new(const Notices *notices, const void *node);
void pages_note_size(Pages *pages, uint64_t size);
