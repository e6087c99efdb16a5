#include "content.h"
#include "h5mount/cache.h"

static Cache pieces = CACHE_INIT_AS("pieces", CACHE_PIECES);

typedef struct {
    const Content *content;
    uint64_t number;
} PieceLoad;

static void piece_clear(void *self) {
    buffer_clear(&((Piece *)self)->bytes);
}

static void *render(Job *job, void *context, Error *error) {
    const PieceLoad *load = context;
    g_autoptr(Piece) piece = shared_new(sizeof *piece, piece_clear);
    if (!load->content->ops->render(job, load->content, load->number, &piece->bytes, error))
        return NULL;
    piece->shared.bytes += piece->bytes.capacity;
    return g_steal_pointer(&piece);
}

Piece *piece_get(Job *job, const Content *content, uint64_t number, Error *error) {
    return cache_get(job, &pieces, key_with_number(content->id, number), render,
                     &(PieceLoad){content, number}, error);
}

static Piece *peek_held(HeldPiece *held, uint64_t number) {
    LOCKED(&held->lock);
    return held->number == number ? shared_ref(held->piece) : NULL;
}

Piece *piece_take(Job *job, const Content *content, uint64_t number, HeldPiece *held,
                  Error *error) {
    Piece *piece = peek_held(held, number);
    if (piece || !(piece = piece_get(job, content, number, error)))
        return piece;
    LOCKED(&held->lock);
    shared_unref(held->piece);
    /* The cache copes with ordinary pieces, and there can be very many open files. */
    held->piece = piece->bytes.length > 2 * PIECE_BYTES ? shared_ref(piece) : NULL;
    held->number = number;
    return piece;
}

void piece_prepare(Job *job, const Content *content, uint64_t number) {
    Error ignored;
    if (!cache_is_loading(&pieces, key_with_number(content->id, number)))
        shared_unref(piece_get(job, content, number, &ignored));
}

void piece_drop(const Content *content, uint64_t number) {
    cache_drop(&pieces, key_with_number(content->id, number));
}
