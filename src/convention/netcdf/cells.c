/* Times that stand for a span: those that have bounds, and over which `cell_methods` says that a
 * variable was summed up in some way. */
#include "variable.h"

/* The word in a text like `area: time: mean (interval: 1 hr)`, or NULL. Of several the last counts,
 * since it made the cells. */
static const char *method_along(Study *study, const Variable *variable, const Variable *time) {
    const char *method = NULL;
    bool is_named = false;
    for (const char *at = study_text(study, variable->dataset, "cell_methods"); at && *at;) {
        size_t length = strcspn(at, " \t\n,:(");
        const char *word = study_own(study, g_strndup(at, length), g_free);
        at += *at == '(' ? strcspn(at, ")") : MAX(length, 1);
        if (length > 0 && at[strspn(at, " ")] == ':') {
            is_named |= strcmp(word, time->name) == 0 ||
                        (strcmp(word, "time") == 0 && variable_sense(study, time) == SENSE_TIME);
        } else if (length > 0 && is_named) {
            method = word;
            is_named = false;
        }
    }
    return method;
}

/* The records have the two bounds, and then the stamp if it has their scale. A cell whose bounds
 * are missing is no more than its stamp. */
static bool to_cells(const void *unused G_GNUC_UNUSED, const Batch *batch,
                     Error *error G_GNUC_UNUSED) {
    const Member *members = batch->from->members;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t ticks[] = {MISSING_TICKS, MISSING_TICKS, MISSING_TICKS};
        for (size_t k = 0; k < batch->from->member_count; k++) {
            Datum datum = datum_resolve(
                members[k].type, batch->in + i * batch->from->size + members[k].offset, NULL);
            if (datum.type)
                memcpy(&ticks[k], datum.data, sizeof *ticks);
        }
        if (ticks[0] == MISSING_TICKS || ticks[1] == MISSING_TICKS)
            ticks[0] = ticks[1] = ticks[2];
        int64_t cell[] = {MIN(ticks[0], ticks[1]), MAX(ticks[0], ticks[1])};
        memcpy(batch->out + i * sizeof cell, cell, sizeof cell);
    }
    return true;
}

/* In seconds, so that the members of a join agree whatever their ticks. */
static bool to_lengths(const void *unused G_GNUC_UNUSED, const Batch *batch,
                       Error *error G_GNUC_UNUSED) {
    double in_second = (double)ticks_in_second(batch->from->members[0].type->time.decimals);
    for (size_t i = 0; i < batch->count; i++) {
        int64_t cell[2];
        memcpy(cell, batch->in + i * sizeof cell, sizeof cell);
        double length = (double)((__int128)cell[1] - cell[0]) / in_second;
        memcpy(batch->out + i * sizeof length, &length, sizeof length);
    }
    return true;
}

/* NULL unless it has bounds that are instants. */
static Array *open_cells(Study *study, const Variable *time) {
    Array *stamps = variable_open(study, time);
    const Subject *dataset =
        find_variable(study, time->dataset->parent, study_text(study, time->dataset, "bounds"));
    Array *bounds = dataset ? variable_open(study, variable_of(study, dataset)) : NULL;
    if (!stamps || !bounds || type_resolved(stamps->type)->class != TYPE_INSTANT ||
        type_resolved(bounds->type)->class != TYPE_INSTANT ||
        bounds->shape.rank != time->rank + 1 || bounds->shape.dims[time->rank] != 2 ||
        memcmp(bounds->shape.dims, stamps->shape.dims, time->rank * sizeof(uint64_t)) != 0)
        return NULL;
    const Type *instant = type_resolved(bounds->type);
    g_autoptr(Type) type = type_new(TYPE_COMPOUND, 0);
    g_auto(Columns) columns = {0};
    for (unsigned side = 0; side < 2; side++) {
        const char *name = side ? "end" : "start";
        type_append_member(type, name, instant);
        study_add_column(study, &columns, name,
                         MAKE(study, array_narrow(bounds, time->rank, (Span){side, 1, 1}, false)));
    }
    if (type_equal(instant, type_resolved(stamps->type)))
        study_add_column(study, &columns, "stamp", stamps);
    Array *records = MAKE(study, columns_join(&columns, &stamps->shape, study->error));
    study->has_failed = study->has_failed || !type_finish(type, study->error);
    return MAKE(study, array_convert(records, type, to_cells, NULL));
}

void add_time_cells(Study *study, Labels *labels, const GPtrArray *variables,
                    const Variable *time) {
    Coordinate cells = {.name = (char *)time->name, .role = ROLE_CELLS};
    if (!(study->wants_weights || (study->keys && study->keys->len > 0)) ||
        !study_has(study, time->dataset, "bounds"))
        return;
    g_autoptr(GPtrArray) means = g_ptr_array_new();
    unsigned binned = 0;
    for (unsigned i = 0; i < variables->len; i++) {
        const Variable *variable = variables->pdata[i];
        const char *method = method_along(study, variable, time);
        binned += method && g_ascii_strcasecmp(method, "point") != 0;
        if (study->wants_weights && method && g_ascii_strcasecmp(method, "mean") == 0)
            g_ptr_array_add(means, (void *)variable->name);
    }
    if (binned == 0 || !match_axes(time, variables->pdata[0], cells.axes) ||
        !(cells.values = open_cells(study, time)))
        return;
    if (binned == variables->len)
        labels_add(labels, &cells);
    g_autoptr(Type) real = type_new_number(NUMBER_F64);
    g_autoptr(Array) lengths = array_convert(cells.values, real, to_lengths, NULL);
    Coordinate weight = {.name = "the length of the cells",
                         .role = ROLE_WEIGHT,
                         .sense = SENSE_TIME,
                         .values = lengths};
    memcpy(weight.axes, cells.axes, sizeof weight.axes);
    bool is_shared = means->len == variables->len;
    for (unsigned i = 0; i < (is_shared ? 1 : means->len); i++) {
        weight.column = is_shared ? NULL : means->pdata[i];
        labels_add(labels, &weight);
    }
}
