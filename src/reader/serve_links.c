#include "serve.h"

#include <string.h>

/* libhdf5 visits the links of a dense group in the order of their hashes, which is all over the
 * file. Its usual cache of 32 MiB would then read the same parts of the file again and again, so it
 * is told to keep all that it reads until the listing is over. */
#define LISTING_CACHE_BYTES (128 * MIB)

/* What a link is encoded as lies in libhdf5's cache, in the reply and in the front. Beside that it
 * has a place in libhdf5's index, and in the front's table and the sorting of it. */
#define COPIES_OF_LINK 3
#define BYTES_BESIDE_LINK 112
#define SHORTEST_LINK_BYTES 34
#define USUAL_LINK_BYTES 48

typedef struct {
    Buffer *body;
    uint64_t count, most, most_bytes;
} Collection;

static uint64_t memory_of(uint64_t count, uint64_t link_bytes) {
    return saturating_multiply(count, BYTES_BESIDE_LINK + COPIES_OF_LINK * link_bytes);
}

static uint64_t mean_link_bytes(const Collection *collection) {
    return collection->count ? collection->body->length / collection->count : USUAL_LINK_BYTES;
}

static void put_link(hid_t group, const char *name, const H5L_info_t *info, Buffer *body) {
    Link link = {.name = name, .order = info->corder_valid ? info->corder : 0};
    g_autofree char *value = NULL;
    if (info->type == H5L_TYPE_HARD) {
        link.address = library_link_address(group, info);
    } else if (info->type == H5L_TYPE_SOFT || info->type == H5L_TYPE_EXTERNAL) {
        link.kind = info->type == H5L_TYPE_SOFT ? LINK_SOFT : LINK_EXTERNAL;
        link.path = value = g_malloc0(info->u.val_size + 2);
        if (H5Lget_val(group, name, value, info->u.val_size, H5P_DEFAULT) < 0 ||
            (link.kind == LINK_EXTERNAL &&
             H5Lunpack_elink_val(value, info->u.val_size, NULL, &link.file, &link.path) < 0))
            link.kind = LINK_USER_DEFINED; /* It leads nowhere, but its siblings are unharmed. */
    } else {
        link.kind = LINK_USER_DEFINED;
    }
    link_encode(&link, body);
}

static herr_t collect_link(hid_t group, const char *name, const H5L_info_t *info, void *context) {
    Collection *collection = context;
    put_link(group, name, info, collection->body);
    return ++collection->count > collection->most ||
           memory_of(collection->count, mean_link_bytes(collection)) > collection->most_bytes;
}

/* Positive if it stopped early, and negative on failure. */
static herr_t collect_links(hid_t group, Collection *collection) {
    collection->body->length = 0;
    wire_put_number(collection->body, LINKS_ALL);
    return H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, collect_link, collection);
}

static void keep_all_metadata(hid_t file, H5AC_cache_config_t config) {
    config.set_initial_size = true;
    config.initial_size = config.max_size = LISTING_CACHE_BYTES;
    config.incr_mode = H5C_incr__off;
    config.flash_incr_mode = H5C_flash_incr__off;
    config.decr_mode = H5C_decr__off;
    config.evictions_enabled = false;
    H5Fset_mdc_config(file, &config);
}

static bool put_many_links(hid_t file, hid_t group, uint64_t most_bytes, Buffer *body,
                           Error *error) {
    H5AC_cache_config_t usual = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5G_info_t info;
    if (H5Fget_mdc_config(file, &usual) < 0 || H5Gget_info(group, &info) < 0)
        return library_fail(error, "cannot list the group");
    if (info.storage_type == H5G_STORAGE_TYPE_DENSE)
        keep_all_metadata(file, usual);
    Collection all = {body, 0, UINT64_MAX, most_bytes};
    herr_t status =
        memory_of(info.nlinks, SHORTEST_LINK_BYTES) > most_bytes ? 1 : collect_links(group, &all);
    if (status < 0)
        library_explain(error, "cannot list the group");
    if (status > 0) {
        uint64_t needed = memory_of(info.nlinks, mean_link_bytes(&all) + 1);
        body->length = 0;
        wire_put_number(body, LINKS_TOO_LARGE);
        wire_put_number(body, needed);
    }
    H5Fset_mdc_config(file, &usual);
    files_release_soon();
    return status >= 0;
}

static bool put_one_link(hid_t group, const char *name, Buffer *body, Error *error) {
    body->length = 0;
    wire_put_number(body, LINKS_ONE);
    H5L_info_t info;
    /* To libhdf5, these are paths and not names. */
    htri_t exists =
        strchr(name, '/') || strcmp(name, ".") == 0 ? false : H5Lexists(group, name, H5P_DEFAULT);
    if (exists < 0 || (exists && H5Lget_info(group, name, &info, H5P_DEFAULT) < 0))
        return library_fail(error, "cannot search the group");
    if (exists)
        put_link(group, name, &info, body);
    return true;
}

bool serve_few_links(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    hid_t group = files_object(file, request->addresses[0], error);
    Collection few = {body, 0, FEW_LINKS, MAX_HEAP_BYTES};
    return group >= 0 && (collect_links(group, &few) == 0 ||
                          library_fail(error, "cannot list the group at once"));
}

bool serve_links(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    hid_t group = files_object(file, request->addresses[0], error);
    if (group < 0)
        return false;
    if (!file->large_groups)
        file->large_groups = g_hash_table_new(NULL, NULL);
    void *address = GSIZE_TO_POINTER(request->addresses[0]);
    herr_t status =
        g_hash_table_contains(file->large_groups, address)
            ? 1
            : collect_links(group, &(Collection){body, 0, FEW_LINKS, request->heap_limit});
    if (status <= 0)
        return status == 0 || library_fail(error, "cannot list the group");
    g_hash_table_add(file->large_groups, address);
    return *request->name ? put_one_link(group, request->name, body, error)
                          : put_many_links(file->id, group, request->heap_limit, body, error);
}
