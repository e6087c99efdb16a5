/* Makes and caches the pieces of a content.
 *
 * The number of elements in a piece is chosen before any is read. If a piece of 8,000 strings turns
 * out to hold 300 of a megabyte each, or to reach into a damaged chunk, it is gone through in
 * fragments. Their size is halved after a failure and doubled after a small success. Only their
 * places are kept, and each is made again when it is read. */
#include "../content.h"
#include "h5mount/cache.h"

/* While a piece is made there are its elements, what they are chosen from, and its bytes. */
#define MAKING_BYTES (3 * PIECE_BYTES)

static Cache pieces = CACHE_INIT_AS("pieces", CACHE_PIECES);

typedef struct {
    Range range;
    uint64_t end; /* of its bytes, within the piece */
} Fragment;

typedef struct {
    const Content *content;
    uint64_t number;
    Range range; /* of a fragment; it is empty for a whole piece */
} PieceLoad;

static void piece_clear(void *self) {
    Piece *piece = self;
    buffer_clear(&piece->bytes);
    g_clear_pointer(&piece->fragments, g_array_unref);
    g_free(piece->failure);
}

static bool render_within_limit(Job *job, const Content *content, Range range, Buffer *out,
                                Error *error) {
    Job limited = *job;
    limited.heap_limit = range.count > 1 ? PIECE_HEAP_BYTES : 0;
    out->length = 0;
    return content->ops->render_range(&limited, content, range, out, error);
}

static bool divide(Job *job, const Content *content, Range rest, Piece *piece, Error *error) {
    g_auto(Buffer) text = {0};
    piece->fragments = g_array_new(false, false, sizeof(Fragment));
    for (uint64_t count = divide_up(rest.count, 2); rest.count > 0;) {
        Range range = {rest.first, MIN(count, rest.count)};
        if (!job_check(job, error))
            return false;
        if (render_within_limit(job, content, range, &text, error)) {
            piece->length += text.length;
            g_array_append_val(piece->fragments, ((Fragment){range, piece->length}));
            rest = (Range){rest.first + range.count, rest.count - range.count};
            count = text.length < PIECE_BYTES ? 2 * range.count : range.count;
        } else if (is_transient(error)) {
            return false;
        } else if (range.count == 1) {
            piece->failure = g_memdup2(error, sizeof *error);
            return piece->length > 0;
        } else {
            count = range.count / 2;
        }
    }
    return true;
}

static bool fill(Job *job, const PieceLoad *load, Piece *piece, Error *error) {
    const Content *content = load->content;
    if (!content->ops->range_of)
        return content->ops->render(job, content, load->number, &piece->bytes, error);
    if (load->range.count > 0)
        return content->ops->render_range(job, content, load->range, &piece->bytes, error);
    Range range = content->ops->range_of(content, load->number);
    if (render_within_limit(job, content, range, &piece->bytes, error))
        return true;
    buffer_clear(&piece->bytes);
    piece->bytes = (Buffer){0};
    return !is_transient(error) && range.count > 1 && divide(job, content, range, piece, error);
}

static void *load_piece(Job *job, void *context, Error *error) {
    g_autoptr(Piece) piece = shared_new(sizeof *piece, piece_clear);
    budget_begin_work(MAKING_BYTES);
    bool is_made = job_check(job, error) && fill(job, context, piece, error);
    budget_end_work(MAKING_BYTES);
    if (!is_made)
        return NULL;
    piece->length += piece->bytes.length;
    piece->shared.bytes += piece->bytes.capacity;
    return g_steal_pointer(&piece);
}

Piece *piece_get(Job *job, const Content *content, uint64_t number, Error *error) {
    return cache_get(job, &pieces, key_with_number(content->id, number), load_piece,
                     &(PieceLoad){.content = content, .number = number}, error);
}

static Piece *peek_held(HeldPiece *held, Key key) {
    LOCKED(&held->lock);
    return key_equal(held->key, key) ? shared_ref(held->piece) : NULL;
}

static Piece *take(Job *job, Key key, PieceLoad *load, HeldPiece *held, Error *error) {
    Piece *piece = peek_held(held, key);
    if (piece || !(piece = cache_get(job, &pieces, key, load_piece, load, error)) ||
        piece->fragments)
        return piece;
    LOCKED(&held->lock);
    shared_unref(held->piece);
    /* The cache copes with ordinary pieces, and there can be very many open files. */
    held->piece = piece->length > 2 * PIECE_BYTES ? shared_ref(piece) : NULL;
    room_set(&held->room, held->piece ? piece->length : 0);
    held->key = key;
    return piece;
}

Piece *piece_take(Job *job, const Content *content, uint64_t number, HeldPiece *held,
                  Error *error) {
    return take(job, key_with_number(content->id, number),
                &(PieceLoad){.content = content, .number = number}, held, error);
}

Piece *piece_part_at(Job *job, const Content *content, const Piece *piece, uint64_t offset,
                     HeldPiece *held, uint64_t *start, Error *error) {
    *start = 0;
    if (!piece->fragments)
        return shared_ref(piece);
    const Fragment *fragment = (const Fragment *)piece->fragments->data;
    for (; fragment->end <= offset; fragment++)
        *start = fragment->end;
    Key key = key_with_bytes(content->id, &fragment->range, sizeof fragment->range);
    g_autoptr(Piece) part =
        take(job, key, &(PieceLoad){.content = content, .range = fragment->range}, held, error);
    if (part && part->length != fragment->end - *start) {
        error_set_stale(error);
        return NULL;
    }
    return g_steal_pointer(&part);
}

void piece_prepare(Job *job, const Content *content, uint64_t number) {
    Error ignored;
    if (!cache_is_loading(&pieces, key_with_number(content->id, number)))
        shared_unref(piece_get(job, content, number, &ignored));
}

Piece *piece_peek(const Content *content, uint64_t number) {
    return cache_peek(&pieces, key_with_number(content->id, number));
}

void piece_drop(const Content *content, uint64_t number) {
    cache_drop(&pieces, key_with_number(content->id, number));
}
