/* What the parts of src/text share: cells of CSV or TSV, and what lines are made of. */
#pragma once

#include "h5mount/text.h"

static inline char separator_of(Dialect dialect) {
    return dialect.is_tsv ? '\t' : ',';
}

/* `is_alone`: nothing else is on its line. Neither adds a separator. */
void cell_put(Dialect dialect, const Type *type, const uint8_t *value, const uint8_t *heap,
              bool is_alone, Buffer *out);
void cell_put_text(Dialect dialect, const uint8_t *text, size_t length, bool is_alone, Buffer *out);

/* The longest text of a value: without what it has in the heap, and for each byte there. */
uint64_t cell_width(const Type *type);
uint64_t cell_heap_width(const Type *type);
uint64_t json_width(const Type *type);

void put_number(const NumberFormat *format, const uint8_t *value, Buffer *out);
void put_hex(const uint8_t *bytes, size_t length, Buffer *out);
size_t longest_label(const Type *enumeration);

void put_labels(const Lines *lines, uint64_t position, Buffer *out);
/* The most records that records_put() takes; 0 if it does not suit these. */
uint64_t records_in_batch(const Lines *lines);
void records_put(const Lines *lines, Elements rows, Buffer *scratch, Buffer *out);
