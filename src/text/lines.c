/* Writes and measures ranges of elements. */
#include "cell.h"
#include "h5mount/number.h"

#include <string.h>

#define BATCH 256

static bool is_alone(const Lines *lines) {
    return lines->line_length == 1 && lines->column_count == 1 && lines->label_count == 0;
}

static void put_numbers(const Lines *lines, Elements elements, Buffer *out) {
    char *start = (char *)buffer_reserve(out, elements.count * lines->element_width + NUMBER_SLACK);
    char *end = number_write_lines(&lines->type->number, elements.data, elements.count,
                                   separator_of(lines->dialect), lines->line_length,
                                   elements.first % lines->line_length, start);
    out->length += (size_t)(end - start);
}

static void put_labelled_numbers(const Lines *lines, Elements elements, Buffer *out) {
    while (elements.count > 0) {
        Elements line = elements;
        uint64_t column = elements.first % lines->line_length;
        line.count = MIN(elements.count, lines->line_length - column);
        if (column == 0)
            put_labels(lines, elements.first, out);
        put_numbers(lines, line, out);
        elements.first += line.count;
        elements.count -= line.count;
        elements.data += line.count * lines->type->size;
    }
}

static void put_cells(const Lines *lines, Elements elements, Buffer *out) {
    char separator = separator_of(lines->dialect);
    bool alone = is_alone(lines);
    uint64_t place = elements.first % lines->line_length;
    for (uint64_t i = 0; i < elements.count; i++, elements.data += lines->type->size) {
        if (place == 0 && lines->label_count > 0)
            put_labels(lines, elements.first + i, out);
        for (size_t c = 0; c < lines->column_count; c++) {
            Column column = lines->columns[c];
            cell_put(lines->dialect, column.type, elements.data + column.offset, elements.heap,
                     alone, out);
            buffer_put_char(out, separator);
        }
        if (++place == lines->line_length) {
            out->data[out->length - 1] = '\n';
            place = 0;
        }
    }
}

static void put_records(const Lines *lines, Elements elements, Buffer *out) {
    g_auto(Buffer) scratch = {0};
    buffer_reserve(out, MIN(elements.count * lines->element_width, MIB));
    for (Elements batch = elements; elements.count > 0; elements.count -= batch.count) {
        batch.count = MIN(elements.count, records_in_batch(lines));
        records_put(lines, batch, &scratch, out);
        batch.first += batch.count;
        batch.data += batch.count * lines->type->size;
    }
}

void lines_put(const Lines *lines, Elements elements, Buffer *out) {
    if (records_in_batch(lines) > 0)
        put_records(lines, elements, out);
    else if (!type_is_number(lines->type))
        put_cells(lines, elements, out);
    else if (lines->label_count > 0)
        put_labelled_numbers(lines, elements, out);
    else
        put_numbers(lines, elements, out);
}

static uint64_t measure_column(const Lines *lines, Column column, Elements elements,
                               Buffer *scratch) {
    const uint8_t *data = elements.data + column.offset;
    scratch->length = 0;
    if (type_is_number(column.type)) {
        uint8_t *packed = buffer_reserve(scratch, elements.count * column.type->size);
        strided_copy(packed, &column.type->size, data, &lines->type->size, &elements.count, 1,
                     column.type->size);
        return number_measure(&column.type->number, packed, elements.count);
    }
    uint64_t length = elements.count;
    if (has_printed_labels(column.type) && !is_alone(lines)) {
        for (uint64_t i = 0; i < elements.count; i++)
            length +=
                printed_label(column.type, data + i * lines->type->size)[SHORT_LABEL_BYTES - 1];
        return length;
    }
    for (uint64_t i = 0; i < elements.count; i++, length += scratch->length) {
        scratch->length = 0;
        cell_put(lines->dialect, column.type, data + i * lines->type->size, elements.heap,
                 is_alone(lines), scratch);
    }
    return length;
}

uint64_t lines_measure(const Lines *lines, Elements elements) {
    g_auto(Buffer) scratch = {0};
    uint64_t length = 0;
    uint64_t end = elements.first + elements.count;
    for (uint64_t line = divide_up(elements.first, lines->line_length);
         lines->label_count > 0 && line * lines->line_length < end; line++) {
        scratch.length = 0;
        put_labels(lines, line * lines->line_length, &scratch);
        length += scratch.length;
    }
    if (type_is_number(lines->type))
        return length + number_measure(&lines->type->number, elements.data, elements.count);
    for (Elements batch = elements; batch.first < end; batch.first += BATCH) {
        batch.count = MIN(end - batch.first, BATCH);
        batch.data = elements.data + (batch.first - elements.first) * lines->type->size;
        for (size_t c = 0; c < lines->column_count; c++)
            length += measure_column(lines, lines->columns[c], batch, &scratch);
    }
    return length;
}
