/* Describes where a dataset's values lie in other files. The front finds and reads those. */
#include "serve.h"

#define UNREADABLE_MAPPING "cannot read a virtual mapping"
#define MAX_REGION_BOXES 1000000

static bool describe_externals(hid_t creation, Description *description, Error *error) {
    int count = H5Pget_external_count(creation);
    description->externals = g_new0(ExternalPart, MAX(count, 0));
    for (int i = 0; i < count; i++) {
        char name[PATH_MAX + 1] = "";
#if HAS_HDF5_2
        HDoff_t offset = 0;
#else
        off_t offset = 0;
#endif
        hsize_t size = 0;
        if (H5Pget_external(creation, (unsigned)i, PATH_MAX, name, &offset, &size) < 0 ||
            offset < 0)
            return library_fail(error, "cannot read the list of external files");
        description->externals[description->external_count++] =
            (ExternalPart){g_strdup(name), (uint64_t)offset, size};
    }
    return true;
}

static bool import_regular(hid_t space, Region *region) {
    hsize_t start[MAX_RANK], stride[MAX_RANK], count[MAX_RANK], block[MAX_RANK];
    if (H5Sget_regular_hyperslab(space, start, stride, count, block) < 0)
        return false;
    region->box_count = 1;
    region->patterns = g_new(Pattern, region->rank);
    for (unsigned axis = 0; axis < region->rank; axis++) {
        region->patterns[axis] = (Pattern){start[axis], stride[axis], count[axis], block[axis]};
        if (count[axis] == 0 || block[axis] == 0)
            region->box_count = 0;
    }
    return true;
}

static bool import_boxes(hid_t space, Region *region) {
    hssize_t count = H5Sget_select_hyper_nblocks(space);
    unsigned rank = region->rank;
    if (count < 0 || count > MAX_REGION_BOXES)
        return false;
    g_autofree hsize_t *corners = g_new(hsize_t, count * 2 * rank + 1);
    if (H5Sget_select_hyper_blocklist(space, 0, count, corners) < 0)
        return false;
    region->box_count = (size_t)count;
    region->patterns = g_new(Pattern, count * rank);
    for (size_t box = 0; box < region->box_count; box++)
        for (unsigned axis = 0; axis < rank; axis++) {
            const hsize_t *first = corners + 2 * box * rank + axis;
            region->patterns[box * rank + axis] = (Pattern){*first, 1, 1, first[rank] - *first + 1};
        }
    return true;
}

static bool import_region(hid_t owned_space, Region *region, Error *error) {
    g_auto(Handle) space = owned_space;
    H5S_sel_type kind = space < 0 ? H5S_SEL_ERROR : H5Sget_select_type(space);
    region->all = kind == H5S_SEL_ALL;
    if (kind == H5S_SEL_ALL || kind == H5S_SEL_NONE)
        return true;
    if (kind != H5S_SEL_HYPERSLABS)
        return library_fail(error, UNREADABLE_MAPPING);
    region->rank = (unsigned)H5Sget_simple_extent_ndims(space);
    if (H5Sis_regular_hyperslab(space) > 0)
        return import_regular(space, region) || library_fail(error, UNREADABLE_MAPPING);
    return import_boxes(space, region) ||
           fail(error, EIO, UNREADABLE_MAPPING ": its blocks are past the limit of %d",
                MAX_REGION_BOXES);
}

static char *import_name(ssize_t (*get)(hid_t, size_t, char *, size_t), hid_t creation,
                         size_t index) {
    ssize_t length = get(creation, index, NULL, 0);
    size_t size = (size_t)MAX(length, 0) + 1;
    char *name = g_malloc0(size);
    get(creation, index, name, size);
    return name;
}

static bool describe_mappings(const Dataset *dataset, Description *description, Error *error) {
    hid_t creation = dataset->creation;
    size_t count = 0;
    size_t length = 0;
    if (H5Pget_virtual_count(creation, &count) < 0 ||
        H5Tencode(dataset->type_id, NULL, &length) < 0 ||
        H5Tencode(dataset->type_id, buffer_reserve(&description->encoded_type, length), &length) <
            0)
        return library_fail(error, UNREADABLE_MAPPING);
    description->encoded_type.length = length;
    description->mappings = g_new0(Mapping, count);
    for (size_t i = 0; i < count; i++) {
        Mapping *mapping = &description->mappings[description->mapping_count++];
        mapping->file = import_name(H5Pget_virtual_filename, creation, i);
        mapping->dataset = import_name(H5Pget_virtual_dsetname, creation, i);
        if (!import_region(H5Pget_virtual_vspace(creation, i), &mapping->target, error))
            return false;
        /* libhdf5 cannot give the source of a mapping that selects nothing. */
        bool is_empty = !mapping->target.all && mapping->target.box_count == 0;
        if (!is_empty &&
            !import_region(H5Pget_virtual_srcspace(creation, i), &mapping->source, error))
            return false;
    }
    return true;
}

bool describe_sources(const Dataset *dataset, Description *description, Error *error) {
    if (dataset->layout == LAYOUT_VIRTUAL)
        return describe_mappings(dataset, description, error);
    return dataset->layout != LAYOUT_CONTIGUOUS ||
           describe_externals(dataset->creation, description, error);
}
