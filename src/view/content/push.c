/* Where a piece of an unmeasured text starts is known only once all before it are made. So a worker
 * that has made one hands over whatever is next in line, whoever made that. It is usually its own
 * piece, which is then still in the processor's cache. */
#include "push.h"

struct Push {
    Shared shared;
    Content *content;
    Index *index;
    PieceSink *sink;
    pthread_mutex_t lock; /* guards the rest. The cache's lock is taken while it is held. */
    uint64_t next, start; /* the first piece that has not been handed over, and its place */
    uint64_t last;        /* that may be */
    bool is_busy;         /* A worker is handing pieces over, and will look for more. */
};

static void push_clear(void *self) {
    Push *push = self;
    shared_unref(push->content);
    shared_unref(push->index);
    shared_unref(push->sink);
}

Push *push_new(const Content *content, const Index *index, const PieceSink *sink) {
    Push *push = shared_new(sizeof *push, push_clear);
    push->content = shared_ref(content);
    push->index = shared_ref(index);
    push->sink = shared_ref(sink);
    pthread_mutex_init(&push->lock, NULL);
    return push;
}

void push_follow(Push *push, uint64_t piece, uint64_t start) {
    LOCKED(&push->lock);
    if (piece > push->next) {
        push->next = piece;
        push->start = start;
    }
}

/* Whatever is amiss with a piece is left for the read that comes to it. */
static bool is_sound(const Push *push, const Piece *piece) {
    const Content *content = push->content;
    uint64_t end = push->start + piece->length;
    if (piece->fragments)
        return false;
    if (content->kind == CONTENT_PLACED)
        return end == content->ops->start_of(content, push->next + 1);
    return !push->index || end == push->index->starts[push->next + 1];
}

static Piece *take_next(Push *push, uint64_t *start) {
    LOCKED(&push->lock);
    g_autoptr(Piece) piece =
        push->next <= push->last ? piece_peek(push->content, push->next) : NULL;
    if (!(push->is_busy = piece && is_sound(push, piece)))
        return NULL;
    *start = push->start;
    push->next++;
    push->start += piece->length;
    return g_steal_pointer(&piece);
}

static bool begin_pushing(Push *push, uint64_t last) {
    LOCKED(&push->lock);
    bool was_busy = push->is_busy;
    push->last = last;
    push->is_busy = true;
    return !was_busy;
}

void push_made(Push *push, uint64_t last) {
    if (!begin_pushing(push, last))
        return;
    for (uint64_t start = 0;;) {
        g_autoptr(Piece) piece = take_next(push, &start);
        if (!piece)
            return;
        push->sink->take(push->sink, start, piece->bytes.data, piece->length);
    }
}
