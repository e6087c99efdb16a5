/* The step that chooses along named axes, like `@lat=52.4,time=2020-02`. In a table, any column
 * can stand for the axis of its rows. */
#include "criterion.h"
#include "h5mount/labels.h"
#include "steps.h"

#include <math.h>

#define SCANNED_AT_ONCE (16 * KIB)
#define MOST_RUNS (4 * MIB)

/* What one pass over a coordinate finds. */
typedef struct {
    GArray *runs;
    uint64_t nearest;
    long double distance;
    long double lowest[2], highest[2]; /* the two outermost values at each end */
} Findings;

static void note_outermost(long double *pair, long double value) {
    if (value < pair[0])
        pair[1] = pair[0];
    if (value != pair[0])
        pair[value > pair[0]] = MIN(value, pair[value > pair[0]]);
}

static void consider(Criterion *criterion, Datum datum, uint64_t index, Findings *found) {
    if (criterion->is_nearest) {
        long double value = criterion_number(datum);
        if (isnan(value))
            return;
        if (fabsl(value - criterion->bounds[0]) < found->distance) {
            found->distance = fabsl(value - criterion->bounds[0]);
            found->nearest = index;
        }
        note_outermost(found->lowest, value);
        note_outermost(found->highest, -value);
    } else if (criterion_holds(criterion, datum)) {
        Span *last =
            found->runs->len ? &g_array_index(found->runs, Span, found->runs->len - 1) : NULL;
        if (last && last->start + last->count == index)
            last->count++;
        else
            g_array_append_val(found->runs, ((Span){index, 1, 1}));
    }
}

static bool scan(Job *job, const Array *values, Criterion *criterion, Findings *found,
                 Error *error) {
    size_t size = values->type->size;
    uint64_t at_once = CLAMP(MIB / size, 1, SCANNED_AT_ONCE);
    g_autofree uint8_t *data = g_malloc(at_once * size);
    g_auto(Buffer) heap = {0};
    for (uint64_t done = 0; done < values->shape.dims[0]; done += at_once, heap.length = 0) {
        uint64_t count = MIN(values->shape.dims[0] - done, at_once);
        if (!job_check(job, error) ||
            !array_read_range(job, values, done, count, data, &heap, error))
            return false;
        for (uint64_t i = 0; i < count; i++)
            consider(criterion, datum_resolve(values->type, data + i * size, heap.data), done + i,
                     found);
        if (found->runs->len > MOST_RUNS)
            return fail(error, EIO,
                        "the matches are past the limit of %d separate runs; use grep or awk",
                        (int)MOST_RUNS);
    }
    return true;
}

/* Whether a value lies more than one spacing below the lowest. */
static bool is_beyond(const long double *lowest, long double value) {
    return value < lowest[0] - (isinf(lowest[1]) ? 0 : lowest[1] - lowest[0]);
}

static Array *no_such_axis(const Array *array, const char *name, Error *error) {
    g_autoptr(GString) names = g_string_new("");
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        if (coordinate->role != ROLE_PICK && coordinate->values->shape.rank == 1)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "; its axes are ",
                                   coordinate->name);
    }
    return fail_null(error, ENOENT, "it has no axis named %s%s", name, names->str);
}

static Array *values_named(const Array *array, const char *name, unsigned *axis, Error *error) {
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        *axis = (unsigned)coordinate->axes[0];
        if (coordinate->role != ROLE_PICK && coordinate->values->shape.rank == 1 &&
            strcmp(coordinate->name, name) == 0)
            return shared_ref(coordinate->values);
    }
    *axis = 0;
    for (size_t i = 0; array->shape.rank == 1 && array->type->class == TYPE_COMPOUND &&
                       i < array->type->member_count;
         i++)
        if (strcmp(array->type->members[i].name, name) == 0 &&
            array->type->members[i].type->class != TYPE_ARRAY)
            return array_member(array, &array->type->members[i], error);
    return no_such_axis(array, name, error);
}

static Array *pick_one(const Array *array, unsigned axis, uint64_t index) {
    Picks picks;
    slab_whole(&picks.slab, &array->shape);
    picks.slab.axes[axis] = (Span){index, 1, 1};
    for (unsigned i = 0; i < MAX_RANK; i++)
        picks.keep[i] = i != axis;
    return labelled_slice(array, &picks.slab, picks.keep);
}

static Array *choose(Job *job, const Array *array, const char *item, Error *error) {
    const char *text = strchr(item, '=') + 1;
    g_autofree char *escaped = g_strndup(item, (size_t)(text - 1 - item));
    g_autofree char *name = step_unescape(escaped);
    unsigned axis = 0;
    g_autoptr(Array) values = values_named(array, name, &axis, error);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Span));
    g_auto(Criterion) criterion = {0};
    Findings found = {runs, 0, INFINITY, {INFINITY, INFINITY}, {INFINITY, INFINITY}};
    if (!values || !criterion_parse(text, values->type, &criterion, error) ||
        !scan(job, values, &criterion, &found, error))
        return NULL;
    if (criterion.is_nearest &&
        (isinf(found.distance) || is_beyond(found.lowest, criterion.bounds[0]) ||
         is_beyond(found.highest, -criterion.bounds[0])))
        return fail_null(error, ENOENT, "%s lies outside %s, which runs from %Lg to %Lg", text,
                         name, found.lowest[0], -found.highest[0]);
    if (criterion.is_nearest)
        return pick_one(array, axis, found.nearest);
    if (criterion.is_range || criterion.comparison == BY_INSTANT)
        return labelled_take(array, axis, runs);
    if (runs->len == 0)
        return fail_null(error, ENOENT, "%s has no %s", name, text);
    Span first = g_array_index(runs, Span, 0);
    return criterion.comparison == BY_NUMBER && runs->len == 1 && first.count == 1
               ? pick_one(array, axis, first.start)
               : labelled_take(array, axis, runs);
}

static Array *apply_labels(const StepInput *input, const Step *step, Error *error) {
    Array *array = shared_ref(input->array);
    for (char **item = step->items; array && *item; item++) {
        g_autoptr(Array) before = array;
        array = choose(input->job, before, *item, error);
    }
    return array;
}

static bool parse_labels(const char *text, Step *step) {
    step->items = g_strsplit(text, ",", -1);
    for (char **item = step->items; *item; item++)
        if (!strchr(*item, '=') || **item == '=' || g_str_has_prefix(*item, "fields="))
            return false;
    return step->items[0];
}

const StepKind label_step = {.parse = parse_labels,
                             .wish = WISH_INTERPRETED,
                             .needs_all_columns = true,
                             .apply = apply_labels};
