/* The pages of a column. A chunk is one uncompressed page of data, after any dictionary.
 * That of a plain column is many small pages, so that any part of it can be made by itself.
 *
 * Missing values and short strings make a page shorter than its bound. The rest is then taken up by
 * a field of its header that no reader knows, and that every reader therefore skips. */
#include "h5mount/calendar.h"
#include "h5mount/number.h"
#include "parquet_column.h"
#include "thrift.h"

#include <errno.h>
#include <math.h>

#define RUN_HEADER_BYTES 10
#define PLAIN_PAGE_BYTES (32 * KIB)
#define GROUP 8 /* Bit-packed values come in groups of so many. */

enum { DATA_PAGE, DICTIONARY_PAGE = 2 };

typedef struct {
    const ParquetColumn *column;
    Buffer repetitions, definitions; /* a byte for each entry */
    Buffer values;
    TextWriter texts;
    Error *error;
} Page;

static void page_clear(Page *page) {
    buffer_clear(&page->repetitions);
    buffer_clear(&page->definitions);
    buffer_clear(&page->values);
    text_writer_clear(&page->texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)

static void put_little(uint64_t value, size_t size, Buffer *out) {
    value = GUINT64_TO_LE(value);
    memcpy(buffer_reserve(out, sizeof value), &value, sizeof value);
    out->length += size;
}

static uint64_t bits_of_number(const ParquetColumn *column, Datum datum) {
    if (column->physical == PHYSICAL_FLOAT) {
        uint32_t bits = 0;
        memcpy(&bits, &(float){(float)datum_number(datum)}, sizeof bits);
        return bits;
    }
    if (column->physical == PHYSICAL_INT32)
        return (uint64_t)(int64_t)datum_number(datum);
    uint64_t bits = 0;
    number_widen(&datum.type->number, datum.data, (uint8_t *)&bits);
    return bits;
}

static bool put_timestamp(Page *page, Datum datum) {
    TimeScale scale = datum.type->time;
    int64_t ticks = 0;
    bool fits = ticks_since_1970(datum.type, datum.data, &ticks);
    __int128 result =
        (__int128)ticks * (int64_t)ticks_in_second(page->column->decimals - scale.decimals);
    put_little((uint64_t)result, sizeof ticks, &page->values);
    return (fits && result == (int64_t)result) ||
           fail(page->error, EIO, "Parquet cannot hold one of its dates; use the csv view");
}

static bool put_value(Page *page, Datum datum) {
    Buffer *out = &page->values;
    size_t start = out->length;
    int64_t ticks = 0;
    switch (page->column->form) {
    case AS_BOOLEAN:
        buffer_put_char(out, (char)*datum.data);
        return *datum.data <= 1 || fail(page->error, EIO, "a boolean is neither FALSE nor TRUE");
    case AS_NUMBER:
        put_little(bits_of_number(page->column, datum),
                   page->column->physical == PHYSICAL_INT32 ||
                           page->column->physical == PHYSICAL_FLOAT
                       ? 4
                       : 8,
                   out);
        return true;
    case AS_TIMESTAMP:
        return put_timestamp(page, datum);
    case AS_DECIMAL:
        memcpy(&ticks, datum.data, sizeof ticks);
        buffer_put_char(out, ticks < 0 ? '\xff' : '\0');
        put_little(__builtin_bswap64((uint64_t)ticks), sizeof ticks, out);
        return true;
    default:
        put_little(0, sizeof(uint32_t), out);
        if (page->column->form == AS_BYTES)
            buffer_put(out, datum.data, datum.type->size);
        else if (!text_writer_put(&page->texts, page->column->encoding, datum, out, page->error))
            return false;
        memcpy(out->data + start,
               &(uint32_t){GUINT32_TO_LE((uint32_t)(out->length - start - sizeof(uint32_t)))},
               sizeof(uint32_t));
        return true;
    }
}

/* An entry says at which depth its list goes on from the entry before, and how deep it exists. */
static bool put_entries(Page *page, const Type *type, const uint8_t *value, const uint8_t *heap,
                        unsigned depth, unsigned repetition) {
    const ParquetColumn *column = page->column;
    uint64_t count = 0;
    const uint8_t *items = depth < column->depth ? heap_items(heap, value, &count) : NULL;
    for (uint64_t i = 0; i < count; i++)
        if (!put_entries(page, type->base, items + i * type->base->size, heap, depth + 1,
                         i == 0 ? repetition : depth + 1))
            return false;
    if (count > 0)
        return true;
    Datum datum = depth == column->depth ? datum_resolve(type, value, heap) : (Datum){0};
    if (datum.type && column->nan_is_null && isnan(datum_number(datum)))
        datum = (Datum){0};
    if (column->depth > 0)
        buffer_put_char(&page->repetitions, (char)repetition);
    buffer_put_char(&page->definitions, (char)(depth + (datum.type && column->is_nullable)));
    if (!datum.type || column->code_bytes == 0)
        return !datum.type || put_value(page, datum);
    uint32_t code = 0;
    memcpy(&code, value, sizeof code);
    put_little(code, column->code_bytes, &page->values);
    return true;
}

static void pack_bits(const Buffer *bytes, unsigned bits, Buffer *out) {
    for (size_t done = 0; done < bytes->length; done += GROUP) {
        uint64_t packed = 0;
        for (size_t i = 0; i < MIN(bytes->length - done, GROUP); i++)
            packed |= (uint64_t)bytes->data[done + i] << i * bits;
        put_little(packed, bits, out);
    }
}

static void put_levels(const Buffer *levels, unsigned most, Buffer *out) {
    if (most == 0)
        return;
    g_auto(Buffer) run = {0};
    put_varint(divide_up(levels->length, GROUP) << 1 | 1, 1, &run);
    pack_bits(levels, g_bit_storage(most), &run);
    put_little(run.length, sizeof(uint32_t), out);
    buffer_put(out, run.data, run.length);
}

static void put_codes(const Page *page, Buffer *out) {
    unsigned size = page->column->code_bytes;
    uint64_t groups = divide_up(page->values.length / size, GROUP);
    buffer_put_char(out, (char)(CHAR_BIT * size));
    put_varint(groups << 1 | 1, 1, out);
    buffer_put(out, page->values.data, page->values.length);
    for (size_t at = page->values.length; at < groups * GROUP * size; at++)
        buffer_put_char(out, 0);
}

static void put_header(unsigned kind, Encoding encoding, uint64_t entries, uint64_t length,
                       uint64_t padding, Buffer *out) {
    thrift_constant(1, kind, out);
    thrift_number(2, THRIFT_I32, length, out);
    thrift_number(3, THRIFT_I32, length, out);
    thrift_field(kind == DATA_PAGE ? 5 : 7, THRIFT_STRUCT, out);
    thrift_number(1, THRIFT_I32, entries, out);
    thrift_constant(2, encoding, out);
    for (unsigned field = 3; kind == DATA_PAGE && field <= 4; field++)
        thrift_constant(field, ENCODING_RLE, out);
    thrift_end(1, out);
    thrift_field(THRIFT_UNKNOWN_FIELD, THRIFT_BINARY, out);
    put_varint(padding, THRIFT_I32_BYTES, out);
    memset(buffer_reserve(out, padding), 0, padding);
    out->length += padding;
    thrift_end(1, out);
}

bool parquet_put_dictionary(ParquetColumn *column, Error *error) {
    const Values *labels = &column->item->categories->labels;
    uint64_t count = values_count(labels);
    g_auto(Page) page = {.column = column, .error = error};
    for (uint64_t i = 0; i < count; i++) {
        Datum label = datum_resolve(labels->type, labels->data.data + i * labels->type->size,
                                    labels->heap.data);
        /* Codes must keep their places, so a list with a missing label makes no dictionary. */
        if (!label.type)
            return true;
        if (!put_value(&page, label))
            return false;
    }
    put_header(DICTIONARY_PAGE, ENCODING_PLAIN, count, page.values.length, 0, &column->dictionary);
    buffer_put(&column->dictionary, page.values.data, page.values.length);
    column->is_binary |= page.texts.is_binary;
    column->is_unchecked = false;
    column->code_bytes = (unsigned)divide_up(g_bit_storage(count - 1), CHAR_BIT);
    return true;
}

static uint64_t most_page_bytes(const ParquetColumn *column, uint64_t rows) {
    uint64_t groups = divide_up(rows, GROUP);
    uint64_t levels = column->is_nullable ? RUN_HEADER_BYTES + groups : 0;
    return levels + (column->code_bytes ? RUN_HEADER_BYTES + groups * GROUP * column->code_bytes
                     : column->form == AS_BOOLEAN ? groups
                                                  : rows * column->width);
}

static bool is_stored_as_parquet(const ParquetColumn *column) {
    const Type *type = column->leaf.type;
    return column->form == AS_NUMBER && !column->is_nullable && type == column->value &&
           type->number.kind == column->kind && type->size == column->width &&
           type->number.order == ORDER_LITTLE;
}

static bool is_plain_string(const ParquetColumn *column) {
    return column->leaf.type->class == TYPE_STRING && !column->encoding &&
           column->width <= INT32_MAX;
}

bool parquet_is_plain(const ParquetColumn *column) {
    return is_stored_as_parquet(column) || is_plain_string(column);
}

static uint64_t header_bytes(void) {
    g_auto(Buffer) header = {0};
    put_header(DATA_PAGE, ENCODING_PLAIN, 0, 0, 0, &header);
    return header.length;
}

static uint64_t rows_in_plain_page(const ParquetColumn *column) {
    return divide_up(PLAIN_PAGE_BYTES, column->width);
}

uint64_t parquet_chunk_bytes(const ParquetColumn *column, uint64_t rows) {
    uint64_t pages = parquet_is_plain(column) ? divide_up(rows, rows_in_plain_page(column)) : 1;
    return column->dictionary.length + pages * header_bytes() + most_page_bytes(column, rows);
}

static void put_plain_numbers(const ParquetColumn *column, Elements rows, size_t stride,
                              Buffer *out) {
    size_t size = column->width;
    put_header(DATA_PAGE, ENCODING_PLAIN, rows.count, rows.count * size, 0, out);
    strided_copy(buffer_reserve(out, rows.count * size), &size, rows.data, &stride, &rows.count, 1,
                 size);
    out->length += rows.count * size;
}

/* The padding comes first and its length is known last, so the page is filled from its end. */
static void put_plain_strings(const ParquetColumn *column, Elements rows, size_t stride,
                              Buffer *out) {
    uint64_t page_bytes = parquet_chunk_bytes(column, rows.count);
    uint8_t *end = buffer_reserve(out, page_bytes) + page_bytes;
    uint8_t *at = end;
    for (uint64_t i = rows.count; i-- > 0;) {
        size_t length = 0;
        const uint8_t *text = text_of_string(column->value, rows.data + i * stride, NULL, &length);
        at -= sizeof(uint32_t) + length;
        memcpy(at, &(uint32_t){GUINT32_TO_LE((uint32_t)length)}, sizeof(uint32_t));
        memcpy(at + sizeof(uint32_t), text, length);
    }
    uint64_t length = (uint64_t)(end - at);
    put_header(DATA_PAGE, ENCODING_PLAIN, rows.count, length,
               most_page_bytes(column, rows.count) - length, out);
    out->length += length;
}

static void put_plain_page(const ParquetColumn *column, Elements rows, size_t stride, uint64_t page,
                           Buffer *out) {
    uint64_t first = page * rows_in_plain_page(column);
    rows.data += first * stride;
    rows.count = MIN(rows.count - first, rows_in_plain_page(column));
    (is_plain_string(column) ? put_plain_strings : put_plain_numbers)(column, rows, stride, out);
}

void parquet_copy_plain(const ParquetColumn *column, Elements rows, size_t stride, uint64_t offset,
                        size_t length, uint8_t *out) {
    uint64_t page_bytes = parquet_chunk_bytes(column, rows_in_plain_page(column));
    g_auto(Buffer) page = {0};
    for (uint64_t end = offset + length; offset < end; offset += length, page.length = 0) {
        put_plain_page(column, rows, stride, offset / page_bytes, &page);
        length = MIN(page.length - offset % page_bytes, end - offset);
        out = mempcpy(out, page.data + offset % page_bytes, length);
    }
}

static ChunkFacts plain_facts(const ParquetColumn *column, Elements rows, size_t stride) {
    return (ChunkFacts){rows.count, parquet_chunk_bytes(column, rows.count),
                        is_plain_string(column) && strings_are_binary(column->value, rows, stride)};
}

bool parquet_study_chunk(const ParquetColumn *column, Elements rows, size_t stride,
                         ChunkFacts *facts, Error *error) {
    g_auto(Buffer) unused = {0};
    if (!parquet_is_plain(column))
        return parquet_put_chunk(column, rows, stride, facts, &unused, error);
    *facts = plain_facts(column, rows, stride);
    return true;
}

bool parquet_put_chunk(const ParquetColumn *column, Elements rows, size_t stride, ChunkFacts *facts,
                       Buffer *out, Error *error) {
    size_t start = out->length;
    if (parquet_is_plain(column)) {
        *facts = plain_facts(column, rows, stride);
        buffer_reserve(out, facts->bytes);
        for (uint64_t page = 0; out->length < start + facts->bytes; page++)
            put_plain_page(column, rows, stride, page, out);
        return true;
    }
    g_auto(Page) page = {.column = column, .error = error};
    for (uint64_t i = 0; i < rows.count; i++)
        if (!put_entries(&page, column->leaf.type, rows.data + i * stride, rows.heap, 0, 0))
            return fail_within(error, "column %s", column->name);
    g_auto(Buffer) body = {0};
    put_levels(&page.repetitions, column->depth, &body);
    put_levels(&page.definitions, column->depth + column->is_nullable, &body);
    if (column->code_bytes)
        put_codes(&page, &body);
    else if (column->form == AS_BOOLEAN)
        pack_bits(&page.values, 1, &body);
    else
        buffer_put(&body, page.values.data, page.values.length);
    uint64_t length = column->width ? most_page_bytes(column, rows.count) : body.length;
    if (length > INT32_MAX || body.length > length)
        return fail(error, EIO, "column %s is past the limit on the size of a Parquet page",
                    column->name);
    buffer_put(out, column->dictionary.data, column->dictionary.length);
    put_header(DATA_PAGE, column->code_bytes ? ENCODING_DICTIONARY : ENCODING_PLAIN,
               page.definitions.length, body.length, length - body.length, out);
    buffer_put(out, body.data, body.length);
    *facts = (ChunkFacts){page.definitions.length, out->length - start, page.texts.is_binary};
    return true;
}
