/* Opens a join. Under @all, and for stored tables, the members are put together before any step. */
#include "joining.h"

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
        g_autoptr(Opened) first = NULL;
        const Coordinate *own = NULL;
        if (i > 0 && !open_first_member(joining, &first, error))
            return false;
        if (first && (first->given.array->labels || array_is_table(first->given.array)) &&
            choice_goes_by(first->given.array, "file", &own))
            break;
        g_autoptr(GArray) conditions = conditions_parse(step->items);
        question->chose_members |= UINT64_C(1) << i;
        if (!members_choose(joining, i, &g_array_index(conditions, Condition, 0), error))
            return false;
    }
    return true;
}

static bool open_joining(Joining *joining, Selection *selection, Error *error) {
    bool is_each = joining->joined->kind == JOIN_EACH;
    g_autoptr(Opened) first = NULL;
    if (!choose_first(joining, error) || (is_each && !open_first_member(joining, &first, error)))
        return false;
    if (is_each &&
        (!first || !array_is_table(first->given.array) || first->given.schema.is_of_arrays))
        return open_each(joining, selection, error);
    g_autoptr(JoinPlan) plan = plan_after(joining, 0, is_each ? FIT_ANYHOW : FIT_ALL, false, error);
    return plan && put_together(joining, plan, selection, error);
}

bool join_open(Job *job, const Subject *subject, const ColumnChoice *choice, SourceSet *sources,
               Selection *selection, Error *error) {
    const Joined *joined = (const Joined *)subject;
    g_autoptr(GArray) none = choice->question ? NULL : steps_parse(NULL, error);
    g_autoptr(GPtrArray) listings = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    Joining joining = {job,     joined,  choice, choice->question ?: &(Question){.steps = none},
                       sources, listings};
    GArray *listing =
        job_afford(job, UINT64_MAX, error)
            ? members_list(job, joined, joins_datasets(joined), UINT_MAX, sources, error)
            : NULL;
    if (listing)
        g_ptr_array_add(listings, listing);
    bool is_open = listing && open_joining(&joining, selection, error);
    selection->schema.has_fields |= joined->of_tables;
    return is_open;
}
