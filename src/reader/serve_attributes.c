#include "datatype.h"
#include "flatten.h"
#include "serve.h"

#include <string.h>

#define FEW_NAME_BYTES KIB
#define FEW_VALUE_BYTES (16 * KIB)

static herr_t put_name(hid_t object G_GNUC_UNUSED, const char *name,
                       const H5A_info_t *info G_GNUC_UNUSED, void *body) {
    wire_put_string(body, name);
    return 0;
}

bool serve_attribute_names(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    hid_t object = files_object(file, request->addresses[0], error);
    wire_put_number(body, 0);
    return object >= 0 &&
           (H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, put_name, body) >= 0 ||
            library_fail(error, "cannot list the attributes"));
}

typedef struct {
    Buffer *body;
    uint64_t value_bytes; /* libhdf5 reads the values to get at the names. */
} FewNames;

static herr_t put_one_of_few(hid_t object, const char *name, const H5A_info_t *info,
                             void *context) {
    FewNames *few = context;
    few->value_bytes = saturating_add(few->value_bytes, info->data_size);
    if (few->value_bytes > FEW_VALUE_BYTES || few->body->length + strlen(name) > FEW_NAME_BYTES)
        return 1;
    return put_name(object, name, info, few->body);
}

bool few_attribute_names(hid_t object, Buffer *body) {
    FewNames few = {body, 0};
    return H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, put_one_of_few, &few) == 0;
}

static bool read_values(OpenFile *file, hid_t attribute, Values *values, Error *error) {
    g_auto(Handle) type_id = H5Aget_type(attribute);
    if (!(values->type = datatype_import(type_id, error)))
        return false;
    g_auto(Handle) space = H5Aget_space(attribute);
    if (!dataspace_import(space, &values->shape, NULL, &values->is_null, error))
        return false;
    uint64_t count = values_count(values);
    uint64_t bytes = saturating_multiply(count, values->type->size);
    if (bytes > MAX_ATTRIBUTE_BYTES)
        return fail(error, EIO, "an attribute of %" PRIu64 " bytes is past the limit of %d MiB",
                    bytes, (int)(MAX_ATTRIBUTE_BYTES / MIB));
    memset(buffer_reserve(&values->data, bytes), 0, bytes);
    values->data.length = bytes;
    if (bytes > 0 && H5Aread(attribute, type_id, values->data.data) < 0)
        return library_fail(error, "cannot read the attribute");
    return flatten(file, values->type, values->data.data, count, FROM_MALLOC, &values->heap, error);
}

bool serve_attribute_within(OpenFile *file, const Request *request, uint64_t most_bytes,
                            Buffer *body, Error *error) {
    hid_t object = files_object(file, request->addresses[0], error);
    if (object < 0)
        return false;
    g_auto(Handle) attribute = H5Aopen(object, request->name, H5P_DEFAULT);
    if (attribute < 0)
        return library_fail(error, "cannot open the attribute");
    if (H5Aget_storage_size(attribute) > most_bytes)
        return fail_as(error, CAUSE_TOO_LARGE, EIO, "the attribute is too large");
    g_auto(Values) values = {0};
    if (!read_values(file, attribute, &values, error))
        return false;
    values_encode(&values, body);
    return true;
}
