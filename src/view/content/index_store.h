/* Keeps the starts of a text's pieces on disk, for later mounts. Any failure only means that the
 * text is measured again, so none is reported. docs/architecture.md gives the format. */
#pragma once

#include "../content.h"

/* One start for each piece, and then the size. The caller frees them. NULL if none are kept. */
uint64_t *index_store_load(const Content *content);
void index_store_save(const Content *content, const uint64_t *starts);

/* What an index file must be about. */
typedef struct {
    Key fingerprint;
    uint64_t piece_count;
} IndexSubject;

/* The bytes of an index file, and the reverse. Decoding gives NULL for anything that encoding could
 * not have made of that subject. */
void index_encode(const IndexSubject *subject, const uint64_t *starts, Buffer *out);
uint64_t *index_decode(const IndexSubject *subject, const uint8_t *bytes, size_t length);
