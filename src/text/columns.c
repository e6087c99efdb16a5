/* Lays out the lines of an array: its columns, their header and their widths. */
#include "cell.h"
#include "h5mount/number.h"

#include <errno.h>
#include <string.h>

#define QUICK_EXPONENT_BITS 15

typedef struct {
    Lines *lines;
    GString *name;
    Buffer columns;
} Flattening;

/* Returns the width of the column in an aligned dialect, given that of its values. */
static size_t put_name(Lines *lines, const char *name, size_t width) {
    Buffer *header = &lines->header;
    size_t start = header->length;
    cell_put_text(lines->dialect, (const uint8_t *)name, strlen(name), false, header);
    if (!lines->dialect.is_aligned || !lines->dialect.has_header) {
        buffer_put_char(header, separator_of(lines->dialect));
        return width;
    }
    width = MAX(width, header->length - start);
    if (width > MAX_HEADER_BYTES)
        width = MAX_HEADER_BYTES; /* The header is then too long, and is refused. */
    cell_align(start, MAX(width, header->length - start), header);
    return width;
}

static bool flatten(Flattening *flattening, const Type *type, size_t offset);

static bool flatten_axis(Flattening *flattening, const Type *type, unsigned axis, size_t offset,
                         size_t size) {
    if (axis == type->rank)
        return flatten(flattening, type->base, offset);
    size_t length = flattening->name->len;
    size /= type->dims[axis];
    for (size_t i = 0; i < type->dims[axis]; i++) {
        g_string_append_printf(g_string_truncate(flattening->name, length), "[%zu]", i);
        if (!flatten_axis(flattening, type, axis + 1, offset + i * size, size))
            return false;
    }
    return true;
}

static bool flatten(Flattening *flattening, const Type *type, size_t offset) {
    GString *name = flattening->name;
    if (type->class == TYPE_ARRAY)
        return flatten_axis(flattening, type, 0, offset, type->size);
    if (type->class != TYPE_COMPOUND) {
        Lines *lines = flattening->lines;
        Column column = {
            offset, type,
            put_name(lines, name->str, lines->dialect.is_aligned ? cell_width(type) : 0)};
        lines->aligned_width += column.width + 1;
        buffer_put(&flattening->columns, &column, sizeof column);
        return flattening->lines->header.length <= MAX_HEADER_BYTES;
    }
    size_t length = name->len;
    for (size_t i = 0; i < type->member_count; i++) {
        g_string_append(g_string_truncate(name, length), length > 0 ? "." : "");
        g_string_append(name, type->members[i].name);
        if (!flatten(flattening, type->members[i].type, offset + type->members[i].offset))
            return false;
    }
    return true;
}

/* All values on a line share one column, which is as wide as the last name needs. */
static bool flatten_titled(Flattening *flattening, const char *title, bool is_numbered) {
    Lines *lines = flattening->lines;
    size_t start = lines->header.length;
    g_string_printf(flattening->name, is_numbered ? "%s[%" G_GUINT64_FORMAT "]" : "%s", title,
                    lines->line_length - 1);
    bool fits = flatten(flattening, lines->type, 0);
    lines->header.length = is_numbered ? start : lines->header.length;
    for (uint64_t i = 0; is_numbered && fits && i < lines->line_length; i++) {
        g_string_printf(flattening->name, "%s[%" G_GUINT64_FORMAT "]", title, i);
        put_name(lines, flattening->name->str, lines->aligned_width - 1);
        fits = lines->header.length <= MAX_HEADER_BYTES;
    }
    return fits;
}

/* The axis that runs across a line has no one index. */
static void choose_labels(Lines *lines, const Origin *origins, unsigned count, int across) {
    unsigned axes[MAX_RANK] = {0};
    for (unsigned i = 0; i < count; i++)
        if (across < 0 || origins[i].axis != across) {
            axes[lines->label_count] = i;
            lines->labels[lines->label_count++] = origins[i];
        }
    for (unsigned i = 0; i < lines->label_count; i++) {
        char name[sizeof "index" + LABEL_WIDTH] = "index";
        if (count > 1)
            g_snprintf(name, sizeof name, "index%u", axes[i]);
        put_name(lines, name, LABEL_WIDTH);
    }
}

/* An unusual float is printed with long integers, in a time that grows with the square of its
 * largest exponent. */
static uint64_t effort_of(const Type *type) {
    g_assert(type);
    if (type->class == TYPE_OPTIONAL)
        return effort_of(type->base);
    if (type->class != TYPE_FLOAT || type->number.kind != NUMBER_OTHER ||
        type->number.exponent_bits <= QUICK_EXPONENT_BITS)
        return 0;
    return KIB << 2 * MIN(type->number.exponent_bits - QUICK_EXPONENT_BITS, 16);
}

static void add_up_widths(Lines *lines) {
    lines->element_width = divide_up(lines->label_count * LABEL_WIDTH, lines->line_length);
    const Type *previous = NULL;
    uint64_t width = 0;
    for (size_t i = 0; i < lines->column_count; i++) {
        const Type *type = lines->columns[i].type;
        if (type != previous)
            width = cell_width(type) + 1;
        lines->element_width += width;
        lines->element_effort += effort_of(type);
        previous = type;
    }
    lines->element_width =
        MAX(lines->element_width, lines->aligned_width * lines->dialect.is_aligned);
}

bool lines_init(Lines *lines, Dialect dialect, const Type *type, const Shape *shape,
                Headings headings, Error *error) {
    bool is_record = type->class == TYPE_COMPOUND;
    int across = !is_record && shape->rank > 1 ? (int)shape->rank - 1 : -1;
    dialect.has_header = headings.title || (dialect.has_header && is_record);
    *lines = (Lines){.dialect = dialect,
                     .type = type_ref(type),
                     .shape = *shape,
                     .line_length = across < 0 ? 1 : MAX(shape->dims[across], 1)};
    choose_labels(lines, headings.origins, headings.origin_count, across);
    g_autoptr(GString) name = g_string_new("");
    Flattening flattening = {lines, name, {0}};
    bool fits = headings.title && !is_record
                    ? flatten_titled(&flattening, headings.title, across >= 0)
                    : flatten(&flattening, type, 0);
    lines->columns = (Column *)flattening.columns.data;
    lines->column_count = flattening.columns.length / sizeof(Column);
    if (!fits)
        return fail(error, EIO, "the header is past the limit of %d MiB",
                    (int)(MAX_HEADER_BYTES / MIB));
    lines->header.data[lines->header.length - 1] = '\n';
    if (!lines->dialect.has_header)
        lines->header.length = 0;
    add_up_widths(lines);
    return true;
}

void lines_clear(Lines *lines) {
    type_unref(lines->type);
    g_free(lines->columns);
    buffer_clear(&lines->header);
}

static const NumberFormat label_format = {
    .kind = NUMBER_U64,
    .order = G_BYTE_ORDER == G_BIG_ENDIAN ? ORDER_BIG : ORDER_LITTLE,
    .size = sizeof(uint64_t),
    .precision = 64,
};

void put_labels(const Lines *lines, uint64_t position, Buffer *out) {
    uint64_t indices[MAX_RANK];
    for (unsigned axis = lines->shape.rank; axis-- > 0; position /= lines->shape.dims[axis])
        indices[axis] = position % lines->shape.dims[axis];
    for (unsigned i = 0; i < lines->label_count; i++) {
        Origin label = lines->labels[i];
        uint64_t index = label.start + (label.axis < 0 ? 0 : label.step * indices[label.axis]);
        size_t start = out->length;
        put_number(&label_format, (const uint8_t *)&index, out);
        if (lines->dialect.is_aligned)
            cell_align(start, LABEL_WIDTH, out);
        else
            buffer_put_char(out, separator_of(lines->dialect));
    }
}
