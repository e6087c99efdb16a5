/* Opens a join. Under @all, and for stored tables, the members are put together before any step. */
#include "joining.h"

typedef struct {
    Derivation derivation;
    GArray *conditions;
    unsigned position;
} Verdict;

static void verdict_clear(void *self) {
    g_array_unref(((Verdict *)self)->conditions);
}

/* Another member may have a category that this one lacks. */
static Array *judge(Job *job G_GNUC_UNUSED, const Derivation *derivation, const Array *member,
                    Error *error) {
    const Verdict *verdict = (const Verdict *)derivation;
    g_autoptr(GPtrArray) lacking = g_ptr_array_new_with_free_func(g_free);
    Condition condition = g_array_index(verdict->conditions, Condition, verdict->position);
    condition.lacking = lacking;
    return choice_test(member, &condition, error);
}

/* The strand that a condition speaks of, if the members may each read it in their own way. Times
 * on an axis differ in their epochs as a rule, which makes no difference to a choice. */
static int strand_judged(const JoinPlan *plan, const Condition *condition) {
    const Coordinate *named = NULL;
    if (!choice_goes_by(plan->reference, condition->name, &named))
        return NO_STRAND;
    int strand =
        named ? 1 + (int)(named - labels_at(plan->reference->labels, 0)) : VALUES_STRAND;
    return !named || (strand_axis(plan, strand) >= 0 && named->role != ROLE_AXIS &&
                      named->role != ROLE_KEY)
               ? strand
               : NO_STRAND;
}

/* A choice gives what it gives on the members: in each one's precision, order of categories and
 * zone. Where their types differ, the masks that they would make go along with the values. */
static bool add_verdicts(const Joining *joining, const JoinPlan *plan, Selection *selection,
                         Error *error) {
    const Question *question = joining->question;
    const Array *array = selection->array;
    g_autoptr(Labels) labels = array->labels ? labels_copy(array->labels) : labels_new(NULL);
    labels->is_table = array_is_table(array);
    for (unsigned i = 0;
         i < question->count && question_step(question, i)->kind->effect < EFFECT_WIDEN; i++) {
        const Step *step = question_step(question, i);
        g_autoptr(GArray) conditions =
            step->kind->effect == EFFECT_CHOOSE ? conditions_parse(step->items) : NULL;
        for (unsigned k = 0; conditions && k < conditions->len; k++) {
            int strand = strand_judged(plan, &g_array_index(conditions, Condition, k));
            if (strand == NO_STRAND)
                continue;
            Verdict *verdict = shared_new(sizeof *verdict, verdict_clear);
            *verdict = (Verdict){{verdict->derivation.shared, judge}, g_array_ref(conditions), k};
            g_autofree char *name = verdict_name(&g_array_index(conditions, Condition, k));
            Coordinate mask = {0};
            bool is_joined =
                weave_like(joining->job, plan, strand, &verdict->derivation, &mask, error);
            shared_unref(verdict);
            if (!is_joined)
                return false;
            g_autoptr(Array) values G_GNUC_UNUSED = mask.values;
            mask.name = name;
            mask.role = ROLE_VERDICT;
            labels_add(labels, &mask);
        }
    }
    if (!labels_find(labels, ROLE_VERDICT))
        return true;
    /* A choice by value would give a plain array its indices in any case. */
    g_autoptr(Array) indexed =
        array->labels || labels->is_table ? shared_ref(array) : array_with_indices(array, error);
    g_autoptr(Labels) all = indexed != array && indexed ? labels_copy(indexed->labels) : NULL;
    EACH_COORDINATE (each, all ? labels : NULL)
        labels_add(all, each);
    return indexed &&
           selection_take(selection, array_with_labels(array, all ? all : labels, error));
}

/* @file= chooses before any member is opened, so that the others may be damaged or may not fit. */
static bool choose_first(Joining *joining, Error *error) {
    Question *question = joining->question;
    for (unsigned i = 0; i < question->count; i++) {
        const Step *step = question_step(question, i);
        if (step->takes_all || step->kind->effect == EFFECT_NONE ||
            step->kind->effect == EFFECT_TURN)
            continue;
        if (step->kind->effect != EFFECT_CHOOSE || !g_str_has_prefix(*step->items, "file=") ||
            question->outer)
            break;
        g_autoptr(GArray) conditions = conditions_parse(step->items);
        question->chose_members = step;
        return members_choose(joining->listing, &g_array_index(conditions, Condition, 0), false,
                              error);
    }
    return true;
}

static bool open_joining(Joining *joining, Selection *selection, Error *error) {
    bool is_each = joining->joined->kind == JOIN_EACH;
    bool are_tables = false;
    if (!choose_first(joining, error) || (is_each && !joins_tables(joining, &are_tables, error)))
        return false;
    if (is_each && !are_tables)
        return open_each(joining, selection, error);
    g_autoptr(JoinPlan) plan = plan_after(joining, 0, is_each ? FIT_ANYHOW : FIT_ALL, false, error);
    return plan && weave(joining->job, plan, selection, error) &&
           (!plan->has_mixed_types || plan->arrangement == SHOWN_ONCE ||
            add_verdicts(joining, plan, selection, error));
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
