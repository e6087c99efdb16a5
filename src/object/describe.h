#pragma once

#include "h5mount/object.h"

/* What every Object is the start of. */
typedef struct {
    Object object;
    AttributeNames *names; /* NULL unless it has some, and they came with its description */
    GBytes *note;          /* see object_note() */
} Described;

/* Takes over the message that `body` is in. NULL if it is malformed. */
AttributeNames *attribute_names_decode(Buffer *message, Cursor body);
/* Fills `objects` with one for each address, in one request; or with none. */
bool objects_describe(Job *job, const SourceFile *file, const uint64_t *addresses, size_t count,
                      const Buffer *encoded_type, Object **objects, Error *error);
/* NULL unless it was described by itself, and is still cached. */
Object *object_peek(const SourceFile *file, uint64_t address);
/* The object that a hard link names. */
Object *listing_object(Job *job, const Listing *listing, const Link *link, Error *error);
