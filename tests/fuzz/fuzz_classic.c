/* The header of a classic netCDF file. The front must accept all that is said of one that parses,
 * and all values must lie in the file. */
#include "fuzz.h"
#include "reader/classic/objects.h"

#define FILE_BYTES (8 * GIB)

static void check_attributes(const ClassicObject *object) {
    g_auto(Buffer) names = {0};
    classic_put_attribute_names(object, &names);
    Cursor cursor = {names.data, names.length, false};
    wire_number(&cursor);
    while (cursor.left > 0) {
        const char *name = wire_string(&cursor);
        g_auto(Values) values = {0};
        g_auto(Values) decoded = {0};
        g_auto(Buffer) wire = {0};
        g_assert(classic_implied_attribute(object, name, &values) ||
                 classic_stored_attribute(object, name, &values));
        values_encode(&values, &wire);
        g_assert(values_decode(&(Cursor){wire.data, wire.length, false}, &decoded));
    }
}

static void check_description(const ClassicObject *object) {
    Description description;
    g_auto(Buffer) wire = {0};
    classic_describe(object, &description);
    description_encode(&description, &wire);
    description_clear(&description);
    g_assert(description_decode(&(Cursor){wire.data, wire.length, false}, false, &description));
    if (description.has_layout && description.data_offset != NO_OFFSET) {
        uint64_t last = description.record_stride * (description.shape.dims[0] - 1);
        g_assert(description.data_offset + last + object->variable->bytes <= FILE_BYTES);
    }
    description_clear(&description);
}

/* Whether it parses. */
static bool check(const Buffer *start) {
    ClassicInput input = {.start = start->data, .length = start->length, .file_bytes = FILE_BYTES};
    g_autoptr(ClassicHeader) header = classic_header_parse(&input, &(Error){0});
    ClassicObject object;
    for (uint64_t at = 0; header && classic_object_at(header, at, &object, &(Error){0}); at++) {
        check_description(&object);
        check_attributes(&object);
    }
    return header;
}

/* Random bytes seldom make a header, so they are also taken as changes to one that is sound. */
static void check_changed(const uint8_t *changes, size_t size, uint8_t version) {
    /* Each is a field: a word, a count or an offset, and then its value. */
    static const struct {
        char kind;
        uint32_t value;
    } fields[] = {
        {'c', 2},   {'w', 10},        {'c', 2},         {'c', 1}, {'w', 't' << 24}, {'c', 0},
        {'c', 1},   {'w', 'x' << 24}, {'c', 3},         {'w', 0}, {'c', 0},         {'w', 11},
        {'c', 2},   {'c', 1},         {'w', 'x' << 24}, {'c', 1}, {'c', 1},         {'w', 12},
        {'c', 1},   {'c', 1},         {'w', 'u' << 24}, {'w', 3}, {'c', 1},         {'w', 7},
        {'w', 4},   {'c', 12},        {'o', 1000},      {'c', 1}, {'w', 'a' << 24}, {'c', 2},
        {'c', 0},   {'c', 1},         {'w', 0},         {'c', 0}, {'w', 3},         {'c', 8},
        {'o', 1012}};
    g_auto(Buffer) start = {0};
    buffer_printf(&start, "CDF%c", version);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if ((fields[i].kind == 'c' && version == 5) || (fields[i].kind == 'o' && version > 1))
            buffer_put(&start, &(uint32_t){0}, sizeof(uint32_t));
        buffer_put(&start, &(uint32_t){GUINT32_TO_BE(fields[i].value)}, sizeof(uint32_t));
    }
    for (size_t i = 0; i + 1 < size; i += 2)
        start.data[changes[i] % start.length] = changes[i + 1];
    g_assert(check(&start) || size > 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t versions[] = {1, 2, 5};
    for (size_t i = 0; i < sizeof versions; i++) {
        g_auto(Buffer) start = {0};
        buffer_printf(&start, "CDF%c", versions[i]);
        buffer_put(&start, data, size);
        check(&start);
        check_changed(data, size, versions[i]);
    }
    return 0;
}
