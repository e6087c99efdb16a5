/* The text of pickled values. Containers are JSON. */
#include "h5mount/number.h"
#include "h5mount/text.h"

#include <errno.h>
#include <math.h>

typedef struct {
    const Pickle *pickle;
    Buffer *out;
    size_t most_length;
    Error *error;
} Writer;

static Datum float_of(const Pickle *pickle, PickleNode node) {
    static Type *types[2];
    if (g_once_init_enter(&types[1])) {
        types[0] = type_new_number(NUMBER_F32);
        g_once_init_leave(&types[1], type_new_number(NUMBER_F64));
    }
    return (Datum){types[node.count == sizeof(double)], pickle->pool + node.at, NULL};
}

bool pickle_is_missing(const Pickle *pickle, PickleNode node) {
    return node.kind == PICKLE_NONE ||
           (node.kind == PICKLE_FLOAT && isnan(datum_number(float_of(pickle, node))));
}

static bool put_json(const Writer *writer, PickleNode node, unsigned depth);

static bool is_within_limits(const Writer *writer, unsigned depth) {
    return (depth <= MAX_PICKLE_DEPTH && writer->out->length <= writer->most_length) ||
           fail(writer->error, EIO, "a pickled container is past the limit of %d levels or %d MiB",
                MAX_PICKLE_DEPTH, (int)(MAX_PICKLED_CONTAINER_BYTES / MIB));
}

/* `next` counts the elements that have been written. */
static bool put_axis(const Writer *writer, PickleNode array, unsigned axis, uint64_t *next,
                     unsigned depth) {
    PickleNode lengths = pickle_item(writer->pickle, array, 0);
    if (lengths.kind != PICKLE_LIST || axis == lengths.count)
        return put_json(
            writer, pickle_item(writer->pickle, pickle_elements(writer->pickle, array), (*next)++),
            depth + 1);
    uint64_t length = pickle_count(writer->pickle, pickle_item(writer->pickle, lengths, axis));
    buffer_put_char(writer->out, '[');
    for (uint64_t i = 0; i < length; i++) {
        buffer_put_text(writer->out, i > 0 ? "," : "");
        if (!is_within_limits(writer, depth) || !put_axis(writer, array, axis + 1, next, depth + 1))
            return false;
    }
    buffer_put_char(writer->out, ']');
    return true;
}

static bool put_key(const Writer *writer, PickleNode key) {
    g_auto(Buffer) text = {0};
    if (key.kind >= PICKLE_LIST)
        return fail(writer->error, EIO, "a pickled dict has a container as a key");
    if (!pickle_put_text(writer->pickle, key, &text, writer->error))
        return false;
    if (key.kind == PICKLE_NONE)
        buffer_put_text(&text, "null");
    if (text.length > 0 && memchr(text.data, '\0', text.length))
        return fail(writer->error, EIO, "a pickled dict has a NUL in a key");
    buffer_put_char(&text, '\0');
    json_put_key((const char *)text.data, writer->out);
    return true;
}

static bool put_items(const Writer *writer, PickleNode node, unsigned depth) {
    bool is_dict = node.kind == PICKLE_DICT;
    buffer_put_char(writer->out, is_dict ? '{' : '[');
    for (uint64_t i = 0; i < node.count; i += 1 + is_dict) {
        buffer_put_text(writer->out, i > 0 ? "," : "");
        if ((is_dict && !put_key(writer, pickle_item(writer->pickle, node, i))) ||
            !put_json(writer, pickle_item(writer->pickle, node, i + is_dict), depth + 1))
            return false;
    }
    buffer_put_char(writer->out, is_dict ? '}' : ']');
    return true;
}

static bool put_json(const Writer *writer, PickleNode node, unsigned depth) {
    static const char *const words[] = {
        [PICKLE_NONE] = "null", [PICKLE_TRUE] = "true", [PICKLE_FALSE] = "false"};
    const uint8_t *bytes = writer->pickle->pool + node.at;
    if (!is_within_limits(writer, depth))
        return false;
    switch (node.kind) {
    case PICKLE_TEXT:
        json_put_text(bytes, node.count, writer->out);
        return true;
    case PICKLE_INTEGER:
        buffer_put(writer->out, bytes, node.count);
        return true;
    case PICKLE_FLOAT:
        json_put_element(float_of(writer->pickle, node).type, bytes, NULL, writer->out);
        return true;
    case PICKLE_OBJECT:
        return fail(writer->error, EIO,
                    "it holds a pickled %.*s, which is not plain data and is never run; @fields= "
                    "reads the other columns, and @stored shows the data as it is stored",
                    (int)MIN(node.count, UINT8_MAX), bytes);
    case PICKLE_ARRAY:
        return put_axis(writer, node, 0, &(uint64_t){0}, depth);
    case PICKLE_LIST:
    case PICKLE_DICT:
        return put_items(writer, node, depth);
    default:
        buffer_put_text(writer->out, words[node.kind]);
        return true;
    }
}

bool pickle_put_text(const Pickle *pickle, PickleNode node, Buffer *out, Error *error) {
    switch (node.kind) {
    case PICKLE_NONE:
        return true;
    case PICKLE_TRUE:
    case PICKLE_FALSE:
        buffer_put_text(out, node.kind == PICKLE_TRUE ? "TRUE" : "FALSE");
        return true;
    case PICKLE_TEXT:
        buffer_put(out, pickle->pool + node.at, node.count);
        return true;
    case PICKLE_FLOAT:
        datum_put_plain(float_of(pickle, node), out);
        return true;
    default:
        return put_json(&(Writer){pickle, out, out->length + MAX_PICKLED_CONTAINER_BYTES, error},
                        node, 0);
    }
}
