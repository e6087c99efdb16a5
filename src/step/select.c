/* Applies the steps of a selection, each of which yields another array. */
#include "h5mount/convention.h"
#include "h5mount/labels.h"
#include "h5mount/settings.h"
#include "steps.h"

static GArray *parse_any(const char *text, Error *error) {
    return text ? steps_parse(text, error) : g_array_new(false, false, sizeof(Step));
}

/* A group has values only by a convention. As stored, the nearest thing is its table. */
static Subject *subject_for(Job *job, const Subject *subject, const GArray *steps, Error *error) {
    Wish wish = WISH_NONE;
    for (unsigned i = 0; i < steps->len; i++)
        wish = MAX(wish, g_array_index(steps, Step, i).kind->wish);
    bool is_group = subject->object->description.kind == OBJECT_GROUP && !subject->is_table;
    if (wish == WISH_STORED || (wish == WISH_RATHER_STORED && !is_group)) {
        g_autoptr(Subject) stored = subject_as_stored(subject);
        return is_group ? subject_of_table(stored) : g_steal_pointer(&stored);
    }
    bool interprets =
        is_group || wish == WISH_INTERPRETED || (subject->is_table && settings.interpret);
    return interprets ? subject_interpreted(job, subject, error) : shared_ref(subject);
}

Subject *steps_subject(Job *job, const Subject *subject, const char *text, Error *error) {
    g_autoptr(GArray) steps = parse_any(text, error);
    return steps ? subject_for(job, subject, steps, error) : NULL;
}

/* Takes over the array, which may be NULL. */
static Array *apply_all(Job *job, const Subject *subject, const GArray *steps, Array *array,
                        SourceSet *sources, Error *error) {
    if (!source_set_check(sources, error))
        g_clear_pointer(&array, shared_unref);
    Key key = array && steps->len > 0 ? key_with_key(subject->key, source_set_finish(sources))
                                      : subject->key;
    key = key_with_text(key, subject->name ? subject->name : "");
    for (unsigned i = 0; i < steps->len; i++)
        key = key_with_key(key, g_array_index(steps, Step, i).key);
    for (unsigned i = 0; array && i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        g_autoptr(Array) before = array;
        array = step->kind->apply
                    ? step->kind->apply(&(StepInput){job, subject, before, key_with_number(key, i)},
                                        step, error)
                    : shared_ref(before);
    }
    return array;
}

/* Whether the values are still those of one dataset, so that its attributes speak of them. */
static bool has_stored_values(const Subject *subject, const Array *array) {
    const Type *stored = subject->object->description.type;
    stored = stored && !subject->is_table ? type_unfold(stored, &(Shape){0}) : NULL;
    return stored && (!subject->convention || type_equal(stored, array->type));
}

/* Values are decoded before the first step, while it is still plain which are the dataset's. A
 * table decodes its own columns. */
static Array *open_to_compute(Job *job, const Subject *subject, ColumnChoice *choice,
                              SourceSet *sources, Error *error) {
    choice->decoding = MAX(choice->decoding, DECODE_MARKED);
    g_autoptr(Array) array = subject_open_array(job, subject, choice, sources, error);
    if (!array || !has_stored_values(subject, array))
        return g_steal_pointer(&array);
    /* @decoded can join only characters that are not yet masked. */
    if (choice->decoding == DECODE_BY_CF && type_is_string(array->type))
        return g_steal_pointer(&array);
    g_autoptr(Array) decoded =
        array_decode_values(job, array, subject->object, choice->decoding, error);
    if (!decoded && error->cause != CAUSE_TRANSIENT)
        return fail_null_on_lie(error, "%s", error->text);
    return decoded && array->labels && !decoded->labels
               ? array_with_labels(decoded, array->labels, error)
               : g_steal_pointer(&decoded);
}

static Array *open_as_spelled(Job *job, const Subject *subject, const GArray *steps, bool computes,
                              SourceSet *sources, Error *error) {
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    ColumnChoice choice = {.keys = keys};
    bool needs_all_columns = false;
    bool stays_stored = false;
    for (unsigned i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        needs_all_columns |= step->kind->needs_all_columns && !choice.fields;
        computes |= step->kind->computes;
        stays_stored |= step->kind->wish == WISH_STORED;
        if (step->kind->prepare)
            step->kind->prepare(step, &choice);
    }
    if (needs_all_columns)
        choice.fields = NULL;
    /* An array type adds axes, so a slice would not mean the same of the dataset's own shape. */
    const Description *description = &subject->object->description;
    Picks first;
    if (steps->len > 0 && g_array_index(steps, Step, 0).kind == &slice_step && description->type &&
        description->type->class != TYPE_ARRAY &&
        step_picks(&g_array_index(steps, Step, 0), &description->shape, &first, &(Error){0}))
        choice.needed = &first.slab;
    Array *array = computes && !stays_stored
                       ? open_to_compute(job, subject, &choice, sources, error)
                       : subject_open_array(job, subject, &choice, sources, error);
    return apply_all(job, subject, steps, array, sources, error);
}

static bool respell(GArray *steps) {
    bool has_changed = false;
    for (unsigned i = 0; i < steps->len; i++) {
        Step *step = &g_array_index(steps, Step, i);
        has_changed |= step->kind->respell && step->kind->respell(step);
    }
    return has_changed;
}

static Array *open_and_apply(Job *job, const Subject *subject, GArray *steps, bool computes,
                             SourceSet *sources, Error *error) {
    Array *array = open_as_spelled(job, subject, steps, computes, sources, error);
    if (array || error->code != ENOENT || !respell(steps))
        return array;
    return open_as_spelled(job, subject, steps, computes, sources, error);
}

static Array *parse_and_apply(Job *job, const Subject *subject, const char *text, bool computes,
                              SourceSet *sources, Error *error) {
    g_autoptr(GArray) steps = parse_any(text, error);
    g_autoptr(Subject) start = steps ? subject_for(job, subject, steps, error) : NULL;
    return start ? open_and_apply(job, start, steps, computes, sources, error) : NULL;
}

Array *steps_apply(Job *job, const Subject *subject, const char *text, SourceSet *sources,
                   Error *error) {
    return parse_and_apply(job, subject, text, false, sources, error);
}

Array *steps_apply_to_compute(Job *job, const Subject *subject, const char *text,
                              SourceSet *sources, Error *error) {
    return parse_and_apply(job, subject, text, true, sources, error);
}

static bool has_same_shape(const Array *a, const Array *b) {
    return a->shape.rank == b->shape.rank &&
           memcmp(a->shape.dims, b->shape.dims, a->shape.rank * sizeof *a->shape.dims) == 0;
}

Array *steps_apply_to_stored(Job *job, const Subject *subject, const char *text, SourceSet *sources,
                             Error *error) {
    g_autoptr(GArray) steps = parse_any(text, error);
    g_autoptr(Subject) shown = steps ? subject_for(job, subject, steps, error) : NULL;
    if (!shown)
        return NULL;
    if (shown->object->description.kind == OBJECT_GROUP)
        return fail_null(error, ENOENT,
                         "its values are stored in several datasets, so it has no raw view");
    g_autoptr(Subject) stored = subject_as_stored(shown);
    bool acts = false;
    for (unsigned i = 0; i < steps->len; i++)
        acts |= g_array_index(steps, Step, i).kind->apply != NULL;
    if (!shown->convention || !acts)
        return open_and_apply(job, stored, steps, false, sources, error);
    g_autoptr(Array) meant = subject_open_array(job, shown, &(ColumnChoice){0}, sources, error);
    g_autoptr(Array) bytes =
        meant ? subject_open_array(job, stored, &(ColumnChoice){0}, sources, error) : NULL;
    if (!bytes)
        return NULL;
    if (subject_has_other_axes(shown) || !has_same_shape(meant, bytes))
        return fail_null(
            error, ENOENT,
            "its stored axes differ from those shown; start the steps of a raw view with @stored");
    return apply_all(job, stored, steps,
                     meant->labels ? array_with_labels(bytes, meant->labels, error)
                                   : shared_ref(bytes),
                     sources, error);
}

bool steps_name_axis(const char *text) {
    g_autoptr(GArray) steps = parse_any(text, &(Error){0});
    for (unsigned i = 0; steps && i < steps->len; i++)
        if (g_array_index(steps, Step, i).kind == &label_step)
            return true;
    return false;
}

bool steps_show_name(const char *text) {
    g_autoptr(GArray) steps = parse_any(text, &(Error){0});
    for (unsigned i = 0; steps && i < steps->len; i++)
        if (g_array_index(steps, Step, i).kind->shows_name)
            return true;
    return false;
}
