/* What is asked of each member of a join. */
#include "joining.h"

typedef struct {
    Recipe recipe;
    Question question; /* It owns the steps and the names. */
    bool turns_back;
} Asking;

static void asking_clear(void *self) {
    g_array_unref(((Asking *)self)->question.steps);
    g_strfreev((char **)((Asking *)self)->question.outer);
}

/* Whether no value is left, for another reason than that it has no groups. */
static bool has_empty_axis(const Array *array) {
    uint64_t keyed = 0;
    EACH_COORDINATE (each, array->labels)
        keyed |= each->is_key ? coordinate_axes(each) : 0;
    for (unsigned axis = 0; axis < array->shape.rank; axis++)
        if (array->shape.dims[axis] == 0 && !(keyed >> axis & 1))
            return true;
    return false;
}

static bool ask_member(Job *job, const Recipe *recipe, const Subject *member, SourceSet *sources,
                       Selection *selection, Error *error) {
    const Asking *asking = (const Asking *)recipe;
    if (!steps_bind(job, member, asking->question, sources, selection, error) ||
        !selection_count(job, selection, error))
        return false;
    /* A member that has none of the chosen labels adds nothing to a reduction. */
    const GPtrArray *lacking = selection->schema.lacking;
    if ((recipe->fit == FIT_LABELS || recipe->fit == FIT_GROUPS) && lacking && lacking->len > 0 &&
        has_empty_axis(selection->array))
        return fail(error, ENOENT, "no member has %s", (char *)lacking->pdata[0]);
    /* The join shows the fields that were named, since its own column may be among them. */
    const Labels *labels = selection->array->labels;
    g_autoptr(Labels) all = labels && labels->shown ? labels_copy(labels) : NULL;
    if (all)
        g_clear_pointer(&all->shown, g_strfreev);
    if (all && !selection_take(selection, array_with_labels(selection->array, all, error)))
        return false;
    /* The members' axis comes last after @T, so they are stacked first and then turned. */
    return !asking->turns_back || selection_take(selection, labelled_transpose(selection->array));
}

/* Names that open the members alike, and bind no step to them, share a plan. */
static Key key_of(const Joining *joining, const Question *question) {
    const ColumnChoice *choice = joining->choice;
    uint64_t details[] = {choice->decoding, choice->wants_weights, question->count, question->want,
                          question->is_partial};
    Key key = key_with_bytes((Key){0}, details, sizeof details);
    for (unsigned i = 0; choice->keys && i < choice->keys->len; i++)
        key = key_with_text(key, choice->keys->pdata[i]);
    for (char *const *field = choice->fields; field && *field; field++)
        key = key_with_text(key_with_number(key, 0), *field);
    for (char *const *name = question->outer; name && *name; name++)
        key = key_with_text(key_with_number(key, 1), *name);
    for (unsigned i = 0; i < question->count; i++)
        key = key_with_text(key_with_number(key, 2), question_step(question, i)->text);
    return key;
}

static Asking *asking_new(const Joining *joining, unsigned count, Fit fit, bool is_partial) {
    const Question *own = joining->question;
    g_autoptr(GStrvBuilder) outer = g_strv_builder_new();
    if (own->outer)
        g_strv_builder_addv(outer, (const char **)own->outer);
    g_strv_builder_add(outer, axis_name_of(joining->joined));
    Asking *asking = shared_new(sizeof *asking, asking_clear);
    asking->question =
        (Question){g_array_ref(own->steps),
                   count,
                   FORM_SHOWN,
                   .want = fit == FIT_FLAT                                           ? WANT_FLAT
                           : fit == FIT_ANYHOW || fit == FIT_ROWS || fit == FIT_NONE ? WANT_LIST
                                                                                     : WANT_BOX,
                   .is_member = true,
                   .is_anonymous = joins_datasets(joining->joined),
                   .is_partial = is_partial,
                   .outer = fit == FIT_ALL ? NULL : g_strv_builder_end(outer)};
    for (unsigned i = 0; i < count; i++) {
        const Step *step = question_step(own, i);
        Effect effect = step->kind->effect;
        asking->turns_back ^= fit == FIT_BOX && effect == EFFECT_TURN;
        asking->recipe.reductions += effect == EFFECT_REDUCE;
        asking->recipe.has_fields |= effect == EFFECT_FIELDS;
        asking->recipe.has_counted |= is_count(step) && !(is_partial && i == count - 1);
    }
    asking->recipe.fit = fit;
    asking->recipe.key = key_with_number(key_of(joining, &asking->question), fit);
    asking->recipe.open = ask_member;
    return asking;
}

static JoinPlan *plan_of(const Joining *joining, GArray *listing, unsigned count, Fit fit,
                         bool is_partial, Error *error) {
    g_autoptr(Recipe) recipe = &asking_new(joining, count, fit, is_partial)->recipe;
    return plan_get(joining->job, joining->joined, listing, recipe, joining->sources, error);
}

/* It is enough that some member had a label when a step named it, even if a later step has left
 * that member out. Such members are opened only now, since they may be damaged. */
static bool check_label(const Joining *joining, unsigned count, const char *label, Error *error) {
    for (unsigned at = 1; at <= count && at < joining->listings->len - 1; at++) {
        GArray *earlier = joining->listings->pdata[at];
        if (earlier == joining->listings->pdata[at + 1])
            continue;
        g_autoptr(JoinPlan) left =
            plan_of(joining, members_left(joining), at, FIT_NONE, false, error);
        g_autoptr(JoinPlan) all =
            left ? plan_of(joining, earlier, at, FIT_NONE, false, error) : NULL;
        if (!all && is_transient(error))
            return false;
        if (all && lacks(&left->schema, label) && !lacks(&all->schema, label))
            return true;
    }
    return fail(error, ENOENT, "no member has %s", label);
}

JoinPlan *plan_after(const Joining *joining, unsigned count, Fit fit, bool is_partial,
                     Error *error) {
    g_autoptr(JoinPlan) plan =
        plan_of(joining, members_left(joining), count, fit, is_partial, error);
    /* A join that is a member itself passes on what all of its own lack. */
    const GPtrArray *lacking = plan && !joining->question->is_member ? plan->schema.lacking : NULL;
    for (unsigned i = 0; lacking && i < lacking->len; i++)
        if (!check_label(joining, count, lacking->pdata[i], error))
            return NULL;
    return g_steal_pointer(&plan);
}

bool keep_members(Joining *joining, unsigned at, GArray *kept) {
    if (!kept)
        return false;
    while (joining->listings->len <= at + 1)
        g_ptr_array_add(joining->listings, g_array_ref(members_left(joining)));
    g_array_unref(members_left(joining));
    joining->listings->pdata[joining->listings->len - 1] = kept;
    return true;
}

bool open_first_member(const Joining *joining, Selection *first, Error *error) {
    Job *job = joining->job;
    g_autoptr(Recipe) recipe = &asking_new(joining, 0, FIT_NONE, false)->recipe;
    for (unsigned i = 0; i < members_left(joining)->len; i++) {
        g_autoptr(Subject) member = NULL;
        g_autoptr(Subject) named = NULL;
        g_auto(SourceSet) sources = {.caller = &joining->joined->caller};
        *error = (Error){0};
        if (member_find(job, joining->joined, &g_array_index(members_left(joining), HostFile, i),
                        NULL, &member, error) &&
            member)
            member_follow(job, joining->joined, member, NULL, &named, error);
        if (named && recipe->open(job, recipe, named, &sources, first, error))
            return true;
        selection_clear(first);
        if (is_transient(error))
            return false;
    }
    return true;
}
