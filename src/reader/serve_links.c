#include "serve.h"

#include <string.h>

/* libhdf5 visits a large group's links in the order of their hashes, which is all over the file.
 * Its usual cache of 32 MiB would then read the same parts of the file again and again, so it is
 * told to keep all that it reads until the listing is over. */
#define LISTING_CACHE_BYTES (128 * MIB)

typedef struct {
    Buffer *body;
    uint64_t count, most;
} Collection;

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
    return ++collection->count > collection->most || collection->body->length > MAX_HEAP_BYTES;
}

/* Positive if it stopped early, and negative on failure. */
static herr_t collect_links(hid_t group, uint64_t most, Buffer *body) {
    body->length = 0;
    wire_put_number(body, true);
    return H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, collect_link,
                      &(Collection){body, 0, most});
}

static bool put_many_links(hid_t file, hid_t group, Buffer *body, Error *error) {
    H5AC_cache_config_t usual = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Fget_mdc_config(file, &usual) < 0)
        return library_fail(error, "cannot list the group");
    H5AC_cache_config_t large = usual;
    large.set_initial_size = true;
    large.initial_size = large.max_size = LISTING_CACHE_BYTES;
    large.incr_mode = H5C_incr__off;
    large.flash_incr_mode = H5C_flash_incr__off;
    large.decr_mode = H5C_decr__off;
    large.evictions_enabled = false;
    H5Fset_mdc_config(file, &large);
    herr_t status = collect_links(group, UINT64_MAX, body);
    if (status < 0)
        library_explain(error, "cannot list the group");
    if (status > 0)
        error_set(error, CAUSE_OTHER, EIO, "the group's links are past the limit of %d MiB",
                  (int)(MAX_HEAP_BYTES / MIB));
    H5Fset_mdc_config(file, &usual);
    files_release_soon();
    return status == 0;
}

static bool put_one_link(hid_t group, const char *name, Buffer *body, Error *error) {
    body->length = 0;
    wire_put_number(body, false);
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
    return group >= 0 && (collect_links(group, FEW_LINKS, body) == 0 ||
                          library_fail(error, "cannot list the group at once"));
}

bool serve_links(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    hid_t group = files_object(file, request->addresses[0], error);
    if (group < 0)
        return false;
    if (!file->large_groups)
        file->large_groups = g_hash_table_new(NULL, NULL);
    void *address = GSIZE_TO_POINTER(request->addresses[0]);
    herr_t status = g_hash_table_contains(file->large_groups, address)
                        ? 1
                        : collect_links(group, FEW_LINKS, body);
    if (status <= 0)
        return status == 0 || library_fail(error, "cannot list the group");
    g_hash_table_add(file->large_groups, address);
    return *request->name ? put_one_link(group, request->name, body, error)
                          : put_many_links(file->id, group, body, error);
}
