/* Writes records faster than cell by cell: each column of numbers goes through the batch printer,
 * and the lines are then put together from the results. */
#include "cell.h"
#include "h5mount/number.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define CELLS_IN_BATCH 4096
#define LEAST_ROWS_IN_BATCH 8
#define CELL_ROOM 32 /* more than any standard number and its newline */

/* The type of the column's numbers, if the batch printer takes them. */
static const Type *batched_type(const Type *type) {
    type = type->class == TYPE_OPTIONAL ? type->base : type;
    return type_is_number(type) && type->number.kind != NUMBER_OTHER ? type : NULL;
}

uint64_t records_in_batch(const Lines *lines) {
    uint64_t rows =
        CELLS_IN_BATCH / lines->column_count / LEAST_ROWS_IN_BATCH * LEAST_ROWS_IN_BATCH;
    return lines->column_count > 1 ? rows : 0;
}

G_STATIC_ASSERT(SHORT_LABEL_BYTES <= CELL_ROOM);

static inline size_t line_length(const char *text) {
#ifdef __SSE2__
    __m128i newline = _mm_set1_epi8('\n');
    const __m128i *halves = (const __m128i *)text;
    unsigned low = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(halves), newline));
    unsigned high = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(halves + 1), newline));
    return (size_t)__builtin_ctz(low | high << 16);
#else
    return (size_t)((const char *)memchr(text, '\n', CELL_ROOM) - text);
#endif
}

/* Sets where each column's text starts, or NULL for one that is not batched. */
static void print_columns(const Lines *lines, Elements rows, const char **texts, char *out) {
    uint64_t packed[CELLS_IN_BATCH / 2];
    for (size_t c = 0; c < lines->column_count; c++) {
        const Type *type = batched_type(lines->columns[c].type);
        texts[c] = type ? out : NULL;
        if (!texts[c])
            continue;
        strided_copy((uint8_t *)packed, &type->size, rows.data + lines->columns[c].offset,
                     &lines->type->size, &rows.count, 1, type->size);
        out =
            number_write_lines(&type->number, (const uint8_t *)packed, rows.count, '\n', 1, 0, out);
    }
}

/* The commonest kinds are spared the questions that cell_put() asks of every value. */
static inline void put_unbatched(Dialect dialect, const Type *type, const uint8_t *value,
                                 const uint8_t *heap, Buffer *out) {
    if (type->class == TYPE_OPTIONAL && value[type->size - 1])
        type = type->base;
    if (type->class == TYPE_VARSTRING) {
        uint64_t length = 0;
        const uint8_t *text = heap_items(heap, value, &length);
        cell_put_text(dialect, text, length, false, out);
    } else if (type->class == TYPE_INSTANT &&
               memcmp(value, &(int64_t){MISSING_TICKS}, sizeof(int64_t)) != 0) {
        put_ticks(type, value, out);
    } else {
        cell_put(dialect, type, value, heap, false, out);
    }
}

void records_put(const Lines *lines, Elements rows, Buffer *scratch, Buffer *out) {
    const char *texts[CELLS_IN_BATCH / LEAST_ROWS_IN_BATCH];
    const size_t column_count = lines->column_count;
    const char separator = separator_of(lines->dialect);
    print_columns(lines, rows, texts,
                  (char *)buffer_reserve(scratch, CELLS_IN_BATCH * CELL_ROOM + NUMBER_SLACK));
    for (uint64_t i = 0; i < rows.count; i++, rows.data += lines->type->size) {
        if (lines->label_count > 0)
            put_labels(lines, rows.first + i, out);
        uint8_t *at = buffer_reserve(out, column_count * CELL_ROOM);
        for (size_t c = 0; c < column_count; c++) {
            const Type *type = lines->columns[c].type;
            const uint8_t *value = rows.data + lines->columns[c].offset;
            if (texts[c]) {
                size_t length = line_length(texts[c]);
                memcpy(at, texts[c], CELL_ROOM);
                texts[c] += length + 1;
                at += type->class != TYPE_OPTIONAL || value[type->size - 1] ? length : 0;
            } else if (has_printed_labels(type)) {
                const uint8_t *label = printed_label(type, value);
                memcpy(at, label, SHORT_LABEL_BYTES);
                at += label[SHORT_LABEL_BYTES - 1];
            } else {
                out->length = (size_t)(at - out->data);
                put_unbatched(lines->dialect, type, value, rows.heap, out);
                at = buffer_reserve(out, column_count * CELL_ROOM);
            }
            *at++ = c + 1 < column_count ? separator : '\n';
        }
        out->length = (size_t)(at - out->data);
    }
}
