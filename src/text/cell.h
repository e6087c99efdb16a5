/* What the parts of src/text share: cells of CSV or TSV, and what lines are made of. */
#pragma once

#include "h5mount/logical.h"
#include "h5mount/text.h"

#include <assert.h>
#include <string.h>

#define LABEL_WIDTH 20       /* the digits of any index */
#define REFERENCE_WIDTH 8192 /* Its text is a path, which may be long. */

static inline char separator_of(Dialect dialect) {
    return dialect.is_aligned ? ' ' : dialect.is_tsv ? '\t' : ',';
}

static inline bool has_printed_labels(const Type *type) {
    return type->categories && type->categories->printed;
}

/* The SHORT_LABEL_BYTES of such a category's value, which are zeros if it is missing. */
static inline const uint8_t *printed_label(const Type *type, const uint8_t *value) {
    static const uint8_t missing[SHORT_LABEL_BYTES];
    int32_t code = 0;
    memcpy(&code, value, sizeof code);
    assert(code < (int64_t)type->categories->count);
    return code < 0 ? missing : type->categories->printed + (size_t)code * SHORT_LABEL_BYTES;
}

/* `is_alone`: nothing else is on its line. Neither adds a separator. */
void cell_put(Dialect dialect, const Type *type, const uint8_t *value, const uint8_t *heap,
              bool is_alone, Buffer *out);
void cell_put_text(Dialect dialect, const uint8_t *text, size_t length, bool is_alone, Buffer *out);

/* Pads what `out` has gained since `start` with spaces on its left, and adds one on its right. */
void cell_align(size_t start, size_t width, Buffer *out);

/* The longest text of a value, without what it has in the heap. */
uint64_t cell_width(const Type *type);

void put_number(const NumberFormat *format, const uint8_t *value, Buffer *out);
/* The longest text of any instant or duration of the type. */
uint64_t ticks_width(const Type *type);
void put_hex(const uint8_t *bytes, size_t length, Buffer *out);
size_t longest_label(const Type *enumeration);

void put_labels(const Lines *lines, uint64_t position, Buffer *out);
/* The most records that records_put() takes; 0 if it does not suit these. */
uint64_t records_in_batch(const Lines *lines);
void records_put(const Lines *lines, Elements rows, Buffer *scratch, Buffer *out);
