#include "reference.h"

#include "driver.h"

#include <string.h>

#define UNRESOLVED "cannot follow a reference"

static void note_path(GHashTable *paths, uint64_t address, const char *name) {
    if (!g_hash_table_contains(paths, &address))
        g_hash_table_insert(paths, g_memdup2(&address, sizeof address),
                            g_strconcat("/", name, NULL));
}

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *link, void *paths) {
    if (link->type == H5L_TYPE_HARD)
        note_path(paths, library_link_address(root, link), name);
    return 0;
}

/* Maps each address to the first of its paths by name. Asking libhdf5 for one path walks the whole
 * file. If damage ends the walk, the paths found so far still hold. */
static GHashTable *index_paths(hid_t file) {
    GHashTable *paths = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_auto(Handle) root = library_open_object(file, ROOT_ADDRESS);
    ObjectInfo info;
    if (library_object_info(root, &info))
        note_path(paths, info.address, "");
    H5Lvisit(root, H5_INDEX_NAME, H5_ITER_INC, visit_link, paths);
    return paths;
}

/* NULL if only addresses are wanted. */
static GHashTable *own_paths(OpenFile *file) {
    if (!file->paths && !file->by_address)
        file->paths = index_paths(file->id);
    return file->by_address ? NULL : file->paths;
}

/* An object that no path leads to may be alive, as in JLD2 files, or may have been deleted. */
static bool put_path(hid_t file, GHashTable *paths, uint64_t address, Buffer *out, Error *error) {
    const char *path = paths ? g_hash_table_lookup(paths, &address) : NULL;
    if (path) {
        buffer_put_text(out, path);
        return true;
    }
    g_auto(Handle) object =
        paths && address != ROOT_ADDRESS ? library_open_object(file, address) : H5I_INVALID_HID;
    ObjectInfo info;
    if (paths && (object < 0 || !library_object_info(object, &info) || info.link_count == 0))
        return fail(error, EIO, UNRESOLVED ": there is no object at address %" PRIu64, address);
    buffer_printf(out, "#%" PRIu64, address);
    return true;
}

static bool put_path_of(GHashTable *paths, hid_t object, Buffer *out, Error *error) {
    ObjectInfo info;
    if (!library_object_info(object, &info))
        return library_fail(error, UNRESOLVED);
    g_auto(Handle) file = H5Iget_file_id(object);
    return put_path(file, paths, info.address, out, error);
}

static void put_point(const hsize_t *coordinates, int rank, Buffer *out) {
    for (int axis = 0; axis < rank; axis++)
        buffer_printf(out, "%c%" PRIu64, axis ? ',' : '(', (uint64_t)coordinates[axis]);
    buffer_put_char(out, ')');
}

/* An unlimited selection has no list of blocks, and means what the dataset now has of it. */
static bool clip_if_unlimited(hid_t space) {
    static const hsize_t origin[H5S_MAX_RANK];
    hsize_t dims[H5S_MAX_RANK];
    return (hsize_t)H5Sget_select_npoints(space) != H5S_UNLIMITED ||
           (H5Sget_simple_extent_dims(space, dims, NULL) >= 0 &&
            H5Sselect_hyperslab(space, H5S_SELECT_AND, origin, NULL, dims, NULL) >= 0);
}

static bool put_selection(hid_t space, Buffer *out, Error *error) {
    if (space < 0 || !clip_if_unlimited(space))
        return library_fail(error, UNRESOLVED);
    H5S_sel_type kind = H5Sget_select_type(space);
    if (kind != H5S_SEL_POINTS && kind != H5S_SEL_HYPERSLABS) {
        buffer_put_text(out, kind == H5S_SEL_ALL ? " all" : " none");
        return true;
    }
    bool blocks = kind == H5S_SEL_HYPERSLABS;
    int rank = H5Sget_simple_extent_ndims(space);
    hssize_t count =
        blocks ? H5Sget_select_hyper_nblocks(space) : H5Sget_select_elem_npoints(space);
    size_t numbers = (size_t)rank * (blocks ? 2 : 1);
    if (count < 0 || saturating_multiply(count, numbers * sizeof(hsize_t)) > MAX_HEAP_BYTES)
        return fail(error, EIO, UNRESOLVED ": its region is past the limit");
    g_autofree hsize_t *list = g_new(hsize_t, count * numbers + 1);
    if ((blocks ? H5Sget_select_hyper_blocklist(space, 0, count, list)
                : H5Sget_select_elem_pointlist(space, 0, count, list)) < 0)
        return library_fail(error, UNRESOLVED);
    for (hssize_t i = 0; i < count; i++) {
        buffer_put_char(out, ' ');
        put_point(list + i * numbers, rank, out);
        if (blocks) {
            buffer_put_char(out, '-');
            put_point(list + i * numbers + rank, rank, out);
        }
    }
    return true;
}

static bool put_old_region(OpenFile *file, const uint8_t *element, Buffer *out, Error *error) {
    g_auto(Handle) object = H5Rdereference2(file->id, H5P_DEFAULT, H5R_DATASET_REGION, element);
    if (object < 0)
        return library_fail(error, UNRESOLVED);
    if (!put_path_of(own_paths(file), object, out, error))
        return false;
    g_auto(Handle) space = H5Rget_region(file->id, H5R_DATASET_REGION, element);
    return put_selection(space, out, error);
}

#if HAS_TOKENS
static void put_name(ssize_t (*get)(const H5R_ref_t *, char *, size_t), const H5R_ref_t *reference,
                     Buffer *out) {
    ssize_t length = get(reference, NULL, 0);
    if (length <= 0)
        return;
    char *name = (char *)buffer_reserve(out, (size_t)length + 1);
    *name = '\0';
    get(reference, name, (size_t)length + 1);
    out->length += strlen(name);
}

static bool put_target(OpenFile *file, const H5R_ref_t *reference, hid_t object, Buffer *out,
                       Error *error) {
    g_auto(Handle) holder = H5Iget_file_id(object);
    unsigned long own = 0;
    unsigned long other = 0;
    if (H5Fget_fileno(file->id, &own) < 0 || H5Fget_fileno(holder, &other) < 0)
        return library_fail(error, UNRESOLVED);
    if (own == other)
        return put_path_of(own_paths(file), object, out, error);
    put_name(H5Rget_file_name, reference, out);
    buffer_put_char(out, ':');
    g_autoptr(GHashTable) paths = index_paths(holder);
    return put_path_of(paths, object, out, error);
}

static bool put_new(OpenFile *file, H5R_ref_t *reference, Buffer *out, Error *error) {
    driver_allow_others(true);
    g_auto(Handle) object = H5Ropen_object(reference, driver_access_list(), H5P_DEFAULT);
    driver_allow_others(false);
    if (object < 0)
        return library_fail(error, UNRESOLVED);
    if (!put_target(file, reference, object, out, error))
        return false;
    H5R_type_t kind = H5Rget_type(reference);
    if (kind == H5R_ATTR) {
        buffer_put_text(out, " attribute ");
        put_name(H5Rget_attr_name, reference, out);
    }
    if (kind != H5R_DATASET_REGION2)
        return true;
    g_auto(Handle) space = H5Ropen_region(reference, driver_access_list(), H5P_DEFAULT);
    return put_selection(space, out, error);
}
#endif

bool reference_text(OpenFile *file, const uint8_t *element, size_t size, Buffer *out,
                    Error *error) {
    file->references_read++;
    if (element[0] == 0 && memcmp(element, element + 1, size - 1) == 0)
        return true;
    if (size == sizeof(hobj_ref_t)) {
        hobj_ref_t address = 0;
        memcpy(&address, element, sizeof address);
        return address == HADDR_UNDEF || put_path(file->id, own_paths(file), address, out, error);
    }
    if (size == sizeof(hdset_reg_ref_t))
        return put_old_region(file, element, out, error);
#if HAS_TOKENS
    if (size == sizeof(H5R_ref_t)) {
        H5R_ref_t reference;
        memcpy(&reference, element, sizeof reference);
        bool done = put_new(file, &reference, out, error);
        H5Rdestroy(&reference);
        return done;
    }
#endif
    return fail(error, EIO, "a reference of %zu bytes is of no known kind", size);
}
