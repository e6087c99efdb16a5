/* The kernel asks for 128 KiB at a time, and the reader waits for each answer. So the pages of a
 * text are stored before the reader comes to them, and it asks for almost none:
 *
 *      pieces      |     7      |      8     |     9      |    10      |
 *      pages       # # # # # # . # # # # # # # # # # # # # # # # # # . .
 *                        ^     ^                                     ^
 *               the reader     left out                              held
 *
 * The page below the kernel's size is held back until the size has risen past it, by the rule in
 * protocol.c. Now and then one is left out for good. The READ for it tells us that the reader goes
 * on, and only that has further pieces made. */
#include "pages.h"

#include <unistd.h>

#define PIECES_BETWEEN_READS 4 /* half of those that are made ahead on two cores */

static void pages_clear(void *self) {
    shared_unref(((Pages *)self)->node);
    buffer_clear(&((Pages *)self)->held);
}

void pages_note_size(Pages *pages, uint64_t size) {
    uint64_t known = pages->raised_to;
    while (known < size && !atomic_compare_exchange_weak(&pages->raised_to, &known, size))
        continue;
}

/* What the kernel does not take, it asks for later. */
static void store_unasked(const Pages *pages, uint64_t start, uint64_t end, const uint8_t *bytes) {
    uint64_t first = MAX(start, pages->asked_to);
    if (first < end)
        pages->notices->store(pages->node, first, bytes + (first - start), end - first);
}

static void take(PieceSink *sink, uint64_t offset, const uint8_t *bytes, size_t length) {
    Pages *pages = (Pages *)sink;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t first = divide_up(offset, page) * page;
    uint64_t size = (MAX(offset + length, 1) - 1) / page * page;
    if (size <= first + page ||
        (pages->raised_to < size &&
         !pages->notices->store(pages->node, size - 1, bytes + (size - 1 - offset), 1)))
        return;
    pages_note_size(pages, size);
    Buffer *held = &pages->held;
    if (held->length > 0 && pages->held_start + held->length == offset) {
        uint64_t left_out = ++pages->piece_count % PIECES_BETWEEN_READS == 0 ? page : 0;
        buffer_put(held, bytes, first - offset);
        store_unasked(pages, pages->held_start + left_out, first, held->data + left_out);
    }
    pages->held_start = size - page;
    store_unasked(pages, first, pages->held_start, bytes + (first - offset));
    held->length = 0;
    buffer_put(held, bytes + (pages->held_start - offset), offset + length - pages->held_start);
}

Pages *pages_new(const Notices *notices, const void *node) {
    Pages *pages = shared_new(sizeof *pages, pages_clear);
    pages->sink.take = take;
    pages->notices = notices;
    pages->node = shared_ref(node);
    return pages;
}
