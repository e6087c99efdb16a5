/* What every kind of content starts from. */
#include "../content.h"

#define SMALL_VALUE_BYTES (64 * KIB)
#define SMALL_COST_BYTES (8 * MIB) /* to decode, for those few values */

void *content_new(size_t size, void (*clear)(void *self), const ContentOps *ops) {
    Content *content = shared_new(size, clear);
    content->ops = ops;
    return content;
}

void content_clear(void *self) {
    Content *content = self;
    source_set_clear(&content->sources);
    g_free(content->fault);
}

void content_set_whole(Content *content, uint64_t guessed_size) {
    content->kind = CONTENT_MEASURED;
    content->size = guessed_size;
    content->piece_count = content->unit_count = 1;
}

bool content_is_small(const Content *content) {
    return content->value_bytes <= SMALL_VALUE_BYTES && content->cost <= SMALL_COST_BYTES;
}
