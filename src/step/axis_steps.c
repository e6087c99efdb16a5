/* The steps that pick and turn axes by position: slices and @T. */
#include "steps.h"

/* Leaves `value` alone if the text is empty. A number too large for it is clamped. */
static bool parse_number(const char *text, int64_t *value) {
    char *end = NULL;
    if (*text)
        *value = g_ascii_strtoll(text, &end, 10);
    return !end || !*end;
}

static uint64_t clamp_bound(int64_t bound, int64_t length) {
    return (uint64_t)(bound < 0 ? MAX(bound + length, 0) : MIN(bound, length));
}

static bool parse_item(const char *text, int64_t length, Span *span, bool *keep, Error *error) {
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    int64_t numbers[] = {0, length, 1};
    unsigned count = g_strv_length(parts);
    bool sound = count >= 1 && count <= G_N_ELEMENTS(numbers);
    for (unsigned i = 0; sound && i < count; i++)
        sound = parse_number(parts[i], &numbers[i]);
    if (!sound || numbers[2] < 1)
        return fail(error, ENOENT, "'%s' is not an index, nor a slice with a positive step", text);
    *keep = count > 1;
    if (!*keep && (numbers[0] >= length || numbers[0] < -length))
        return fail(error, ENOENT, "index %s is outside an axis of length %" G_GINT64_FORMAT, text,
                    length);
    uint64_t start = clamp_bound(numbers[0], length);
    uint64_t stop = *keep ? clamp_bound(numbers[1], length) : start + 1;
    uint64_t picked = stop > start ? divide_up(stop - start, (uint64_t)numbers[2]) : 0;
    *span = (Span){start, picked > 1 ? (uint64_t)numbers[2] : 1, picked};
    return true;
}

bool step_slab(const Step *step, const Shape *shape, Slab *slab, bool *keep, Error *error) {
    unsigned count = g_strv_length(step->items);
    if (count > shape->rank)
        return fail(error, ENOENT, "%u indices are too many for %u axes", count, shape->rank);
    slab->rank = shape->rank;
    for (unsigned axis = 0; axis < shape->rank; axis++)
        if (!parse_item(axis < count ? step->items[axis] : ":", (int64_t)shape->dims[axis],
                        &slab->axes[axis], &keep[axis], error))
            return false;
    return true;
}

static bool parse_slice(const char *text, Step *step) {
    if (!*text || strspn(text, "0123456789-:,") != strlen(text))
        return false;
    step->items = g_strsplit(text, ",", -1);
    return true;
}

static Array *apply_slice(const StepInput *input, const Step *step, Error *error) {
    Slab slab;
    bool keep[MAX_RANK];
    return step_slab(step, &input->array->shape, &slab, keep, error)
               ? array_slice(input->array, &slab, keep)
               : NULL;
}

static Array *apply_transpose(const StepInput *input, const Step *step G_GNUC_UNUSED,
                              Error *error G_GNUC_UNUSED) {
    return array_transpose(input->array);
}

const StepKind slice_step = {.parse = parse_slice, .apply = apply_slice};
const StepKind transpose_step = {.word = "T", .apply = apply_transpose};
