/* A content whose pieces someone else writes. */
#include "../content.h"

/* Nothing is known of the parts, so they count as too costly to measure for a `stat`, and as worth
 * handing over one at a time. */
#define ASSUMED_BYTES MIB
#define ASSUMED_COST GIB

typedef struct {
    Content content;
    PartWriter *write;
    Shared *context;
} Parts;

static void parts_clear(void *self) {
    content_clear(self);
    shared_unref(((Parts *)self)->context);
}

static bool render(Job *job, const Content *content, uint64_t piece, Buffer *out, Error *error) {
    const Parts *parts = (const Parts *)content;
    return parts->write(job, parts->context, piece, out, error);
}

Content *content_of_parts(Key id, uint64_t count, PartWriter *write, const void *context) {
    static const ContentOps ops = {.render = render, .is_lines = true};
    Parts *parts = content_new(sizeof *parts, parts_clear, &ops);
    Content *content = &parts->content;
    parts->write = write;
    parts->context = shared_ref(context);
    content->kind = CONTENT_MEASURED;
    content->id = content->data = id;
    content->size = count * KIB;
    content->piece_count = content->unit_count = count;
    content->value_bytes = ASSUMED_BYTES;
    content->cost = ASSUMED_COST;
    content->is_scarce = content->reads_ahead = true;
    content->sources.files = g_ptr_array_new_with_free_func(shared_unref);
    return content;
}
