#include "allowance.h"

#include "sandbox.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define BASE_MEMORY (512 * MIB) /* A sanitizer keeps freed memory aside. */
#else
#define BASE_MEMORY (96 * MIB)
#endif
#define METADATA_GROWTH 1024 /* A virtual mapping of 60 bytes takes some 20 KiB. */

static void allow_memory(const Request *request, uint64_t growth, uint64_t more) {
    uint64_t bytes = saturating_add(request->given_length, more);
    for (size_t i = 0; i < request->file_count; i++)
        bytes = saturating_add(bytes, request->files[i].bytes);
    sandbox_allow_memory(saturating_add(BASE_MEMORY, saturating_multiply(bytes, growth)));
}

void allow_memory_for_metadata(const Request *request) {
    allow_memory(request, METADATA_GROWTH, 0);
}

void allow_memory_for_values(const Request *request, uint64_t more) {
    allow_memory(request, VALUE_GROWTH, more);
}
