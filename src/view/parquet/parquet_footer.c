/* The footer of a Parquet file: its schema, and where each chunk lies. */
#include "parquet_file.h"
#include "thrift.h"

/* `notes` may be NULL. */
static bool is_binary(const Parquet *parquet, uint64_t column, const Notes *notes) {
    for (uint64_t group = 0; notes && group < parquet->group_count; group++)
        if (notes->chunks[group * parquet->columns->len + column].is_binary)
            return true;
    return column_at(parquet, column)->is_binary;
}

static void put_chunk_metadata(const ParquetColumn *column, uint64_t start, uint64_t bytes,
                               uint64_t entries, Buffer *out) {
    thrift_number(2, THRIFT_I64, start, out);
    thrift_field(3, THRIFT_STRUCT, out);
    thrift_constant(1, column->physical, out);
    thrift_list(2, THRIFT_I32, column->code_bytes ? 3 : 2, out);
    buffer_put(out, (uint8_t[]){2 * ENCODING_PLAIN, 2 * ENCODING_RLE, 2 * ENCODING_DICTIONARY},
               column->code_bytes ? 3 : 2);
    thrift_list(3, THRIFT_BINARY, 1 + 2 * column->depth, out);
    thrift_text(column->name, out);
    for (unsigned level = 0; level < column->depth; level++) {
        thrift_text("list", out);
        thrift_text("element", out);
    }
    thrift_constant(4, 0, out); /* not compressed */
    thrift_number(5, THRIFT_I64, entries, out);
    thrift_number(6, THRIFT_I64, bytes, out);
    thrift_number(7, THRIFT_I64, bytes, out);
    thrift_number(9, THRIFT_I64, start + column->dictionary.length, out);
    if (column->code_bytes)
        thrift_number(11, THRIFT_I64, start, out);
    thrift_end(2, out);
}

/* Without notes, only the columns that have a width get their true lengths. */
static void put_group_metadata(const Parquet *parquet, uint64_t group, const Notes *notes,
                               uint64_t *at, Buffer *out) {
    uint64_t rows = rows_of(parquet, group).count;
    uint64_t start = *at;
    thrift_list(1, THRIFT_STRUCT, parquet->columns->len, out);
    for (uint64_t c = 0; c < parquet->columns->len; c++) {
        const ParquetColumn *column = column_at(parquet, c);
        uint64_t chunk = group * parquet->columns->len + c;
        bool is_noted = notes && column->width == 0;
        uint64_t bytes = is_noted ? notes->chunks[chunk].bytes : parquet_chunk_bytes(column, rows);
        put_chunk_metadata(column, *at, bytes, is_noted ? notes->chunks[chunk].entries : rows, out);
        *at += bytes;
    }
    thrift_number(2, THRIFT_I64, *at - start, out);
    thrift_number(3, THRIFT_I64, rows, out);
    thrift_end(1, out);
}

void parquet_put_footer(const Parquet *parquet, uint64_t group_count, const Notes *notes,
                        Buffer *out) {
    uint64_t elements = 1;
    for (uint64_t c = 0; c < parquet->columns->len; c++)
        elements += 1 + 2 * column_at(parquet, c)->depth;
    thrift_constant(1, 1, out);
    thrift_list(2, THRIFT_STRUCT, elements, out);
    thrift_field(4, THRIFT_BINARY, out);
    thrift_text("schema", out);
    thrift_constant(5, parquet->columns->len, out);
    thrift_end(1, out);
    for (uint64_t c = 0; c < parquet->columns->len; c++)
        parquet_put_schema(column_at(parquet, c), is_binary(parquet, c, notes), out);
    thrift_number(3, THRIFT_I64, parquet->row_count, out);
    thrift_list(4, THRIFT_STRUCT, parquet->group_count, out);
    for (uint64_t group = 0, at = strlen(MAGIC); group < group_count; group++)
        put_group_metadata(parquet, group, notes, &at, out);
    thrift_field(6, THRIFT_BINARY, out);
    thrift_text("h5mount", out);
    thrift_end(1, out);
    buffer_put(out, &(uint32_t){GUINT32_TO_LE((uint32_t)out->length)}, sizeof(uint32_t));
    buffer_put_text(out, MAGIC);
}
