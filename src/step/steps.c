#include "steps.h"

#include <errno.h>
#include <string.h>

#define FIELDS_PREFIX "fields="

static void step_clear(void *self) {
    g_strfreev(((Step *)self)->items);
}

/* `%2C` and `%40` stand for the two characters that a name could not otherwise hold. */
static bool parse_fields(const char *text, Step *step) {
    *step = (Step){STEP_FIELDS, g_strsplit(text, ",", -1)};
    for (char **name = step->items; *name; name++) {
        GString *plain = g_string_new(*name);
        g_string_replace(plain, "%2C", ",", 0);
        g_string_replace(plain, "%40", "@", 0);
        g_free(*name);
        *name = g_string_free(plain, false);
        for (char **earlier = step->items; earlier < name; earlier++)
            if (strcmp(*earlier, *name) == 0)
                return false;
    }
    return step->items[0];
}

static bool parse_step(const char *text, Step *step) {
    static const char *const words[] = {
        [STEP_TRANSPOSE] = "T", [STEP_INDEX] = "index", [STEP_DECODED] = "decoded"};
    for (StepKind kind = 0; kind < G_N_ELEMENTS(words); kind++)
        if (g_strcmp0(text, words[kind]) == 0) {
            step->kind = kind;
            return true;
        }
    if (g_str_has_prefix(text, FIELDS_PREFIX))
        return parse_fields(text + strlen(FIELDS_PREFIX), step);
    *step = (Step){STEP_SLICE, g_strsplit(text, ",", -1)};
    return *text && strspn(text, "0123456789-:,") == strlen(text);
}

GArray *steps_parse(const char *text, Error *error) {
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
    g_array_set_clear_func(steps, step_clear);
    g_auto(GStrv) texts = g_strsplit(text, "@", -1);
    for (char **each = texts; *each; each++) {
        Step step = {0};
        bool sound = parse_step(*each, &step);
        g_array_append_val(steps, step);
        if (!sound)
            return fail_null(error, ENOENT, "'@%s' is not a step; see h5mount(7)", *each);
    }
    return steps->len > 0 ? g_steal_pointer(&steps) : fail_null(error, ENOENT, "a step is empty");
}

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
