/* libhdf5 allocates whatever a length in the file asks for. So a request may take only a base, and
 * a multiple of the bytes that it can draw on. Each call replaces the allowance before it. */
#pragma once

#include "h5mount/message.h"

#define VALUE_GROWTH 8

void allow_memory_for_metadata(const Request *request);
/* `more` is what the values can draw on besides the request's files. */
void allow_memory_for_values(const Request *request, uint64_t more);
