/* The filters that we undo ourselves. Pure: no libhdf5, no I/O. */
#pragma once

#include "h5mount/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const unsigned *parameters; /* the filter's client data, as the file stores it */
    size_t parameter_count;
    const uint8_t *in;
    size_t in_length;
    uint8_t *out;
    size_t capacity;
    size_t out_length; /* the result */
} Decoding;

typedef struct {
    unsigned id;
    const char *name;
    /* False if the input is damaged or holds more than the capacity. */
    bool (*decode)(Decoding *decoding);
} Codec;

/* Ends with an entry whose id is 0. */
extern const Codec codecs[];
const Codec *codec_find(unsigned id);
bool codec_decode(const Codec *codec, Decoding *decoding, Error *error);

static inline unsigned decoding_parameter(const Decoding *decoding, size_t index) {
    return index < decoding->parameter_count ? decoding->parameters[index] : 0;
}

/* Takes a big-endian number off the input. */
bool decoding_take_number(Decoding *decoding, size_t bytes, uint64_t *value);
/* Takes a block that follows its own 4-byte length. NULL if the input is too short. */
const uint8_t *decoding_take_block(Decoding *decoding, uint64_t *length);
/* Whether the LZ4 block holds exactly `out_length` bytes. */
bool lz4_block_decode(const uint8_t *in, size_t in_length, uint8_t *out, size_t out_length);
/* Makes `count` elements of `size` planes of bytes. */
void unshuffle_bytes(const uint8_t *in, uint8_t *out, size_t count, size_t size);

bool shuffle_decode(Decoding *decoding);
bool bitshuffle_decode(Decoding *decoding);
bool fletcher32_decode(Decoding *decoding);

bool blosc2_decode(Decoding *decoding);
