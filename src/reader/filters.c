#include "filters.h"

#include "codec/codec.h"
#include "plugins.h"

static uint64_t expected_bytes;

void filters_expect(uint64_t chunk_bytes) {
    expected_bytes = chunk_bytes;
}

uint64_t filters_room_for(uint64_t chunk_bytes) {
    /* A variable-length string takes twice as much in a chunk as in memory. */
    return 2 * chunk_bytes + 4 * KIB;
}

static size_t run(unsigned id, size_t parameter_count, const unsigned *parameters, size_t length,
                  size_t *allocated, void **data) {
    Decoding decoding = {parameters, parameter_count, *data, length,
                         .capacity = filters_room_for(expected_bytes)};
    decoding.out = H5allocate_memory(decoding.capacity, false);
    Error error;
    if (!decoding.out)
        return 0;
    if (!codec_decode(codec_find(id), &decoding, &error)) {
        library_blame(&error);
        H5free_memory(decoding.out);
        return 0;
    }
    H5free_memory(*data);
    *data = decoding.out;
    *allocated = decoding.capacity;
    return decoding.out_length;
}

/* libhdf5 does not tell a filter its own id, so each needs a function of its own. */
#define EACH_FILTER(X) X(32000) X(32001) X(32004) X(32008) X(32015) X(32026)
#define DEFINE_FILTER(id)                                                                          \
    static size_t run_##id(unsigned flags, size_t count, const unsigned *parameters,               \
                           size_t length, size_t *allocated, void **data) {                        \
        return flags & H5Z_FLAG_REVERSE ? run(id, count, parameters, length, allocated, data) : 0; \
    }
EACH_FILTER(DEFINE_FILTER)

static void register_one(unsigned id, H5Z_func_t function) {
    if (!codec_find(id))
        return;
    H5Z_class2_t class = {.version = H5Z_CLASS_T_VERS,
                          .id = (H5Z_filter_t)id,
                          .decoder_present = true,
                          .name = codec_find(id)->name,
                          .filter = function};
    H5Zregister(&class);
}

void filters_register(void) {
#define REGISTER_FILTER(id) register_one(id, run_##id);
    EACH_FILTER(REGISTER_FILTER)
}

bool filters_check(unsigned id, const char *name, Error *error) {
    if (H5Zfilter_avail((H5Z_filter_t)id) > 0)
        return true;
    g_autofree char *advice = plugins_advice(id);
    return fail(error, EIO, "filter %u (%s) is missing; %s", id, *name ? name : "unnamed", advice);
}
