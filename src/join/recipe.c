/* What is asked of each member of a join. */
#include "joining.h"

static void recipe_clear(void *self) {
    g_array_unref(((Recipe *)self)->question.steps);
    g_strfreev((char **)((Recipe *)self)->question.outer);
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

static Recipe *recipe_new(const Joining *joining, unsigned count, Fit fit, bool is_partial) {
    const Question *own = joining->question;
    g_autoptr(GStrvBuilder) outer = g_strv_builder_new();
    if (own->outer)
        g_strv_builder_addv(outer, (const char **)own->outer);
    g_strv_builder_add(outer, axis_name_of(joining->joined));
    Recipe *recipe = shared_new(sizeof *recipe, recipe_clear);
    Want want = fit == FIT_FLAT                        ? WANT_FLAT
                : fit == FIT_ROWS                      ? WANT_ROWS
                : fit == FIT_ANYHOW || fit == FIT_NONE ? WANT_LIST
                                                       : WANT_BOX;
    recipe->question = (Question){g_array_ref(own->steps),
                                  count,
                                  FORM_SHOWN,
                                  want,
                                  .is_member = true,
                                  .is_anonymous = joins_datasets(joining->joined),
                                  .is_partial = is_partial,
                                  .outer = fit == FIT_ALL ? NULL : g_strv_builder_end(outer)};
    for (unsigned i = 0; i < count; i++) {
        const Step *step = question_step(own, i);
        Effect effect = step->kind->effect;
        recipe->turns_back ^= fit == FIT_BOX && effect == EFFECT_TURN;
        recipe->reductions += effect == EFFECT_REDUCE;
        recipe->has_fields |= effect == EFFECT_FIELDS;
        recipe->has_counted |= is_count(step) && !(is_partial && i == count - 1);
    }
    recipe->fit = fit;
    recipe->key = key_with_number(key_of(joining, &recipe->question), fit);
    return recipe;
}

Recipe *recipe_without_steps(const Joined *joined, const Subject *model) {
    g_autoptr(GArray) none = steps_parse(NULL, &(Error){0});
    const Description *description = subject_description(model);
    bool is_table = description->type && description->type->class == TYPE_COMPOUND &&
                    description->shape.rank <= 1;
    Joining joining = {
        .joined = joined, .choice = &(ColumnChoice){0}, .question = &(Question){.steps = none}};
    return recipe_new(&joining, 0,
                      joined->kind == JOIN_ALL ? FIT_ALL
                      : is_table               ? FIT_ANYHOW
                                               : FIT_BOX,
                      false);
}

static JoinPlan *plan_of(const Joining *joining, GArray *listing, unsigned count, Fit fit,
                         bool is_partial, Error *error) {
    g_autoptr(Recipe) recipe = recipe_new(joining, count, fit, is_partial);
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

bool open_first_member(const Joining *joining, Opened **first, Error *error) {
    g_autoptr(Recipe) recipe = recipe_new(joining, 0, FIT_NONE, false);
    const JoinPlan plan = {.joined = (Joined *)joining->joined, .recipe = recipe};
    const GArray *listing = members_left(joining);
    for (unsigned i = 0; !*first && i < listing->len; i++) {
        g_auto(Coming) coming = {host_file_coming, listing, i,
                                 .end = MIN(i + 1 + files_ahead_after(i), listing->len)};
        coming_begin(&coming);
        g_autoptr(Opened) opened =
            member_open(joining->job, &plan, &g_array_index(listing, HostFile, i), NULL, error);
        if (!opened && is_transient(error))
            return false;
        *first = opened && opened->array ? shared_ref(opened) : NULL;
    }
    return true;
}
