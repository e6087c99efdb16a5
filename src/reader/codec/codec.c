/* The table of codecs, and the framing around the compression libraries. */
#include "codec.h"

#include <blosc.h>
#include <dlfcn.h>
#include <errno.h>
#include <glib.h>
#include <libdeflate.h>
#include <lzf.h>
#include <string.h>
#include <zstd.h>

static bool deflate_decode(Decoding *decoding) {
    static struct libdeflate_decompressor *inflater;
    if (!inflater)
        inflater = libdeflate_alloc_decompressor();
    return inflater && libdeflate_zlib_decompress(inflater, decoding->in, decoding->in_length,
                                                  decoding->out, decoding->capacity,
                                                  &decoding->out_length) == LIBDEFLATE_SUCCESS;
}

static bool lzf_decode(Decoding *decoding) {
    if (decoding->in_length == 0 || decoding->in_length > UINT_MAX)
        return false;
    decoding->out_length = lzf_decompress(decoding->in, (unsigned)decoding->in_length,
                                          decoding->out, MIN(decoding->capacity, UINT_MAX));
    return decoding->out_length > 0;
}

static bool zstd_decode(Decoding *decoding) {
    decoding->out_length =
        ZSTD_decompress(decoding->out, decoding->capacity, decoding->in, decoding->in_length);
    return !ZSTD_isError(decoding->out_length);
}

static bool lz4_decode(Decoding *decoding) {
    uint64_t total = 0;
    uint64_t block = 0;
    if (!decoding_take_number(decoding, 8, &total) || !decoding_take_number(decoding, 4, &block) ||
        total > decoding->capacity || block == 0)
        return false;
    for (uint64_t done = 0; done < total; done += block) {
        uint64_t wanted = MIN(block, total - done);
        uint64_t length = 0;
        const uint8_t *packed = decoding_take_block(decoding, &length);
        if (packed && length == wanted) /* it did not shrink, so it was stored as it is */
            memcpy(decoding->out + done, packed, length);
        else if (!packed || !lz4_block_decode(packed, length, decoding->out + done, wanted))
            return false;
    }
    decoding->out_length = total;
    return true;
}

/* It is loaded on first use, since it brings libstdc++, which slows a reader's start by a sixth. */
static void *blosc_library(void) {
    static void *library;
    if (!library)
        library = dlopen("libblosc.so.1", RTLD_LAZY);
    return library;
}
#define BLOSC(function) ((__typeof__(&(function)))dlsym(blosc_library(), #function))

static bool blosc_decode(Decoding *decoding) {
    size_t packed = 0;
    size_t block = 0;
    if (decoding->in_length < BLOSC_MIN_HEADER_LENGTH || !blosc_library())
        return false;
    /* Some writers store a whole buffer, of which the frame is only the start. */
    BLOSC(blosc_cbuffer_sizes)(decoding->in, &decoding->out_length, &packed, &block);
    return packed <= decoding->in_length &&
           BLOSC(blosc_cbuffer_validate)(decoding->in, packed, &decoding->out_length) == 0 &&
           decoding->out_length <= decoding->capacity &&
           BLOSC(blosc_decompress_ctx)(decoding->in, decoding->out, decoding->out_length, 1) ==
               (int)decoding->out_length;
}

const Codec codecs[] = {
    {1, "deflate", deflate_decode},
    {2, "shuffle", shuffle_decode},
    {3, "fletcher32", fletcher32_decode},
    {32000, "lzf", lzf_decode},
    {32001, "blosc", blosc_decode},
    {32004, "lz4", lz4_decode},
    {32008, "bitshuffle", bitshuffle_decode},
    {32015, "zstd", zstd_decode},
#ifdef HAS_BLOSC2
    {32026, "blosc2", blosc2_decode},
#endif
    {0},
};

const Codec *codec_find(unsigned id) {
    for (const Codec *codec = codecs; codec->id; codec++)
        if (codec->id == id)
            return codec;
    return NULL;
}

bool codec_decode(const Codec *codec, Decoding *decoding, Error *error) {
    if (codec->decode(decoding))
        return true;
    if (codec->decode == blosc_decode && !blosc_library())
        return fail(error, EIO, "cannot load libblosc, which this dataset needs: %s", dlerror());
    if (codec->decode == fletcher32_decode)
        return fail(error, EIO, "a chunk is damaged: it fails its fletcher32 checksum");
    return fail(error, EIO, "a chunk is damaged: its %s data does not decode to the chunk's size",
                codec->name);
}
