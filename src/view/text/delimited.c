/* The csv and tsv views. A piece is a fixed number of elements in C order. */
#include "../content.h"
#include "h5mount/cache.h"
#include "h5mount/scheduler.h"
#include "h5mount/settings.h"
#include "h5mount/text.h"

#define LEAST_BOX_WIDTH 256
#define MOST_SIFTED_BYTES (4 * PIECE_BYTES)
#define SAMPLED_PLACES 3
#define ELEMENTS_IN_SAMPLE 512

typedef struct {
    Content content;
    Array *array;
    Sieve *sieve;
    Lines lines;
    Cutting cutting;
    Shape box; /* a unit of measuring; of rank 0 if that is a piece */
} Delimited;

static void delimited_clear(void *self) {
    Delimited *text = self;
    content_clear(self);
    shared_unref(text->array);
    shared_unref(text->sieve);
    lines_clear(&text->lines);
}

static Range range_of(const Content *content, uint64_t piece) {
    return cutting_range(&((const Delimited *)content)->cutting, piece);
}

/* The rows of a range that the sieve keeps. `range` gets their place in the result. */
static Array *sift_range(Job *job, const Delimited *text, Range *range, Error *error) {
    g_autoptr(GArray) runs = sieve_runs(job, text->sieve, range->first, range->count, error);
    g_autoptr(Array) rows = runs ? array_take(text->array, 0, runs) : NULL;
    if (!rows)
        return NULL;
    *range = (Range){0, rows->shape.dims[0]};
    bool is_too_long = job->heap_limit > 0 && range->count > MOST_SIFTED_BYTES / rows->type->size;
    if (is_too_long)
        error_set(error, CAUSE_TOO_LARGE, EIO, "the rows are too many to read at once");
    return is_too_long ? NULL : g_steal_pointer(&rows);
}

static bool render_range(Job *job, const Content *content, Range range, Buffer *out, Error *error) {
    const Delimited *text = (const Delimited *)content;
    g_auto(Loaded) loaded = {0};
    bool is_first = range.first == 0;
    g_autoptr(Array) rows =
        text->sieve ? sift_range(job, text, &range, error) : shared_ref(text->array);
    if (!rows || !loaded_read(job, rows, range, &loaded, error))
        return false;
    if (is_first)
        buffer_put(out, text->lines.header.data, text->lines.header.length);
    lines_put(&text->lines,
              (Elements){range.first, range.count, loaded.data.data, loaded.heap.data}, out);
    return true;
}

static void measure_run(const Delimited *text, Elements run, GArray *lengths) {
    while (run.count > 0) {
        Elements part = run;
        uint64_t piece = cutting_piece_holding(&text->cutting, run.first);
        part.count = MIN(run.count, cutting_start(&text->cutting, piece + 1) - run.first);
        lengths_add(lengths, piece, lines_measure(&text->lines, part));
        run.first += part.count;
        run.count -= part.count;
        run.data += part.count * text->array->type->size;
    }
}

static void measure_slab(const Delimited *text, const Slab *slab, Elements run, GArray *lengths) {
    const Shape *shape = &text->array->shape;
    uint64_t counts[MAX_RANK];
    uint64_t position[MAX_RANK] = {0};
    bool joins = true;
    run.count = 1;
    for (unsigned axis = slab->rank; axis-- > 0;) {
        counts[axis] = joins ? slab->axes[axis].count : 1;
        run.count *= counts[axis];
        joins &= counts[axis] == shape->dims[axis];
    }
    do {
        run.first = 0;
        for (unsigned axis = 0; axis < slab->rank; axis++)
            run.first = run.first * shape->dims[axis] + slab->axes[axis].start + position[axis];
        measure_run(text, run, lengths);
        run.data += run.count * text->array->type->size;
    } while (slab_next_part(position, counts, slab));
}

/* Measures a range of the elements of `box`, in C order. Without `corner`, that is the array. */
static bool measure_range(Job *job, const Delimited *text, const Shape *box, const uint64_t *corner,
                          Range range, GArray *lengths, Error *error) {
    const Array *array = text->array;
    Job limited = *job;
    Access access;
    access_whole(&limited, &access, array);
    access.by_grain = corner;
    g_auto(Loaded) loaded = {0};
    uint8_t *data =
        buffer_reserve(&loaded.data, MIN(text->cutting.in_each, range.count) * array->type->size);
    for (uint64_t done = 0, most = text->cutting.in_each; done < range.count;) {
        uint64_t count =
            slab_at(&access.want, box, range.first + done, MIN(most, range.count - done));
        for (unsigned axis = 0; corner && axis < box->rank; axis++)
            access.want.axes[axis].start += corner[axis];
        loaded.heap.length = 0;
        limited.heap_limit = count > 1 ? PIECE_HEAP_BYTES : 0;
        if (!job_check(job, error) ||
            !array_read_packed(array, &access, data, &loaded.heap, error)) {
            if (error->cause != CAUSE_TOO_LARGE || count == 1)
                return false;
            most = count / 2;
            continue;
        }
        measure_slab(text, &access.want, (Elements){.data = data, .heap = loaded.heap.data},
                     lengths);
        done += count;
        most = loaded.heap.length < PIECE_BYTES ? MIN(2 * most, text->cutting.in_each) : most;
    }
    return true;
}

static bool measure(Job *job, const Content *content, uint64_t unit, GArray *lengths,
                    Error *error) {
    const Delimited *text = (const Delimited *)content;
    const Shape *shape = &text->array->shape;
    if (unit == 0)
        lengths_add(lengths, 0, text->lines.header.length);
    if (text->box.rank == 0)
        return measure_range(job, text, shape, NULL, range_of(content, unit), lengths, error);
    Shape box = text->box;
    uint64_t corner[MAX_RANK];
    for (unsigned axis = box.rank; axis-- > 0;) {
        uint64_t across = divide_up(shape->dims[axis], box.dims[axis]);
        corner[axis] = unit % across * box.dims[axis];
        box.dims[axis] = MIN(box.dims[axis], shape->dims[axis] - corner[axis]);
        unit /= across;
    }
    return measure_range(job, text, &box, corner, (Range){0, shape_elements(&box)}, lengths, error);
}

/* The middle of each third, since values often grow along an array. */
static Slab sample_at(const Array *array, unsigned place) {
    uint64_t count = shape_elements(&array->shape);
    uint64_t first = count / SAMPLED_PLACES / 2 * (2 * place + 1);
    uint64_t fitting =
        MAX(PIECE_BYTES / (array->type->size + array->heap_guess) / SAMPLED_PLACES, 1);
    Slab slab;
    slab_at(&slab, &array->shape, first, MIN(MIN(ELEMENTS_IN_SAMPLE, fitting), count - first));
    /* A series through many chunks has one to decode for each value, so fewer are taken. */
    for (unsigned axis = 0; axis < slab.rank; axis++)
        while (slab.axes[axis].count > array->grain[axis] && array_cost(array, &slab) > PIECE_BYTES)
            slab.axes[axis].count /= 2;
    return slab;
}

static bool sample(Job *job, const Content *content, uint64_t *size, Error *error) {
    const Delimited *text = (const Delimited *)content;
    const Array *array = text->array;
    Job limited = *job;
    limited.heap_limit = PIECE_HEAP_BYTES;
    double width = 0;
    for (unsigned place = 0; place < SAMPLED_PLACES; place++) {
        Access access;
        access_whole(&limited, &access, array);
        access.scope = access.want = sample_at(array, place);
        Elements run = {.count = slab_elements(&access.want)};
        for (unsigned axis = 0; axis < array->shape.rank; axis++)
            run.first = run.first * array->shape.dims[axis] + access.want.axes[axis].start;
        g_auto(Loaded) loaded = {0};
        uint8_t *data = buffer_reserve(&loaded.data, run.count * array->type->size);
        if (!array_read_packed(array, &access, data, &loaded.heap, error))
            return false;
        run.data = data;
        run.heap = loaded.heap.data;
        width += (double)lines_measure(&text->lines, run) / (double)run.count / SAMPLED_PLACES;
    }
    *size = text->lines.header.length +
            (uint64_t)MIN(width * (double)text->cutting.count, (double)(INT64_MAX / 2));
    return true;
}

/* The bytes that a pass in C order must keep in the cache so as to load each grain only once. */
static uint64_t band_bytes(const Array *array, uint64_t element_bytes) {
    uint64_t count = 1;
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        uint64_t length = array->shape.dims[axis];
        count = saturating_multiply(count, count > 1 ? length : MIN(array->grain[axis], length));
    }
    return saturating_multiply(count, element_bytes);
}

/* Lengths add up in any order, so where C order is costly they are taken as the data lies. */
static void choose_units(Delimited *text, uint64_t element_bytes) {
    const Array *array = text->array;
    text->content.unit_count = text->content.piece_count;
    if (array->shape.rank < 2 || text->cutting.count == 0 ||
        band_bytes(array, element_bytes) <= budget_total() / 2)
        return;
    Shape *box = &text->box;
    box->rank = array->shape.rank;
    for (unsigned axis = 0; axis < box->rank; axis++)
        box->dims[axis] = MIN(array->grain[axis], array->shape.dims[axis]);
    /* Narrow boxes would be measured a few values at a time. */
    uint64_t affordable = budget_total() / 4 / scheduler_cores() / element_bytes;
    uint64_t widening =
        MIN(LEAST_BOX_WIDTH / box->dims[box->rank - 1], affordable / shape_elements(box));
    uint64_t room = MAX(widening, MIN(text->cutting.in_each, affordable) / shape_elements(box));
    text->content.unit_count = 1;
    for (unsigned axis = box->rank; axis-- > 0;) {
        uint64_t across = divide_up(array->shape.dims[axis], box->dims[axis]);
        box->dims[axis] *= CLAMP(room, 1, across);
        room /= across;
        text->content.unit_count *= divide_up(array->shape.dims[axis], box->dims[axis]);
    }
}

static bool sample_pieces(Job *job, const Content *content, uint64_t *size, Error *error) {
    uint64_t sum = 0;
    for (unsigned place = 0; place < SAMPLED_PLACES; place++) {
        g_autoptr(Piece) piece = piece_get(
            job, content, content->piece_count * (2 * place + 1) / SAMPLED_PLACES / 2, error);
        if (!piece)
            return false;
        sum += piece->length;
    }
    *size = MAX(saturating_multiply(sum, content->piece_count) / SAMPLED_PLACES, 1);
    return true;
}

/* Each block of the sieve is a piece, which may turn out to be empty. */
static void cut_by_sieve(Delimited *text, const Sieve *sieve) {
    static const ContentOps ops = {.range_of = range_of,
                                   .render_range = render_range,
                                   .sample = sample_pieces,
                                   .is_lines = true};
    Content *content = &text->content;
    uint64_t block = sieve_block_length(sieve);
    text->sieve = shared_ref(sieve);
    text->cutting = (Cutting){text->array->shape.dims[0], block, block};
    content->ops = &ops;
    content->unit_count = content->piece_count = MAX(divide_up(text->cutting.count, block), 1);
    content->size = content->value_bytes = content->cost = sieve_cost(sieve, text->array);
    content->sample_cost = content->cost / content->piece_count * SAMPLED_PLACES;
    content->is_scarce = content->reads_ahead = true;
}

/* Without it, Excel reads UTF-8 in the system's own code page. */
static void put_byte_order_mark(Buffer *header) {
    Buffer marked = {0};
    buffer_put_text(&marked, "\xef\xbb\xbf");
    buffer_put(&marked, header->data, header->length);
    buffer_clear(header);
    *header = marked;
}

static Content *delimited_open(const Opening *opening, bool is_tsv, Error *error) {
    const Array *array = opening->array;
    static const ContentOps ops = {.range_of = range_of,
                                   .render_range = render_range,
                                   .measure = measure,
                                   .sample = sample,
                                   .is_lines = true};
    g_autoptr(Content) content = content_new(sizeof(Delimited), delimited_clear, &ops);
    Delimited *text = (Delimited *)content;
    const Lines *lines = &text->lines;
    text->array = shared_ref(array);
    if (!lines_init(&text->lines,
                    (Dialect){.is_tsv = is_tsv,
                              .has_header = !opening->job->mount->settings->no_header &&
                                            !opening->job->mount->settings->continues,
                              .guards_formulas = opening->job->mount->settings->guard_formulas},
                    array->type, &array->shape, headings_of(opening), error))
        return NULL;
    if (opening->job->mount->settings->browse && !is_tsv && lines->header.length > 0)
        put_byte_order_mark(&text->lines.header);
    uint64_t element_bytes = array->type->size + array->heap_guess;
    content->kind = CONTENT_MEASURED;
    content->shared.bytes += lines->header.capacity + lines->column_count * sizeof(Column);
    if (opening->sieve) {
        cut_by_sieve(text, opening->sieve);
        return g_steal_pointer(&content);
    }
    text->cutting = cutting_choose(content, array, lines->element_width, lines->element_effort);
    choose_units(text, element_bytes);

    /* A value seldom has much more than half of the width that its type allows. */
    content->size =
        saturating_multiply(text->cutting.count, lines->element_width / 2 + 1 + array->heap_guess);
    for (unsigned place = 0; !content_is_small(content) && place < SAMPLED_PLACES; place++) {
        Slab slab = sample_at(array, place);
        content->sample_cost = saturating_add(content->sample_cost, array_cost(array, &slab));
    }
    return g_steal_pointer(&content);
}

static Content *csv_open(const Opening *opening, Error *error) {
    return delimited_open(opening, false, error);
}

static Content *tsv_open(const Opening *opening, Error *error) {
    return delimited_open(opening, true, error);
}

const View csv_view = {
    "csv", ".csv", csv_open, .takes_rows = true, .takes_sieve = true, .shows_indices = true};
const View tsv_view = {
    "tsv", ".tsv", tsv_open, .takes_rows = true, .takes_sieve = true, .shows_indices = true};
