/* An index file. Whatever is accepted must be usable as the starts of a text. */
#include "fuzz.h"
#include "view/content/index_store.h"

#include <string.h>

static void try_bytes(const IndexSubject *subject, const uint8_t *bytes, size_t length) {
    g_autofree uint64_t *starts = index_decode(subject, bytes, length);
    for (uint64_t i = 0; starts && i < subject->piece_count; i++)
        g_assert(starts[0] == 0 && starts[i] <= starts[i + 1] && starts[i + 1] <= INT64_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t count = size / sizeof(uint64_t);
    if (count < 2)
        return 0;
    IndexSubject subject = {.piece_count = count > 8 ? count - 8 : 1};
    try_bytes(&subject, data, size);
    /* Random bytes never have the right checksum, so they are also tried as the starts. */
    g_autofree uint64_t *starts = g_memdup2(data, size);
    g_auto(Buffer) sealed = {0};
    subject.piece_count = count - 1;
    index_encode(&subject, starts, &sealed);
    try_bytes(&subject, sealed.data, sealed.length);
    return 0;
}
