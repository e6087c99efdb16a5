/* The steps that change what each element shows: @fields=, @decoded, @index, @stored and
 * @interpreted. */
#include "h5mount/labels.h"
#include "steps.h"

#define FIELDS_PREFIX "fields="

/* `%2C` and `%40` stand for the two characters that a name could not otherwise hold. */
static bool parse_fields(const char *text, Step *step) {
    if (!g_str_has_prefix(text, FIELDS_PREFIX))
        return false;
    step->items = g_strsplit(text + strlen(FIELDS_PREFIX), ",", -1);
    for (char **name = step->items; *name; name++) {
        GString *plain = g_string_new(*name);
        g_string_replace(plain, "%2C", ",", 0);
        g_string_replace(plain, "%40", "@", 0);
        g_free(*name);
        *name = g_string_free(plain, false);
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
    g_autoptr(Array) rows = array_as_rows(input->job, input->array, error);
    return rows ? array_fields(rows, step->items, error) : NULL;
}

/* Each column of a table is decoded by its own attributes. */
static void prepare_decoded(const Step *step G_GNUC_UNUSED, ColumnChoice *choice) {
    choice->is_decoded = true;
}

static Array *apply_decoded(const StepInput *input, const Step *step G_GNUC_UNUSED, Error *error) {
    g_autoptr(Array) decoded =
        input->subject->convention
            ? shared_ref(input->array)
            : array_decode(input->job, input->array, input->subject->object, error);
    Array *array = decoded ? array_alias(decoded) : NULL;
    if (array)
        array->is_text_only = true;
    return array;
}

static Array *apply_index(const StepInput *input, const Step *step G_GNUC_UNUSED, Error *error) {
    if (input->array->origin_rank < input->array->shape.rank)
        return fail_null(error, ENOENT, "after a choice by label, the indices are not known");
    Array *array = array_alias(input->array);
    array->is_text_only = array->is_labelled = true;
    return array;
}

const StepKind fields_step = {
    .parse = parse_fields, .prepare = prepare_fields, .apply = apply_fields};
const StepKind decoded_step = {.word = "decoded",
                               .prepare = prepare_decoded,
                               .wish = WISH_RATHER_STORED,
                               .apply = apply_decoded};
const StepKind index_step = {.word = "index", .apply = apply_index};

const StepKind stored_step = {.word = "stored", .wish = WISH_STORED};
const StepKind interpreted_step = {.word = "interpreted", .wish = WISH_INTERPRETED};
