/* The steps that lay the same values out in other lines: @long, @wide and @header. */
#include "h5mount/labels.h"
#include "steps.h"

static Array *as_text_only(Array *array) {
    if (array)
        array->is_text_only = true;
    return array;
}

static Array *apply_long(const StepInput *input, const Step *step G_GNUC_UNUSED, Error *error) {
    return as_text_only(input->array->labels ? array_alias(input->array)
                                             : array_with_indices(input->array, error));
}

static Array *apply_wide(const StepInput *input, const Step *step G_GNUC_UNUSED, Error *error) {
    return as_text_only(array_as_wide(input->job, input->array, error));
}

static Array *apply_header(const StepInput *input, const Step *step G_GNUC_UNUSED,
                           Error *error G_GNUC_UNUSED) {
    return as_text_only(array_with_title(input->array, input->subject->name));
}

const StepKind long_step = {.word = "long", .needs_all_columns = true, .apply = apply_long};
const StepKind wide_step = {
    .word = "wide", .wish = WISH_INTERPRETED, .needs_all_columns = true, .apply = apply_wide};
const StepKind header_step = {.word = "header", .shows_name = true, .apply = apply_header};
