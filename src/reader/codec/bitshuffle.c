/* Bitshuffle stores, block by block, the first bit of every element, then the second, and so on. */
#include "codec.h"

#include <glib.h>
#include <string.h>
#include <zstd.h>

enum { PARAMETER_ELEMENT_SIZE = 2, PARAMETER_BLOCK, PARAMETER_COMPRESSION };
enum { COMPRESSION_NONE = 0, COMPRESSION_LZ4 = 2, COMPRESSION_ZSTD = 3 };

#define DEFAULT_BLOCK_BYTES 8192
#define LEAST_DEFAULT_BLOCK 128

typedef uint64_t Lanes __attribute__((vector_size(16)));

/* Each byte of the 8 rows is a line of an 8 x 8 matrix of bits, and each is transposed by swapping
 * ever larger squares across the diagonal. The rows are `row` bytes apart, and `width` long. */
static inline __attribute__((always_inline)) void transpose(const uint8_t *in, uint8_t *out,
                                                            size_t row, size_t width) {
    static const uint64_t masks[] = {UINT64_C(0x5555555555555555), UINT64_C(0x3333333333333333),
                                     UINT64_C(0x0f0f0f0f0f0f0f0f)};
    Lanes rows[8] = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++)
        memcpy(&rows[i], in + i * row, width);
#pragma GCC unroll 3
    for (unsigned level = 0; level < 3; level++)
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++) {
            unsigned side = 1U << level;
            if (i & side)
                continue;
            Lanes swap = (rows[i] >> side ^ rows[i + side]) & masks[level];
            rows[i] ^= swap << side;
            rows[i + side] ^= swap;
        }
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++)
        memcpy(out + i * row, &rows[i], width);
}

/* `count` is a multiple of 8, and `planes` has room for as many elements. */
static void unshuffle_bits(const uint8_t *in, uint8_t *planes, uint8_t *out, size_t count,
                           size_t size) {
    size_t row = count / 8;
    for (size_t byte = 0; byte < size; byte++, in += count) {
        size_t done = 0;
        for (; done + sizeof(Lanes) <= row; done += sizeof(Lanes))
            transpose(in + done, out + done, row, sizeof(Lanes));
        for (; done < row; done++)
            transpose(in + done, out + done, row, 1);
        /* Row N now has this byte of every eighth element, from element N on. */
        unshuffle_bytes(out, planes + byte * count, row, 8);
    }
    unshuffle_bytes(planes, out, count, size);
}

/* The library itself compresses nothing for the code 1, which some writers pass. */
static unsigned compression_of(const Decoding *decoding) {
    unsigned code = decoding_parameter(decoding, PARAMETER_COMPRESSION);
    return code < COMPRESSION_LZ4 ? COMPRESSION_NONE : code;
}

/* Returns the shuffled bytes of the next block, or NULL. */
static const uint8_t *next_block(Decoding *decoding, size_t bytes, uint8_t *scratch) {
    unsigned compression = compression_of(decoding);
    if (compression == COMPRESSION_NONE) {
        decoding->in += bytes;
        decoding->in_length -= bytes;
        return decoding->in - bytes;
    }
    uint64_t length = 0;
    const uint8_t *packed = decoding_take_block(decoding, &length);
    if (packed && compression == COMPRESSION_LZ4)
        return lz4_block_decode(packed, length, scratch, bytes) ? scratch : NULL;
    if (packed && compression == COMPRESSION_ZSTD)
        return ZSTD_decompress(scratch, bytes, packed, length) == bytes ? scratch : NULL;
    return NULL;
}

bool bitshuffle_decode(Decoding *decoding) {
    size_t size = decoding_parameter(decoding, PARAMETER_ELEMENT_SIZE);
    uint64_t block = decoding_parameter(decoding, PARAMETER_BLOCK);
    uint64_t total = decoding->in_length;
    if (size == 0)
        return false;
    if (compression_of(decoding) != COMPRESSION_NONE) {
        if (!decoding_take_number(decoding, 8, &total) ||
            !decoding_take_number(decoding, 4, &block))
            return false;
        block /= size;
    }
    if (block == 0)
        block = MAX(DEFAULT_BLOCK_BYTES / size / 8 * 8, LEAST_DEFAULT_BLOCK);
    if (total > decoding->capacity || total % size != 0 || block % 8 != 0)
        return false;

    size_t shuffled = total / size / 8 * 8;
    g_autofree uint8_t *scratch = g_malloc(MIN(block, shuffled) * size);
    g_autofree uint8_t *planes = g_malloc(MIN(block, shuffled) * size);
    for (size_t done = 0; done < shuffled; done += block) {
        size_t count = MIN(block, shuffled - done);
        const uint8_t *bits = next_block(decoding, count * size, scratch);
        if (!bits)
            return false;
        unshuffle_bits(bits, planes, decoding->out + done * size, count, size);
    }
    size_t rest = total - shuffled * size;
    if (decoding->in_length < rest)
        return false;
    memcpy(decoding->out + shuffled * size, decoding->in, rest);
    decoding->out_length = total;
    return true;
}
