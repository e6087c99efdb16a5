/* MATLAB's table of objects. Whatever is accepted must answer every question within its bytes. */
#include "convention/matlab/subsystem.h"
#include "fuzz.h"

#include <string.h>

enum { HEADER_WORDS = 10, REGIONS = 5 };

static void try_bytes(const uint8_t *bytes, size_t length) {
    Error error;
    /* The copy has no room to spare, so that a read past its end is caught. */
    size_t used = MIN(subsystem_size(bytes, length).used, length);
    Buffer table = {.data = g_memdup2(bytes, used), .length = used, .capacity = used};
    g_autoptr(Subsystem) subsystem = subsystem_parse(&table, &error);
    for (uint64_t object = 0; subsystem && object <= length; object++) {
        uint32_t class = subsystem_class_of(subsystem, object);
        g_autofree char *name = class ? subsystem_class_name(subsystem, class) : NULL;
        g_assert(!name ||
                 (strlen(name) <= 2 * length && subsystem_property(subsystem, object, "a") != 1));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_bytes(data, size);
    if (size <= REGIONS)
        return 0;
    /* Random bytes seldom make a header, so they also give the regions' lengths and small words. */
    size_t count = HEADER_WORDS + size - REGIONS;
    g_autofree uint32_t *words = g_new0(uint32_t, count);
    words[0] = 4;
    words[1] = data[0] % 4;
    for (size_t i = 0, start = HEADER_WORDS; i < REGIONS; i++)
        words[2 + i] = sizeof *words * (start += data[i] % 32);
    for (size_t i = REGIONS; i < size; i++)
        words[HEADER_WORDS + i - REGIONS] = data[i];
    try_bytes((const uint8_t *)words, count * sizeof *words);
    return 0;
}
