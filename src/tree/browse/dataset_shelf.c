/* A dataset that is too large to be one CSV file lists whatever of it is quick to size. */
#include "filling.h"
#include "parts.h"

#include <errno.h>

#define PICTURE_VALUES (2 * 1024 * 1024)
#define PICTURE_WORK (FOLDER_WORK / 4)
#define LEAST_CROPPED_VALUES 1000
#define COLOURS 3

/* Sets `content` to NULL, and succeeds, if there is no such view or it cannot be read. The cause
 * may tell of other files, so it is shown only to those who may read them. */
static bool try_view(Job *job, Shelf *shelf, ViewKind view, const char *steps, Content **content,
                     Error *error) {
    *content = content_open(job, shelf->subject, view, steps, error);
    if (*content)
        source_set_add_all(&shelf->found, &(*content)->sources);
    if (*content && (*content)->fault) {
        error_set(error, CAUSE_OTHER, EIO, "%s", (*content)->fault);
        g_clear_pointer(content, shared_unref);
    }
    return *content || !is_transient(error);
}

/* The first frame has the last axes that are longer than 1, so many of them. */
static Slab first_frame(const Shape *shape, unsigned sides) {
    Slab frame;
    slab_whole(&frame, shape);
    for (unsigned axis = shape->rank; axis-- > 0;) {
        if (sides == 0)
            frame.axes[axis].count = MIN(shape->dims[axis], 1);
        else if (shape->dims[axis] > 1)
            sides--;
    }
    return frame;
}

/* Halves the longest side until it is cheap. False if no picture is left by then. */
static bool crop(const Sheet *sheet, Slab *frame) {
    const Array *values = sheet->values;
    uint64_t element_work = sheet->is_sparse ? values->type->size : sheet->element_work;
    while (slab_elements(frame) > MIN(PICTURE_VALUES, PICTURE_WORK / element_work) ||
           array_cost(values, frame) > PICTURE_WORK) {
        Span *longest = frame->axes;
        for (Span *span = frame->axes; span < frame->axes + frame->rank; span++)
            longest = span->count > longest->count ? span : longest;
        if (slab_elements(frame) / 2 < LEAST_CROPPED_VALUES)
            return false;
        longest->count /= 2;
    }
    return true;
}

/* The shortest step that takes the frame, since the picture's title shows it. */
static char *step_of_frame(const Slab *frame, const Shape *shape) {
    GString *step = g_string_new("");
    size_t needed = 0;
    for (unsigned axis = 0; axis < frame->rank; axis++) {
        uint64_t count = frame->axes[axis].count;
        bool is_whole = count > 1 && count == shape->dims[axis];
        g_string_append_printf(step, "%s%s", axis > 0 ? "," : "", count == 1 ? "0" : ":");
        if (count > 1 && !is_whole)
            g_string_append_printf(step, "%" G_GUINT64_FORMAT, count);
        needed = is_whole ? needed : step->len;
    }
    return g_string_free(g_string_truncate(step, needed), needed == 0);
}

static bool add_picture(Job *job, Shelf *shelf, const Sheet *sheet, Error *error) {
    const Array *values = sheet->values;
    const Shape *shape = &values->shape;
    if (shape_elements(shape) < 2)
        return true;
    bool has_colours = shape->dims[shape->rank - 1] == COLOURS && values->type->size == 1;
    Slab frame = first_frame(shape, values->type->class == TYPE_COMPOUND ? 1 : 2 + has_colours);
    uint64_t whole = slab_elements(&frame);
    if (!crop(sheet, &frame)) {
        shelf_remark(shelf, "There is no picture: its values would be slow to gather.");
        return true;
    }
    g_autofree char *steps = step_of_frame(&frame, shape);
    g_autoptr(Content) content = NULL;
    if (!try_view(job, shelf, VIEW_SVG, steps, &content, error))
        return false;
    if (!content) {
        shelf_remark(shelf, "There is no picture: %s.", error->text);
        return true;
    }
    shelf_add(shelf, (Item){.kind = ITEM_VIEW, "picture.svg", steps, .view = VIEW_SVG});
    shelf_remark(shelf, "picture.svg shows %s.",
                 !steps                          ? "all of it"
                 : slab_elements(&frame) < whole ? "only its start"
                                                 : "its first frame");
    return true;
}

static bool add_parquet(Job *job, Shelf *shelf, const Sheet *sheet, const char *stem,
                        Error *error) {
    g_autoptr(Content) content = NULL;
    if (!try_view(job, shelf, VIEW_PARQUET, NULL, &content, error))
        return false;
    g_autofree char *name = g_strconcat(stem, view_of(VIEW_PARQUET)->suffix, NULL);
    Slab whole;
    slab_whole(&whole, &sheet->rows->shape);
    if (!content) {
        shelf_remark(shelf, "There is no Parquet file: %s.", error->text);
    } else if (content->kind == CONTENT_MEASURED && sheet_work(sheet, &whole) > FOLDER_WORK / 4) {
        shelf_remark(shelf, "There is no Parquet file: with strings, its size is slow to find.");
    } else {
        shelf_add(shelf, (Item){.kind = ITEM_VIEW, name, .view = VIEW_PARQUET});
        g_autofree char *size = g_format_size(content->size);
        shelf_remark(shelf, "The Parquet file has all rows, in about %s, for pandas, R or DuckDB.",
                     size);
    }
    return true;
}

/* Like `1,200 rows`. The caller frees it. */
static char *counted(uint64_t count, const char *noun) {
    GString *text = g_string_new("");
    g_string_printf(text, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    g_string_append_printf(text, " %s%s", noun, count == 1 ? "" : "s");
    return g_string_free(text, false);
}

bool shelf_fill_dataset(Job *job, Shelf *shelf, const char *stem, Error *error) {
    g_auto(Sheet) sheet = {0};
    g_autoptr(Content) content = NULL;
    if (!try_view(job, shelf, VIEW_CSV, NULL, &content, error))
        return false;
    if (!content || !sheet_open(job, shelf->subject, NULL, &shelf->found, &sheet, error)) {
        shelf->found.has_gaps = true; /* The cause may be that another file is missing. */
        shelf_add(shelf, (Item){.kind = ITEM_ERROR, "error.txt", error->text});
        return !is_transient(error);
    }
    /* All else starts with the first value, but the other parts may be sound. */
    if (!sheet_probe(job, &sheet, error)) {
        if (is_transient(error))
            return false;
        shelf_add(shelf, (Item){.kind = ITEM_ERROR, "error.txt", error->text});
        parts_offer(shelf, &sheet);
        return true;
    }
    Slab whole;
    slab_whole(&whole, &sheet.rows->shape);
    g_autofree char *rows = counted(sheet_lines(&sheet, &whole), "row");
    g_autofree char *columns = counted(sheet.columns, "column");
    shelf_remark(shelf, "As a table it has %s and %s.", rows, columns);
    g_autofree char *steps = NULL;
    if (parts_first_rows(&sheet, &steps))
        shelf_add(shelf, (Item){.kind = ITEM_VIEW, "first-rows.csv", steps, .view = VIEW_CSV});
    else
        shelf_remark(shelf, "There is no first-rows.csv: even one row is slow to read.");
    if (!add_picture(job, shelf, &sheet, error) || !add_parquet(job, shelf, &sheet, stem, error))
        return false;
    parts_offer(shelf, &sheet);
    return true;
}
