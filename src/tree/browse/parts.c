/* A folder is a stretch of one axis, within one index of each axis before it. It cuts that stretch
 * into runs. If all of it is cheap to measure, a run that a spreadsheet can hold is a file. Any
 * other run is a folder, which cuts it more finely or, if it is one index, cuts the next axis.
 *
 * Times in order are cut by the calendar, a field at each level: 2020/07/15/2020-07-15T00.csv. Any
 * other axis is cut at round numbers. A sparse matrix is cut along the axis that it is stored by.
 */
#include "parts.h"

#include "h5mount/text.h"

#include <errno.h>

#define PART_LINES 200000 /* A part has more only if one index or one period has. */
#define PART_WORK (16 * MIB)
#define LARGEST_PART_WORK (FOLDER_WORK / 4)
#define MOST_RUNS 100
#define MOST_PERIODS 2000
#define MOST_LABELS 2000000
#define MOST_TEXT_LABELS 100000
#define LABEL_WORK (32 * MIB)
#define LONGEST_LABEL 40 /* characters */
#define FIRST_LINES 1000
#define FIRST_WORK MIB

/* What ends the year, month, day, hour and minute in the text of an instant. */
static const char field_ends[] = "--T::";
#define CALENDAR_LEVELS (sizeof field_ends - 1)

typedef struct {
    Slab box;
    unsigned axis;
    unsigned level; /* of the calendar */
} Stretch;

typedef struct {
    Job *job;
    Shelf *shelf;
    Sheet sheet;  /* It borrows its arrays. */
    bool is_long; /* A line would be too wide, so each value gets one. */
    const Shape *shape;
    Stretch stretch;
    uint64_t entries; /* of a sparse matrix, in the stretch */
    const char *axis_name;
    Values labels; /* of the whole axis, if they are cheap */
} Cutter;

static void cutter_clear(Cutter *cutter) {
    values_clear(&cutter->labels);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cutter, cutter_clear)

static Cutter cutter_of(Job *job, Shelf *shelf, const Sheet *sheet) {
    Cutter cutter = {.job = job, .shelf = shelf, .sheet = *sheet};
    cutter.is_long = sheet->line_axes > 0 && sheet->columns > SHEET_COLUMNS;
    if (cutter.is_long) {
        cutter.sheet.line_axes = 0;
        cutter.sheet.element_work += sheet->rows->shape.rank * sizeof(uint64_t);
    }
    cutter.shape = sheet->is_sparse ? &sheet->values->shape : &sheet->rows->shape;
    slab_whole(&cutter.stretch.box, cutter.shape);
    if (sheet->is_sparse) {
        cutter.stretch.axis = sheet->values->grain[0] > sheet->values->grain[1];
        cutter.entries = shape_elements(&sheet->rows->shape);
    }
    return cutter;
}

static Span span_of(const Cutter *cutter) {
    return cutter->stretch.box.axes[cutter->stretch.axis];
}

static Slab box_of(const Cutter *cutter, uint64_t start, uint64_t count) {
    Slab box = cutter->stretch.box;
    box.axes[cutter->stretch.axis] = (Span){start, 1, count};
    return box;
}

/* The rows of a box. Of a sparse matrix they are as many as its share of the entries. */
static Slab rows_of(const Cutter *cutter, const Slab *box) {
    if (!cutter->sheet.is_sparse)
        return *box;
    double share = (double)box->axes[cutter->stretch.axis].count / (double)span_of(cutter).count;
    return (Slab){1, {{0, 1, MIN((uint64_t)(share * (double)cutter->entries), cutter->entries)}}};
}

static bool fits(const Cutter *cutter, const Slab *box, uint64_t lines, uint64_t work) {
    Slab rows = rows_of(cutter, box);
    return sheet_lines(&cutter->sheet, &rows) <= lines &&
           sheet_print_work(&cutter->sheet, &rows) <= work;
}

static uint64_t work_of(const Cutter *cutter, const Slab *box) {
    Slab rows = rows_of(cutter, box);
    return sheet_work(&cutter->sheet, &rows);
}

static bool has_next_axis(const Cutter *cutter) {
    return !cutter->sheet.is_sparse &&
           cutter->stretch.axis + 1 + cutter->sheet.line_axes < cutter->shape->rank;
}

static char *steps_of(const Cutter *cutter, const Slab *box) {
    g_autofree char *slice = step_of_box(box);
    return cutter->is_long ? g_strconcat(slice, "@long", NULL) : g_steal_pointer(&slice);
}

static bool count_entries(const Cutter *cutter, const Slab *box, uint64_t *count, Error *error) {
    g_autofree char *steps = step_of_box(box);
    g_auto(Sheet) part = {0};
    g_auto(SourceSet) sources = {0};
    if (!sheet_open(cutter->job, cutter->shelf->subject, steps, &sources, &part, error))
        return false;
    *count = shape_elements(&part.rows->shape);
    return true;
}

static void add_folder(Shelf *shelf, const char *name, const Stretch *stretch) {
    g_autofree char *slice = step_of_box(&stretch->box);
    g_autofree char *text = g_strdup_printf("%u,%u,%s", stretch->axis, stretch->level, slice);
    shelf_add(shelf, (Item){.kind = ITEM_PARTS, (char *)name, text});
}

/* The file may have changed since add_folder() wrote the text. */
static bool enter(Cutter *cutter, const char *text, Error *error) {
    g_auto(GStrv) words = g_strsplit_set(text, ",:", -1);
    Stretch *stretch = &cutter->stretch;
    bool is_there = g_strv_length(words) == 2 + 2 * cutter->shape->rank;
    stretch->axis = (unsigned)g_ascii_strtoull(words[0], NULL, 10);
    stretch->level = (unsigned)g_ascii_strtoull(words[1], NULL, 10);
    for (unsigned axis = 0; is_there && axis < cutter->shape->rank; axis++) {
        uint64_t start = g_ascii_strtoull(words[2 + 2 * axis], NULL, 10);
        uint64_t end = g_ascii_strtoull(words[3 + 2 * axis], NULL, 10);
        stretch->box.axes[axis] = (Span){start, 1, end - start};
        is_there = end <= cutter->shape->dims[axis];
    }
    if (!is_there)
        return fail(error, ENOENT, "it is gone");
    return !cutter->sheet.is_sparse ||
           count_entries(cutter, &stretch->box, &cutter->entries, error);
}

/* Labels that are costly or damaged leave the parts to be named by their indices. */
static bool load_labels(Cutter *cutter, Error *error) {
    const Array *values = cutter->sheet.values;
    uint64_t length = cutter->shape->dims[cutter->stretch.axis];
    EACH_COORDINATE (coordinate, values->labels) {
        const Array *labels = coordinate->values;
        if (coordinate->role != ROLE_AXIS || labels->shape.rank != 1 ||
            coordinate->axes[0] != (int)cutter->stretch.axis || labels->shape.dims[0] != length ||
            labels->type->class == TYPE_COMPOUND)
            continue;
        cutter->axis_name = coordinate->name;
        if (length > (labels->type->variable ? MOST_TEXT_LABELS : MOST_LABELS) ||
            array_whole_cost(labels) > LABEL_WORK)
            return true;
        if (array_load(cutter->job, labels, &cutter->labels, error))
            return true;
        values_clear(&cutter->labels);
        cutter->labels = (Values){0};
        return !is_transient(error);
    }
    return true;
}

static bool has_times_in_order(const Cutter *cutter) {
    const Type *type = cutter->labels.type;
    Span span = span_of(cutter);
    if (!type || type->class != TYPE_INSTANT)
        return false;
    int64_t last = MISSING_TICKS + 1;
    for (uint64_t i = span.start; i <= span_last(span); i++) {
        int64_t ticks;
        memcpy(&ticks, cutter->labels.data.data + i * sizeof ticks, sizeof ticks);
        if (ticks < last)
            return false;
        last = ticks;
    }
    return true;
}

/* Like 2020-07 at level 1. `field` gets the place of its last field. */
static char *period_at(const Cutter *cutter, uint64_t index, size_t *field) {
    char *text = values_text_at(&cutter->labels, index);
    size_t end = 0;
    for (unsigned level = 0; level <= cutter->stretch.level && text[end]; level++) {
        *field = level == 0 ? 0 : end + 1;
        end = (size_t)(strchrnul(text + end + 1, field_ends[level]) - text);
    }
    text[end] = '\0';
    return text;
}

static uint64_t end_of_period(const Cutter *cutter, uint64_t start) {
    size_t field = 0;
    g_autofree char *period = period_at(cutter, start, &field);
    uint64_t low = start + 1;
    uint64_t high = span_last(span_of(cutter)) + 1;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        g_autofree char *other = period_at(cutter, middle, &field);
        if (strcmp(other, period) == 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_few_periods(const Cutter *cutter) {
    Span span = span_of(cutter);
    unsigned count = 0;
    for (uint64_t at = span.start; at <= span_last(span) && count <= MOST_PERIODS; count++)
        at = end_of_period(cutter, at);
    return count <= MOST_PERIODS;
}

/* Indices have the same number of digits, so that they sort. */
static char *label_at(const Cutter *cutter, uint64_t index) {
    if (!cutter->labels.type) {
        int digits = g_snprintf(NULL, 0, "%" G_GUINT64_FORMAT,
                                cutter->shape->dims[cutter->stretch.axis] - 1);
        return g_strdup_printf("%0*" G_GUINT64_FORMAT, digits, index);
    }
    g_autofree char *text = values_text_at(&cutter->labels, index);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), LONGEST_LABEL));
}

static char *name_of_run(const Cutter *cutter, Span run) {
    g_autofree char *first = label_at(cutter, run.start);
    g_autofree char *last = run.count > 1 ? label_at(cutter, span_last(run)) : NULL;
    if (!cutter->labels.type)
        return g_strjoin("-", first, last, NULL);
    g_autofree char *range = g_strjoin("..", first, last, NULL);
    return g_strconcat(cutter->axis_name, "=", range, NULL);
}

static bool add_run(Cutter *cutter, Span run, bool is_period, bool is_cheap, Error *error) {
    Stretch inner = {box_of(cutter, run.start, run.count), cutter->stretch.axis,
                     is_period ? cutter->stretch.level + 1 : CALENDAR_LEVELS};
    bool is_least = run.count == 1 && !has_next_axis(cutter);
    bool is_part = is_least || fits(cutter, &inner.box, SHEET_ROWS, LARGEST_PART_WORK);
    bool is_file = is_part && (is_cheap || span_of(cutter).count == 1);
    uint64_t entries = 0;
    if (is_file && !is_least && cutter->sheet.is_sparse &&
        !count_entries(cutter, &inner.box, &entries, error))
        return false;
    is_file &= entries <= SHEET_ROWS;
    if (!is_part && run.count == 1)
        inner = (Stretch){inner.box, inner.axis + 1, 0};
    size_t field = 0;
    g_autofree char *name =
        is_period ? period_at(cutter, run.start, &field) : name_of_run(cutter, run);
    if (!is_file) {
        add_folder(cutter->shelf, name + field, &inner);
        return true;
    }
    g_autofree char *file = g_strconcat(name, view_of(VIEW_CSV)->suffix, NULL);
    g_autofree char *steps = steps_of(cutter, &inner.box);
    shelf_add(cutter->shelf, (Item){.kind = ITEM_VIEW, file, steps, .view = VIEW_CSV});
    return true;
}

/* 1, 2, 5, 10, 20 and so on. */
static uint64_t next_round(uint64_t number) {
    uint64_t first_digit = number;
    while (first_digit >= 10)
        first_digit /= 10;
    return first_digit == 2 ? saturating_multiply(number / 2, 5) : saturating_multiply(number, 2);
}

static uint64_t part_length(const Cutter *cutter) {
    Span span = span_of(cutter);
    uint64_t length = 1;
    for (; length < span.count; length = next_round(length)) {
        Slab box = box_of(cutter, span.start, MIN(next_round(length), span.count));
        if (!fits(cutter, &box, PART_LINES, PART_WORK))
            break;
    }
    return length;
}

static bool is_cheap(const Cutter *cutter, uint64_t count, uint64_t part) {
    Slab box = box_of(cutter, span_of(cutter).start, count);
    return divide_up(count, part) <= MOST_RUNS && work_of(cutter, &box) <= FOLDER_WORK;
}

static bool cut_by_number(Cutter *cutter, Error *error) {
    Span span = span_of(cutter);
    uint64_t part = part_length(cutter);
    uint64_t length = part;
    bool has_files = span.count <= part || is_cheap(cutter, span.count, part);
    while (
        !has_files && next_round(length) < span.count &&
        (divide_up(span.count, length) > MOST_RUNS || is_cheap(cutter, next_round(length), part)))
        length = next_round(length);
    for (uint64_t done = 0; done < span.count; done += length)
        if (!add_run(cutter, (Span){span.start + done, 1, MIN(length, span.count - done)}, false,
                     has_files, error))
            return false;
    return true;
}

static bool cut_by_calendar(Cutter *cutter, Error *error) {
    Span span = span_of(cutter);
    bool has_files = work_of(cutter, &cutter->stretch.box) <= FOLDER_WORK;
    for (uint64_t at = span.start, end; at <= span_last(span); at = end) {
        end = end_of_period(cutter, at);
        if (!add_run(cutter, (Span){at, 1, end - at}, true, has_files, error))
            return false;
    }
    return true;
}

/* An axis of length 1 would only be one more click, unless its label tells the time. */
static bool skip_lone_axes(Cutter *cutter, Error *error) {
    for (;; cutter->stretch.axis++) {
        if (!load_labels(cutter, error))
            return false;
        if (cutter->shape->dims[cutter->stretch.axis] > 1 || !has_next_axis(cutter) ||
            has_times_in_order(cutter))
            return true;
        values_clear(&cutter->labels);
        cutter->labels = (Values){0};
    }
}

bool parts_fill(Job *job, Shelf *shelf, const char *text, Error *error) {
    g_auto(Sheet) sheet = {0};
    if (!sheet_open(job, shelf->subject, NULL, &shelf->found, &sheet, error))
        return false;
    g_auto(Cutter) cutter = cutter_of(job, shelf, &sheet);
    if (!enter(&cutter, text, error) || !skip_lone_axes(&cutter, error))
        return false;
    bool has_periods = cutter.stretch.level < CALENDAR_LEVELS && has_times_in_order(&cutter) &&
                       has_few_periods(&cutter);
    return has_periods ? cut_by_calendar(&cutter, error) : cut_by_number(&cutter, error);
}

/* Narrows the stretch to one index of its first axes, until one of the next fits. */
static void descend(Cutter *cutter, uint64_t lines, uint64_t work) {
    for (; has_next_axis(cutter); cutter->stretch.axis++) {
        Slab one = box_of(cutter, 0, 1);
        if (fits(cutter, &one, lines, work))
            return;
        cutter->stretch.box = one;
    }
}

void parts_offer(Shelf *shelf, const Sheet *sheet) {
    g_auto(Cutter) cutter = cutter_of(NULL, shelf, sheet);
    Stretch whole = cutter.stretch;
    if (whole.box.rank == 0 || slab_elements(&whole.box) == 0)
        return;
    descend(&cutter, SHEET_ROWS, LARGEST_PART_WORK);
    Slab first = box_of(&cutter, 0, MIN(part_length(&cutter), span_of(&cutter).count));
    if (!cutter.is_long && sheet->columns > SHEET_COLUMNS) {
        shelf_remark(shelf, "There are no parts: a spreadsheet cannot hold so many columns.");
    } else if (work_of(&cutter, &first) > FOLDER_WORK) {
        shelf_remark(shelf, "There are no parts: they would cut across the chunks in which the "
                            "values are stored, or lie in chunks so large, that each is slow.");
    } else {
        add_folder(shelf, "parts", &whole);
        shelf_remark(shelf, "parts has all rows, in files that a spreadsheet can hold.%s",
                     cutter.is_long ? " Each value has a row there, after its indices." : "");
    }
}

bool parts_first_rows(const Sheet *sheet, char **steps) {
    g_auto(Cutter) cutter = cutter_of(NULL, NULL, sheet);
    if (cutter.shape->rank == 0 || shape_elements(cutter.shape) == 0)
        return work_of(&cutter, &cutter.stretch.box) <= LARGEST_PART_WORK;
    descend(&cutter, FIRST_LINES, FIRST_WORK);
    for (;; cutter.stretch.axis++) {
        Slab box = box_of(&cutter, 0, MIN(span_of(&cutter).count, FIRST_LINES));
        uint64_t *count = &box.axes[cutter.stretch.axis].count;
        while (*count > 1 && !fits(&cutter, &box, FIRST_LINES, FIRST_WORK))
            --*count;
        for (; *count > 0; *count /= 2)
            if (work_of(&cutter, &box) <= LARGEST_PART_WORK)
                return (*steps = steps_of(&cutter, &box));
        if (!has_next_axis(&cutter))
            return false;
        cutter.stretch.box = box_of(&cutter, 0, 1);
    }
}
