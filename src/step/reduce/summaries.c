/* The steps that sum all of the values up in a small table: @stats and @hist. */
#include "h5mount/compose.h"
#include "reducing.h"

#include <errno.h>

#define DEFAULT_BINS 10
#define MOST_BINS MIB

static Array *summarised_values(Binding *binding, const Step *step, Error *error) {
    if (binding->asked.groupings->len > 0)
        return fail_null(error, ENOENT, "@%s takes no @by or @per",
                         step->word ? step->word : step->text);
    note_computed(binding, false);
    binding->hides_labels = false;
    return shown_values(binding, error);
}

/* The one variable of a table that @fields has left has its own name, also in a join. */
static const char *title_of(const Binding *binding, const Step *step) {
    const Step *first = question_step(binding->question, 0);
    bool is_table =
        binding->value->schema.has_fields || binding->value->array->type->class == TYPE_COMPOUND;
    for (; is_table && step > first && step[-1].kind->effect < EFFECT_WIDEN; step--)
        for (char **item = step[-1].kind == &fields_step ? step[-1].items : NULL; item && *item;
             item++)
            if (!item[1] || (strcmp(*item, "file") != 0 && strcmp(*item, "name") != 0))
                return *item;
    const Labels *labels = binding->value->array->labels;
    return (is_table || binding->subject->is_table) && labels && labels->value_name
               ? labels->value_name
               : binding->subject->name;
}

static bool bind_stats(Binding *binding, const Step *step, Error *error) {
    g_autofree char *title = g_strdup(title_of(binding, step));
    g_autoptr(Array) values = summarised_values(binding, step, error);
    return values && selection_take(binding->value,
                                    array_statistics(values, title, binding->value->key, error));
}

/* The one column of numbers that a table has, or NULL. */
static const Member *only_numbers(const Type *type) {
    const Member *found = NULL;
    unsigned count = 0;
    for (size_t i = 0; type->class == TYPE_COMPOUND && i < type->member_count; i++)
        if (operation_takes(REDUCE_SUM, type->members[i].type)) {
            found = &type->members[i];
            count++;
        }
    return count == 1 ? found : NULL;
}

static bool bind_histogram(Binding *binding, const Step *step, Error *error) {
    uint64_t bins = DEFAULT_BINS;
    if (step->items && (step->items[1] ||
                        !g_ascii_string_to_unsigned(*step->items, 10, 1, MOST_BINS, &bins, NULL)))
        return fail(error, ENOENT, "@hist= takes a number of bins from 1 to %d", (int)MOST_BINS);
    Schema *schema = &binding->value->schema;
    const char *name = title_of(binding, step) ?: "value";
    g_free(schema->binned);
    schema->binned = schema->units && *schema->units
                         ? g_strdup_printf("%s (%s)", name, schema->units)
                         : g_strdup(name);
    g_autoptr(Array) shown = summarised_values(binding, step, error);
    const Member *only = shown ? only_numbers(shown->type) : NULL;
    g_autoptr(Array) column = only ? array_member(shown, only, error) : shared_ref(shown);
    g_autoptr(Array) values = column && only && shown->labels
                                  ? array_with_labels(column, shown->labels, error)
                                  : shared_ref(column);
    if (values && !operation_takes(REDUCE_SUM, values->type))
        return fail(error, ENOENT, "@hist needs one column of numbers, which @fields= picks");
    const double *range = binding->asked.has_range ? binding->asked.range : NULL;
    binding->asked.has_range = false;
    return values && selection_take(binding->value, array_histogram(values, bins, range,
                                                                    binding->value->key, error));
}

const StepKind stats_step = {.word = "stats",
                             .effect = EFFECT_SUMMARISE,
                             .traits = COMPUTES | MIXES_ROWS | SHOWS_NAME,
                             .bind = bind_stats};
const StepKind histogram_step = {.words = (const char *const[]){"hist", NULL},
                                 .usage = "hist=BINS",
                                 .effect = EFFECT_SUMMARISE,
                                 .traits = COMPUTES | MIXES_ROWS,
                                 .bind = bind_histogram};
