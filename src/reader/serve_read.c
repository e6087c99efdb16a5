#include "chunks.h"
#include "datatype.h"
#include "driver.h"
#include "flatten.h"
#include "large_sequence.h"
#include "serve.h"

#include <string.h>

#define LEAST_HEAP_GUESS 16
#define HARMLESS_HEAP_GUESS KIB /* too small to be worth a look at the data */
#define HEAP_SAMPLES 8
#define LARGEST_HEAP_SAMPLE LARGE_SEQUENCE_BYTES
#define HEAP_MARGIN 4

hid_t wanted_type(const Dataset *dataset, const Request *request, Error *error) {
    if (request->encoded_type_length == 0) {
        H5Iinc_ref(dataset->type_id);
        return dataset->type_id;
    }
    g_auto(Handle) type_id =
        library_decode_type(request->encoded_type, request->encoded_type_length);
    H5T_cdata_t *unused = NULL;
    if (type_id < 0 || !H5Tfind(dataset->type_id, type_id, &unused)) {
        library_explain(error, "its type does not convert to that of the virtual dataset");
        return H5I_INVALID_HID;
    }
    H5Iinc_ref(type_id);
    return type_id;
}

static bool read_variable(OpenFile *file, const Dataset *dataset, const Slab *slab, hid_t type_id,
                          const Type *type, uint8_t *out, Buffer *heap, Error *error) {
    uint64_t count = slab_elements(slab);
    g_auto(Buffer) fill = {0};
    if (dataset->layout == LAYOUT_CHUNKED && !dataset_fill(dataset, type_id, &fill, error)) {
        flatten_release_pool();
        return false;
    }
    Output output = {type_id, flatten_transfer_list(), type->size, fill.data, false};
    memset(out, 0, count * type->size);
    /* libhdf5 would try to write the fill value of an unwritten chunk to the file's heap. */
    reply_head.chunks_decoded += fill.length > 0 ? 0 : chunks_count(dataset, slab);
    bool done =
        (fill.length > 0 ? chunks_read(dataset, slab, &output, out, error)
                         : dataset_read(dataset, slab, type_id, output.transfer, out, error)) &&
        flatten(file, type, out, count, FROM_POOL, heap, error);
    flatten_release_pool();
    g_auto(Buffer) unused = {0};
    flatten(file, type, fill.data, fill.length > 0, FROM_MALLOC, &unused, &(Error){0});
    return done;
}

static bool holds_references(const Type *type) {
    for (size_t i = 0; type->class == TYPE_COMPOUND && i < type->member_count; i++)
        if (holds_references(type->members[i].type))
            return true;
    return type->class == TYPE_REFERENCE || (type->base && holds_references(type->base));
}

uint64_t guess_heap(OpenFile *file, const Dataset *dataset, hid_t type_id,
                    Description *description) {
    const Type *type = description->type;
    uint64_t count = shape_elements(&dataset->shape);
    uint64_t share = driver_file_size() / MAX(count, 1) + LEAST_HEAP_GUESS;
    /* To look at a reference would mean walking the whole file. */
    if (share <= HARMLESS_HEAP_GUESS || count == 0 || dataset->is_null ||
        dataset->layout == LAYOUT_VIRTUAL || holds_references(type))
        return MIN(share, HARMLESS_HEAP_GUESS);
    if (large_sequence_find(file, dataset, &(Extent){0}))
        return share;
    g_autofree uint8_t *element = g_malloc(type->size);
    g_auto(Buffer) heap = {0};
    uint64_t samples = MIN(count, HEAP_SAMPLES);
    for (uint64_t i = 0; i < samples; i++) {
        Slab one;
        Error ignored;
        slab_at(&one, &dataset->shape, count / samples * i, 1);
        flatten_limit_pool(LARGEST_HEAP_SAMPLE);
        if (!read_variable(file, dataset, &one, type_id, type, element, &heap, &ignored))
            return share;
    }
    if (count == 1 && type->size + heap.length <= MAX_INLINE_BYTES) {
        buffer_put(&description->inline_data, element, type->size);
        buffer_put(&description->inline_heap, heap.data, heap.length);
    }
    if (samples == count)
        return heap.length / count;
    return MIN(share, MAX(HEAP_MARGIN * heap.length / samples, HARMLESS_HEAP_GUESS));
}

static bool read_fixed(const Dataset *dataset, const Request *request, hid_t type_id, uint8_t *out,
                       Error *error) {
    size_t size = request->element_size;
    g_auto(Buffer) fill = {0};
    if (!dataset_fill(dataset, type_id, &fill, error))
        return false;
    if (fill.length == 0)
        memset(buffer_reserve(&fill, size), 0, size);
    if (request->encoded_type_length == 0 && chunks_are_decodable(dataset))
        return chunks_read(dataset, &request->slab,
                           &(Output){type_id, H5P_DEFAULT, size, fill.data, true}, out, error);
    uint64_t count = slab_elements(&request->slab);
    strided_copy(out, &size, fill.data, &(size_t){0}, &count, 1, size);
    reply_head.chunks_decoded += chunks_count(dataset, &request->slab);
    return dataset_read(dataset, &request->slab, type_id, H5P_DEFAULT, out, error);
}

static bool convert_given(const Dataset *dataset, const Request *request, hid_t type_id,
                          uint8_t *out, Error *error) {
    uint64_t count = slab_elements(&request->slab);
    size_t room = count * MAX(request->element_size, dataset->element_size);
    g_autofree uint8_t *elements = g_malloc0(MAX(room, request->given_length));
    g_autofree uint8_t *background = g_malloc0(room);
    memcpy(elements, request->given, request->given_length);
    if (H5Tconvert(dataset->type_id, type_id, count, elements, background, H5P_DEFAULT) < 0)
        return library_fail(error, "cannot convert the data");
    memcpy(out, elements, count * request->element_size);
    return true;
}

static bool holds(const Dataset *dataset, const Slab *slab) {
    for (unsigned axis = 0; axis < slab->rank; axis++)
        if (span_last(slab->axes[axis]) >= dataset->shape.dims[axis])
            return false;
    return slab->rank == dataset->shape.rank && dataset->layout != LAYOUT_VIRTUAL;
}

/* The same record without the variable-length members that are not named. libhdf5 skips those. */
static hid_t with_only(hid_t type_id, const Type *type, const char *wanted) {
    hid_t narrow = H5Tcreate(H5T_COMPOUND, type->size);
    for (unsigned i = 0; i < type->member_count; i++) {
        const Member *member = &type->members[i];
        g_autofree char *line = g_strconcat("\n", member->name, "\n", NULL);
        g_auto(Handle) own =
            H5Tget_member_type(type_id, (unsigned)H5Tget_member_index(type_id, member->name));
        if (!member->type->variable || strstr(wanted, line))
            H5Tinsert(narrow, member->name, member->offset, own);
    }
    return narrow;
}

bool serve_read(OpenFile *file, const Request *request, uint8_t *out, Buffer *body, Error *error) {
    const Dataset *dataset = files_dataset(file, request->addresses[0], error);
    if (!dataset)
        return false;
    g_auto(Handle) type_id = wanted_type(dataset, request, error);
    g_autoptr(Type) type = type_id < 0 ? NULL : datatype_import(type_id, error);
    if (!type)
        return false;
    if (type->size != request->element_size || !holds(dataset, &request->slab))
        return fail(error, EIO, "the dataset has changed since it was opened");
    if (request->given_length > 0)
        return convert_given(dataset, request, type_id, out, error);
    if (type->variable && request->heap_limit > 0)
        flatten_limit_pool(request->heap_limit);
    g_auto(Handle) narrow =
        request->name && *request->name ? with_only(type_id, type, request->name) : H5I_INVALID_HID;
    bool done = type->variable
                    ? read_variable(file, dataset, &request->slab,
                                    narrow > 0 && H5Tget_nmembers(narrow) > 0 ? narrow : type_id,
                                    type, out, body, error)
                    : read_fixed(dataset, request, type_id, out, error);
    if (!done && error->cause == CAUSE_OTHER && dataset->layout == LAYOUT_CHUNKED)
        error->cause = CAUSE_BAD_CHUNK;
    return done;
}

bool serve_locate(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    const Dataset *dataset = files_dataset(file, request->addresses[0], error);
    if (!dataset)
        return false;
    if (dataset->layout != LAYOUT_CHUNKED || dataset->shape.rank == 0)
        return fail(error, EIO, "the dataset has changed since it was opened");
    for (Cursor corners = {request->given, request->given_length, false};
         corners.left > 0 && !corners.failed;) {
        hsize_t corner[MAX_RANK];
        for (unsigned axis = 0; axis < dataset->shape.rank; axis++)
            corner[axis] = wire_number(&corners);
        Extent extent = chunks_locate(dataset, corner);
        wire_put_number(body, extent.offset);
        wire_put_number(body, extent.length);
    }
    return true;
}
