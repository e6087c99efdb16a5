/* Under @all, and for tables, steps take the members together. They must still give what they would
 * give on the members, or be refused. */
#include "finding.h"
#include "h5mount/text.h"
#include "joining.h"

static void verdict_clear(void *self) {
    g_clear_pointer(&((Verdict *)self)->conditions, g_array_unref);
    g_free(((Verdict *)self)->name);
}

/* Whole numbers of any width meet a condition alike. */
static bool check_types_kept(const JoinPlan *plan, const char *column, Error *error) {
    const Array *given = plan->first->given.array;
    const Type *values = g_strcmp0(value_name_of(given), column) == 0 ? given->type : NULL;
    for (size_t i = 0; given->type->class == TYPE_COMPOUND && i < given->type->member_count; i++)
        if (strcmp(given->type->members[i].name, column) == 0)
            values = given->type->members[i].type;
    return !plan->has_lost_types || !values ||
           (!values->categories && type_resolved(values)->class == TYPE_INTEGER) ||
           fail(error, ENOENT,
                "the members of the inner join differ in the type of %s, which a slice of their "
                "list loses; choose before it",
                column);
}

/* Times on an axis differ in their epochs as a rule, which makes no difference to a choice. */
static bool add_verdict(Job *job, const JoinPlan *plan, const Verdict *verdict, Labels *labels,
                        Error *error) {
    const Coordinate *named = NULL;
    if (!choice_goes_by(plan->reference, verdict->about, &named))
        return true;
    if (verdict->conditions && !check_types_kept(plan, verdict->about, error))
        return false;
    int strand = named ? 1 + (int)(named - labels_at(plan->reference->labels, 0)) : VALUES_STRAND;
    g_autoptr(Array) trial = verdict->conditions ? NULL
                                                 : member_periods(plan->reference, verdict->name,
                                                                  verdict->as_start, &(Error){0});
    if ((named &&
         (strand_axis(plan, strand) < 0 || named->role == ROLE_AXIS || named->role == ROLE_KEY)) ||
        (!verdict->conditions && !trial))
        return true;
    Coordinate joined = {0};
    if (!weave_like(job, plan, strand, verdict, &joined, error))
        return false;
    g_autofree char *name =
        g_strconcat(verdict->as_start ? START_VERDICT : "", verdict->name, NULL);
    joined.name = name;
    joined.role = ROLE_VERDICT;
    labels_add(labels, &joined);
    shared_unref(joined.values);
    return true;
}

static bool add_verdicts_of(const Joining *joining, const JoinPlan *plan, const Step *step,
                            Labels *labels, Error *error) {
    g_autoptr(GArray) conditions =
        step->kind->effect == EFFECT_CHOOSE ? conditions_parse(step->items) : NULL;
    unsigned count = conditions                                    ? conditions->len
                     : step->kind == &grouping_step && step->items ? g_strv_length(step->items)
                                                                   : 0;
    for (unsigned i = question_chose_members(joining->question, step); i < count; i++) {
        const Condition *condition = conditions ? &g_array_index(conditions, Condition, i) : NULL;
        g_autoptr(Verdict) verdict = shared_new(sizeof *verdict, verdict_clear);
        verdict->conditions = conditions ? g_array_ref(conditions) : NULL;
        verdict->position = i;
        verdict->name = condition ? verdict_name(condition) : step_unescape(step->items[i]);
        verdict->as_start = !condition && strcmp(step->word, "per") == 0;
        verdict->about = condition ? condition->name : verdict->name;
        if (!add_verdict(joining->job, plan, verdict, labels, error))
            return false;
    }
    return true;
}

/* The column of members that differ in a meaning, and that no key keeps apart; or NULL. */
static const char *mixed_by(const GPtrArray *keys, const FirstMeaning *meaning) {
    const char *columns[] = {meaning->apart_by, meaning->inner_apart_by};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (columns[i] &&
            !g_ptr_array_find_with_equal_func((GPtrArray *)keys, columns[i], g_str_equal, NULL))
            return columns[i];
    return NULL;
}

/* Tables are listed together whatever their units, which matter once a step mixes their rows. */
static bool check_units(const JoinPlan *plan, char **shown, const GPtrArray *keys, Error *error) {
    const Type *type = g_array_index(plan->strands, Strand, VALUES_STRAND).type;
    const char *own = value_name_of(plan->first->given.array);
    for (size_t i = 0; type->class == TYPE_COMPOUND && i < type->member_count; i++) {
        const char *name = type->members[i].name;
        g_autofree char *about =
            g_strjoin(" of ", "units", g_strcmp0(name, own) ? name : NULL, NULL);
        const FirstMeaning *units = g_hash_table_lookup(plan->meanings, about);
        const char *mixed = units ? mixed_by(keys, units) : NULL;
        if (mixed && (!shown || g_strv_contains((const char **)shown, name)))
            return fail(error, EIO,
                        "the members differ in %s, which %s has in %s; keep them apart with "
                        "@by=%s, or choose members with @file=",
                        about, units->origin->path, units->text, mixed);
    }
    return true;
}

/* Times that share no calendar or zone are listed as text, which has no periods. */
static bool check_periods(const JoinPlan *plan, Error *error) {
    const Type *first = plan->reference->type;
    const Type *joined = g_array_index(plan->strands, Strand, VALUES_STRAND).type;
    const char *lost = NULL;
    for (size_t i = 0; first->class == TYPE_COMPOUND && i < joined->member_count; i++) {
        if (type_resolved(joined->members[i].type)->class == TYPE_INSTANT)
            return true;
        if (i < first->member_count && type_resolved(first->members[i].type)->class == TYPE_INSTANT)
            lost = first->members[i].name;
    }
    return !lost || fail(error, EIO,
                         "the members differ in the calendar of %s, or in whether it has a zone or "
                         "is a time at all; choose members with @file=",
                         lost);
}

bool check_station_labels(Job *job, const JoinPlan *plan, bool on_any_axis, Error *error) {
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (unsigned i = 0; plan->station_id && i < plan->members->len; i++) {
        const HostFile *origin = g_array_index(plan->members, Participant, i).origin;
        g_autoptr(Opened) opened = member_open(job, plan, origin, NULL, error);
        if (!opened || (opened->array && !add_station_ids(job, plan, opened, error)))
            return false;
        const Coordinate *ids = opened->array ? station_ids(plan, opened->array) : NULL;
        const Coordinate *labels = ids ? axis_labels(opened->array, (unsigned)ids->axes[0]) : NULL;
        if (!labels || (!on_any_axis && ids->axes[0] != (int)opened->array->shape.rank - 1))
            continue;
        g_auto(Values) names = {0};
        g_auto(Values) stations = {0};
        if (!array_load(job, labels->values, &names, error) ||
            !array_load(job, ids->values, &stations, error))
            return false;
        for (uint64_t k = 0; k < values_count(&names); k++) {
            g_autofree char *name = values_text_at(&names, k);
            g_autofree char *id = values_text_at(&stations, k);
            const char *earlier = g_hash_table_lookup(known, name);
            if (earlier && strcmp(earlier, id) != 0)
                return fail(error, EIO,
                            "%s %s is %s in %s, but %s before it; list them without @wide, or "
                            "choose members with @file=",
                            labels->name, name, id, origin->path, earlier);
            g_hash_table_insert(known, g_steal_pointer(&name), g_steal_pointer(&id));
        }
    }
    return true;
}

/* A choice goes by each member's precision, order of categories and zone. Where their types differ,
 * what they would each make of it goes along with the values. */
bool put_together(const Joining *joining, const JoinPlan *plan, Selection *selection,
                  Error *error) {
    const Question *question = joining->question;
    if (!weave(joining->job, plan, selection, error))
        return false;
    const JoinPlan *mixed = (const JoinPlan *)selection->plan;
    const Array *array = selection->array;
    g_autoptr(Labels) labels = array->labels ? labels_copy(array->labels) : labels_new(NULL);
    labels->is_table = array_is_table(array);
    labels->is_plain = !array->labels && !labels->is_table;
    bool has_lost_cells =
        plan->remedy.takes_rows && labels_find(plan->first->given.array->labels, ROLE_CELLS);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    bool are_joined_values = true;
    char **shown = NULL;
    for (unsigned i = 0; i < question->count; i++) {
        const Step *step = question_step(question, i);
        Effect effect = step->kind->effect;
        bool groups = step->kind == &grouping_step && step->items;
        shown = effect == EFFECT_FIELDS ? step->items : shown;
        for (char **key = groups ? step->items : NULL; key && *key; key++)
            g_ptr_array_add(keys, *key);
        if (i < question->bound) {
            if (effect == EFFECT_REDUCE)
                g_ptr_array_set_size(keys, 0);
            shown = effect == EFFECT_REDUCE ? NULL : shown;
            continue;
        }
        if (has_lost_cells && (groups || effect == EFFECT_CHOOSE))
            return fail(error, ENOENT,
                        "a slice of the members' list leaves rows without their cells of time; "
                        "choose and group before it");
        if ((groups && strcmp(step->word, "per") == 0 && !check_periods(plan, error)) ||
            (are_joined_values && effect > EFFECT_WIDEN && !is_count(step) &&
             !check_units(plan, shown, keys, error)) ||
            (are_joined_values && mixed && !add_verdicts_of(joining, mixed, step, labels, error)))
            return false;
        are_joined_values &= effect < EFFECT_WIDEN;
    }
    return !labels_find(labels, ROLE_VERDICT) ||
           selection_take(selection, array_with_labels(array, labels, error));
}
