/* The steps that lay the same values out in other lines: @long, @wide and @header. */
#include "h5mount/labels.h"
#include "steps.h"

static bool has_lists(const Array *table) {
    const Type *type = table->type;
    for (size_t i = 0; type->class == TYPE_COMPOUND && i < type->member_count; i++)
        if (type->members[i].type->class == TYPE_SEQUENCE)
            return true;
    return false;
}

static Array *apply_long(const StepInput *input, const Step *step G_GNUC_UNUSED, Error *error) {
    Selection *selection = input->selection;
    selection->schema.is_derived = true;
    if (selection->schema.has_ragged_columns && !input->array->labels && has_lists(input->array))
        return selection_unnest(selection, input->key, error) ? shared_ref(selection->array) : NULL;
    return input->array->labels ? shared_ref(input->array)
                                : array_with_indices(input->array, error);
}

/* Its lines start with their labels, in place of any indices. */
static Array *apply_wide(const StepInput *input, const Step *step G_GNUC_UNUSED, Error *error) {
    input->selection->schema.is_derived = true;
    input->selection->schema.shows_indices = false;
    return array_as_wide(input->job, input->array, error);
}

static Array *apply_header(const StepInput *input, const Step *step G_GNUC_UNUSED,
                           Error *error G_GNUC_UNUSED) {
    input->selection->schema.is_derived = input->selection->schema.has_header = true;
    return shared_ref(input->array);
}

const StepKind long_step = {.word = "long", .needs_all_columns = true, .apply = apply_long};
const StepKind wide_step = {
    .word = "wide", .wish = WISH_INTERPRETED, .needs_all_columns = true, .apply = apply_wide};
const StepKind header_step = {
    .word = "header", .keeps_sieve = true, .shows_name = true, .apply = apply_header};
