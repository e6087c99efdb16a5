/* The steps that sum values up, as numbers or in a picture: @stats, @log and @gray. */
#include "h5mount/labels.h"
#include "h5mount/pass.h"
#include "steps.h"

static Array *apply_stats(const StepInput *input, const Step *step G_GNUC_UNUSED, Error *error) {
    input->selection->schema.is_derived = true;
    input->selection->schema.shows_indices = false;
    return array_statistics(input->array, input->subject->name, input->key, error);
}

static Array *apply_log(const StepInput *input, const Step *step G_GNUC_UNUSED,
                        Error *error G_GNUC_UNUSED) {
    input->selection->schema.is_logarithmic = true;
    return shared_ref(input->array);
}

static Array *apply_gray(const StepInput *input, const Step *step G_GNUC_UNUSED,
                         Error *error G_GNUC_UNUSED) {
    input->selection->schema.wants_grey = true;
    return shared_ref(input->array);
}

const StepKind stats_step = {.word = "stats",
                             .computes = true,
                             .mixes_rows = true,
                             .shows_name = true,
                             .needs_all_columns = true,
                             .summarises = true,
                             .apply = apply_stats};
const StepKind log_step = {.word = "log", .apply = apply_log};
const StepKind gray_step = {.word = "gray", .apply = apply_gray};
