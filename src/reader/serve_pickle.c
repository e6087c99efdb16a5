#include "codec/unpickle.h"
#include "large_sequence.h"
#include "serve.h"

/* PyTables stores a pickle as a sequence of bytes. */
bool serve_pickle(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    if (request->given_length > 0)
        return unpickle_bytes(request->given, request->given_length, body, error);
    uint8_t element[sizeof(hvl_t)];
    Request read = {
        .addresses = request->addresses, .slab = {1, {{0, 1, 1}}}, .element_size = sizeof element};
    g_auto(Buffer) heap = {0};
    const Dataset *dataset = files_dataset(file, request->addresses[0], error);
    if (!dataset)
        return false;
    Extent extent;
    if (large_sequence_find(file, dataset, &extent))
        return driver_read(extent.offset, extent.length, buffer_reserve(&heap, extent.length),
                           error) &&
               unpickle_bytes(heap.data, extent.length, body, error);
    if (!serve_read(file, &read, element, &heap, error))
        return false;
    size_t head = MIN(heap.length, SLOT_BYTES);
    return unpickle_bytes(heap.data ? heap.data + head : element, heap.length - head, body, error);
}
