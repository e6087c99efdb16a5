/* The steps that pick and turn axes by position: slices and @T. */
#include "h5mount/binding.h"
#include "h5mount/labels.h"

#define ELLIPSIS "..."

/* Leaves `value` alone if the text is empty. A number too large for it is clamped. */
static bool parse_number(char *text, int64_t *value) {
    char *end = NULL;
    if (*g_strstrip(text))
        *value = MAX(g_ascii_strtoll(text, &end, 10), -INT64_MAX);
    return !end || !*end;
}

/* As in Python, a slice that goes backwards can stop at -1, before the first index. */
static int64_t clamp_bound(int64_t bound, int64_t length, bool goes_back) {
    return bound < 0 ? MAX(bound + length, -(int64_t)goes_back) : MIN(bound, length - goes_back);
}

static bool parse_item(const char *text, int64_t length, unsigned axis, SlicePicks *picks,
                       Error *error) {
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    unsigned count = g_strv_length(parts);
    int64_t step = 1;
    bool sound =
        count >= 1 && count <= 3 && (count < 3 || parse_number(parts[2], &step)) && step != 0;
    bool goes_back = picks->is_reversed[axis] = step < 0;
    int64_t bounds[] = {goes_back ? INT64_MAX : 0, goes_back ? -INT64_MAX : length};
    for (unsigned i = 0; sound && i < MIN(count, 2); i++)
        sound = parse_number(parts[i], &bounds[i]);
    if (!sound)
        return fail(error, ENOENT, "'%s' is not an index, nor a slice like 0:10:2", text);
    picks->keep[axis] = count > 1;
    if (count == 1 && (bounds[0] >= length || bounds[0] < -length))
        return fail(error, ENOENT, "index %s is outside an axis of length %" G_GINT64_FORMAT, text,
                    length);
    int64_t start = clamp_bound(bounds[0], length, goes_back);
    int64_t stop = count > 1 ? clamp_bound(bounds[1], length, goes_back) : start + 1;
    uint64_t stride = (uint64_t)ABS(step);
    uint64_t picked = divide_up((uint64_t)MAX(goes_back ? start - stop : stop - start, 0), stride);
    uint64_t lowest =
        goes_back && picked > 0 ? (uint64_t)start - (picked - 1) * stride : (uint64_t)MAX(start, 0);
    picks->slab.axes[axis] = (Span){lowest, picked > 1 ? stride : 1, picked};
    return true;
}

bool step_picks(const Step *step, const Shape *shape, SlicePicks *picks, Error *error) {
    unsigned count = g_strv_length(step->items);
    unsigned before = 0; /* the items before an ellipsis, or all */
    while (before < count && strcmp(step->items[before], ELLIPSIS) != 0)
        before++;
    unsigned after = before < count ? count - before - 1 : 0;
    if (before + after > shape->rank)
        return fail(error, ENOENT, "%u indices are too many for %u axes", before + after,
                    shape->rank);
    picks->slab.rank = shape->rank;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        unsigned from_end = shape->rank - axis;
        const char *item = axis < before       ? step->items[axis]
                           : from_end <= after ? step->items[count - from_end]
                                               : ":";
        if (!parse_item(item, (int64_t)shape->dims[axis], axis, picks, error))
            return false;
    }
    return true;
}

static bool takes_all(char *const *items) {
    static const char *const whole[] = {ELLIPSIS, ":", "::", "0:", "0::", "::1", "0::1", NULL};
    while (*items && g_strv_contains(whole, *items))
        items++;
    return !*items;
}

Step slice_past(const Step *step, unsigned axis_count) {
    Step rest = *step;
    for (; axis_count > 0 && *rest.items && strcmp(*rest.items, ELLIPSIS) != 0; axis_count--)
        rest.items++;
    rest.takes_all = takes_all(rest.items);
    return rest;
}

static bool parse_slice(const char *text, Step *step) {
    if (!text[strspn(text, " ")] || strspn(text, "0123456789-:,. ") != strlen(text))
        return false;
    step->items = g_strsplit(text, ",", -1);
    for (char **item = step->items; *item; item++)
        if (strchr(g_strstrip(*item), '.') && strcmp(*item, ELLIPSIS) != 0)
            return false;
    step->takes_all = takes_all(step->items);
    return true;
}

static bool picks_all(const SlicePicks *picks, const Shape *shape) {
    for (unsigned axis = 0; axis < shape->rank; axis++)
        if (!picks->keep[axis] || picks->is_reversed[axis] ||
            picks->slab.axes[axis].count < shape->dims[axis])
            return false;
    return true;
}

/* After a choice by value it narrows the list, and leaves the value alone if it takes all of that.
 */
static bool bind_slice(Binding *binding, const Step *given, Error *error) {
    Selection *value = binding->value;
    Step step = slice_past(given, question_depth(binding->question));
    if (step.takes_all && (value->sieve || selection_is_list(value) || binding->question->outer))
        return true;
    g_auto(Selection) listed = {.array = shared_ref(value->array), .key = value->key};
    SlicePicks picks;
    if ((selection_is_list(value) && !selection_list(binding->job, &listed, error)) ||
        !step_picks(&step, &listed.array->shape, &picks, error))
        return false;
    if (picks_all(&picks, &listed.array->shape))
        return true;
    binding->is_whole = false;
    selection_take(value, labelled_slice(listed.array, &picks.slab, picks.keep));
    for (unsigned axis = 0, kept = 0; axis < picks.slab.rank; kept += picks.keep[axis++])
        if (picks.is_reversed[axis] && picks.slab.axes[axis].count > 1)
            selection_take(value, labelled_reverse(value->array, kept));
    return true;
}

static bool bind_transpose(Binding *binding, const Step *step G_GNUC_UNUSED,
                           Error *error G_GNUC_UNUSED) {
    binding->value->schema.is_turned ^= true;
    return selection_take(binding->value, labelled_transpose(binding->value->array));
}

const StepKind slice_step = {
    .parse = parse_slice, .usage = "0:10,3", .effect = EFFECT_SLICE, .bind = bind_slice};
const StepKind transpose_step = {.word = "T", .effect = EFFECT_TURN, .bind = bind_transpose};
