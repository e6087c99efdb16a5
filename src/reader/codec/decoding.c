/* The framing that several codecs share. */
#include "codec.h"

#include <glib.h>
#include <lz4.h>

bool decoding_take_number(Decoding *decoding, size_t bytes, uint64_t *value) {
    if (decoding->in_length < bytes)
        return false;
    *value = 0;
    for (size_t i = 0; i < bytes; i++)
        *value = *value << 8 | *decoding->in++;
    decoding->in_length -= bytes;
    return true;
}

const uint8_t *decoding_take_block(Decoding *decoding, uint64_t *length) {
    if (!decoding_take_number(decoding, 4, length) || *length > decoding->in_length)
        return NULL;
    decoding->in += *length;
    decoding->in_length -= *length;
    return decoding->in - *length;
}

bool lz4_block_decode(const uint8_t *in, size_t in_length, uint8_t *out, size_t out_length) {
    return in_length <= INT_MAX && out_length <= INT_MAX &&
           LZ4_decompress_safe((const char *)in, (char *)out, (int)in_length, (int)out_length) ==
               (int)out_length;
}
