/* Blosc2 stores a chunk as a frame, which holds either one buffer or an array in blocks. */
#include "codec.h"

#ifdef HAS_BLOSC2
#include <b2nd.h>
#include <glib.h>

static bool decode_array(blosc2_schunk *frame, Decoding *decoding) {
    b2nd_array_t *array = NULL;
    if (b2nd_from_schunk(frame, &array) < 0) {
        blosc2_schunk_free(frame);
        return false;
    }
    bool is_decoded =
        !__builtin_mul_overflow(array->nitems, frame->typesize, &decoding->out_length) &&
        decoding->out_length <= decoding->capacity &&
        b2nd_to_cbuffer(array, decoding->out, (int64_t)decoding->out_length) >= 0;
    b2nd_free(array); /* It has taken the frame over. */
    return is_decoded;
}

bool blosc2_decode(Decoding *decoding) {
    blosc2_init();
    blosc2_schunk *frame =
        blosc2_schunk_from_buffer((uint8_t *)decoding->in, (int64_t)decoding->in_length, false);
    if (!frame)
        return false;
    if (blosc2_meta_exists(frame, "b2nd") >= 0 || blosc2_meta_exists(frame, "caterva") >= 0)
        return decode_array(frame, decoding);
    int length = blosc2_schunk_decompress_chunk(frame, 0, decoding->out,
                                                (int32_t)MIN(decoding->capacity, INT32_MAX));
    blosc2_schunk_free(frame);
    decoding->out_length = (size_t)MAX(length, 0);
    return length > 0;
}
#endif
