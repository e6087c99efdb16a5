#include "dataset.h"

#include "filters.h"
#include "plugins.h"

#include <string.h>

G_STATIC_ASSERT(H5S_MAX_RANK == MAX_RANK && sizeof(hsize_t) == sizeof(uint64_t));

bool dataspace_import(hid_t space, Shape *shape, uint64_t *max_dims, bool *is_null, Error *error) {
    hsize_t dims[H5S_MAX_RANK];
    hsize_t most[H5S_MAX_RANK];
    int rank = space < 0 ? -1 : H5Sget_simple_extent_dims(space, dims, most);
    if (rank < 0)
        return library_fail(error, "cannot read the shape");
    shape->rank = (unsigned)rank;
    for (int axis = 0; axis < rank; axis++) {
        shape->dims[axis] = dims[axis];
        if (max_dims)
            max_dims[axis] = most[axis];
    }
    *is_null = H5Sget_simple_extent_type(space) == H5S_NULL;
    return true;
}

static bool import_stages(Dataset *dataset, Error *error) {
    int count = H5Pget_nfilters(dataset->creation);
    if (count < 0 || count > MAX_FILTERS)
        return library_fail(error, "cannot read the filters");
    dataset->stage_count = (size_t)count;
    dataset->stages = g_new0(Stage, dataset->stage_count);
    for (unsigned i = 0; i < dataset->stage_count; i++) {
        Stage *stage = &dataset->stages[i];
        size_t parameters = MAX_FILTER_PARAMETERS;
        H5Z_filter_t id = H5Pget_filter2(dataset->creation, i, NULL, &parameters, stage->parameters,
                                         sizeof stage->name, stage->name, NULL);
        if (id < 0)
            return library_fail(error, "cannot read the filters");
        stage->id = (unsigned)id;
        stage->parameter_count = MIN(parameters, MAX_FILTER_PARAMETERS);
        plugins_load(stage->id);
    }
    return true;
}

static bool import_chunking(Dataset *dataset, Error *error) {
    hsize_t chunk[H5S_MAX_RANK];
    unsigned options = 0;
    int rank = H5Pget_chunk(dataset->creation, H5S_MAX_RANK, chunk);
    if (rank < 0 || H5Pget_chunk_opts(dataset->creation, &options) < 0)
        return library_fail(error, "cannot read the chunk shape");
    dataset->edges_unfiltered = options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS;
    dataset->chunk_bytes = dataset->element_size;
    for (int axis = 0; axis < rank; axis++) {
        dataset->chunk[axis] = chunk[axis];
        dataset->chunk_bytes = saturating_multiply(dataset->chunk_bytes, chunk[axis]);
    }
    if ((unsigned)rank != dataset->shape.rank || dataset->chunk_bytes == 0)
        return fail(error, EIO, "the dataset is damaged: its chunks do not fit its shape");
    return import_stages(dataset, error);
}

static bool import_layout(Dataset *dataset, Error *error) {
    switch (H5Pget_layout(dataset->creation)) {
    case H5D_COMPACT:
        dataset->layout = LAYOUT_COMPACT;
        return true;
    case H5D_CONTIGUOUS:
        dataset->layout = LAYOUT_CONTIGUOUS;
        return true;
    case H5D_VIRTUAL:
        dataset->layout = LAYOUT_VIRTUAL;
        return true;
    case H5D_CHUNKED:
        dataset->layout = LAYOUT_CHUNKED;
        return import_chunking(dataset, error);
    default:
        return library_fail(error, "cannot read the layout");
    }
}

static bool import_dataset(Dataset *dataset, Error *error) {
    if ((dataset->creation = H5Dget_create_plist(dataset->id)) < 0)
        return library_fail(error, "cannot read the dataset's properties");
    if ((dataset->type_id = H5Dget_type(dataset->id)) < 0)
        return library_fail(error, "cannot read the datatype");
    dataset->element_size = H5Tget_size(dataset->type_id);
    dataset->space = H5Dget_space(dataset->id);
    return dataspace_import(dataset->space, &dataset->shape, dataset->max_dims, &dataset->is_null,
                            error) &&
           import_layout(dataset, error);
}

Dataset *dataset_new(hid_t id, Error *error) {
    g_autoptr(Dataset) dataset = g_new0(Dataset, 1);
    dataset->id = id;
    return import_dataset(dataset, error) ? g_steal_pointer(&dataset) : NULL;
}

void dataset_free(Dataset *dataset) {
    handle_clear(&dataset->type_id);
    handle_clear(&dataset->space);
    handle_clear(&dataset->creation);
    g_free(dataset->stages);
    g_free(dataset);
}

bool dataset_fill(const Dataset *dataset, hid_t type_id, Buffer *out, Error *error) {
    H5D_fill_value_t status = H5D_FILL_VALUE_UNDEFINED;
    if (H5Pfill_value_defined(dataset->creation, &status) < 0)
        return library_fail(error, "cannot read the fill value");
    if (status != H5D_FILL_VALUE_USER_DEFINED)
        return true;
    size_t size = H5Tget_size(type_id);
    memset(buffer_reserve(out, size), 0, size);
    if (H5Pget_fill_value(dataset->creation, type_id, out->data) < 0)
        return library_fail(error, "cannot read the fill value");
    out->length = size;
    return true;
}

static hid_t select_slab(const Dataset *dataset, const Slab *slab, hid_t *memory) {
    hsize_t start[H5S_MAX_RANK];
    hsize_t step[H5S_MAX_RANK];
    hsize_t count[H5S_MAX_RANK];
    for (unsigned axis = 0; axis < slab->rank; axis++) {
        start[axis] = slab->axes[axis].start;
        step[axis] = slab->axes[axis].step;
        count[axis] = slab->axes[axis].count;
    }
    /* Of the same rank, or libhdf5 maps chunks element by element. */
    *memory = H5Screate_simple((int)slab->rank, count, NULL);
    return slab->rank == 0
               ? 0
               : H5Sselect_hyperslab(dataset->space, H5S_SELECT_SET, start, step, count, NULL);
}

bool dataset_read(const Dataset *dataset, const Slab *slab, hid_t type_id, hid_t transfer,
                  uint8_t *out, Error *error) {
    g_auto(Handle) memory = H5I_INVALID_HID;
    filters_expect(dataset->chunk_bytes);
    if (select_slab(dataset, slab, &memory) >= 0 &&
        H5Dread(dataset->id, type_id, memory, dataset->space, transfer, out) >= 0)
        return true;
    /* With no fill value defined, libhdf5 refuses to read what was never written. */
    if (library_error_mentions("no data can be read"))
        return true;
    library_explain(error, "cannot read the data");
    for (size_t i = 0; i < dataset->stage_count; i++)
        if (!filters_check(dataset->stages[i].id, dataset->stages[i].name, error))
            break;
    return false;
}
