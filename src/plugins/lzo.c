/* An HDF5 plugin that reads PyTables' LZO filter. It is a library of its own, which none of our
 * programs is linked with, because liblzo2 is under the GPL. */
#include <H5PLextern.h>
#include <lzo/lzo1x.h>
#include <stdint.h>

#define LZO_FILTER 305
#define MOST_CHUNK_BYTES ((size_t)UINT32_MAX)

/* A chunk does not say how long it was, so the room is doubled until it fits. */
static size_t decompress(unsigned flags, size_t parameter_count, const unsigned *parameters,
                         size_t length, size_t *allocated, void **data) {
    static size_t last_length = 1;
    (void)parameter_count;
    (void)parameters;
    if (!(flags & H5Z_FLAG_REVERSE) || lzo_init() != LZO_E_OK)
        return 0;
    for (size_t room = last_length > length ? last_length : length;
         room > 0 && room <= MOST_CHUNK_BYTES; room *= 2) {
        unsigned char *out = H5allocate_memory(room, 0);
        lzo_uint out_length = room;
        int status =
            out ? lzo1x_decompress_safe(*data, length, out, &out_length, NULL) : LZO_E_ERROR;
        H5free_memory(status == LZO_E_OK ? *data : out);
        if (status == LZO_E_OK) {
            *data = out;
            *allocated = room;
            return last_length = out_length;
        }
        if (status != LZO_E_OUTPUT_OVERRUN)
            break;
    }
    return 0;
}

H5PL_type_t H5PLget_plugin_type(void) {
    return H5PL_TYPE_FILTER;
}

const void *H5PLget_plugin_info(void) {
    static const H5Z_class2_t class = {.version = H5Z_CLASS_T_VERS,
                                       .id = LZO_FILTER,
                                       .decoder_present = 1,
                                       .name = "lzo",
                                       .filter = decompress};
    return &class;
}
