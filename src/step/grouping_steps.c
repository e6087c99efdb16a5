/* The steps that say how the next reduction is done: @by, @per, @unweighted and @range. */
#include "reducing.h"

#include <math.h>

static const char *const period_words[] = {"year", "month", "day", "hour"};

/* PERIOD_COUNT if the word is none. It may be in the plural, and in any case of letters. */
static Period period_named(const char *word) {
    Period period = 0;
    for (; period < PERIOD_COUNT; period++) {
        size_t length = strlen(period_words[period]);
        if (g_ascii_strncasecmp(word, period_words[period], length) == 0 &&
            (!word[length] || g_ascii_strcasecmp(word + length, "s") == 0))
            break;
    }
    return period;
}

static bool is_instant(const Type *type) {
    return type_resolved(type)->class == TYPE_INSTANT;
}

/* The name of the only instants that there are, for `time` to stand for. The caller frees it. */
static char *name_of_time(const Array *array) {
    const Coordinate *coordinate = NULL;
    if (coordinate_named(array, "time", &coordinate, &(Error){0}) && coordinate)
        return g_strdup(coordinate->name);
    const char *found = NULL;
    unsigned count = 0;
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        found = is_instant(coordinate->values->type) && ++count ? coordinate->name : found;
    }
    for (size_t i = 0; array->type->class == TYPE_COMPOUND && i < array->type->member_count; i++)
        found = is_instant(array->type->members[i].type) && ++count ? array->type->members[i].name
                                                                    : found;
    return g_strdup(count == 1 ? found : "time");
}

/* Sets the values, which the caller drops, and their axes. */
static bool find_key(const StepInput *input, const char *name, Coordinate *key, Error *error) {
    const Array *array = input->selection->array;
    const Coordinate *coordinate = NULL;
    if (!coordinate_named(array, name, &coordinate, error))
        return false;
    *key = coordinate ? *coordinate : (Coordinate){0};
    key->name = NULL;
    key->values =
        coordinate ? shared_ref(coordinate->values) : values_named(input, array, name, error);
    for (unsigned axis = 0; !coordinate && axis < array->shape.rank; axis++)
        key->axes[axis] = (int)axis;
    return key->values || fail_on_name(array, name, error);
}

/* For a name like `time.month`, or `month` alone. */
static bool find_period_key(const StepInput *input, const char *name, bool as_start,
                            Coordinate *key, Error *error) {
    const char *dot = strrchr(name, '.');
    Period period = period_named(dot ? dot + 1 : name);
    if (period == PERIOD_COUNT)
        return as_start &&
               fail(error, ENOENT, "@per= takes year, month, day or hour, and not %s", name);
    g_autofree char *given = dot ? g_strndup(name, (size_t)(dot - name)) : NULL;
    g_autofree char *time = given && strcmp(given, "time") != 0
                                ? g_strdup(given)
                                : name_of_time(input->selection->array);
    if (!find_key(input, time, key, error))
        return false;
    g_autoptr(Array) instants = g_steal_pointer(&key->values);
    if (!is_instant(instants->type))
        return fail(error, ENOENT, "%s holds no dates, so it has no %s", time,
                    period_words[period]);
    key->name = g_strdup(as_start ? time : name);
    key->sense = as_start ? SENSE_TIME : SENSE_NONE;
    key->units = NULL;
    return (key->values = array_periods(instants, period, as_start, error));
}

bool find_group_key(const StepInput *input, const char *name, bool is_period, Coordinate *key,
                    Error *error) {
    bool is_found = !is_period && find_key(input, name, key, error);
    key->name = is_found ? g_strdup(name) : NULL;
    if (is_found || find_period_key(input, name, is_period, key, error))
        return true;
    g_clear_pointer(&key->name, g_free);
    return false;
}

Groups *groups_asked_for(const StepInput *input, Coordinate *key, unsigned *axis, Error *error) {
    Selection *selection = input->selection;
    const Schema *schema = &selection->schema;
    if (!find_group_key(input, schema->group_key, schema->groups_periods, key, error))
        return NULL;
    g_autoptr(Array) values = g_steal_pointer(&key->values);
    g_autoptr(Array) flat = NULL;
    key->role = ROLE_AXIS;
    key->is_scattered = key->names_members = false;
    selection_take(selection, labelled_merge(selection->array, values, key->axes, &flat, axis));
    Groups *groups = groups_of(input->job, flat, input->key, error);
    if (!groups)
        g_clear_pointer(&key->name, g_free);
    return groups;
}

static Array *apply_grouping(const StepInput *input, const Step *step, Error *error) {
    Schema *schema = &input->selection->schema;
    if (!step->items || step->items[1] || schema->group_key)
        return fail_null(error, ENOENT,
                         "a reduction takes one key, as in @by=type@mean or @per=month@mean; for "
                         "more, group the Parquet view with DuckDB");
    schema->group_key = step_unescape(*step->items);
    schema->groups_periods = strcmp(step->word, "per") == 0;
    return shared_ref(input->array);
}

static bool parse_grouping(const char *text, Step *step) {
    return parse_worded(text, (const char *[]){"by", "per", NULL}, step);
}

static void prepare_grouping(const Step *step, ColumnChoice *choice) {
    if (step->items)
        g_ptr_array_add(choice->keys, step_unescape(*step->items));
}

static Array *apply_unweighted(const StepInput *input, const Step *step G_GNUC_UNUSED,
                               Error *error G_GNUC_UNUSED) {
    input->selection->schema.is_unweighted = true;
    return shared_ref(input->array);
}

static Array *apply_range(const StepInput *input, const Step *step, Error *error) {
    Schema *schema = &input->selection->schema;
    g_auto(GStrv) ends = g_strsplit(step->items && !step->items[1] ? *step->items : "", "..", 2);
    schema->has_range = g_strv_length(ends) == 2;
    for (int side = 0; schema->has_range && side < 2; side++) {
        char *end = NULL;
        schema->range[side] = g_ascii_strtod(ends[side], &end);
        schema->has_range = end > ends[side] && !*end;
    }
    return schema->has_range && schema->range[0] < schema->range[1] &&
                   isfinite(schema->range[1] - schema->range[0])
               ? shared_ref(input->array)
               : fail_null(error, ENOENT,
                           "@range= takes two numbers from low to high, as in @range=0..100");
}

static bool parse_range(const char *text, Step *step) {
    return parse_worded(text, (const char *[]){"range", NULL}, step);
}

const StepKind grouping_step = {.parse = parse_grouping,
                                .prepare = prepare_grouping,
                                .usage = "by=KEY @per=month",
                                .wish = WISH_INTERPRETED,
                                .computes = true,
                                .mixes_rows = true,
                                .keeps_sieve = true,
                                .needs_all_columns = true,
                                .apply = apply_grouping};
const StepKind unweighted_step = {
    .word = "unweighted", .keeps_sieve = true, .apply = apply_unweighted};
const StepKind range_step = {.parse = parse_range,
                             .usage = "range=LOW..HIGH",
                             .keeps_sieve = true,
                             .computes = true,
                             .mixes_rows = true,
                             .needs_all_columns = true,
                             .apply = apply_range};
