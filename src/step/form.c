#include "form.h"

#include "h5mount/compose.h"
#include "h5mount/convention.h"
#include "h5mount/logical.h"
#include "h5mount/settings.h"
#include "naming.h"

#include <errno.h>

bool step_is_choice(const Step *step, const Array *array) {
    return step->word && step->items && has_axis_or_column(array, step->word);
}

/* A radar's `@range=0..5000` chooses by an axis that only its convention knows of. */
static bool chooses_when_interpreted(Job *job, const Subject *subject, const Step *step) {
    Error ignored;
    g_autoptr(Subject) meant =
        step->word && step->items && !subject->is_interpreted && !subject_is_made(subject)
            ? subject_interpreted(job, subject, &ignored)
            : NULL;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_ptr_array_add(keys, (char *)step->word);
    g_auto(SourceSet) sources = {0};
    g_auto(Selection) selection = {0};
    Job unhurried = *job;
    unhurried.allowance = NULL;
    return meant && meant->convention &&
           subject_open(&unhurried, meant, &(ColumnChoice){.keys = keys}, &sources, &selection,
                        &ignored) &&
           step_is_choice(step, selection.array);
}

/* The bounds of a time axis mean instants, of which there is no picture. */
static bool means_numbers(Job *job, const Subject *meant) {
    g_auto(SourceSet) sources = {0};
    g_auto(Selection) selection = {0};
    return !subject_open(job, meant, &(ColumnChoice){0}, &sources, &selection, &(Error){0}) ||
           !type_has_ticks(type_resolved(selection.array->type));
}

/* A group has values only by a convention. As stored, the nearest thing is its table. */
static Subject *form_for(Job *job, const Subject *subject, const GArray *steps, ValueForm form,
                         Error *error) {
    Basis basis = BASIS_ANY;
    bool computes = form == FORM_COMPUTED;
    for (unsigned i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        basis = MAX(basis, step->basis);
        if (basis < BASIS_INTERPRETED && chooses_when_interpreted(job, subject, step))
            basis = BASIS_INTERPRETED;
        computes |= form != FORM_STORED && step->kind->traits & COMPUTES;
    }
    if (subject->is_join)
        return basis == BASIS_STORED ? fail_null(error, ENOENT,
                                                 "a join has no stored form, since each member is "
                                                 "read by its own attributes")
                                     : shared_ref(subject);
    bool is_group = subject_is_spread(subject) && !subject->is_table;
    if (basis == BASIS_STORED || (basis == BASIS_RATHER_STORED && !is_group)) {
        g_autoptr(Subject) stored = subject_as_stored(subject);
        return is_group ? subject_of_table(stored) : g_steal_pointer(&stored);
    }
    bool interprets = is_group || basis == BASIS_INTERPRETED ||
                      (subject->is_table && job->mount->settings->interpret);
    if (interprets)
        return subject_interpreted(job, subject, error);
    /* A map needs its latitudes to be the right way up. */
    g_autoptr(Subject) meant = form == FORM_COMPUTED && subject_description(subject)->shape.rank > 1
                                   ? subject_interpreted(job, subject, error)
                                   : shared_ref(subject);
    if (!meant || (meant != subject && subject_has_cf_axes(meant) && means_numbers(job, meant)))
        return g_steal_pointer(&meant);
    return computes ? subject_unpacked(job, subject, error) : shared_ref(subject);
}

/* Weights and siblings are found beside the subject, as the datasets of @with are. */
Subject *subject_in_form(Job *job, const Subject *subject, const GArray *steps, ValueForm form,
                         Error *error) {
    g_autoptr(Subject) start = form_for(job, subject, steps, form, error);
    for (unsigned i = 0; start && i < steps->len; i++)
        if (g_array_index(steps, Step, i).kind->traits & OPENS_OTHERS)
            return subject_in_its_place(start);
    return g_steal_pointer(&start);
}

Subject *steps_subject(Job *job, const Subject *subject, const char *text, ValueForm form,
                       Error *error) {
    g_autoptr(GArray) steps = steps_parse(text, error);
    return steps ? subject_in_form(job, subject, steps, form, error) : NULL;
}

/* Whether the values are still those of one dataset, so that its attributes speak of them. */
static bool has_stored_values(const Subject *subject, const Array *array) {
    const Type *stored = subject_description(subject)->type;
    stored = stored && !subject->is_table ? type_unfold(stored, &(Shape){0}) : NULL;
    return stored && (!subject->convention || type_equal(stored, array->type));
}

/* Values are decoded before the first step, while it is still plain which are the dataset's. A
 * table decodes its own columns. */
static Array *decode_to_compute(Job *job, const Subject *subject, const ColumnChoice *choice,
                                const Array *stored, Error *error) {
    g_autoptr(Array) array = shared_ref(stored);
    if (!has_stored_values(subject, array))
        return g_steal_pointer(&array);
    /* @decoded can join only characters that are not yet masked. */
    if (choice->decoding == DECODE_BY_CF && type_is_string(array->type))
        return g_steal_pointer(&array);
    g_autoptr(Array) decoded = array_decode_values(job, array, subject, choice->decoding, error);
    if (!decoded && !is_transient(error))
        return fail_null_on_lie(error, "%s", error->text);
    return decoded && array->labels && !decoded->labels
               ? array_with_labels(decoded, array->labels, error)
               : g_steal_pointer(&decoded);
}

bool subject_open_decoded(Job *job, const Subject *subject, const ColumnChoice *choice,
                          SourceSet *sources, Selection *selection, Error *error) {
    return subject_open(job, subject, choice, sources, selection, error) &&
           selection_take(selection,
                          decode_to_compute(job, subject, choice, selection->array, error));
}

/* The part that a leading slice takes, which lies in `picks`; or NULL. An array type adds axes, so
 * there a slice would not mean the same of the dataset's own shape. */
static const Slab *part_needed(const Subject *subject, const Question *question,
                               SlicePicks *picks) {
    const Description *description = subject_description(subject);
    unsigned first = 0;
    while (first < question->count && question_step(question, first)->kind->effect == EFFECT_NONE &&
           question_step(question, first)->kind != &long_step)
        first++;
    return first < question->count && !question->is_member &&
                   question_step(question, first)->kind == &slice_step && description->type &&
                   description->type->class != TYPE_ARRAY &&
                   step_picks(question_step(question, first), &description->shape, picks,
                              &(Error){0})
               ? &picks->slab
               : NULL;
}

/* `siblings` gets the names by which steps choose before any makes other values. */
static void prepare(const Question *question, ColumnChoice *choice, GPtrArray *siblings) {
    bool needs_all_columns = false;
    bool computes = question->form == FORM_COMPUTED || question->is_member;
    bool stays_stored = question->form == FORM_STORED;
    bool has_own_values = true;
    for (unsigned i = 0; i < question->steps->len; i++) {
        const Step *step = question_step(question, i);
        needs_all_columns |= step->kind->traits & (NEEDS_ALL_COLUMNS | COMPUTES) && !choice->fields;
        computes = computes || step->kind->traits & COMPUTES;
        stays_stored |= step->basis == BASIS_STORED;
        has_own_values &= step->kind->effect < EFFECT_WIDEN;
        if (step->word)
            g_ptr_array_add(choice->keys, g_strdup(step->word));
        unsigned known = choice->keys->len;
        if (step->kind->prepare)
            step->kind->prepare(step, choice);
        for (; has_own_values && !stays_stored && known < choice->keys->len; known++)
            g_ptr_array_add(siblings, choice->keys->pdata[known]);
    }
    choice->fields = needs_all_columns ? NULL : choice->fields;
    choice->decoding =
        MAX(choice->decoding, computes && !stays_stored ? DECODE_MARKED : DECODE_NOTHING);
    choice->wants_weights &= !stays_stored;
}

static bool open_as(Binding *binding, const Subject *subject, const ColumnChoice *choice,
                    Error *error) {
    selection_clear(binding->value);
    return subject_open_decoded(binding->job, subject, choice, binding->sources, binding->value,
                                error);
}

/* A member that has some of the columns that are named takes part with those. If they do not make
 * a table, that is a fault. */
static bool open_own_columns(Binding *binding, ColumnChoice choice, Error *error) {
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (char *const *wanted = choice.fields; *wanted; wanted++) {
        char *alone[] = {*wanted, NULL};
        ColumnChoice one = choice;
        one.fields = alone;
        if (open_as(binding, binding->subject, &one, error))
            g_ptr_array_add(own, *wanted);
        else if (error->code != ENOENT)
            return false;
    }
    if (own->len == 0)
        return false;
    g_ptr_array_add(own, NULL);
    choice.fields = (char **)own->pdata;
    if (open_as(binding, binding->subject, &choice, error))
        return true;
    error->code = error->code == ENOENT ? EIO : error->code;
    return false;
}

/* A mean is the same with and without -i, so it takes the labels that only the convention knows. */
static bool borrow_weights(Binding *binding, const ColumnChoice *choice, Error *error) {
    g_autoptr(Subject) stored = subject_as_stored(binding->subject);
    g_autoptr(Subject) meant = subject_interpreted(binding->job, stored, error);
    g_auto(Selection) labelled = {0};
    if (!meant || !meant->convention || subject_has_other_axes(meant))
        return meant;
    if (!subject_open_decoded(binding->job, meant, choice, binding->sources, &labelled, error))
        return !is_transient(error) && (error->code == ENOENT || !subject_has_cf_axes(meant));
    EACH_COORDINATE (coordinate, labelled.array->labels)
        binding->hides_labels |=
            (coordinate->role == ROLE_WEIGHT || coordinate->sense == SENSE_LATITUDE) &&
            (binding->subject->is_table || type_is_number(type_resolved(labelled.array->type)));
    return !binding->hides_labels || selection_take(binding->value, shared_ref(labelled.array));
}

static bool add_siblings(Binding *binding, GPtrArray *names, Error *error) {
    Selection *value = binding->value;
    for (unsigned i = names->len; i-- > 0;)
        if (answers_to_name(value, names->pdata[i]) ||
            question_leaves_out(binding->question, names->pdata[i]))
            g_ptr_array_remove_index(names, i);
    g_ptr_array_add(names, NULL);
    return names->len == 1 || subject_is_made(binding->subject) || value->sieve ||
           selection_take(value,
                          array_with_siblings(binding->job, value->array, binding->subject,
                                              (char **)names->pdata, binding->sources, error));
}

static bool has_same_shape(const Array *a, const Array *b) {
    return a->shape.rank == b->shape.rank &&
           memcmp(a->shape.dims, b->shape.dims, a->shape.rank * sizeof *a->shape.dims) == 0;
}

/* The steps of a raw view go by what is shown, and take the same part of what is stored. */
static bool open_stored(Binding *binding, const ColumnChoice *choice, Error *error) {
    const Subject *shown = binding->subject;
    if (subject_is_spread(shown))
        return fail(error, ENOENT,
                    "its values are stored in several datasets, so it has no raw view");
    g_autoptr(Subject) stored = subject_as_stored(shown);
    bool acts = false;
    for (unsigned i = 0; i < binding->question->count; i++)
        acts |= question_step(binding->question, i)->kind->effect != EFFECT_NONE;
    g_auto(Selection) meant = {0};
    if (!open_as(binding, stored, choice, error))
        return false;
    if (!shown->convention || !acts)
        return true;
    if (!subject_open(binding->job, shown, &(ColumnChoice){.needed = choice->needed},
                      binding->sources, &meant, error))
        return false;
    if (subject_has_other_axes(shown) || !has_same_shape(meant.array, binding->value->array))
        return fail(
            error, ENOENT,
            "its stored axes differ from those shown; start the steps of a raw view with @stored");
    const Labels *labels = meant.array->labels;
    return !labels ||
           selection_take(binding->value, array_with_labels(binding->value->array, labels, error));
}

/* Under @each the elements of a plain array say where they were. */
static bool label_member(Binding *binding, const ColumnChoice *choice, Error *error) {
    Selection *value = binding->value;
    const Array *array = value->array;
    if (choice->decoding == DECODE_BY_CF && type_is_string(array->type) &&
        !binding->subject->convention &&
        !selection_take(value, array_decode(binding->job, array, binding->subject, error)))
        return false;
    array = value->array;
    if (array->labels && array->labels->value_name && binding->question->is_anonymous) {
        g_autoptr(Labels) labels = labels_copy(array->labels);
        g_free(labels->value_name);
        labels->value_name = g_strdup("value");
        return selection_take(value, array_with_labels(array, labels, error));
    }
    if (array->labels || !binding->question->outer || array_is_table(array))
        return true;
    g_autoptr(Array) numbered = array_renumbered(array);
    return selection_take(value, array_with_indices(numbered, error));
}

bool binding_open(Binding *binding, Question *question, Error *error) {
    const Subject *subject = binding->subject;
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) siblings = g_ptr_array_new();
    SlicePicks first;
    ColumnChoice choice = {
        .keys = keys, .needed = part_needed(subject, question, &first), .question = question};
    prepare(question, &choice, siblings);
    /* A table lacks a column that it does not have, so only a group's is asked for just some. */
    if (question->is_member && !subject->is_table && !subject->is_join)
        choice.fields = NULL;
    if (question->form == FORM_STORED)
        return open_stored(binding, &choice, error);
    if (!open_as(binding, subject, &choice, error) &&
        !(error->code == ENOENT && question->is_member && subject->is_table && choice.fields &&
          choice.fields[1] && open_own_columns(binding, choice, error)))
        return false;
    if (subject->is_join)
        return true;
    for (unsigned i = 0; i < question->steps->len; i++)
        if (question_step(question, i)->kind == &with_step)
            g_ptr_array_set_size(siblings, 0);
    bool lacks_weights =
        choice.wants_weights && !binding->value->array->labels && !question->is_member &&
        (subject->is_table ? choice.fields != NULL
                           : !subject_is_spread(subject) && !subject_is_made(subject));
    return (!lacks_weights || borrow_weights(binding, &choice, error)) &&
           (!question->is_member || label_member(binding, &choice, error)) &&
           add_siblings(binding, siblings, error);
}
