#include "cell.h"
#include "h5mount/number.h"

#include <string.h>

/* GLib takes a NUL for a fault, but it is a character like any other. */
static bool is_utf8(const char *text, size_t length) {
    const char *stop = text + length;
    while (!g_utf8_validate_len(text, (size_t)(stop - text), &text))
        if (*text++ != '\0')
            return false;
    return true;
}

static void put_string(const uint8_t *text, size_t length, Buffer *out) {
    static const char letters[256] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    buffer_put_char(out, '"');
    for (size_t i = 0; i < length; i++) {
        if (letters[text[i]]) {
            buffer_put(out, (char[]){'\\', letters[text[i]]}, 2);
        } else if (text[i] < ' ') {
            buffer_put_text(out, "\\u00");
            put_hex(&text[i], 1, out);
        } else {
            buffer_put_char(out, (char)text[i]);
        }
    }
    buffer_put_char(out, '"');
}

void json_put_text(const void *bytes, size_t length, Buffer *out) {
    if (is_utf8(bytes, length)) {
        put_string(bytes, length, out);
        return;
    }
    buffer_put_text(out, "{\"hex\":\"");
    put_hex(bytes, length, out);
    buffer_put_text(out, "\"}");
}

void json_put_key(const char *name, Buffer *out) {
    g_autoptr(GString) valid = g_string_new("");
    for (const char *end = NULL; !g_utf8_validate(name, -1, &end); name = end + 1)
        g_string_append_printf(valid, "%.*s%%%02X", (int)(end - name), name, (uint8_t)*end);
    g_string_append(valid, name);
    put_string((const uint8_t *)valid->str, valid->len, out);
    buffer_put_char(out, ':');
}

static const uint8_t *put_list(const Type *type, const uint64_t *dims, unsigned rank,
                               const uint8_t *data, const uint8_t *heap, Buffer *out) {
    if (rank == 0) {
        json_put_element(type, data, heap, out);
        return data + type->size;
    }
    buffer_put_char(out, '[');
    for (uint64_t i = 0; i < *dims; i++) {
        if (i > 0)
            buffer_put_char(out, ',');
        data = put_list(type, dims + 1, rank - 1, data, heap, out);
    }
    buffer_put_char(out, ']');
    return data;
}

static void put_object(const Type *type, const uint8_t *value, const uint8_t *heap, Buffer *out) {
    for (size_t i = 0; i < type->member_count; i++) {
        buffer_put_char(out, i == 0 ? '{' : ',');
        json_put_key(type->members[i].name, out);
        json_put_element(type->members[i].type, value + type->members[i].offset, heap, out);
    }
    buffer_put_char(out, '}');
}

static void put_quoted(const Type *type, const uint8_t *value, Buffer *out) {
    buffer_put_char(out, '"');
    if (type->class == TYPE_OPAQUE)
        put_hex(value, type->size, out);
    else if (type_has_ticks(type))
        put_ticks(type, value, out);
    else
        put_number(&type->number, value, out);
    buffer_put_char(out, '"');
}

void json_put_element(const Type *type, const uint8_t *value, const uint8_t *heap, Buffer *out) {
    uint64_t count = 0;
    size_t length = 0;
    const char *label = NULL;
    Datum datum = datum_resolve(type, value, heap);
    if (!datum.type) {
        buffer_put_text(out, "null");
        return;
    }
    type = datum.type;
    value = datum.data;
    heap = datum.heap;
    switch (type->class) {
    case TYPE_DURATION:
        put_ticks(type, value, out);
        break;
    case TYPE_STRING:
    case TYPE_VARSTRING:
    case TYPE_REFERENCE:
        value = text_of_string(type, value, heap, &length);
        json_put_text(value, length, out);
        break;
    case TYPE_ENUM:
        if ((label = type_enum_label(type, value)))
            json_put_text(label, strlen(label), out);
        else
            json_put_element(type->base, value, heap, out);
        break;
    case TYPE_COMPOUND:
        put_object(type, value, heap, out);
        break;
    case TYPE_ARRAY:
        put_list(type->base, type->dims, type->rank, value, heap, out);
        break;
    case TYPE_SEQUENCE:
        value = heap_items(heap, value, &count);
        put_list(type->base, &count, 1, value, heap, out);
        break;
    default:
        if (type_is_number(type) && number_is_finite(&type->number, value))
            put_number(&type->number, value, out);
        else
            put_quoted(type, value, out);
    }
}

void json_put_values(const Values *values, Buffer *out) {
    uint64_t lists = 1;
    for (unsigned axis = 0; axis < values->shape.rank; axis++)
        lists = saturating_multiply(lists, MAX(values->shape.dims[axis], 1));
    if (values->is_null)
        buffer_put_text(out, "null");
    else if (values_count(values) == 0 && lists > MIB) /* a few bytes can ask for 2^64 of them */
        buffer_put_text(out, "[]");
    else
        put_list(values->type, values->shape.dims, values->shape.rank,
                 values->data.data ? values->data.data : (const uint8_t *)"", values->heap.data,
                 out);
}
