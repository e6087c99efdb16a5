/* What a view implements, and the parts that views share. */
#pragma once

#include "h5mount/array.h"
#include "h5mount/budget.h"
#include "h5mount/lock.h"
#include "h5mount/settings.h"
#include "h5mount/text.h"
#include "h5mount/view.h"

#include <errno.h>

#define PIECE_BYTES MIB

/* A read of values that has this much variable-length data is made again in smaller parts. */
#define PIECE_HEAP_BYTES (2 * MIB)

typedef struct {
    uint64_t first, count;
} Range;

typedef _Atomic uint64_t Length;
typedef struct {
    uint64_t piece, length;
} PieceLength;

static inline void lengths_add(GArray *lengths, uint64_t piece, uint64_t length) {
    PieceLength *last =
        lengths->len > 0 ? &g_array_index(lengths, PieceLength, lengths->len - 1) : NULL;
    if (last && last->piece == piece)
        last->length += length;
    else
        g_array_append_val(lengths, ((PieceLength){piece, length}));
}

typedef struct HeldPiece HeldPiece;

struct ContentOps {
    /* For a content of known size. With `out` NULL it only brings the data into the cache. */
    bool (*copy)(Job *job, const Content *content, uint64_t offset, size_t length, uint8_t *out,
                 HeldPiece *held, Error *error);
    bool (*render)(Job *job, const Content *content, uint64_t piece, Buffer *out, Error *error);
    /* A content whose pieces are ranges of elements has these two instead of `render`. Any part of
     * such a piece can be made by itself. */
    Range (*range_of)(const Content *content, uint64_t piece);
    bool (*render_range)(Job *job, const Content *content, Range range, Buffer *out, Error *error);
    /* Where a piece of a placed content starts. Past the last piece, it gives the size. */
    uint64_t (*start_of)(const Content *content, uint64_t piece);
    /* Lists what a unit adds to the pieces, as PieceLength. NULL: a unit renders a piece. */
    bool (*measure)(Job *job, const Content *content, uint64_t unit, GArray *lengths, Error *error);
    /* See content_sample(). It may be NULL. */
    bool (*sample)(Job *job, const Content *content, uint64_t *size, Error *error);
    bool is_lines; /* It ends with a newline. Otherwise its last piece must not be empty. */
};

/* `size` is that of a struct which starts with a Content; `clear` must call content_clear(). */
void *content_new(size_t size, void (*clear)(void *self), const ContentOps *ops);
void content_clear(void *self);
/* For a content that is made whole, by `render` alone. */
void content_set_whole(Content *content, uint64_t guessed_size);

/* What a view is opened on. All of it is borrowed. */
struct Opening {
    Job *job;
    const Subject *subject;
    const Schema *schema;
    const Array *array; /* after the steps */
    const Sieve *sieve; /* see Selection; only for a view that takes one */
    SourceSet *sources; /* gains any further file that the view reads */
};

/* The prefix, which it takes over, and then the elements. */
Content *packed_new(const Array *array, Buffer *prefix);

typedef struct {
    Shared shared;
    Buffer bytes;
    uint64_t length;
    /* A piece that could not be made at once has no bytes. It lists fragments, which can. */
    GArray *fragments;
    Error *failure; /* If it is set, the fragments are only what comes before the failure. */
} Piece;
DEFINE_SHARED(Piece)

/* Renders through a small cache. */
Piece *piece_get(Job *job, const Content *content, uint64_t number, Error *error);
/* The piece that an open file used last. One larger than the cache would otherwise be made anew
 * for every read, as soon as two files were read in turn. */
struct HeldPiece {
    pthread_mutex_t lock;
    Key key;
    Piece *piece;
    Room room; /* so that others wait while it cannot be evicted */
};

static inline void held_piece_clear(HeldPiece *held) {
    shared_unref(held->piece);
    room_clear(&held->room);
}

Piece *piece_take(Job *job, const Content *content, uint64_t number, HeldPiece *held, Error *error);
/* The piece itself or, if it has fragments, the one that holds the byte at `offset`. `start` gets
 * the place of the result within the piece. */
Piece *piece_part_at(Job *job, const Content *content, const Piece *piece, uint64_t offset,
                     HeldPiece *held, uint64_t *start, Error *error);
/* piece_get() for a caller that does not need the result, and so need not wait for another thread.
 */
void piece_prepare(Job *job, const Content *content, uint64_t number);
/* NULL unless it is in the cache now. */
Piece *piece_peek(const Content *content, uint64_t number);
void piece_drop(const Content *content, uint64_t number);

const char *layout_name(const Description *description);
/* Its name, or else its number. */
char *filter_name(const Filter *filter);

/* How the elements of an array, in C order, are shared out among pieces. */
typedef struct {
    uint64_t count, in_first, in_each;
} Cutting;

/* Cuts an array whose elements take at most `element_width` bytes in the view, and sets the
 * content's count of pieces, its cost and its value bytes. */
Cutting cutting_choose(Content *content, const Array *array, uint64_t element_width,
                       uint64_t element_effort);
uint64_t cutting_start(const Cutting *cutting, uint64_t piece);
uint64_t cutting_piece_holding(const Cutting *cutting, uint64_t position);
Range cutting_range(const Cutting *cutting, uint64_t piece);

/* Elements that have been read. Zero-initialise. */
typedef struct {
    Buffer data, heap;
} Loaded;

void loaded_clear(Loaded *loaded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loaded, loaded_clear)
bool loaded_read(Job *job, const Array *array, Range range, Loaded *loaded, Error *error);

static inline Headings headings_of(const Opening *opening) {
    const Schema *schema = opening->schema;
    return (Headings){
        opening->array->origins, schema->shows_indices ? opening->array->origin_rank : 0,
        schema->has_header && !opening->job->mount->settings->continues ? schema->name : NULL};
}
