/* An open file: finds the bytes at an offset, and keeps the next ones coming.
 *
 * Suppose that `cat` has read pieces 0 to 2 of a text that nobody has measured, and now asks for
 * the bytes from 2,100,000 on.
 *
 *      piece     0        1           2           3      4   5   ...   9
 *      starts    0   32,768   1,070,000   2,100,000      ?   ?         ?
 *                                         ^ the read     ^ queued for workers
 *
 * The starts seen so far say that piece 3 begins there. A worker has probably made it already, and
 * its length gives the start of piece 4. This is the third step in a row, so the next six pieces
 * are queued, and piece 1 is dropped. A read far beyond the last known start has to make every
 * piece on the way. With an index all starts are known, and any read goes straight to its piece.
 *
 * Lock order: Stream.lock, then that of count_busy(), the cache or the scheduler. No piece is made
 * while one of them, or HeldPiece.lock, is held. */
#include "h5mount/cache.h"
#include "h5mount/scheduler.h"
#include "h5mount/share.h"
#include "push.h"

#include <string.h>

#define PIECES_AHEAD_PER_CORE 4
#define CACHE_SHARE_AHEAD 8
#define STEPS_PER_FETCHED_PIECE 8 /* On distant storage, a piece that goes unused costs more. */
/* The kernel sends reads side by side, so they arrive this many pieces out of turn. */
#define REORDERING 2
#define RUN_OF_A_PASS                                                                              \
    8 /* After so many steps in order, a reader that jumped counts as a pass again. */
#define RECENT_MICROSECONDS 200000

struct Stream {
    Shared shared;
    Content *content;
    Index *index;
    int64_t opened_at;
    HeldPiece held;
    Share *share;
    Push *push; /* or NULL */
    /* Without an index: the starts of the pieces seen so far, and the end of the last. Only the
     * read that has set `is_reading` may use them. */
    GArray *starts;
    _Atomic uint64_t bytes_made; /* a copy of the last of them, for any thread */
    atomic_bool is_all_made;
    atomic_bool is_fetched; /* see Progress */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t read_ended;
    bool is_reading;
    uint64_t piece;     /* that was read last */
    uint64_t run;       /* of steps from one piece to the next */
    uint64_t queued_to; /* the last piece that workers were asked to make */
    int64_t moved_at;
    atomic_bool is_closed; /* jobs read it without the lock */
};

static void stream_clear(void *self) {
    Stream *stream = self;
    shared_unref(stream->content);
    shared_unref(stream->index);
    shared_unref(stream->share);
    shared_unref(stream->push);
    held_piece_clear(&stream->held);
    if (stream->starts)
        g_array_unref(stream->starts);
}

static Job with_share(const Job *job, const Stream *stream) {
    Job own = *job;
    own.share = stream->share;
    own.purpose = &stream->content->id;
    return own;
}

Stream *stream_open(Job *job, Content *content, StreamMode mode, Error *error) {
    if (content->kind == CONTENT_FAULTY)
        return fail_null(error, EIO, "%s", content->fault);
    g_autoptr(Stream) stream = shared_new(sizeof *stream, stream_clear);
    stream->content = shared_ref(content);
    pthread_mutex_init(&stream->lock, NULL);
    pthread_mutex_init(&stream->held.lock, NULL);
    pthread_cond_init(&stream->read_ended, NULL);
    stream->share = share_new();
    if (content->kind != CONTENT_MEASURED)
        return g_steal_pointer(&stream);
    Job own = with_share(job, stream);
    bool measures = mode == STREAM_MEASURED;
    stream->opened_at = g_get_monotonic_time();
    share_set_measuring(stream->share, true);
    stream->index = measures ? index_get(&own, content, error) : index_find(content);
    share_set_measuring(stream->share, false);
    if (!stream->index && measures)
        return NULL;
    if (!stream->index)
        stream->starts = g_array_set_size(g_array_new(false, true, sizeof(uint64_t)), 1);
    return g_steal_pointer(&stream);
}

void stream_push_to(Stream *stream, const PieceSink *sink) {
    if (stream->content->kind != CONTENT_DIRECT)
        stream->push = push_new(stream->content, stream->index, sink);
}

uint64_t stream_size(const Stream *stream) {
    if (stream->index)
        return stream->index->starts[stream->content->piece_count];
    if (stream->starts)
        return stream->is_all_made ? stream->bytes_made : NOT_SET;
    return stream->content->size;
}

uint64_t stream_bytes_made(const Stream *stream) {
    return stream->bytes_made;
}

void stream_close(Stream *stream) {
    stream->is_closed = true;
    share_end(stream->share);
    shared_unref(stream);
}

static bool still_wants(Stream *stream, uint64_t piece) {
    LOCKED(&stream->lock);
    return !stream->is_closed && piece > stream->piece && piece <= stream->queued_to;
}

static uint64_t last_wanted(Stream *stream) {
    LOCKED(&stream->lock);
    return stream->is_closed ? 0 : stream->queued_to;
}

static void end_part(Job *job, Stream *stream, Progress *progress) {
    if (job->progress == progress && progress->is_fetched)
        stream->is_fetched = true;
    share_end_part(job, progress);
}

static bool has_been_closed(const Job *job) {
    return ((const Stream *)job->context)->is_closed;
}

/* A failure is left for the read that comes to it. */
static void prepare(Job *job, void *self, uint64_t piece) {
    Stream *stream = self;
    const Content *content = stream->content;
    Error ignored;
    if (!still_wants(stream, piece))
        return;
    job->share = stream->share;
    job->purpose = &content->id;
    job->is_cancelled = has_been_closed;
    job->context = stream;
    Progress progress;
    share_begin_part(job, &progress, piece);
    if (content->kind != CONTENT_DIRECT)
        piece_prepare(job, content, piece);
    else
        content->ops->copy(job, content, piece * PIECE_BYTES,
                           MIN(PIECE_BYTES, content->size - piece * PIECE_BYTES), NULL, NULL,
                           &ignored);
    end_part(job, stream, &progress);
    if (stream->push)
        push_made(stream->push, last_wanted(stream));
}

/* How many streams have moved on lately, this one among them. */
static uint64_t count_busy(Stream *stream) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int64_t period;
    static uint64_t in_period, in_last_period;
    int64_t now = g_get_monotonic_time() / RECENT_MICROSECONDS;
    LOCKED(&lock);
    if (now != period) {
        in_last_period = now == period + 1 ? in_period : 0;
        in_period = 0;
        period = now;
    }
    in_period += stream->moved_at != now;
    stream->moved_at = now;
    return MAX(MAX(in_period, in_last_period), 1);
}

/* The lead grows with the length of a sequential run, so a short or random read causes none. */
static void move_to(const Job *job, Stream *stream, uint64_t piece) {
    const Content *content = stream->content;
    LOCKED(&stream->lock);
    if (!content->reads_ahead || (piece <= stream->piece && piece + REORDERING >= stream->piece))
        return;
    /* A reader does not ask for the pieces that were pushed to it. */
    bool is_sequential =
        piece > stream->piece &&
        piece <= MAX(stream->piece + REORDERING, stream->push ? stream->queued_to : 0);
    for (uint64_t passed = stream->piece; is_sequential && passed < piece; passed++)
        if (passed > 0 && content->kind != CONTENT_DIRECT)
            piece_drop(content, passed - 1);
    stream->run = is_sequential ? stream->run + 1 : 0;
    if (!is_sequential || stream->run == RUN_OF_A_PASS)
        share_set_jumping(stream->share, !is_sequential);
    stream->piece = piece;
    stream->queued_to = is_sequential ? MAX(stream->queued_to, piece) : piece;

    uint64_t most = MIN(MIN(PIECES_AHEAD_PER_CORE * scheduler_cores(),
                            budget_for_pieces() / PIECE_BYTES / count_busy(stream)),
                        budget_total() / CACHE_SHARE_AHEAD / PIECE_BYTES);
    uint64_t end = content->kind != CONTENT_DIRECT ? content->piece_count
                                                   : divide_up(content->size, PIECE_BYTES);
    uint64_t lead =
        stream->is_fetched ? divide_up(stream->run, STEPS_PER_FETCHED_PIECE) : 2 * stream->run;
    uint64_t last = MIN(piece + MIN(lead, MAX(most, 1)), end - 1);
    while (stream->queued_to < last)
        scheduler_add(job, WORK_READ_AHEAD, prepare, stream, ++stream->queued_to);
}

void slices_clear(Slices *slices) {
    for (; slices->count > 0; slices->count--)
        shared_unref(slices->owners[slices->count - 1]);
}

size_t slices_length(const Slices *slices) {
    size_t total = 0;
    for (size_t i = 0; i < slices->count; i++)
        total += slices->parts[i].iov_len;
    return total;
}

static uint8_t *slices_start_own(Slices *slices, size_t length) {
    /* Bounded by the MiB that the kernel asks for. */
    Shared *owner = g_malloc(sizeof *owner + length);
    *owner = (Shared){.references = 1};
    *slices = (Slices){1, {{owner + 1, length}}, {owner}};
    return (uint8_t *)(owner + 1);
}

static void slices_add(Slices *slices, const Piece *piece, size_t offset, size_t length) {
    if (slices->count == MAX_SLICES) {
        g_auto(Slices) old = *slices;
        uint8_t *at = slices_start_own(slices, slices_length(&old));
        for (size_t i = 0; i < old.count; i++)
            at = mempcpy(at, old.parts[i].iov_base, old.parts[i].iov_len);
    }
    slices->parts[slices->count] = (struct iovec){piece->bytes.data + offset, length};
    slices->owners[slices->count++] = shared_ref(piece);
}

/* Adds the bytes of a piece from `offset` to `end`, which count from its start. */
static bool add_part(Job *job, Stream *stream, const Piece *piece, uint64_t offset, uint64_t end,
                     Slices *slices, Error *error) {
    while (offset < end) {
        uint64_t start = 0;
        g_autoptr(Piece) part =
            piece_part_at(job, stream->content, piece, offset, &stream->held, &start, error);
        if (!part)
            return false;
        uint64_t stop = MIN(start + part->length, end);
        slices_add(slices, part, offset - start, stop - offset);
        offset = stop;
    }
    return true;
}

static uint64_t start_of(const Stream *stream, uint64_t piece) {
    if (stream->content->kind == CONTENT_PLACED)
        return stream->content->ops->start_of(stream->content, piece);
    g_assert(stream->index || stream->starts);
    return stream->index ? stream->index->starts[piece]
                         : g_array_index(stream->starts, uint64_t, piece);
}

/* The last piece known to start at or before the offset. */
static uint64_t find_piece(const Stream *stream, uint64_t offset) {
    uint64_t low = 0;
    uint64_t high = stream->starts ? stream->starts->len : stream->content->piece_count + 1;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        if (start_of(stream, middle) <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static bool read_pieces(Job *job, Stream *stream, uint64_t offset, uint64_t end, ReadMode mode,
                        Slices *slices, Error *error) {
    const Content *content = stream->content;
    uint64_t wanted = end - offset;
    for (uint64_t number = find_piece(stream, offset);
         number < content->piece_count && offset < end; number++) {
        if (stream->push)
            push_follow(stream->push, number, start_of(stream, number));
        /* The part begins first, or a worker could start the next band before it is seen. */
        Progress progress;
        share_begin_part(job, &progress, number);
        move_to(job, stream, number);
        g_autoptr(Piece) piece = piece_take(job, content, number, &stream->held, error);
        end_part(job, stream, &progress);
        if (!piece)
            return false;
        uint64_t start = start_of(stream, number);
        uint64_t stop = start + piece->length;
        if (piece->failure) {
            if (offset >= stop ||
                add_part(job, stream, piece, offset - start, MIN(stop, end) - start, slices, error))
                *error = *piece->failure;
            return end <= stop && slices_length(slices) == wanted;
        }
        if (stream->starts && number + 1 == stream->starts->len) {
            g_array_append_val(stream->starts, stop);
            stream->bytes_made = stop;
            stream->is_all_made = number + 1 == content->piece_count;
            if (stream->is_all_made)
                index_publish(content, &g_array_index(stream->starts, uint64_t, 0),
                              stream->opened_at);
        }
        if (stop != start_of(stream, number + 1))
            return fail_as(error, CAUSE_TRANSIENT, ESTALE,
                           "the data has changed since it was measured");
        if (!(stop > offset ? add_part(job, stream, piece, offset - start, MIN(stop, end) - start,
                                       slices, error)
                            : job_check(job, error)))
            return false;
        if (mode == READ_SOON && slices->count > 0 && content->is_scarce)
            break;
        offset = MAX(offset, stop);
    }
    return true;
}

static bool begin_reading(Job *job, Stream *stream, Error *error) {
    LOCKED(&stream->lock);
    while (stream->is_reading)
        if (!job_wait(job, &stream->read_ended, &stream->lock, error))
            return false;
    stream->is_reading = true;
    return true;
}

static void end_reading(Stream *stream) {
    LOCKED(&stream->lock);
    stream->is_reading = false;
    pthread_cond_signal(&stream->read_ended);
}

bool stream_read(Job *job, Stream *stream, uint64_t offset, size_t length, ReadMode mode,
                 Slices *slices, Error *error) {
    const Content *content = stream->content;
    Job own = with_share(job, stream);
    job = &own;
    if (stream->index || content->kind == CONTENT_PLACED)
        return read_pieces(job, stream, offset, offset + length, mode, slices, error);
    if (stream->starts) {
        if (!begin_reading(job, stream, error))
            return false;
        bool done = read_pieces(job, stream, offset, offset + length, mode, slices, error);
        end_reading(stream);
        return done;
    }
    if (offset >= content->size)
        return true;
    length = MIN(length, content->size - offset);
    Progress progress;
    share_begin_part(job, &progress, offset / PIECE_BYTES);
    move_to(job, stream, offset / PIECE_BYTES);
    bool done = content->ops->copy(job, content, offset, length, slices_start_own(slices, length),
                                   &stream->held, error);
    end_part(job, stream, &progress);
    if (!done)
        slices_clear(slices);
    return done;
}

unsigned stream_progress(const Stream *stream, uint64_t offset) {
    const Content *content = stream->content;
    if (stream_size(stream) == NOT_SET)
        return (unsigned)(100 * find_piece(stream, offset) / content->piece_count);
    return (unsigned)(100.0 * (double)offset / (double)MAX(stream_size(stream), 1));
}
