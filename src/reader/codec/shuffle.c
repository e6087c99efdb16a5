/* The shuffle filter stores the first byte of every element, then the second, and so on. */
#include "codec.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

#define LANES 16

/* Interleaving the first half of the planes with the second, log2(size) times, transposes them. */
static inline __attribute__((always_inline)) size_t unshuffle_lanes(const uint8_t *in, uint8_t *out,
                                                                    size_t count, size_t size) {
    size_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        __m128i planes[8];
        __m128i mixed[8];
#pragma GCC unroll 8
        for (size_t i = 0; i < size; i++)
            planes[i] = _mm_loadu_si128((const __m128i *)(in + i * count + done));
#pragma GCC unroll 3
        for (size_t width = 1; width < size; width *= 2) {
#pragma GCC unroll 4
            for (size_t i = 0; i < size / 2; i++) {
                mixed[2 * i] = _mm_unpacklo_epi8(planes[i], planes[i + size / 2]);
                mixed[2 * i + 1] = _mm_unpackhi_epi8(planes[i], planes[i + size / 2]);
            }
#pragma GCC unroll 8
            for (size_t i = 0; i < size; i++)
                planes[i] = mixed[i];
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < size; i++)
            _mm_storeu_si128((__m128i *)(out + done * size + i * LANES), planes[i]);
    }
    return done;
}
#else
#define unshuffle_lanes(in, out, count, size) 0
#endif

void unshuffle_bytes(const uint8_t *in, uint8_t *out, size_t count, size_t size) {
    size_t done = 0;
    if (size == 1)
        done = unshuffle_lanes(in, out, count, 1);
    else if (size == 2)
        done = unshuffle_lanes(in, out, count, 2);
    else if (size == 4)
        done = unshuffle_lanes(in, out, count, 4);
    else if (size == 8)
        done = unshuffle_lanes(in, out, count, 8);
    for (; done < count; done++)
        for (size_t byte = 0; byte < size; byte++)
            out[done * size + byte] = in[byte * count + done];
}

bool shuffle_decode(Decoding *decoding) {
    size_t size = decoding_parameter(decoding, 0);
    if (size == 0 || decoding->in_length > decoding->capacity)
        return false;
    const uint8_t *in = decoding->in;
    uint8_t *out = decoding->out;
    size_t count = size > 1 ? decoding->in_length / size : 0;
    unshuffle_bytes(in, out, count, size);
    memcpy(out + count * size, in + count * size, decoding->in_length - count * size);
    decoding->out_length = decoding->in_length;
    return true;
}
