/* Decides when the size of a text is worth measuring. */
#include "index.h"

#define ALWAYS_MEASURED_BYTES (64 * KIB)
#define CHEAP_BYTES (8 * MIB) /* to decode, for those few values */
#define ALLOWANCE_BYTES (128 * MIB)
#define REFILL_BYTES_PER_SECOND (16 * MIB)

static bool take_allowance(uint64_t bytes) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static double spent;
    static int64_t last_time;
    LOCKED(&lock);
    int64_t now = g_get_monotonic_time();
    spent = MAX(spent - (double)(now - last_time) / G_USEC_PER_SEC * REFILL_BYTES_PER_SECOND, 0);
    last_time = now;
    if (spent + (double)bytes > ALLOWANCE_BYTES)
        return false;
    spent += (double)bytes;
    return true;
}

static bool is_worth(const Content *content, Effort effort) {
    return effort == MEASURE_ALL ||
           (effort >= MEASURE_SMALL && content->value_bytes <= ALWAYS_MEASURED_BYTES &&
            content->cost <= CHEAP_BYTES) ||
           (effort == MEASURE_ALLOWED && take_allowance(MAX(content->value_bytes, content->cost)));
}

static bool measure_resident(Job *job, const Content *content, uint64_t *size, Error *error) {
    g_auto(Buffer) text = {0};
    for (uint64_t piece = 0; piece < content->piece_count; piece++)
        if (!(content->ops->range_of
                  ? content->ops->render_range(job, content, content->ops->range_of(content, piece),
                                               &text, error)
                  : content->ops->render(job, content, piece, &text, error)))
            return false;
    *size = text.length;
    return true;
}

bool content_size(Job *job, Content *content, Effort effort, uint64_t *size, Error *error) {
    if (content->kind != CONTENT_MEASURED) {
        *size = content->size;
        return true;
    }
    if (content->is_resident && content->cost <= CHEAP_BYTES)
        return measure_resident(job, content, size, error);
    g_autoptr(Index) index = index_peek(content);
    if (!index && !is_worth(content, effort))
        return true;
    if (!index && !(index = index_get(job, content, error)))
        return false;
    *size = index->starts[content->piece_count];
    return true;
}
