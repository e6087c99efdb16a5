#include "codec/codec.h"
#include "datatype.h"
#include "driver.h"
#include "flatten.h"
#include "serve.h"

#include <string.h>

#define MANY_MAPPINGS 500

static void describe_layout(const Dataset *dataset, Description *description) {
    description->has_layout = true;
    description->is_null = dataset->is_null;
    description->shape = dataset->shape;
    description->layout = dataset->layout;
    description->data_offset = NO_OFFSET;
    memcpy(description->max_dims, dataset->max_dims, sizeof dataset->max_dims);
    memcpy(description->chunk, dataset->chunk, sizeof dataset->chunk);
    description->filter_count = dataset->stage_count;
    description->filters = g_new(Filter, dataset->stage_count);
    for (size_t i = 0; i < dataset->stage_count; i++) {
        /* Writers store names such as "HDF5 lz4 filter; see http://...". */
        const Stage *stage = &dataset->stages[i];
        const Codec *codec = codec_find(stage->id);
        description->filters[i] = (Filter){stage->id, g_strdup(codec ? codec->name : stage->name)};
    }
}

static bool check_limits(const Dataset *dataset, const Type *type, Error *error) {
    Shape shape = dataset->shape;
    if (!type_unfold(type, &shape))
        return fail(error, EIO, "its axes and those of its type are past the limit of %d",
                    MAX_RANK);
    uint64_t bytes = type->size;
    for (unsigned axis = 0; axis < dataset->shape.rank; axis++)
        bytes = saturating_multiply(bytes, MAX(shape.dims[axis], 1));
    if (bytes > MAX_ELEMENTS)
        return fail(error, EIO, "the dataset's size is past the limit of 2^62 bytes");
    if (dataset->stage_count > 0 && dataset->chunk_bytes > MAX_CHUNK_BYTES)
        return fail(error, EIO, "a chunk of %" PRIu64 " bytes is past the limit of %d GiB",
                    dataset->chunk_bytes, (int)(MAX_CHUNK_BYTES / GIB));
    return true;
}

static bool describe_fill(OpenFile *file, const Dataset *dataset, hid_t type_id,
                          Description *description, Error *error) {
    Buffer *fill = &description->fill;
    if (dataset_fill(dataset, type_id, fill, error) &&
        flatten(file, description->type, fill->data, fill->length > 0, FROM_MALLOC,
                &description->fill_heap, error))
        return true;
    fill->length = 0;
    return false;
}

/* For compact and contiguous data of a fixed size. */
static bool locate_data(const Dataset *dataset, Description *description, Error *error) {
    uint64_t bytes = dataset->is_null ? 0 : shape_elements(&dataset->shape) * dataset->element_size;
    uint64_t stored = H5Dget_storage_size(dataset->id);
    if (bytes == 0 || (stored == 0 && dataset->layout == LAYOUT_CONTIGUOUS))
        return true;
    if (stored < bytes)
        return fail(error, EIO, "the dataset is damaged: its storage is smaller than its shape");
    /* The front reads contiguous data by itself, but only from a file in one part. */
    if (driver_has_parts())
        return true;
    if (dataset->layout == LAYOUT_CONTIGUOUS) {
        uint64_t offset = H5Dget_offset(dataset->id);
        bool is_cut = saturating_add(offset, bytes) > driver_file_size();
        if (is_cut && !(driver_is_salvaging() && offset < driver_file_size()))
            return fail(error, EIO, "the file is truncated or damaged: data lies past its end");
        description->data_offset = offset;
        if (is_cut)
            return true;
    }
    if (bytes > MAX_INLINE_BYTES)
        return true;
    uint8_t *out = buffer_reserve(&description->inline_data, bytes);
    Slab whole;
    slab_whole(&whole, &dataset->shape);
    if (!(dataset->layout == LAYOUT_CONTIGUOUS
              ? driver_read(description->data_offset, bytes, out, error)
              : dataset_read(dataset, &whole, dataset->type_id, H5P_DEFAULT, out, error)))
        return false;
    description->inline_data.length = bytes;
    return true;
}

static bool describe_dataset(OpenFile *file, hid_t id, const Request *request,
                             Description *description, Error *error) {
    g_autoptr(Dataset) dataset = dataset_new(id, error);
    if (!dataset)
        return false;
    describe_layout(dataset, description);
    g_auto(Handle) type_id = wanted_type(dataset, request, error);
    const Type *type = description->type = type_id < 0 ? NULL : datatype_import(type_id, error);
    if (!type || !describe_sources(dataset, description, error) ||
        !check_limits(dataset, type, error) ||
        !describe_fill(file, dataset, type_id, description, error))
        return false;
    /* libhdf5 keeps about 24 KiB for each mapping until the file is closed. */
    if (description->mapping_count > MANY_MAPPINGS)
        files_release_soon();
    if (description->external_count > 0)
        return !type->variable ||
               fail(error, EIO, "variable-length data in external storage is not supported");
    if (type->variable) {
        description->heap_guess = guess_heap(file, dataset, type_id, description);
        return true;
    }
    bool in_one_piece = dataset->layout == LAYOUT_COMPACT || dataset->layout == LAYOUT_CONTIGUOUS;
    return !in_one_piece || request->encoded_type_length > 0 ||
           locate_data(dataset, description, error);
}

static bool describe(OpenFile *file, const Request *request, Description *description,
                     Error *error) {
    hid_t object = files_object(file, description->address, error);
    ObjectInfo info;
    if (object < 0)
        return false;
    if (!library_object_info(object, &info))
        return library_fail(error, "cannot open the object");
    description->address = info.address;
    description->link_count = info.link_count;
    description->mtime = info.mtime;
    switch (info.type) {
    case H5O_TYPE_GROUP:
        description->kind = OBJECT_GROUP;
        return true;
    case H5O_TYPE_DATASET:
        description->kind = OBJECT_DATASET;
        return describe_dataset(file, object, request, description, error);
    case H5O_TYPE_NAMED_DATATYPE:
        description->kind = OBJECT_DATATYPE;
        description->type = datatype_import(object, error);
        return description->type;
    default:
        return fail(error, EIO, "the object is of an unknown kind");
    }
}

/* Who walks a group often wants these next. A lone object tells only that it has none, so that a
 * damaged attribute cannot harm it, and a survey asks for them anyway. */
static void put_attribute_names(OpenFile *file, const Request *request, bool is_sound,
                                Buffer *body) {
    g_auto(Buffer) names = {0};
    wire_put_number(&names, 0);
    bool is_whole = is_sound && request->kind != REQUEST_SURVEY &&
                    (request->address_count > 1 ? few_attribute_names(file->object, &names)
                                                : library_lacks_attributes(file->object));
    wire_put_bytes(body, names.data, is_whole ? names.length : 0);
}

/* Each description is followed by bytes: the answer to REQUEST_ATTRIBUTE_NAMES, or none. */
static bool describe_each(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    for (size_t i = 0; i < request->address_count; i++) {
        Description description = {.address = request->addresses[i], .link_count = 1};
        bool sound = describe(file, request, &description, error);
        if (!sound)
            description.fault = g_strdup(error->text);
        description_encode(&description, body);
        put_attribute_names(file, request, sound, body);
        description_clear(&description);
        if (!sound && error->cause != CAUSE_OTHER && error->cause != CAUSE_TOO_LARGE)
            return false;
    }
    return true;
}

/* A full batch is part of a walk, which does not come back to a header. Those take twenty times
 * their stored size in libhdf5's cache, so they get only a part of it. */
bool serve_describe(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    H5AC_cache_config_t usual = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (request->address_count < MAX_DESCRIBED || H5Fget_mdc_config(file->id, &usual) < 0)
        return describe_each(file, request, body, error);
    H5AC_cache_config_t small = usual;
    small.set_initial_size = usual.set_initial_size = true;
    small.initial_size = small.min_size = small.max_size = usual.max_size / 8;
    H5Fset_mdc_config(file->id, &small);
    bool done = describe_each(file, request, body, error);
    H5Fset_mdc_config(file->id, &usual);
    return done;
}

/* Some versions of libhdf5 give wrong corners for some kinds of index, so each is looked up. */
static bool list_chunks(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    const Dataset *dataset = files_dataset(file, request->addresses[0], error);
    hsize_t count = 0;
    if (!dataset)
        return false;
    if (H5Dget_num_chunks(dataset->id, dataset->space, &count) < 0)
        return library_fail(error, "cannot find its chunks");
    wire_put_number(body, count);
    Span wanted = request->slab.axes[0];
    for (hsize_t number = wanted.start; number < count && number <= span_last(wanted); number++) {
        hsize_t corner[MAX_RANK];
        hsize_t bytes = 0;
        if (H5Dget_chunk_info(dataset->id, dataset->space, number, corner, NULL, NULL, NULL) < 0 ||
            H5Dget_chunk_storage_size(dataset->id, corner, &bytes) < 0 || bytes == 0)
            return library_fail(error, "cannot find its chunks");
        for (unsigned axis = 0; axis < dataset->shape.rank; axis++)
            wire_put_number(body, corner[axis]);
    }
    return true;
}

bool serve_stored_bytes(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    if (request->slab.rank > 0)
        return list_chunks(file, request, body, error);
    hid_t dataset = files_object(file, request->addresses[0], error);
    if (dataset < 0)
        return false;
    hsize_t bytes = H5Dget_storage_size(dataset);
    wire_put_number(body, bytes);
    return bytes > 0 || H5Eget_num(H5E_DEFAULT) == 0 ||
           library_fail(error, "cannot find its chunks");
}
