/* Puts the labels of one axis in the order of another's. */
#include "../axes/runs.h"
#include "h5mount/budget.h"
#include "h5mount/concat.h"
#include "h5mount/text.h"

#include <math.h>

#define WINDOW_BYTES MIB

/* Numbers sort as such, so that those which differ by rounding are paired. */
typedef struct {
    double number;
    Key text;
    uint64_t index;
} Label;

static int compare_labels(const void *left, const void *right) {
    const Label *a = left;
    const Label *b = right;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                  : memcmp(&a->text, &b->text, sizeof a->text);
}

static Label *sorted_labels(Job *job, const Array *array, bool *repeats, Error *error) {
    g_auto(Values) values = {0};
    g_auto(Buffer) text = {0};
    uint64_t count = shape_elements(&array->shape);
    Label *labels = array_load(job, array, &values, error)
                        ? budget_new(job, count, sizeof *labels, error)
                        : NULL;
    if (!labels)
        return NULL;
    for (uint64_t i = 0; i < count; i++, text.length = 0) {
        Datum datum = values_datum(&values, i);
        buffer_put_char(&text, datum.type ? '=' : '-');
        datum_put_plain(datum, &text);
        double number = datum.type && type_is_number(datum.type) ? datum_number(datum) : NAN;
        labels[i] = (Label){isnan(number) ? INFINITY : number,
                            key_with_bytes((Key){0}, text.data, text.length), i};
    }
    qsort(labels, count, sizeof *labels, compare_labels);
    for (uint64_t i = 1; i < count; i++)
        *repeats |= compare_labels(&labels[i - 1], &labels[i]) == 0;
    return labels;
}

bool array_has_repeats(Job *job, const Array *array, bool *repeats, Error *error) {
    *repeats = false;
    budgeted Label *labels = sorted_labels(job, array, repeats, error);
    return labels;
}

struct Shuffle {
    Shared shared;
    uint64_t *sources; /* for each index, the one from which it is read */
};

static void shuffle_clear(void *self) {
    budget_free(((Shuffle *)self)->sources);
}

bool shuffle_find(Job *job, const Array *wanted, const Array *own, bool rounds, Shuffle **shuffle,
                  Error *error) {
    uint64_t count = own->shape.dims[0];
    bool agrees = count != wanted->shape.dims[0];
    bool repeats = false;
    if (!agrees && !arrays_agree(job, wanted, own, rounds, &agrees, error))
        return false;
    if (agrees)
        return true;
    budgeted Label *to = sorted_labels(job, wanted, &repeats, error);
    budgeted Label *from = to ? sorted_labels(job, own, &repeats, error) : NULL;
    g_autoptr(Shuffle) found = shared_new(sizeof *found, shuffle_clear);
    if (!from || !(found->sources = budget_new(job, count, sizeof *found->sources, error)))
        return false;
    for (uint64_t i = 0; i < count; i++)
        found->sources[to[i].index] = from[i].index;
    g_autoptr(Array) ordered = array_shuffle(own, 0, found);
    if (!repeats && !arrays_agree(job, wanted, ordered, rounds, &agrees, error))
        return false;
    *shuffle = agrees ? g_steal_pointer(&found) : NULL;
    return true;
}

/* The least and greatest of the wanted sources that lie in [low, high), as a span. */
static Span sources_within(const uint64_t *sources, Span want, uint64_t low, uint64_t high) {
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    for (uint64_t i = 0; i < want.count; i++) {
        uint64_t source = sources[want.start + i * want.step];
        if (source >= low && source < high) {
            least = MIN(least, source);
            greatest = MAX(greatest, source);
        }
    }
    return (Span){least, 1, least > greatest ? 0 : greatest - least + 1};
}

/* It reads windows in the stored order, since a read for each gene would scan a sparse row anew. */
static bool read_shuffled(const Array *array, const Access *access, Error *error) {
    const Taken *own = (const Taken *)array;
    const Array *inner = own->wrapper.inner;
    const uint64_t *sources = ((const Shuffle *)own->indices)->sources;
    Span want = access->want.axes[own->axis];
    uint64_t slice = slab_elements(&access->want) / want.count;
    uint64_t window = divide_up(WINDOW_BYTES, slice * (inner->type->size + inner->heap_guess));
    Access cover = *access;
    Span *held = &cover.want.axes[own->axis];
    cover.scope.axes[own->axis] = (Span){0, 1, inner->shape.dims[own->axis]};
    g_auto(Buffer) data = {0};
    g_auto(Buffer) heap = {0};
    for (uint64_t low = 0; access->out; low += window, heap.length = 0) {
        if ((low = sources_within(sources, want, low, UINT64_MAX).start) == UINT64_MAX)
            break;
        *held = sources_within(sources, want, low, low + window);
        uint8_t *packed = buffer_reserve(&data, held->count * slice * inner->type->size);
        if (!job_check(access->job, error) ||
            !array_read_packed(inner, &cover, packed, &heap, error))
            return false;
        Access part = *access;
        for (uint64_t i = 0; i < want.count; i++) {
            uint64_t source = sources[want.start + i * want.step];
            part.want.axes[own->axis] = (Span){source, 1, 1};
            part.out = access->out + i * access->strides[own->axis];
            if (source >= low && source < low + window)
                access_copy(inner, &part, &part.want, &cover.want, packed, heap.data);
        }
    }
    return true;
}

Array *array_shuffle(const Array *array, unsigned axis, const Shuffle *shuffle) {
    return taken_new(array, axis, array->shape.dims[axis], read_shuffled, shuffle);
}
