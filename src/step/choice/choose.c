/* The step that chooses by values, like `@lat=52.4,time=2020-02` or `@status!=ok`. A name stands
 * for an axis, for another coordinate, for a column, or for the values themselves.
 *
 *     on an axis, with =            the places named, where a number means the nearest
 *     along one axis, or in rows    the indices that meet the condition
 *     by value, or along several    a mask of what is present, and the axes stay */
#include "../naming.h"
#include "choice.h"

#include <errno.h>

char *verdict_name(const Condition *condition) {
    GString *name = g_string_new(condition->name);
    g_string_append_printf(name, "\n%d", condition->relation);
    for (unsigned i = 0; i < condition->terms->len; i++)
        g_string_append_printf(name, "\n%s\n%s", term_at(condition, i)->ends[0] ?: "\r",
                               term_at(condition, i)->ends[1] ?: "\r");
    return g_string_free(name, false);
}

bool choice_goes_by(const Array *array, const char *name, const Coordinate **coordinate) {
    g_auto(Named) named = {0};
    *coordinate = NULL;
    if (!find_named(&(Selection){.array = (Array *)array}, name, &named, &(Error){0}))
        return !array->labels && array->type->class != TYPE_COMPOUND &&
               !g_str_has_prefix(name, "index");
    return find_coordinate(array, named.source, BY_OWN_NAME, BY_OWN_NAME, coordinate, &(Error){0});
}

Array *member_periods(const Array *member, const char *name, bool as_start, Error *error) {
    g_auto(Named) named = {0};
    if (!find_period(&(Selection){.array = (Array *)member}, name, as_start, &named, error))
        return NULL;
    const Array *periods = named.coordinate.values;
    TimeScale scale = type_resolved(periods->type)->time;
    memset(scale.zone, 0, sizeof scale.zone);
    g_autoptr(Type) instant = as_start ? type_new_instant(scale) : NULL;
    g_autoptr(Type) type = as_start ? type_new_optional(instant, error) : type_ref(periods->type);
    return array_retype(periods, type);
}

Array *choice_test(const Array *member, const Condition *condition, Error *error) {
    g_auto(Named) named = {0};
    bool is_plain = !member->labels && member->type->class != TYPE_COMPOUND;
    if (!find_named(&(Selection){.array = (Array *)member}, is_plain ? "value" : condition->name,
                    &named, error)) {
        Values none = {.type = type_new_number(NUMBER_U8)};
        buffer_put_char(&none.data, 0);
        g_autoptr(Array) one = array_of_values(&none);
        return array_broadcast(one, (int[]){0}, &member->shape);
    }
    g_autoptr(Criterion) criterion = criterion_on(condition, &named.coordinate, error);
    return criterion ? criterion_mask(criterion, named.coordinate.values) : NULL;
}

/* Elements that have no labels need to say where they were. */
static bool mark(Selection *value, Coordinate mask, const Criterion *of_values, Error *error) {
    g_autoptr(Array) labelled = value->array->labels && !value->array->labels->is_plain
                                    ? shared_ref(value->array)
                                    : array_with_indices(value->array, error);
    if (!labelled)
        return false;
    const Labels *given = labelled->labels;
    bool keeps_gaps = *mask.name || (of_values && !criterion_takes_zero(of_values));
    g_autoptr(Labels) labels = keeps_gaps && (of_values || !given->sparse)
                                   ? labels_copy(given)
                                   : labels_with_gaps(given, given->value_name);
    bool is_spread = *mask.name || mask.values->shape.rank == labelled->shape.rank;
    g_autoptr(Array) spread = is_spread ? shared_ref(mask.values)
                                        : array_broadcast(mask.values, mask.axes, &labelled->shape);
    mask.values = spread;
    for (unsigned axis = 0; !is_spread && axis < labelled->shape.rank; axis++)
        mask.axes[axis] = (int)axis;
    mask.test = of_values ? criterion_test : NULL;
    mask.test_context = of_values;
    labels_add(labels, &mask);
    value->schema.is_derived = true;
    return selection_take(value, array_with_labels(labelled, labels, error));
}

static bool filter(Binding *binding, const Coordinate *by, const Condition *condition,
                   Error *error) {
    Selection *value = binding->value;
    g_autoptr(Criterion) criterion = criterion_on(condition, by, error);
    g_autofree char *name = verdict_name(condition);
    const Coordinate *verdict = verdict_of(value->array, name);
    if (!criterion && !verdict)
        return false;
    g_autoptr(Array) met =
        verdict ? shared_ref(verdict->values) : criterion_mask(criterion, by->values);
    Coordinate mask = {
        .name = by->role == ROLE_SIBLING ? "" : by->name, .role = ROLE_MASK, .values = met};
    memcpy(mask.axes, (verdict ?: by)->axes, sizeof mask.axes);
    value->schema.is_computed |= by->role == ROLE_SIBLING;
    if (mask.values->shape.rank == 1 && (by->role != ROLE_SIBLING || array_is_table(value->array)))
        return selection_filter(binding->job, value, &mask, error);
    return mark(value, mask, by->values == value->array ? criterion : NULL, error);
}

static bool is_position(const Coordinate *coordinate) {
    return coordinate->role < ROLE_PICK &&
           (coordinate->sense == SENSE_LATITUDE || coordinate->sense == SENSE_LONGITUDE);
}

static bool have_same_axes(const Coordinate *a, const Coordinate *b) {
    return coordinate_axes(a) != 0 && coordinate_axes(a) == coordinate_axes(b);
}

/* Whether it is a latitude with a longitude along the same axes, or the reverse. */
static bool is_half_of_place(const Labels *labels, const Coordinate *coordinate) {
    EACH_COORDINATE (other, labels)
        if (is_position(coordinate) && is_position(other) && other->sense != coordinate->sense &&
            have_same_axes(coordinate, other))
            return true;
    return false;
}

static bool find_if_axis(Job *job, const Array *array, const Named *named,
                         const Condition *condition, bool *is_axis, Error *error) {
    const Coordinate *by = &named->coordinate;
    if (by->values->shape.rank != 1 || condition->relation != OPERATOR_EQUAL || by->is_scattered ||
        named->is_period || array_is_table(array))
        return true;
    /* Genes that are listed by their symbols come in the order asked, as they do by their ids. The
     * cells are the rows, which keep their own, also after @T. */
    *is_axis = by->role == ROLE_AXIS || by->role == ROLE_KEY ||
               (by->role == ROLE_ANNOTATION && g_str_has_prefix(by->name, "var.") &&
                condition->terms->len > 1 && type_is_string(type_resolved(by->values->type)));
    /* A depth that labels an axis of levels is as good as that axis. The latitudes of stations are
     * not, even if they happen to rise. */
    return by->role != ROLE_BEFORE || is_half_of_place(array->labels, by) ||
           coordinate_is_monotonic(job, by, is_axis, error);
}

static bool choose(Binding *binding, const Condition *condition, Error *error) {
    Selection *value = binding->value;
    g_autoptr(Array) array = shared_ref(value->array);
    g_auto(Named) named = {0};
    bool is_axis = false;
    if (!find_named(value, condition->name, &named, error) ||
        !find_if_axis(binding->job, array, &named, condition, &is_axis, error))
        return false;
    Coordinate by = named.coordinate;
    unsigned rank = by.values->shape.rank;
    /* Among the members of a join, one value may well differ. */
    if (rank == 0 && by.role != ROLE_SIBLING && !binding->question->outer)
        return fail(error, ENOENT, "%s has only one value here, so there is nothing to choose",
                    by.name);
    if (by.role == ROLE_AXIS && by.is_scattered && !by.is_key && condition_is_single(condition) &&
        type_resolved(by.values->type)->class == TYPE_FLOAT)
        return fail(error, ENOENT,
                    "in a list that a slice has narrowed, %s has no nearest; choose it first, or "
                    "give a range",
                    by.name);
    if (rank > 1 && condition_is_single(condition) && is_position(&by))
        return fail(error, ENOENT,
                    "on this grid a place needs both in one step, as in @lat=48.85,lon=2.35; for a "
                    "band, give a range");
    if (!check_lone_longitude(binding->job, &by, condition, error))
        return false;
    const Coordinate *cells = named.is_period ? NULL : cells_of(array, &by);
    if (cells && coordinate_axes(cells) == coordinate_axes(&by))
        by.values = cells->values;
    return is_axis ? choose_on_axis(binding, &by, condition, error)
                   : filter(binding, &by, condition, error);
}

static bool is_range(const Condition *condition) {
    return condition->relation != OPERATOR_EQUAL || term_at(condition, 0)->is_range;
}

/* If a latitude and a longitude name one place together, it takes both out of the conditions. */
static bool choose_any_place(Binding *binding, GArray *conditions, Error *error) {
    const Coordinate *coordinates[2] = {NULL};
    const Condition *pair[2] = {NULL};
    for (unsigned i = 0; i < conditions->len; i++) {
        const Condition *condition = &g_array_index(conditions, Condition, i);
        const Coordinate *found = NULL;
        if (coordinate_named(binding->value->array, condition->name, &found, error) && found &&
            is_position(found)) {
            coordinates[found->sense == SENSE_LONGITUDE] = found;
            pair[found->sense == SENSE_LONGITUDE] = condition;
        }
    }
    if (!pair[0] || !pair[1] || !have_same_axes(coordinates[0], coordinates[1]) ||
        (is_range(pair[0]) && is_range(pair[1])))
        return true;
    if (!condition_is_single(pair[0]) || !condition_is_single(pair[1]))
        return fail(error, ENOENT,
                    "its %s and %s lie along the same axes, so give one value of each for the "
                    "nearest place, or a range of each for the places inside",
                    pair[0]->name, pair[1]->name);
    bool is_chosen = choose_place(binding, coordinates, pair, error);
    const Condition *all = (const Condition *)conditions->data;
    unsigned positions[] = {pair[0] - all, pair[1] - all};
    g_array_remove_index(conditions, MAX(positions[0], positions[1]));
    g_array_remove_index(conditions, MIN(positions[0], positions[1]));
    return is_chosen;
}

/* Every condition must hold, so `var=a,var=b` would leave nothing. `time=2020,time=2020-02` is
 * fine.
 */
static bool check_repeats(const GArray *conditions, Error *error) {
    for (unsigned i = 0; i < conditions->len; i++)
        for (unsigned earlier = 0; earlier < i; earlier++) {
            const Condition *a = &g_array_index(conditions, Condition, earlier);
            const Condition *b = &g_array_index(conditions, Condition, i);
            if (strcmp(a->name, b->name) == 0 && condition_is_single(a) && condition_is_single(b) &&
                !g_str_has_prefix(term_at(b, 0)->ends[0], term_at(a, 0)->ends[0]))
                return fail(error, ENOENT, "%s is chosen twice; for both, write @%s=%s,%s", a->name,
                            a->name, term_at(a, 0)->ends[0], term_at(b, 0)->ends[0]);
        }
    return true;
}

/* The filters of a table stack without being counted. A coordinate must first lose what earlier
 * ones left out, or the nearest place could be among that. */
static bool count_for_labels(const Binding *binding, Error *error) {
    return (SHORTCUTS && array_is_table(binding->value->array)) ||
           selection_count(binding->job, binding->value, error);
}

static GArray *own_conditions(Binding *binding, const Step *step) {
    GArray *conditions = conditions_parse(step->items);
    for (unsigned i = conditions->len; i-- > 0;) {
        Condition *condition = &g_array_index(conditions, Condition, i);
        if (binding->question->outer)
            condition->lacking = schema_lacking(&binding->value->schema);
        if (question_leaves_out(binding->question, condition->name) ||
            (i == 0 && question_chose_members(binding->question, step)))
            g_array_remove_index(conditions, i);
    }
    for (unsigned i = 0; i < conditions->len; i++) {
        g_autofree char *name = g_strdup(g_array_index(conditions, Condition, i).name);
        const Coordinate *found = NULL;
        if (coordinate_named(binding->value->array, name, &found, &(Error){0}) && found &&
            found->sense == SENSE_LONGITUDE)
            conditions_pair_longitudes(conditions, name);
    }
    return conditions;
}

static bool bind_choice(Binding *binding, const Step *step, Error *error) {
    Selection *value = binding->value;
    g_autoptr(GArray) conditions = own_conditions(binding, step);
    binding->is_whole = binding->hides_labels = false;
    if (!count_for_labels(binding, error) || !check_repeats(conditions, error) ||
        !choose_any_place(binding, conditions, error))
        return false;
    for (unsigned i = 0; i < conditions->len; i++) {
        value->key = key_with_number(value->key, i);
        if (!count_for_labels(binding, error) ||
            !choose(binding, &g_array_index(conditions, Condition, i), error))
            return false;
    }
    return true;
}

static bool parse_labels(const char *text, Step *step) {
    step->items = g_strsplit(text, ",", -1);
    for (char **item = step->items; *item; item++)
        if (g_str_has_prefix(*item, "fields="))
            return false;
    g_autoptr(GArray) conditions = conditions_parse(step->items);
    return conditions;
}

static void prepare_labels(const Step *step, ColumnChoice *choice) {
    g_autoptr(GArray) conditions = conditions_parse(step->items);
    for (unsigned i = 0; i < conditions->len; i++)
        g_ptr_array_add(choice->keys, g_strdup(g_array_index(conditions, Condition, i).name));
}

const StepKind label_step = {.parse = parse_labels,
                             .prepare = prepare_labels,
                             .usage = "NAME=A,B @NAME=LOW..HIGH @NAME!=A @NAME>A",
                             .basis = BASIS_INTERPRETED,
                             .effect = EFFECT_CHOOSE,
                             .traits = KEEPS_SIEVE | COMPUTES | OPENS_OTHERS,
                             .bind = bind_choice};
