/* Writes elements in columns of fixed width. */
#include "cell.h"
#include "h5mount/number.h"

uint64_t aligned_offset(const Lines *lines, uint64_t position) {
    uint64_t labels = saturating_multiply(divide_up(position, lines->line_length),
                                          (uint64_t)lines->label_count * (LABEL_WIDTH + 1));
    return saturating_add(saturating_add(lines->header.length, labels),
                          saturating_multiply(position, lines->aligned_width));
}

/* The number kernels write many values at once, so their text is spread out afterwards. */
static void put_numbers(const Lines *lines, Elements elements, Buffer *out) {
    size_t width = lines->aligned_width;
    g_autofree char *packed = g_malloc(elements.count * width + NUMBER_SLACK);
    const char *end =
        number_write_lines(&lines->type->number, elements.data, elements.count, '\n', 1, 0, packed);
    uint8_t *at = memset(buffer_reserve(out, elements.count * width), ' ', elements.count * width);
    uint64_t place = elements.first % lines->line_length;
    for (const char *number = packed; number < end;) {
        size_t length = (size_t)((const char *)rawmemchr(number, '\n') - number);
        at += width;
        memcpy(at - 1 - length, number, length);
        number += length + 1;
        if (++place == lines->line_length) {
            at[-1] = '\n';
            place = 0;
        }
    }
    out->length += elements.count * width;
}

void aligned_put(const Lines *lines, Elements elements, Buffer *out) {
    if (type_is_number(lines->type) && lines->label_count == 0) {
        put_numbers(lines, elements, out);
        return;
    }
    for (uint64_t i = 0; i < elements.count; i++) {
        uint64_t place = (elements.first + i) % lines->line_length;
        if (place == 0)
            put_labels(lines, elements.first + i, out);
        for (const Column *column = lines->columns; column < lines->columns + lines->column_count;
             column++) {
            size_t start = out->length;
            cell_put(lines->dialect, column->type,
                     elements.data + i * lines->type->size + column->offset, NULL, false, out);
            cell_align(start, column->width, out);
        }
        if (place + 1 == lines->line_length)
            out->data[out->length - 1] = '\n';
    }
}
