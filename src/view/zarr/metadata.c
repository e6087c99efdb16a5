/* Writes .zmetadata, with a line for each file of metadata that it stands for. */
#include "store.h"

#define OWN_BYTES KIB /* of a part, beside its names and attributes */
#define ESCAPED_BYTES_PER_BYTE 3

static void put_text(const char *text, Buffer *out) {
    json_put_text(text, strlen(text), out);
}

static void put_shape(const char *key, const Shape *shape, Buffer *out) {
    buffer_printf(out, ",\"%s\":[", key);
    for (unsigned axis = 0; axis < shape->rank; axis++)
        buffer_printf(out, "%s%" G_GUINT64_FORMAT, axis > 0 ? "," : "", shape->dims[axis]);
    buffer_put_char(out, ']');
}

/* xarray takes the fill value for what is missing, so an integer has none. The labels of an axis
 * are never missing, and with a fill value they would pass through floats. */
static const char *fill_value(const Part *part) {
    if (part->encoded.time_units)
        return part->is_coordinate ? "null" : "-9223372036854775808";
    return part->encoded.dtype[1] == 'f' && !part->marks_missing ? "\"NaN\"" : "null";
}

static void put_own(const Part *part, Buffer *out) {
    buffer_put_text(out, "{\"zarr_format\":2");
    if (part->meant) {
        put_shape("shape", &part->meant->shape, out);
        put_shape("chunks", &part->chunk, out);
        buffer_printf(out, ",\"dtype\":\"%s\",\"fill_value\":", part->encoded.dtype);
        if (part->fill_value.length > 0)
            buffer_put(out, part->fill_value.data, part->fill_value.length);
        else
            buffer_put_text(out, fill_value(part));
        buffer_put_text(out, ",\"order\":\"C\",\"compressor\":null,\"filters\":null");
    }
    buffer_put_char(out, '}');
}

static void put_array_members(const Part *part, Buffer *out) {
    const Encoded *encoded = &part->encoded;
    buffer_put_text(out, ",\"_ARRAY_DIMENSIONS\":[");
    for (unsigned axis = 0; axis < part->axis_names->len; axis++) {
        buffer_put_text(out, axis > 0 ? "," : "");
        put_text(part->axis_names->pdata[axis], out);
    }
    buffer_put_char(out, ']');
    g_autoptr(GString) names = g_string_new("");
    for (unsigned i = 0; i < part->coordinate_names->len; i++)
        g_string_append_printf(names, "%s%s", i > 0 ? " " : "",
                               (char *)part->coordinate_names->pdata[i]);
    if (names->len > 0)
        attributes_put(out, "coordinates", names->str);
    if (encoded->time_units)
        attributes_put(out, "units", encoded->time_units);
    /* By this mark xarray tells a duration from a quantity in seconds. */
    if (encoded->time_units)
        attributes_put(out, encoded->calendar ? "calendar" : "dtype",
                       encoded->calendar
                           ?: *encoded->time_units == 's' ? "timedelta64[s]"
                                                          : "timedelta64[ns]");
}

static void put_object(const Buffer *members, Buffer *out) {
    buffer_put_char(out, '{');
    if (members->length > 0)
        buffer_put(out, members->data + 1, members->length - 1);
    buffer_put_char(out, '}');
}

static void put_attributes(const Part *part, Buffer *out) {
    g_auto(Buffer) members = {0};
    if (part->meant)
        put_array_members(part, &members);
    buffer_put(&members, part->attributes.data, part->attributes.length);
    if (part->omitted.length > 0) {
        buffer_put_text(&members, ",\"h5_omitted\":");
        put_object(&part->omitted, &members);
    }
    put_object(&members, out);
}

/* zarr-python 2 reads metadata as ASCII. */
static void put_ascii(const Buffer *json, Buffer *out) {
    const char *end = (const char *)json->data + json->length;
    for (const char *at = (const char *)json->data; at < end; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c < 128)
            buffer_put_char(out, (char)c);
        else if (c <= UINT16_MAX)
            buffer_printf(out, "\\u%04x", c);
        else
            buffer_printf(out, "\\u%04x\\u%04x", 0xd800 + ((c - 0x10000) >> 10),
                          0xdc00 + (c & 0x3ff));
    }
}

static Range put_file(const Part *part, const char *name, void (*put)(const Part *, Buffer *),
                      Buffer *out) {
    g_autofree char *path = path_in_store(part->path, name);
    g_auto(Buffer) json = {0};
    json_put_key(path, &json);
    put_ascii(&json, out);
    json.length = 0;
    put(part, &json);
    size_t start = out->length;
    put_ascii(&json, out);
    return (Range){start, out->length - start};
}

bool metadata_write(Job *job, Store *store, Error *error) {
    Buffer *out = &store->text;
    buffer_put_text(out, "{\"zarr_consolidated_format\":1,\"metadata\":{");
    for (unsigned i = 0; i < store->parts->len; i++) {
        Part *part = store->parts->pdata[i];
        if (!budget_buffer(job, out,
                           OWN_BYTES + ESCAPED_BYTES_PER_BYTE *
                                           (part->attributes.length + part->omitted.length),
                           error))
            return false;
        buffer_put_text(out, i > 0 ? ",\n" : "\n");
        part->own_text = put_file(part, part->meant ? ".zarray" : ".zgroup", put_own, out);
        buffer_put_text(out, ",\n");
        part->attributes_text = put_file(part, ".zattrs", put_attributes, out);
        buffer_clear(&part->attributes);
    }
    buffer_put_text(out, "\n}}\n");
    return true;
}
