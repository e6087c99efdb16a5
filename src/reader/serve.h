/* One function for each kind of request. Each appends the body of the reply. */
#pragma once

#include "files.h"

bool serve_links(OpenFile *file, const Request *request, Buffer *body, Error *error);
bool serve_describe(OpenFile *file, const Request *request, Buffer *body, Error *error);
bool serve_attribute_names(OpenFile *file, const Request *request, Buffer *body, Error *error);
/* These two fail, where an answer would take long. */
bool serve_few_links(OpenFile *file, const Request *request, Buffer *body, Error *error);
bool serve_attribute_within(OpenFile *file, const Request *request, uint64_t most_bytes,
                            Buffer *body, Error *error);
bool serve_survey(OpenFile *file, const Request *request, Buffer *body);
/* `out` has room for the slab. */
bool serve_read(OpenFile *file, const Request *request, uint8_t *out, Buffer *body, Error *error);
bool serve_locate(OpenFile *file, const Request *request, Buffer *body, Error *error);

/* Appends them as wire strings. False if the attributes are many, large or damaged. */
bool few_attribute_names(hid_t object, Buffer *body);
/* The type that the request wants the dataset's elements in. Negative on failure. */
hid_t wanted_type(const Dataset *dataset, const Request *request, Error *error);
/* Heap bytes that one element of a dataset takes, erring high. To find that of a lone value it
 * reads the value, which the description then keeps if it is tiny. */
uint64_t guess_heap(OpenFile *file, const Dataset *dataset, hid_t type_id,
                    Description *description);
/* Fills in the external storage and the virtual mappings. */
bool describe_sources(const Dataset *dataset, Description *description, Error *error);

bool serve_pickle(OpenFile *file, const Request *request, Buffer *body, Error *error);

bool serve_stored_bytes(OpenFile *file, const Request *request, Buffer *body, Error *error);
