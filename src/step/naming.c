#include "naming.h"

#include "h5mount/logical.h"
#include "h5mount/reduce.h"
#include "h5mount/spelling.h"
#include "h5mount/text.h"

#define NAMES_IN_HINT 20

static const char *const sense_names[] = {
    [SENSE_NONE] = "", [SENSE_LATITUDE] = "lat", [SENSE_LONGITUDE] = "lon", [SENSE_TIME] = "time"};

static size_t column_count(const Array *array) {
    return array->type->class == TYPE_COMPOUND ? array->type->member_count : 0;
}

static bool answers_to(const Coordinate *coordinate, const char *name, Way way) {
    if (coordinate->role >= ROLE_PICK)
        return false;
    if (way == BY_OWN_NAME)
        return strcmp(coordinate->name, name) == 0;
    if (way == BY_SHORT_NAME)
        return coordinate->role == ROLE_ANNOTATION && strchr(coordinate->name, '.') &&
               strcmp(strchr(coordinate->name, '.') + 1, name) == 0;
    return strcmp(sense_names[coordinate->sense], name) == 0 &&
           coordinate->values->shape.rank > 0 &&
           (way == BY_SENSE || coordinate->role == ROLE_AXIS || coordinate->role == ROLE_KEY);
}

bool find_coordinate(const Array *array, const char *name, Way first, Way last,
                     const Coordinate **found, Error *error) {
    *found = NULL;
    for (Way way = first; array->labels && !*found && way <= last; way++)
        EACH_COORDINATE (coordinate, array->labels) {
            if (!answers_to(coordinate, name, way) || (*found && way == BY_OWN_NAME))
                continue;
            if (*found)
                return fail(error, ENOENT, "%s could mean %s or %s; write one of those", name,
                            (*found)->name, coordinate->name);
            *found = coordinate;
        }
    return true;
}

bool coordinate_named(const Array *array, const char *name, const Coordinate **found,
                      Error *error) {
    return find_coordinate(array, name, BY_OWN_NAME, BY_SENSE, found, error);
}

bool has_axis_or_column(const Array *array, const char *name) {
    const Coordinate *found = NULL;
    for (size_t i = 0; i < column_count(array); i++)
        if (strcmp(array->type->members[i].name, name) == 0)
            return true;
    return !find_coordinate(array, name, BY_OWN_NAME, BY_SHORT_NAME, &found, &(Error){0}) ||
           found || (array->labels && g_strcmp0(array->labels->value_name, name) == 0);
}

char *axis_names(const Array *array) {
    GString *names = g_string_new("");
    EACH_COORDINATE (coordinate, array->labels) {
        if (coordinate->role < ROLE_PICK && coordinate->values->shape.rank > 0)
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", coordinate->name);
    }
    return g_string_free(names, false);
}

GPtrArray *names_in(const Array *array) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const Labels *labels = array->labels;
    EACH_COORDINATE (coordinate, labels) {
        if (coordinate->role < ROLE_PICK && coordinate->values->shape.rank > 0)
            g_ptr_array_add(names, g_strdup(coordinate->name));
    }
    for (size_t i = 0; i < column_count(array); i++)
        g_ptr_array_add(names, g_strdup(array->type->members[i].name));
    return names;
}

bool suggest_name(const Array *array, const char *typed, Error *error) {
    Spelling spelling = {.typed = typed};
    g_autoptr(GPtrArray) names = names_in(array);
    for (unsigned i = 0; i < names->len; i++)
        spelling_consider(&spelling, names->pdata[i]);
    const char *others = array->labels ? array->labels->other_names : NULL;
    g_auto(GStrv) annotations = g_strsplit(others ? others : "", ", ", -1);
    for (char **name = annotations; *name; name++)
        spelling_consider(&spelling, *name);
    return spelling_suggest(&spelling, "", "", error);
}

static void refuse_name(const Array *array, const char *name, Error *error) {
    g_autofree char *axes = axis_names(array);
    g_autoptr(GString) names = g_string_new(axes);
    bool has_fields = array->type->class == TYPE_COMPOUND;
    for (size_t i = 0; i < (has_fields ? MIN(array->type->member_count, NAMES_IN_HINT) : 1); i++)
        g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "",
                               has_fields ? array->type->members[i].name : "value");
    if (array->labels && array->labels->other_names)
        g_string_append_printf(names, ", %s", array->labels->other_names);
    error_set(error, CAUSE_OTHER, ENOENT,
              "it has no axis or column named %s; it can be chosen by %s", name, names->str);
    suggest_name(array, name, error);
}

Array *values_named(const Selection *value, const char *name, Error *error) {
    const Array *array = value->array;
    *error = (Error){.code = ENOENT};
    if (array->type->class != TYPE_COMPOUND)
        return strcmp(name, "value") == 0 || g_strcmp0(name, value->schema.name) == 0 ||
                       (array->labels && g_strcmp0(name, array->labels->value_name) == 0)
                   ? shared_ref(array)
                   : NULL;
    g_autoptr(GArray) leaves = leaves_of(array->type, "", SIZE_MAX, error);
    for (unsigned i = 0; leaves && i < leaves->len; i++)
        if (strcmp(g_array_index(leaves, Leaf, i).name, name) == 0)
            return array_leaf(array, &g_array_index(leaves, Leaf, i), error);
    return NULL;
}

void named_clear(Named *named) {
    shared_unref(named->coordinate.values);
    g_free(named->source);
    *named = (Named){0};
}

static bool find_plain(const Selection *value, const char *name, Named *found, Error *error) {
    const Array *array = value->array;
    const Coordinate *coordinate = NULL;
    if (!find_coordinate(array, name, BY_OWN_NAME, BY_OWN_NAME, &coordinate, error))
        return false;
    Array *values = coordinate ? NULL : values_named(value, name, error);
    if (!coordinate && !values &&
        (error->code != ENOENT ||
         !find_coordinate(array, name, BY_SHORT_NAME, BY_SENSE, &coordinate, error)))
        return false;
    if (!coordinate && !values) {
        refuse_name(array, name, error);
        return false;
    }
    found->coordinate = coordinate ? *coordinate : (Coordinate){.role = ROLE_SIBLING};
    found->coordinate.values = coordinate ? shared_ref(coordinate->values) : values;
    found->coordinate.name = found->source = g_strdup(coordinate ? coordinate->name : name);
    for (unsigned axis = 0; !coordinate && axis < array->shape.rank; axis++)
        found->coordinate.axes[axis] = (int)axis;
    return true;
}

static const char *const period_words[] = {[PERIOD_YEAR] = "year",
                                           [PERIOD_SEASON] = "season",
                                           [PERIOD_MONTH] = "month",
                                           [PERIOD_DAY] = "day",
                                           [PERIOD_HOUR] = "hour"};

/* PERIOD_COUNT if the word is none. It may be in the plural, and in any case of letters. */
static Period period_ending(const char *name) {
    const char *word = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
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

/* The name of the only instants that there are, for `time` to stand for. */
static const char *name_of_time(const Array *array) {
    const Coordinate *coordinate = NULL;
    if (coordinate_named(array, "time", &coordinate, &(Error){0}) && coordinate)
        return coordinate->name;
    const char *found = NULL;
    unsigned count = 0;
    EACH_COORDINATE (each, array->labels)
        found = each->role < ROLE_PICK && is_instant(each->values->type) && ++count ? each->name
                                                                                    : found;
    for (size_t i = 0; i < column_count(array); i++)
        found = is_instant(array->type->members[i].type) && ++count ? array->type->members[i].name
                                                                    : found;
    return count == 1 ? found : "time";
}

static const Coordinate *named_in_role(const Array *array, Role role, const char *name) {
    EACH_COORDINATE (each, array->labels)
        if (each->role == role && strcmp(each->name, name) == 0)
            return each;
    return NULL;
}

const Coordinate *verdict_of(const Array *array, const char *name) {
    return named_in_role(array, ROLE_VERDICT, name);
}

const Coordinate *cells_of(const Array *array, const Coordinate *time) {
    return named_in_role(array, ROLE_CELLS, time->name);
}

bool find_period(const Selection *value, const char *name, bool as_start, Named *found,
                 Error *error) {
    const char *dot = strrchr(name, '.');
    Period period = period_ending(name);
    if (period == PERIOD_COUNT)
        return fail(error, ENOENT, "@per= takes year, season, month, day or hour, and not %s",
                    name);
    g_autofree char *given = dot ? g_strndup(name, (size_t)(dot - name)) : NULL;
    if (!find_plain(value, given && strcmp(given, "time") != 0 ? given : name_of_time(value->array),
                    found, error))
        return false;
    Coordinate *key = &found->coordinate;
    if (!is_instant(key->values->type))
        return fail(error, ENOENT, "%s holds no dates, so it has no %s", found->source,
                    period_words[period]);
    const Coordinate *cells = cells_of(value->array, key);
    g_autoptr(Array) stamps = key->values;
    g_autoptr(Array) instants = cells ? array_middles(cells->values) : shared_ref(stamps);
    if (cells)
        memcpy(key->axes, cells->axes, sizeof key->axes);
    key->sense = as_start ? SENSE_TIME : SENSE_NONE;
    key->role = key->role == ROLE_SIBLING ? ROLE_SIBLING : ROLE_ANNOTATION;
    key->units = NULL;
    found->is_period = true;
    return (key->values = array_periods(instants, period, as_start, error));
}

bool find_named(const Selection *value, const char *name, Named *found, Error *error) {
    if (find_plain(value, name, found, error))
        return true;
    if (error->code != ENOENT || period_ending(name) == PERIOD_COUNT)
        return false;
    /* A column that is mistyped as `day` should be told as missing, and not the time. */
    Error own;
    if (find_period(value, name, false, found, &own))
        return true;
    *error = found->source || strchr(name, '.') ? own : *error;
    return false;
}

bool answers_to_name(const Selection *value, const char *name) {
    g_auto(Named) found = {0};
    return find_named(value, name, &found, &(Error){0});
}

/* In a group the members' axis is called `name`, and @file= chooses among them all the same. */
bool question_leaves_out(const Question *question, const char *name) {
    return question->outer && (g_strv_contains((const char *const *)question->outer, name) ||
                               strcmp(name, "file") == 0);
}
