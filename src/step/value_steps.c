/* The steps that change what each element shows: @fields=, @decoded, @index, @stored and
 * @interpreted. */
#include "condition.h"
#include "h5mount/convention.h"
#include "h5mount/labels.h"
#include "steps.h"

#define FIELDS_PREFIX "fields="

static bool parse_fields(const char *text, Step *step) {
    if (!g_str_has_prefix(text, FIELDS_PREFIX))
        return false;
    step->items = g_strsplit(text + strlen(FIELDS_PREFIX), ",", -1);
    for (char **name = step->items; *name; name++) {
        g_autofree char *escaped = *name;
        *name = step_unescape(escaped);
        for (char **earlier = step->items; earlier < name; earlier++)
            if (strcmp(*earlier, *name) == 0)
                return false;
    }
    return step->items[0];
}

/* A table takes this step first, because its columns decide its length. Taken again in its turn,
 * the step changes nothing. */
static void prepare_fields(const Step *step, ColumnChoice *choice) {
    if (!choice->fields)
        choice->fields = step->items;
}

static Array *apply_fields(const StepInput *input, const Step *step, Error *error) {
    Selection *selection = input->selection;
    Array *fields = selection_as_rows(input->job, selection, error)
                        ? array_fields(selection->array, step->items, error)
                        : NULL;
    if (fields && input->array->labels) {
        /* A coordinate is no part of the stored values, so it has no raw form. */
        g_autoptr(Array) stored = array_fields(input->array, step->items, &(Error){0});
        selection->schema.is_derived |= !stored;
    }
    return fields;
}

/* Each column of a table is decoded by its own attributes. */
static void prepare_decoded(const Step *step G_GNUC_UNUSED, ColumnChoice *choice) {
    choice->decoding = DECODE_BY_CF;
}

static Array *apply_decoded(const StepInput *input, const Step *step G_GNUC_UNUSED, Error *error) {
    g_autoptr(Array) decoded = input->subject->convention
                                   ? shared_ref(input->array)
                                   : array_decode(input->job, input->array, input->subject, error);
    if (!decoded)
        return NULL;
    if (input->array->labels && decoded->shape.rank < input->array->shape.rank)
        return fail_null(error, ENOENT, "@decoded joins characters, so it must come before @long");
    return g_steal_pointer(&decoded);
}

static Array *apply_index(const StepInput *input, const Step *step G_GNUC_UNUSED, Error *error) {
    if (input->array->origin_rank < input->array->shape.rank)
        return fail_null(error, ENOENT, "after a choice by label, the indices are not known");
    input->selection->schema.is_derived = input->selection->schema.shows_indices = true;
    return shared_ref(input->array);
}

const StepKind fields_step = {.parse = parse_fields,
                              .prepare = prepare_fields,
                              .usage = "fields=a,b",
                              .keeps_sieve = true,
                              .apply = apply_fields};
const StepKind decoded_step = {.word = "decoded",
                               .prepare = prepare_decoded,
                               .wish = WISH_RATHER_STORED,
                               .keeps_sieve = true,
                               .maps_values = true,
                               .apply = apply_decoded};
const StepKind index_step = {.word = "index", .apply = apply_index};

const StepKind stored_step = {.word = "stored", .wish = WISH_STORED};
const StepKind interpreted_step = {.word = "interpreted", .wish = WISH_INTERPRETED};
