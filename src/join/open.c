/* Opens each member of a join, and asks for a plan of them. */
#include "h5mount/step.h"
#include "plan.h"

typedef struct {
    Recipe recipe;
    ColumnChoice choice; /* It owns what that points to. */
    bool joins_datasets;
} Columnar;

static void columnar_clear(void *self) {
    g_strfreev((char **)((Columnar *)self)->choice.fields);
    g_ptr_array_unref(((Columnar *)self)->choice.keys);
}

static bool open_choice(Job *job, const Subject *subject, const ColumnChoice *choice,
                        SourceSet *sources, Selection *selection, Error *error) {
    selection_clear(selection);
    return subject_open_decoded(job, subject, choice, sources, selection, error) &&
           selection_count(job, selection, error);
}

/* ENOENT leaves a member out. One that has some of the columns that are named takes part with
 * those, and if they do not make a table, that is a fault. */
static bool open_own_columns(Job *job, const Subject *subject, ColumnChoice choice,
                             SourceSet *sources, Selection *selection, Error *error) {
    char *const *wanted = choice.fields;
    if (open_choice(job, subject, &choice, sources, selection, error))
        return true;
    if (error->code != ENOENT || !wanted || !wanted[1])
        return false;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (; *wanted; wanted++) {
        char *alone[] = {*wanted, NULL};
        ColumnChoice one = choice;
        one.fields = alone;
        if (open_choice(job, subject, &one, sources, selection, error))
            g_ptr_array_add(own, *wanted);
        else if (error->code != ENOENT)
            return false;
    }
    if (own->len == 0)
        return false;
    g_ptr_array_add(own, NULL);
    choice.fields = (char **)own->pdata;
    if (open_choice(job, subject, &choice, sources, selection, error))
        return true;
    error->code = error->code == ENOENT ? EIO : error->code;
    return false;
}

static bool open_member(Job *job, const Recipe *recipe, const Subject *member, SourceSet *sources,
                        Selection *selection, Error *error) {
    const Columnar *own = (const Columnar *)recipe;
    if (!open_own_columns(job, member, own->choice, sources, selection, error))
        return false;
    const Array *array = selection->array;
    if (array->labels && array->labels->value_name && own->joins_datasets) {
        g_autoptr(Labels) labels = labels_copy(array->labels);
        g_free(labels->value_name);
        labels->value_name = g_strdup("value");
        return selection_take(selection, array_with_labels(array, labels, error));
    }
    if (array->labels || recipe->fit == FIT_ALL ||
        (array->shape.rank <= 1 && array->type->class == TYPE_COMPOUND))
        return true;
    g_autoptr(Array) numbered = array_renumbered(array);
    return selection_take(selection, array_with_indices(numbered, error));
}

/* A table lacks a column that it does not have, so only a group's is asked for just some. */
static Recipe *recipe_new(const Joined *joined, const ColumnChoice *choice) {
    Columnar *own = shared_new(sizeof *own, columnar_clear);
    own->joins_datasets = joins_datasets(joined);
    own->choice =
        (ColumnChoice){.fields = joined->of_tables ? g_strdupv((char **)choice->fields) : NULL,
                       .keys = g_ptr_array_new_with_free_func(g_free),
                       .decoding = MAX(choice->decoding, DECODE_MARKED),
                       .wants_weights = choice->wants_weights};
    Key key = key_with_number((Key){0}, 2 * own->choice.decoding + choice->wants_weights);
    for (unsigned i = 0; choice->keys && i < choice->keys->len; i++) {
        g_ptr_array_add(own->choice.keys, g_strdup(choice->keys->pdata[i]));
        key = key_with_text(key, choice->keys->pdata[i]);
    }
    for (char *const *field = own->choice.fields; field && *field; field++)
        key = key_with_text(key_with_number(key, 0), *field);
    own->recipe.fit = joined->kind == JOIN_ALL ? FIT_ALL : FIT_ANYHOW;
    own->recipe.key = key;
    own->recipe.open = open_member;
    return &own->recipe;
}

static void keep_chosen(GArray *listing, const ColumnChoice *choice) {
    HostFile *members = (HostFile *)listing->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < listing->len; i++)
        if (choice->takes_member(choice->member_test, members[i].path, members[i].is_directory)) {
            HostFile dropped = members[kept];
            members[kept++] = members[i];
            members[i] = dropped;
        }
    g_array_set_size(listing, kept);
}

bool join_open(Job *job, const Subject *subject, const ColumnChoice *choice, SourceSet *sources,
               Selection *selection, Error *error) {
    const Joined *joined = (const Joined *)subject;
    g_autoptr(GArray) listing =
        job_afford(job, UINT64_MAX, error)
            ? members_list(job, joined, joins_datasets(joined), UINT_MAX, sources, error)
            : NULL;
    if (!listing)
        return false;
    if (choice->takes_member)
        keep_chosen(listing, choice);
    if (choice->takes_member && listing->len == 0)
        return fail(error, ENOENT, "no member's path starts as @file= says");
    g_autoptr(Recipe) recipe = recipe_new(joined, choice);
    g_autoptr(JoinPlan) plan = plan_get(job, joined, listing, recipe, sources, error);
    return plan && weave(job, plan, selection, error);
}
