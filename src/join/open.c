/* Opens a join. Under @all, and for stored tables, the members are put together before any step. */
#include "joining.h"

/* What each member works out for itself: the mask of a condition, or a key by period. */
typedef struct {
    Derivation derivation;
    GArray *conditions; /* or NULL */
    unsigned position;
    char *name;
    bool as_start;
} Verdict;
DEFINE_SHARED(Verdict)

static void verdict_clear(void *self) {
    g_clear_pointer(&((Verdict *)self)->conditions, g_array_unref);
    g_free(((Verdict *)self)->name);
}

/* Another member may have a category that this one lacks. */
static Array *judge(Job *job G_GNUC_UNUSED, const Derivation *derivation, const Array *member,
                    Error *error) {
    const Verdict *verdict = (const Verdict *)derivation;
    if (!verdict->conditions)
        return member_periods(member, verdict->name, verdict->as_start, error);
    g_autoptr(GPtrArray) lacking = g_ptr_array_new_with_free_func(g_free);
    Condition condition = g_array_index(verdict->conditions, Condition, verdict->position);
    condition.lacking = lacking;
    return choice_test(member, &condition, error);
}

/* Times on an axis differ in their epochs as a rule, which makes no difference to a choice. */
static bool add_verdict(Job *job, const JoinPlan *plan, const Verdict *verdict, const char *about,
                        Labels *labels, Error *error) {
    const Coordinate *named = NULL;
    if (!choice_goes_by(plan->reference, about, &named))
        return true;
    int strand = named ? 1 + (int)(named - labels_at(plan->reference->labels, 0)) : VALUES_STRAND;
    g_autoptr(Array) trial =
        verdict->conditions ? NULL : judge(job, &verdict->derivation, plan->reference, &(Error){0});
    if ((named &&
         (strand_axis(plan, strand) < 0 || named->role == ROLE_AXIS || named->role == ROLE_KEY)) ||
        (!verdict->conditions && !trial))
        return true;
    Coordinate joined = {0};
    if (!weave_like(job, plan, strand, &verdict->derivation, &joined, error))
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
        verdict->derivation.make = judge;
        verdict->conditions = conditions ? g_array_ref(conditions) : NULL;
        verdict->position = i;
        verdict->name = condition ? verdict_name(condition) : step_unescape(step->items[i]);
        verdict->as_start = !condition && strcmp(step->word, "per") == 0;
        if (!add_verdict(joining->job, plan, verdict, condition ? condition->name : verdict->name,
                         labels, error))
            return false;
    }
    return true;
}

/* A choice gives what it gives on the members: in each one's precision, order of categories and
 * zone. Where their types differ, what they would each make of it goes along with the values. */
static bool add_verdicts(const Joining *joining, const JoinPlan *plan, Selection *selection,
                         Error *error) {
    const Question *question = joining->question;
    const Array *array = selection->array;
    g_autoptr(Labels) labels = array->labels ? labels_copy(array->labels) : labels_new(NULL);
    labels->is_table = array_is_table(array);
    labels->is_plain = !array->labels && !labels->is_table;
    for (unsigned i = 0;
         i < question->count && question_step(question, i)->kind->effect < EFFECT_WIDEN; i++)
        if (!add_verdicts_of(joining, plan, question_step(question, i), labels, error))
            return false;
    return !labels_find(labels, ROLE_VERDICT) ||
           selection_take(selection, array_with_labels(array, labels, error));
}

/* @file= chooses before any member is opened, so that the others may be damaged or may not fit. It
 * may follow steps that do not go by position, unless the members have a column of that name. */
static bool choose_first(Joining *joining, Error *error) {
    Question *question = joining->question;
    for (unsigned i = 0; i < MIN(question->count, MOST_STEPS_BEFORE_FILE) && !question->outer;
         i++) {
        const Step *step = question_step(question, i);
        Effect effect = step->kind->effect;
        if ((effect == EFFECT_SLICE && !step->takes_all) || effect > EFFECT_TURN)
            break;
        if (effect != EFFECT_CHOOSE || !g_str_has_prefix(*step->items, "file="))
            continue;
        g_auto(Selection) first = {0};
        const Coordinate *own = NULL;
        if (i > 0 && !open_first_member(joining, &first, error))
            return false;
        if (first.array && (first.array->labels || array_is_table(first.array)) &&
            choice_goes_by(first.array, "file", &own))
            break;
        g_autoptr(GArray) conditions = conditions_parse(step->items);
        question->chose_members |= UINT64_C(1) << i;
        if (!members_choose(joining->listing, &g_array_index(conditions, Condition, 0), false,
                            error))
            return false;
    }
    return true;
}

/* Stored tables are put together whatever their units, which matter once a step mixes the rows of
 * several members. */
static bool check_units_of_tables(const Joining *joining, const JoinPlan *plan, Error *error) {
    const Question *question = joining->question;
    const Type *type = g_array_index(plan->strands, Strand, VALUES_STRAND).type;
    char **shown = NULL;
    bool mixes = false;
    for (unsigned i = 0; !mixes && i < question->count; i++) {
        const Step *step = question_step(question, i);
        Effect effect = step->kind->effect;
        if (step->kind == &grouping_step && step->items &&
            g_strv_contains((const char **)step->items, axis_name_of(joining->joined)))
            return true;
        if (effect == EFFECT_REDUCE && strcmp(step->word, "count") == 0)
            return true;
        shown = effect == EFFECT_FIELDS ? step->items : shown;
        mixes = effect == EFFECT_REDUCE || effect == EFFECT_SUMMARISE;
    }
    for (size_t i = 0; mixes && type->class == TYPE_COMPOUND && i < type->member_count; i++) {
        const char *name = type->members[i].name;
        g_autofree char *about = g_strconcat("units of ", name, NULL);
        const FirstMeaning *units = g_hash_table_lookup(plan->meanings, about);
        if (units && units->is_disputed && (!shown || g_strv_contains((const char **)shown, name)))
            return fail(error, EIO,
                        "the members differ in %s, which %s has in %s; keep them apart with "
                        "@by=%s, or choose members with @file=",
                        about, units->origin->path, units->text, axis_name_of(joining->joined));
    }
    return true;
}

/* Times that share no calendar or zone are listed as text, which has no periods. */
static bool check_times_of_tables(const Question *question, const JoinPlan *plan, Error *error) {
    const Type *first = plan->reference->type;
    const Type *joined = g_array_index(plan->strands, Strand, VALUES_STRAND).type;
    const char *lost = NULL;
    for (size_t i = 0; first->class == TYPE_COMPOUND && i < joined->member_count; i++) {
        if (type_resolved(joined->members[i].type)->class == TYPE_INSTANT)
            return true;
        if (i < first->member_count && type_resolved(first->members[i].type)->class == TYPE_INSTANT)
            lost = first->members[i].name;
    }
    for (unsigned i = 0; lost && i < question->count; i++)
        if (question_step(question, i)->kind == &grouping_step &&
            strcmp(question_step(question, i)->word, "per") == 0)
            return fail(error, EIO,
                        "the members differ in the calendar of %s, or in whether it has a zone or "
                        "is a time at all; choose members with @file=",
                        lost);
    return true;
}

static bool open_joining(Joining *joining, Selection *selection, Error *error) {
    bool is_each = joining->joined->kind == JOIN_EACH;
    g_auto(Selection) first = {0};
    if (!choose_first(joining, error) || (is_each && !open_first_member(joining, &first, error)))
        return false;
    if (is_each && (!first.array || !array_is_table(first.array) || first.schema.is_of_arrays))
        return open_each(joining, selection, error);
    g_autoptr(JoinPlan) plan = plan_after(joining, 0, is_each ? FIT_ANYHOW : FIT_ALL, false, error);
    if (plan && is_each &&
        !(check_units_of_tables(joining, plan, error) &&
          check_times_of_tables(joining->question, plan, error)))
        return false;
    return plan && weave(joining->job, plan, selection, error) &&
           (!selection->plan ||
            add_verdicts(joining, (const JoinPlan *)selection->plan, selection, error));
}

bool join_open(Job *job, const Subject *subject, const ColumnChoice *choice, SourceSet *sources,
               Selection *selection, Error *error) {
    const Joined *joined = (const Joined *)subject;
    g_autoptr(GArray) none = choice->question ? NULL : steps_parse(NULL, error);
    Joining joining = {job,     joined, choice, choice->question ?: &(Question){.steps = none},
                       sources, NULL};
    bool is_open = job_afford(job, UINT64_MAX, error) &&
                   (joining.listing = members_list(job, joined, joins_datasets(joined), UINT_MAX,
                                                   sources, error)) &&
                   open_joining(&joining, selection, error);
    g_clear_pointer(&joining.listing, g_array_unref);
    return is_open;
}
