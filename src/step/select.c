/* Applies the steps of a selection, each of which yields another array. */
#include "h5mount/convention.h"
#include "h5mount/labels.h"
#include "h5mount/settings.h"
#include "member_choice.h"
#include "naming.h"

static GArray *parse_any(const char *text, Error *error) {
    return text ? steps_parse(text, error) : g_array_new(false, false, sizeof(Step));
}

static bool is_choice(const Step *step, const Array *array) {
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
           is_choice(step, selection.array);
}

/* The bounds of a time axis mean instants, of which there is no picture. */
static bool means_numbers(Job *job, const Subject *meant) {
    g_auto(SourceSet) sources = {0};
    g_auto(Selection) selection = {0};
    return !subject_open(job, meant, &(ColumnChoice){0}, &sources, &selection, &(Error){0}) ||
           !type_has_ticks(type_resolved(selection.array->type));
}

static bool open_and_apply(Job *job, const Subject *subject, GArray *steps, bool computes,
                           SourceSet *sources, Selection *selection, Error *error);

/* A mean over a latitude must be the same with and without -i. `last` is the position of a step. */
static bool weighs_when_interpreted(Job *job, const Subject *subject, const GArray *steps,
                                    unsigned last) {
    Error failure = {0};
    g_autoptr(Subject) meant = g_strcmp0(g_array_index(steps, Step, last).word, "mean") == 0 &&
                                       !subject->is_table && !subject_is_made(subject)
                                   ? subject_interpreted(job, subject, &failure)
                                   : NULL;
    if (!meant || !meant->convention || subject_has_other_axes(meant))
        return false;
    g_autoptr(GArray) first = g_array_new(false, false, sizeof(Step));
    g_array_append_vals(first, steps->data, last + 1);
    g_auto(SourceSet) sources = {0};
    g_auto(Selection) selection = {0};
    Job unhurried = *job;
    unhurried.allowance = NULL;
    if (open_and_apply(&unhurried, meant, first, true, &sources, &selection, &failure))
        return selection.schema.is_weighted;
    /* A plain mean must not stand in for one whose latitude cannot be read. */
    return is_transient(&failure) || (failure.code != ENOENT && subject_has_cf_axes(meant));
}

/* A group has values only by a convention. As stored, the nearest thing is its table. */
static Subject *form_for(Job *job, const Subject *subject, const GArray *steps, ValueForm form,
                         Error *error) {
    Wish wish = WISH_NONE;
    bool computes = form == FORM_COMPUTED;
    for (unsigned i = 0; i < steps->len; i++) {
        wish = MAX(wish, g_array_index(steps, Step, i).wish);
        if (wish < WISH_INTERPRETED &&
            (chooses_when_interpreted(job, subject, &g_array_index(steps, Step, i)) ||
             ((wish == WISH_RATHER_STORED || !subject->is_interpreted) &&
              weighs_when_interpreted(job, subject, steps, i))))
            wish = WISH_INTERPRETED;
        computes |= form != FORM_STORED && g_array_index(steps, Step, i).kind->computes;
    }
    if (subject->is_join)
        return wish == WISH_STORED ? fail_null(error, ENOENT,
                                               "a join has no stored form, since each member is "
                                               "read by its own attributes")
                                   : shared_ref(subject);
    bool is_group = subject_is_spread(subject) && !subject->is_table;
    if (wish == WISH_STORED || (wish == WISH_RATHER_STORED && !is_group)) {
        g_autoptr(Subject) stored = subject_as_stored(subject);
        return is_group ? subject_of_table(stored) : g_steal_pointer(&stored);
    }
    bool interprets = is_group || wish == WISH_INTERPRETED ||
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

static Subject *subject_for(Job *job, const Subject *subject, const GArray *steps, ValueForm form,
                            Error *error) {
    g_autoptr(Subject) start = form_for(job, subject, steps, form, error);
    for (unsigned i = 0; start && i < steps->len; i++)
        if (g_array_index(steps, Step, i).kind->opens_others)
            return subject_in_its_place(start);
    return g_steal_pointer(&start);
}

Subject *steps_subject(Job *job, const Subject *subject, const char *text, ValueForm form,
                       Error *error) {
    g_autoptr(GArray) steps = parse_any(text, error);
    return steps ? subject_for(job, subject, steps, form, error) : NULL;
}

/* The labels of a sparse matrix hold its entries, so they would bring the old values back. */
static bool keep_labels(Selection *selection, const Labels *labels, Error *error) {
    return !labels || labels->sparse || selection->array->labels ||
           selection_take(selection, array_with_labels(selection->array, labels, error));
}

static bool apply_all(Job *job, const Subject *subject, const GArray *steps, SourceSet *sources,
                      Selection *selection, Error *error) {
    if (!source_set_check(sources, error))
        return false;
    Key key =
        steps->len > 0 ? key_with_key(subject->key, source_set_finish(sources)) : subject->key;
    key = key_with_text(key, subject->name ? subject->name : "");
    /* A later step can change how the subject is opened, so every key names all the steps. */
    for (unsigned i = 0; i < steps->len; i++)
        key = key_with_key(key, g_array_index(steps, Step, i).key);
    bool is_whole = true;
    for (unsigned i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        g_auto(GStrv) parts =
            is_choice(step, selection->array) ? g_strsplit(step->text, ",", -1) : NULL;
        Step as_choice = {.kind = &label_step, .items = parts};
        step = parts ? &as_choice : step;
        if (!step->kind->apply)
            continue;
        if (!step->kind->keeps_sieve && !selection_count(job, selection, error))
            return false;
        g_autoptr(Array) before = shared_ref(selection->array);
        const Step *all = (const Step *)steps->data;
        StepInput input = {job,     subject,  before,      selection,       key_with_number(key, i),
                           sources, is_whole, all + i + 1, all + steps->len};
        bool is_applied = selection_take(selection, step->kind->apply(&input, step, error));
        /* Even why it failed must not be told to a caller who may not read what it opened. */
        if (step->kind->opens_others && !source_set_check(sources, error))
            return false;
        if (step->kind->opens_others)
            key = key_with_key(key, source_set_finish(sources));
        is_whole &= step->kind->maps_values || step->kind->opens_others;
        if (!is_applied ||
            (step->kind->maps_values && !keep_labels(selection, before->labels, error)))
            return false;
        selection->schema.is_derived |= step->kind->maps_values;
    }
    return !selection->schema.group_key ||
           fail(error, ENOENT, "@by and @per need a reduction after them, such as @mean or @count");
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
static const Slab *part_needed(const Subject *subject, const GArray *steps, SlicePicks *picks) {
    const Description *description = subject_description(subject);
    const Step *step = (const Step *)steps->data;
    unsigned left = steps->len;
    for (; left > 0 && !step->kind->apply && !step->kind->prepare; left--)
        step++;
    return left > 0 && step->kind == &slice_step && description->type &&
                   description->type->class != TYPE_ARRAY &&
                   step_picks(step, &description->shape, picks, &(Error){0})
               ? &picks->slab
               : NULL;
}

static bool open_and_apply(Job *job, const Subject *subject, GArray *steps, bool computes,
                           SourceSet *sources, Selection *selection, Error *error) {
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    ColumnChoice choice = {.keys = keys};
    g_autoptr(GArray) members G_GNUC_UNUSED =
        subject->is_join ? steps_take_members(steps, &choice) : NULL;
    bool needs_all_columns = false;
    bool stays_stored = false;
    for (unsigned i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        needs_all_columns |= step->kind->needs_all_columns && !choice.fields;
        computes |= step->kind->computes;
        stays_stored |= step->kind->wish == WISH_STORED;
        if (step->word)
            g_ptr_array_add(keys, g_strdup(step->word));
        if (step->kind->prepare)
            step->kind->prepare(step, &choice);
    }
    if (needs_all_columns)
        choice.fields = NULL;
    SlicePicks first;
    choice.needed = part_needed(subject, steps, &first);
    computes &= !stays_stored;
    choice.decoding = MAX(choice.decoding, computes ? DECODE_MARKED : choice.decoding);
    bool is_open = (computes ? subject_open_decoded : subject_open)(job, subject, &choice, sources,
                                                                    selection, error);
    return source_set_check(sources, error) && is_open &&
           apply_all(job, subject, steps, sources, selection, error);
}

static bool has_same_shape(const Array *a, const Array *b) {
    return a->shape.rank == b->shape.rank &&
           memcmp(a->shape.dims, b->shape.dims, a->shape.rank * sizeof *a->shape.dims) == 0;
}

static bool apply_to_stored(Job *job, const Subject *shown, GArray *steps, SourceSet *sources,
                            Selection *selection, Error *error) {
    if (subject_is_spread(shown))
        return fail(error, ENOENT,
                    "its values are stored in several datasets, so it has no raw view");
    g_autoptr(Subject) stored = subject_as_stored(shown);
    bool acts = false;
    for (unsigned i = 0; i < steps->len; i++)
        acts |= g_array_index(steps, Step, i).kind->apply != NULL;
    if (!shown->convention || !acts)
        return open_and_apply(job, stored, steps, false, sources, selection, error);
    g_auto(Selection) meant = {0};
    SlicePicks first;
    ColumnChoice choice = {.needed = part_needed(stored, steps, &first)};
    if (!subject_open(job, shown, &choice, sources, &meant, error) ||
        !subject_open(job, stored, &choice, sources, selection, error))
        return false;
    if (subject_has_other_axes(shown) || !has_same_shape(meant.array, selection->array))
        return fail(
            error, ENOENT,
            "its stored axes differ from those shown; start the steps of a raw view with @stored");
    const Labels *labels = meant.array->labels;
    return (!labels ||
            selection_take(selection, array_with_labels(selection->array, labels, error))) &&
           apply_all(job, stored, steps, sources, selection, error);
}

bool steps_select(Job *job, const Subject *subject, const char *text, ValueForm form,
                  SourceSet *sources, Selection *selection, Error *error) {
    g_autoptr(GArray) steps = parse_any(text, error);
    g_autoptr(Subject) start = steps ? subject_for(job, subject, steps, form, error) : NULL;
    if (start && form == FORM_COMPUTED &&
        !subject_describe_picture(job, start, sources, &selection->schema, error))
        return false;
    return start &&
           (form == FORM_STORED ? apply_to_stored(job, start, steps, sources, selection, error)
                                : open_and_apply(job, start, steps, form == FORM_COMPUTED, sources,
                                                 selection, error));
}

Array *steps_apply(Job *job, const Subject *subject, const char *text, ValueForm form,
                   SourceSet *sources, Error *error) {
    g_auto(Selection) selection = {0};
    return steps_select(job, subject, text, form, sources, &selection, error) &&
                   selection_count(job, &selection, error)
               ? g_steal_pointer(&selection.array)
               : NULL;
}

bool steps_name_axis(const char *text) {
    g_autoptr(GArray) steps = parse_any(text, &(Error){0});
    for (unsigned i = 0; steps && i < steps->len; i++)
        if (g_array_index(steps, Step, i).kind == &label_step || g_array_index(steps, Step, i).word)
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
