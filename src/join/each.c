/* Under @each, a step goes to every member by itself. They are put together only for a step that
 * needs them so, or for the view:
 *
 *     @lat=59@per=year@mean       each member has its own nearest latitude, and its own years
 *     @lat=59@per=year@mean=file  each leaves its totals partial; the years are united and merged
 *     @file=a*@0:3                these choose among the members, and the slice goes on to the axes
 *     @T                          is listed member by member, but in a box their axis is the last
 *     @stats                       all of the values, end to end */

#include "joining.h"

/* The walk along the steps. */
typedef struct {
    Joining *joining;
    const Question *question;
    unsigned at;
    bool is_turned, has_chosen;
    bool has_own_keys, has_member_keys; /* for the next reduction */
    /* How the members are put together, once a step has ended the walk. */
    bool has_ended, drops_axis;
    Fit fit;
} Walk;

static bool is_own_name(const Walk *walk, const char *name) {
    return !question_leaves_out(walk->question, name) &&
           (strcmp(name, "file") == 0 || strcmp(name, axis_name_of(walk->joining->joined)) == 0);
}

static bool end_with(Walk *walk, Fit fit) {
    walk->fit = fit;
    return walk->has_ended = true;
}

static bool pass_choice(Walk *walk, const Step *step, Error *error) {
    g_autoptr(GArray) conditions = conditions_parse(step->items);
    for (unsigned i = question_chose_members(walk->question, step); i < conditions->len; i++) {
        const Condition *condition = &g_array_index(conditions, Condition, i);
        bool is_own = is_own_name(walk, condition->name);
        walk->has_chosen |= !is_own;
        if (is_own && !members_choose(walk->joining, walk->at, condition, error))
            return false;
    }
    return true;
}

/* After a choice by value, a slice goes by the rows of all members together. */
static bool pass_slice_of_list(Walk *walk, const Step *step, Error *error) {
    g_autoptr(JoinPlan) plan = plan_after(walk->joining, walk->at, FIT_ROWS, false, error);
    uint64_t count = plan ? g_array_index(plan->starts, uint64_t, plan->members->len) : 0;
    SlicePicks picks;
    if (!plan || !step_picks(step, &(Shape){1, {count}}, &picks, error))
        return false;
    bool takes_all = picks.keep[0] && !picks.is_reversed[0] && picks.slab.axes[0].count == count;
    return takes_all || end_with(walk, FIT_ROWS);
}

static bool pass_slice(Walk *walk, const Step *given, Error *error) {
    Step step = slice_past(given, question_depth(walk->question));
    if (step.takes_all)
        return true;
    bool picks_members = strcmp(*step.items, ":") != 0 && strcmp(*step.items, "...") != 0;
    if (!picks_members && !walk->has_chosen && !walk->is_turned)
        return true;
    g_autoptr(JoinPlan) plan = plan_after(walk->joining, walk->at, FIT_NONE, false, error);
    if (plan && plan->schema.is_list)
        return pass_slice_of_list(walk, &step, error);
    if (plan && walk->is_turned)
        return end_with(walk, FIT_BOX);
    if (!plan || !picks_members)
        return plan;
    bool keeps_axis = true;
    if (!members_pick(walk->joining, walk->at, plan, *step.items, &keeps_axis, error))
        return false;
    walk->drops_axis = !keeps_axis;
    walk->at += walk->drops_axis;
    return keeps_axis || end_with(walk, plan->is_table ? FIT_ANYHOW : FIT_BOX);
}

static void note_keys(Walk *walk, const Step *step) {
    for (char **item = step->kind == &grouping_step ? step->items : NULL; item && *item; item++) {
        g_autofree char *name = step_unescape(*item);
        walk->has_own_keys |= is_own_name(walk, name);
        walk->has_member_keys |=
            !is_own_name(walk, name) && !question_leaves_out(walk->question, name);
    }
}

static bool pass_reduction(Walk *walk, const Step *step) {
    bool takes_members = !step->items && !walk->has_member_keys;
    bool reduces_within = !step->items || walk->has_member_keys;
    int64_t depth = question_depth(walk->question);
    for (char **item = step->items; item && *item; item++) {
        g_autofree char *name = step_unescape(*item);
        int64_t number = 0;
        bool is_number = g_ascii_string_to_signed(name, 10, INT_MIN, INT_MAX, &number, NULL);
        if (is_number && walk->is_turned)
            return end_with(walk, FIT_BOX);
        takes_members |= is_number ? number == depth : is_own_name(walk, name);
        reduces_within |=
            is_number ? number < 0 || number > depth
                      : !is_own_name(walk, name) && !question_leaves_out(walk->question, name);
    }
    Fit fit = walk->has_member_keys ? FIT_GROUPS : FIT_LABELS;
    takes_members &= !walk->has_own_keys;
    walk->has_own_keys = walk->has_member_keys = false;
    if (!takes_members)
        return true;
    walk->at += walk->joining->question->needs_merge = reduces_within;
    return end_with(walk, fit);
}

/* The last axis is the members' own if they have no other. */
static bool pass_wide(Walk *walk, Error *error) {
    g_autoptr(JoinPlan) plan = plan_after(walk->joining, walk->at, FIT_NONE, false, error);
    bool runs_across = plan && (walk->is_turned || plan->first->given.array->shape.rank == 0);
    walk->at += !runs_across;
    return plan && check_station_labels(walk->joining->job, plan, runs_across, error) &&
           end_with(walk, runs_across ? FIT_BOX : FIT_ANYHOW);
}

static bool pass(Walk *walk, const Step *step, Error *error) {
    switch (step->kind->effect) {
    case EFFECT_QUALIFY:
        note_keys(walk, step);
        walk->has_chosen |= step->kind == &range_step; /* It may name an axis. */
        return true;
    case EFFECT_FIELDS:
        return walk->has_chosen = true;
    case EFFECT_CHOOSE:
        return pass_choice(walk, step, error);
    case EFFECT_SLICE:
        return pass_slice(walk, step, error);
    case EFFECT_TURN:
        walk->is_turned ^= true;
        return true;
    case EFFECT_ON_WHOLE:
        return end_with(walk, walk->is_turned ? FIT_BOX : FIT_ANYHOW);
    case EFFECT_WIDEN:
        return pass_wide(walk, error);
    case EFFECT_REDUCE:
        return pass_reduction(walk, step);
    case EFFECT_SUMMARISE:
        return end_with(walk, FIT_FLAT);
    default:
        return true;
    }
}

bool open_each(Joining *joining, Selection *selection, Error *error) {
    Question *question = joining->question;
    Walk walk = {.joining = joining, .question = question};
    for (; !walk.has_ended && walk.at < question->count; walk.at += !walk.has_ended)
        if (!pass(&walk, question_step(question, walk.at), error))
            return false;
    bool is_for_view = !walk.has_ended && question->want == WANT_BOX;
    if (!walk.has_ended)
        end_with(&walk, (Fit[]){[WANT_LIST] = FIT_ANYHOW,
                                [WANT_ROWS] = FIT_ROWS,
                                [WANT_BOX] = FIT_BOX,
                                [WANT_FLAT] = FIT_FLAT}[question->want]);
    question->bound = walk.at;
    bool is_partial = question->needs_merge || (question->is_partial && walk.at == question->count);
    g_autoptr(JoinPlan) plan = plan_after(joining, walk.at, walk.fit, is_partial, error);
    /* A table or a list is its rows, in any view. */
    if (!plan && error->code == ENOENT && is_for_view && !question->is_member) {
        plan = plan_after(joining, walk.at, walk.fit = FIT_ANYHOW, false, &(Error){0});
        if (plan && !plan->schema.is_list && !plan->schema.has_fields)
            return false;
    }
    if (!plan || !(walk.fit == FIT_ROWS ? put_together(joining, plan, selection, error)
                                        : weave(joining->job, plan, selection, error)))
        return false;
    selection->schema.is_of_arrays = true;
    /* An outer join that merges these totals has to know what they mean. */
    if (is_partial && question->is_partial && !selection->plan)
        selection->plan = shared_ref(plan);

    if (walk.is_turned && walk.fit == FIT_BOX)
        selection_take(selection, labelled_transpose(selection->array));
    if (walk.drops_axis && !array_is_table(selection->array))
        selection_take(selection, labelled_pick(selection->array, 0, 0));
    return true;
}
