#include "large_sequence.h"

#include "chunks.h"

/* A stored sequence, and the start of the global heap that it names, as HDF5's format has them in a
 * file with addresses and lengths of 8 bytes. All numbers are little-endian. */
typedef struct __attribute__((packed)) {
    uint32_t length;
    uint64_t heap;
    uint32_t index;
} StoredSequence;

typedef struct __attribute__((packed)) {
    char signature[8];
    uint64_t bytes;
    uint16_t first_index;
    uint8_t unused[6];
    uint64_t first_length;
} HeapStart;

static bool has_usual_addresses(const OpenFile *file) {
    g_auto(Handle) creation = H5Fget_create_plist(file->id);
    size_t address_bytes = 0;
    size_t length_bytes = 0;
    hsize_t base = 0;
    return H5Pget_sizes(creation, &address_bytes, &length_bytes) >= 0 &&
           H5Pget_userblock(creation, &base) >= 0 && address_bytes == sizeof(uint64_t) &&
           length_bytes == sizeof(uint64_t) && base == 0 && !driver_has_parts();
}

bool large_sequence_find(const OpenFile *file, const Dataset *dataset, Extent *extent) {
    Error ignored;
    StoredSequence sequence;
    HeapStart start;
    Output as_stored = {H5I_INVALID_HID, H5P_DEFAULT, sizeof sequence,
                        (const uint8_t *)&(StoredSequence){0}, true};
    if (dataset->shape.rank != 1 || dataset->shape.dims[0] == 0 ||
        H5Tget_class(dataset->type_id) != H5T_VLEN || dataset->element_size != sizeof sequence ||
        !chunks_are_decodable(dataset) || !has_usual_addresses(file) ||
        !chunks_read(dataset, &(Slab){1, {{0, 1, 1}}}, &as_stored, (uint8_t *)&sequence, &ignored))
        return false;
    uint64_t length = GUINT32_FROM_LE(sequence.length);
    uint64_t heap = GUINT64_FROM_LE(sequence.heap);
    if (length <= LARGE_SEQUENCE_BYTES || length >= MAX_HEAP_BYTES ||
        saturating_add(heap, sizeof start + length) > driver_file_size() ||
        !driver_read(heap, sizeof start, &start, &ignored) ||
        memcmp(start.signature, "GCOL\1\0\0", sizeof start.signature) != 0 ||
        GUINT16_FROM_LE(start.first_index) != GUINT32_FROM_LE(sequence.index) ||
        start.first_index == 0 || GUINT64_FROM_LE(start.first_length) != length ||
        GUINT64_FROM_LE(start.bytes) < sizeof start + length)
        return false;
    *extent = (Extent){heap + sizeof start, length};
    return true;
}
