/* The steps that say what the values are: @stored, @decoded and @interpreted, which form.c heeds
 * as it opens the subject, and @with=time,channels.name:1. */
#include "h5mount/binding.h"
#include "h5mount/convention.h"

#include <errno.h>

static void prepare_decoded(const Step *step G_GNUC_UNUSED, ColumnChoice *choice) {
    choice->decoding = DECODE_BY_CF;
}

static bool bind_form(Binding *binding, const Step *step, Error *error) {
    Selection *value = binding->value;
    if (value->schema.is_computed && step->kind != &interpreted_step)
        return fail(error, ENOENT,
                    "@%s says what is computed with, so it must come before any reduction or "
                    "choice by value",
                    step->text);
    value->schema.is_derived |= step->kind == &decoded_step;
    if (step->kind != &decoded_step || !type_is_string(value->array->type) ||
        binding->subject->convention || binding->question->is_member)
        return true;
    /* Characters are joined along what is the last axis now. */
    g_autoptr(Array) decoded = array_decode(binding->job, value->array, binding->subject, error);
    const Labels *labels = value->array->labels;
    if (decoded && labels && decoded->shape.rank < value->array->shape.rank)
        return fail(error, ENOENT, "@decoded joins characters, so it must come before @long");
    return decoded && selection_take(value, labels ? array_with_labels(decoded, labels, error)
                                                   : shared_ref(decoded));
}

static bool parse_with(const char *text G_GNUC_UNUSED, Step *step) {
    return step->items;
}

static Neighbour neighbour_of(const char *item) {
    const char *colon = strrchr(item, ':');
    uint64_t axis = 0;
    bool has_axis = colon && g_ascii_string_to_unsigned(colon + 1, 10, 0, INT_MAX, &axis, NULL);
    g_autofree char *escaped = has_axis ? g_strndup(item, (size_t)(colon - item)) : g_strdup(item);
    return (Neighbour){step_unescape(escaped), has_axis ? (int)axis : -1};
}

static bool bind_with(Binding *binding, const Step *step, Error *error) {
    Selection *value = binding->value;
    /* After @::-1 the lengths would still fit, and every label would be wrong. */
    if (!binding->is_whole || value->schema.is_turned)
        return fail(error, ENOENT, "@with labels the whole dataset, so put it first");
    size_t count = g_strv_length(step->items);
    /* Bounded by the length of a name. */
    g_autofree Neighbour *wanted = g_new(Neighbour, count);
    for (size_t i = 0; i < count; i++)
        wanted[i] = neighbour_of(step->items[i]);
    value->schema.is_derived = true;
    Array *array = array_with_neighbours(binding->job, value->array, binding->subject, wanted,
                                         count, binding->sources, error);
    for (size_t i = 0; i < count; i++)
        g_free(wanted[i].name);
    selection_take(value, array);
    /* Even why it failed must not be told to a caller who may not read what it opened. */
    if (!source_set_check(binding->sources, error))
        return false;
    value->key = key_with_key(value->key, source_set_finish(binding->sources));
    return array;
}

const StepKind decoded_step = {.word = "decoded",
                               .prepare = prepare_decoded,
                               .basis = BASIS_RATHER_STORED,
                               .traits = KEEPS_SIEVE,
                               .bind = bind_form};
const StepKind stored_step = {
    .word = "stored", .basis = BASIS_STORED, .traits = KEEPS_SIEVE, .bind = bind_form};
const StepKind interpreted_step = {
    .word = "interpreted", .basis = BASIS_INTERPRETED, .traits = KEEPS_SIEVE, .bind = bind_form};
/* It counts as mixing rows because it goes by lengths, which differ while a writer adds to them. */
const StepKind with_step = {.words = (const char *const[]){"with", NULL},
                            .parse = parse_with,
                            .usage = "with=NAME",
                            .basis = BASIS_INTERPRETED,
                            .effect = EFFECT_ON_WHOLE,
                            .traits = MIXES_ROWS | SHOWS_NAME | NEEDS_ALL_COLUMNS | OPENS_OTHERS,
                            .bind = bind_with};
