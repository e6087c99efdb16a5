/* What a reader does with a file of one format. */
#pragma once

#include "h5mount/message.h"

typedef struct OpenFile OpenFile;

/* Appends the body of the reply. */
typedef bool Serve(OpenFile *file, const Request *request, Buffer *body, Error *error);

typedef struct {
    bool (*open)(OpenFile *file, const Request *request, Error *error);
    Serve *links, *describe, *attribute_names, *stored_bytes;
    /* These two fail, where an answer would take long. */
    Serve *few_links;
    bool (*attribute_within)(OpenFile *file, const Request *request, uint64_t most_bytes,
                             Buffer *body, Error *error);
    /* Appends the addresses of objects that the front will want, though no link may lead there. */
    void (*list_unlinked)(const OpenFile *file, GArray *addresses);
    /* Whether reading, locating and unpickling apply. If not, the front reads all values. */
    bool decodes_values;
} Format;

extern const Format hdf5_format, classic_format;
