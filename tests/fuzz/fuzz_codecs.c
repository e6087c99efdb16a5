/* The framing of every filter: five bytes of parameters, one of capacity, and then the chunk. */
#include "fuzz.h"
#include "reader/codec/codec.h"

#include <glib.h>

#define PARAMETERS 5

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size <= PARAMETERS + 1)
        return 0;
    unsigned parameters[PARAMETERS];
    for (size_t i = 0; i < PARAMETERS; i++)
        parameters[i] = data[i];
    size_t capacity = 1 + 4 * (size_t)data[PARAMETERS];
    g_autofree uint8_t *out = g_malloc(capacity);
    for (const Codec *codec = codecs; codec->id; codec++) {
        Decoding decoding = {
            parameters, PARAMETERS, data + PARAMETERS + 1, size - PARAMETERS - 1, out, capacity, 0};
        if (codec->decode(&decoding))
            g_assert_cmpuint(decoding.out_length, <=, capacity);
    }
    return 0;
}
