#include "codec.h"

#include <glib.h>
#include <string.h>

#define CHECKSUM_BYTES 4
#define WORDS_BEFORE_OVERFLOW 65536

/* Modulo 65535 with an end-around carry: only a sum of nothing but zeros gives 0. */
static uint64_t fold(uint64_t sum) {
    return sum == 0 ? 0 : (sum - 1) % 65535 + 1;
}

static uint32_t checksum_of(const uint8_t *bytes, size_t length) {
    uint64_t low = 0;
    uint64_t high = 0;
    for (size_t words = length / 2; words > 0;) {
        size_t batch = MIN(words, WORDS_BEFORE_OVERFLOW);
        for (size_t i = 0; i < batch; i++, bytes += 2) {
            low += (unsigned)bytes[0] << 8 | bytes[1];
            high += low;
        }
        words -= batch;
        low = fold(low);
        high = fold(high);
    }
    if (length % 2) {
        low += (unsigned)bytes[0] << 8;
        high += low;
    }
    return (uint32_t)(fold(high) << 16 | fold(low));
}

bool fletcher32_decode(Decoding *decoding) {
    if (decoding->in_length < CHECKSUM_BYTES ||
        decoding->in_length - CHECKSUM_BYTES > decoding->capacity)
        return false;
    decoding->out_length = decoding->in_length - CHECKSUM_BYTES;
    uint32_t stored = 0;
    memcpy(&stored, decoding->in + decoding->out_length, sizeof stored);
    stored = GUINT32_FROM_LE(stored);
    uint32_t sum = checksum_of(decoding->in, decoding->out_length);
    /* libhdf5 before 1.6.3 swapped the bytes of each half on little-endian machines. */
    uint32_t swapped = (sum & 0x00ff00ffU) << 8 | (sum >> 8 & 0x00ff00ffU);
    memcpy(decoding->out, decoding->in, decoding->out_length);
    return stored == sum || stored == swapped;
}
