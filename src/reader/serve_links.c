#include "serve.h"

static herr_t put_link(hid_t group, const char *name, const H5L_info_t *info, void *body) {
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
            link.kind = LINK_USER_DEFINED; /* it leads nowhere, but its siblings are unharmed */
    } else {
        link.kind = LINK_USER_DEFINED;
    }
    link_encode(&link, body);
    return ((Buffer *)body)->length > MAX_HEAP_BYTES;
}

bool serve_links(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    hid_t group = files_object(file, request->addresses[0], error);
    if (group < 0)
        return false;
    herr_t status = H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, put_link, body);
    if (status > 0)
        return fail(error, EIO, "the group's links are past the limit of %d MiB",
                    (int)(MAX_HEAP_BYTES / MIB));
    return status == 0 || library_fail(error, "cannot list the group");
}
