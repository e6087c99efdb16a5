/* The layout of one Parquet file, which its footer describes. */
#pragma once

#include "../content.h"
#include "parquet_column.h"

#define MAGIC "PAR1"

typedef struct {
    Content content;
    Array *array;
    GArray *leaves, *columns;
    uint64_t row_count, group_rows, group_count;
    uint64_t columns_in_piece, pieces_in_group;
    /* For a placed file: where each column starts in a whole group, and in the last. */
    uint64_t *starts[2];
    uint64_t footer_bytes;
    bool takes_notes;
} Parquet;

static inline const ParquetColumn *column_at(const Parquet *parquet, uint64_t number) {
    return &g_array_index(parquet->columns, ParquetColumn, number);
}

static inline Range rows_of(const Parquet *parquet, uint64_t group) {
    uint64_t first = group * parquet->group_rows;
    return (Range){first, MIN(parquet->row_count - first, parquet->group_rows)};
}

/* What has been seen of each chunk. A length of 0 means nothing yet. */
typedef struct {
    Shared shared;
    struct {
        Length entries, bytes;
        atomic_bool is_binary;
    } chunks[];
} Notes;
DEFINE_SHARED(Notes)

/* It describes only the first `group_count` groups, so that its length can be worked out. */
void parquet_put_footer(const Parquet *parquet, uint64_t group_count, const Notes *notes,
                        Buffer *out);
