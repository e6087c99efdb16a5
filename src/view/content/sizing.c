/* What can be found out about the size of a content, at each price. */
#include "index.h"
#include "index_store.h"

static uint64_t measure_resident(Job *job, const Content *content) {
    const ContentOps *ops = content->ops;
    g_auto(Buffer) text = {0};
    Error ignored;
    for (uint64_t piece = 0; piece < content->piece_count; piece++)
        if (!(ops->range_of
                  ? ops->render_range(job, content, ops->range_of(content, piece), &text, &ignored)
                  : ops->render(job, content, piece, &text, &ignored)))
            return NOT_SET;
    return text.length;
}

uint64_t content_known_size(Job *job, const Content *content, bool looks_on_disk) {
    if (content->kind != CONTENT_MEASURED)
        return content->size;
    if (content->is_resident && content_is_small(content))
        return measure_resident(job, content);
    g_autoptr(Index) index = looks_on_disk ? index_find(content) : index_peek(content);
    return index ? index->starts[content->piece_count] : NOT_SET;
}

bool content_measure(Job *job, Content *content, uint64_t *size, Error *error) {
    g_autoptr(Index) index = index_get(job, content, error);
    if (index)
        *size = index->starts[content->piece_count];
    return index;
}

void content_keep_size(const Content *content) {
    g_autoptr(Index) index = index_peek(content);
    g_autofree uint64_t *kept = index ? index_store_load(content) : NULL;
    if (index && !kept)
        index_store_save(content, (const uint64_t *)index->starts);
}

bool content_sample(Job *job, Content *content, uint64_t *size, Error *error) {
    return !content->ops->sample || content->ops->sample(job, content, size, error);
}

bool content_last_byte(Job *job, const Content *content, uint8_t *byte, Error *error) {
    *byte = '\n';
    if (content->ops->is_lines)
        return true;
    /* A join or a choice has no size when it is looked up, even in a view that needs no measuring.
     */
    if (content->kind == CONTENT_DIRECT) {
        HeldPiece held = {.lock = PTHREAD_MUTEX_INITIALIZER};
        bool done = content->ops->copy(job, content, content->size - 1, 1, byte, &held, error);
        held_piece_clear(&held);
        return done;
    }
    g_autoptr(Piece) piece = piece_get(job, content, content->piece_count - 1, error);
    if (piece)
        *byte = piece->bytes.data[piece->length - 1];
    return piece;
}
