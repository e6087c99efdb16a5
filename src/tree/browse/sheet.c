#include "sheet.h"

#include "h5mount/text.h"

#define LAST_BUILT_IN_FILTER 6
#define LEAST_CELL_WORK 4
/* libhdf5 takes as long for one string of variable length as for this many plain bytes. */
#define VARIABLE_WORK 200

void sheet_clear(Sheet *sheet) {
    shared_unref(sheet->values);
    shared_unref(sheet->rows);
}

bool sheet_open(Job *job, const Subject *subject, const char *steps, SourceSet *sources,
                Sheet *sheet, Error *error) {
    g_autoptr(Subject) shown = steps_subject(job, subject, steps, FORM_SHOWN, error);
    g_auto(Selection) selection = {0};
    if (!shown || !steps_select(job, shown, steps, FORM_SHOWN, false, sources, &selection, error))
        return false;
    sheet->values = shared_ref(selection.array);
    sheet->is_sparse = sheet->values->labels && sheet->values->labels->sparse;
    if (!selection_as_rows(job, &selection, error) || !selection_count(job, &selection, error))
        return false;
    const Array *rows = sheet->rows = shared_ref(selection.array);
    g_auto(Lines) lines = {0};
    if (!lines_init(&lines, (Dialect){0}, rows->type, &rows->shape, (Headings){0}, error))
        return false;
    sheet->line_axes = rows->type->class != TYPE_COMPOUND && rows->shape.rank > 1;
    sheet->columns = saturating_multiply(lines.column_count, lines.line_length);
    sheet->element_work = MAX(rows->type->size, lines.column_count * LEAST_CELL_WORK) +
                          rows->heap_guess + lines.element_effort +
                          (rows->type->variable ? VARIABLE_WORK : 0);
    return true;
}

bool has_foreign_filter(const Subject *subject) {
    const Description *description = subject_description(subject);
    for (size_t i = 0; description->has_layout && i < description->filter_count; i++)
        if (description->filters[i].id > LAST_BUILT_IN_FILTER)
            return true;
    return false;
}

bool sheet_probe(Job *job, const Sheet *sheet, Error *error) {
    const Array *rows = sheet->rows;
    if (shape_elements(&rows->shape) == 0)
        return true;
    Slab first;
    slab_at(&first, &rows->shape, 0, 1);
    if (sheet_work(sheet, &first) > FOLDER_WORK / 4)
        return true;
    g_auto(Buffer) value = {0};
    g_auto(Buffer) heap = {0};
    return array_read_range(job, rows, 0, 1, buffer_reserve(&value, rows->type->size), &heap,
                            error);
}

uint64_t sheet_lines(const Sheet *sheet, const Slab *box) {
    Slab down = *box;
    down.rank -= sheet->line_axes;
    return slab_elements(&down);
}

uint64_t sheet_print_work(const Sheet *sheet, const Slab *box) {
    return saturating_multiply(slab_elements(box), sheet->element_work);
}

uint64_t sheet_work(const Sheet *sheet, const Slab *box) {
    uint64_t cost = slab_elements(box) > 0 ? array_cost(sheet->rows, box) : 0;
    return MAX(sheet_print_work(sheet, box), cost);
}

char *step_of_box(const Slab *box) {
    GString *step = g_string_new("");
    for (const Span *span = box->axes; span < box->axes + box->rank; span++)
        g_string_append_printf(step, "%s%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT,
                               span > box->axes ? "," : "", span->start, span->start + span->count);
    return g_string_free(step, box->rank == 0);
}
