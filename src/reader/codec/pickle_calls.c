/* The calls in a pickle that only make plain data: NumPy's arrays and scalars, sets, bytes,
 * decimals and times. */
#include "h5mount/shape.h"
#include "unpickle.h"

#include <string.h>

#define UTF8_MOST_BYTES 6

typedef struct {
    char kind; /* as NumPy's dtype.kind, or 0 if it is not read */
    size_t size;
    bool is_big_endian;
} Dtype;

static uint32_t arguments_of(const Machine *machine, uint32_t object) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(machine->arguments, GUINT_TO_POINTER(object)));
}

/* A dtype is called with a code like `i8`. machine_build() keeps that with its state. */
static Dtype dtype_of(const Machine *machine, uint32_t object) {
    uint32_t parts = arguments_of(machine, object);
    g_autofree char *code = machine_text(machine, machine_item(machine, parts, 0));
    g_autofree char *order =
        machine_text(machine, machine_item(machine, machine_item(machine, parts, 1), 1));
    Dtype dtype = {*code, *code ? MIN(g_ascii_strtoull(code + 1, NULL, 10), PICKLE_MOST_COUNT) : 0,
                   *order == '>'};
    dtype.size *= dtype.kind == 'U' ? sizeof(gunichar) : 1;
    bool is_number = dtype.kind == 'f' ? dtype.size == sizeof(float) || dtype.size == sizeof(double)
                                       : dtype.size > 0 && dtype.size <= sizeof(uint64_t);
    if (!dtype.kind || !(strchr("OSU", dtype.kind) || (strchr("biuf", dtype.kind) && is_number)))
        dtype.kind = 0;
    return dtype;
}

static void reverse_bytes(uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < length / 2; i++) {
        uint8_t first = bytes[i];
        bytes[i] = bytes[length - 1 - i];
        bytes[length - 1 - i] = first;
    }
}

static uint32_t add_unicode(Machine *machine, Dtype dtype, const uint8_t *bytes) {
    g_auto(Buffer) text = {0};
    size_t length = 0;
    for (size_t at = 0; at < dtype.size; at += sizeof(gunichar)) {
        gunichar code = 0;
        memcpy(&code, bytes + at, sizeof code);
        code = dtype.is_big_endian ? GUINT32_FROM_BE(code) : GUINT32_FROM_LE(code);
        text.length +=
            (size_t)g_unichar_to_utf8(code, (char *)buffer_reserve(&text, UTF8_MOST_BYTES));
        length = code ? text.length : length;
    }
    return machine_add(machine, PICKLE_TEXT, text.data, length);
}

static uint32_t add_element(Machine *machine, Dtype dtype, size_t at) {
    g_autofree uint8_t *bytes =
        memcpy(g_malloc(dtype.size + 1), machine->pool.data + at, dtype.size);
    size_t length = dtype.size;
    switch (dtype.kind) {
    case 'U':
        return add_unicode(machine, dtype, bytes);
    case 'S':
        while (length > 0 && bytes[length - 1] == 0)
            length--;
        return machine_add(machine, PICKLE_TEXT, bytes, length);
    case 'b':
        return machine_add(machine, bytes[0] ? PICKLE_TRUE : PICKLE_FALSE, NULL, 0);
    case 'f':
        if (dtype.is_big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN))
            reverse_bytes(bytes, length);
        return machine_add(machine, PICKLE_FLOAT, bytes, length);
    default:
        if (dtype.is_big_endian)
            reverse_bytes(bytes, length);
        return machine_add_integer(machine, bytes, length, dtype.kind == 'i');
    }
}

static uint32_t add_unread(Machine *machine, const char *class, uint32_t dtype) {
    g_autofree char *code =
        machine_text(machine, machine_item(machine, arguments_of(machine, dtype), 0));
    g_autofree char *name = g_strdup_printf("numpy.%s of dtype %s", class, code);
    return machine_add_text(machine, PICKLE_OBJECT, name);
}

typedef struct {
    uint32_t lengths, dtype, data;
    bool is_fortran;
} ArrayParts;

static uint32_t add_array(Machine *machine, ArrayParts parts) {
    Dtype dtype = dtype_of(machine, parts.dtype);
    Shape shape = {.rank = (unsigned)machine_item_count(machine, parts.lengths)};
    if (!dtype.kind || shape.rank > MAX_RANK)
        return add_unread(machine, "ndarray", parts.dtype);
    for (unsigned axis = 0; axis < shape.rank; axis++) {
        g_autofree char *length = machine_text(machine, machine_item(machine, parts.lengths, axis));
        shape.dims[axis] = g_ascii_strtoull(length, NULL, 10);
    }
    uint64_t count = shape_elements(&shape);
    PickleNode data = *machine_node(machine, parts.data);
    if (dtype.kind == 'O'
            ? data.kind != PICKLE_LIST || machine_item_count(machine, parts.data) != count
            : data.kind != PICKLE_TEXT || saturating_multiply(count, dtype.size) != data.count) {
        machine->fault = "an array has not as many elements as its shape";
        return NODE_NONE;
    }
    g_autoptr(GArray) elements = g_array_new(false, false, sizeof(uint32_t));
    uint64_t position[MAX_RANK] = {0};
    for (uint64_t i = 0; dtype.kind != 'O' && i < count && !machine->fault; i++) {
        uint64_t place = parts.is_fortran ? 0 : i;
        for (unsigned axis = shape.rank; parts.is_fortran && axis-- > 0;)
            place = place * shape.dims[axis] + position[axis];
        position_next(position, shape.dims, shape.rank);
        uint32_t element = add_element(machine, dtype, data.at + place * dtype.size);
        g_array_append_val(elements, element);
    }
    uint32_t list = dtype.kind == 'O'
                        ? parts.data
                        : machine_add_container(machine, PICKLE_LIST, (uint32_t *)elements->data,
                                                elements->len);
    return machine_add_container(machine, PICKLE_ARRAY, (uint32_t[]){parts.lengths, list}, 2);
}

static uint32_t call_frombuffer(Machine *machine, uint32_t arguments) {
    g_autofree char *order = machine_text(machine, machine_item(machine, arguments, 3));
    if (*order != 'C' && *order != 'F')
        return machine_add_text(machine, PICKLE_OBJECT,
                                "numpy.ndarray with its axes in another order");
    return add_array(machine, (ArrayParts){machine_item(machine, arguments, 2),
                                           machine_item(machine, arguments, 1),
                                           machine_item(machine, arguments, 0), *order == 'F'});
}

static uint32_t call_scalar(Machine *machine, uint32_t arguments) {
    Dtype dtype = dtype_of(machine, machine_item(machine, arguments, 0));
    PickleNode data = *machine_node(machine, machine_item(machine, arguments, 1));
    if (!dtype.kind || dtype.kind == 'O' || data.kind != PICKLE_TEXT || data.count < dtype.size)
        return add_unread(machine, "scalar", machine_item(machine, arguments, 0));
    return add_element(machine, dtype, data.at);
}

/* Python 3 writes bytes for Python 2 as the string that has the same characters in Latin-1. */
static uint32_t call_encode(Machine *machine, uint32_t arguments) {
    PickleNode text = *machine_node(machine, machine_item(machine, arguments, 0));
    g_autofree char *encoding = machine_text(machine, machine_item(machine, arguments, 1));
    size_t length = 0;
    g_autofree char *bytes = text.kind == PICKLE_TEXT && g_str_has_prefix(encoding, "latin")
                                 ? g_convert((const char *)machine->pool.data + text.at, text.count,
                                             "ISO-8859-1", "UTF-8", NULL, &length, NULL)
                                 : NULL;
    return bytes ? machine_add(machine, PICKLE_TEXT, bytes, length)
                 : machine_add_text(machine, PICKLE_OBJECT, "_codecs.encode");
}

/* A set is made from one list, and bytes from bytes. */
static uint32_t call_set(Machine *machine, uint32_t arguments) {
    uint32_t first = machine_item(machine, arguments, 0);
    return machine_node(machine, first)->kind == PICKLE_LIST
               ? first
               : machine_add_container(machine, PICKLE_LIST, NULL, 0);
}

static uint32_t call_bytes(Machine *machine, uint32_t arguments) {
    uint32_t first = machine_item(machine, arguments, 0);
    if (machine_item_count(machine, arguments) > 1)
        return call_encode(machine, arguments);
    return machine_node(machine, first)->kind == PICKLE_TEXT ? first
           : first == NODE_NONE ? machine_add(machine, PICKLE_TEXT, NULL, 0)
                                : machine_add_text(machine, PICKLE_OBJECT, "bytes");
}

static uint32_t call_complex(Machine *machine G_GNUC_UNUSED, uint32_t arguments) {
    return arguments;
}

static uint32_t call_missing(Machine *machine G_GNUC_UNUSED, uint32_t arguments G_GNUC_UNUSED) {
    return NODE_NONE;
}

/* Its one argument is its text. As in pandas, NaN is missing. */
static uint32_t call_decimal(Machine *machine, uint32_t arguments) {
    uint32_t first = machine_item(machine, arguments, 0);
    g_autofree char *text = machine_text(machine, first);
    if (machine_node(machine, first)->kind != PICKLE_TEXT)
        return machine_add_text(machine, PICKLE_OBJECT, "decimal.Decimal that is malformed");
    return strstr(text, "NaN") ? NODE_NONE : first;
}

/* Of all offsets, only a week needs an argument to name its periods. */
static uint32_t call_week(Machine *machine, uint32_t arguments) {
    g_autofree char *day = machine_text(machine, machine_item(machine, arguments, 2));
    g_autofree char *name = g_strconcat("pandas.offsets." PICKLE_WEEK_NAME, day, NULL);
    return machine_add_text(machine, PICKLE_OBJECT, name);
}

static const struct {
    const char *module_start, *name_end;
    uint32_t (*call)(Machine *machine, uint32_t arguments);
} calls[] = {
    {"numpy.", "._frombuffer", call_frombuffer},
    {"numpy.", ".multiarray.scalar", call_scalar},
    {"_codecs.", ".encode", call_encode},
    {"builtins.", ".set", call_set},
    {"builtins.", ".frozenset", call_set},
    {"builtins.", ".bytes", call_bytes},
    {"builtins.", ".bytearray", call_bytes},
    {"builtins.", ".complex", call_complex},
    {"pandas.", "_nat_unpickle", call_missing},
    {"pandas.", "._unpickle_timestamp", machine_call_timestamp},
    {"pandas.", ".Timestamp", machine_call_timestamp},
    {"pandas.", ".offsets.Week", call_week},
    {"datetime.", ".date", machine_call_date},
    {"datetime.", ".time", machine_call_time},
    {"datetime.", ".datetime", machine_call_datetime},
    {"decimal.", ".Decimal", call_decimal},
};

uint32_t machine_call(Machine *machine, uint32_t callable, uint32_t arguments) {
    g_autofree char *name = machine_text(machine, callable);
    if (machine_node(machine, callable)->kind != PICKLE_OBJECT) {
        machine->fault = "it calls something that is no function";
        return NODE_NONE;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (g_str_has_prefix(name, calls[i].module_start) &&
            g_str_has_suffix(name, calls[i].name_end))
            return calls[i].call(machine, arguments);
    /* Older protocols make an instance through a helper, which gets the class first. */
    uint32_t first = machine_item(machine, arguments, 0);
    bool is_helper = (g_str_has_suffix(name, "._reconstructor") ||
                      g_str_has_suffix(name, ".multiarray._reconstruct")) &&
                     machine_node(machine, first)->kind == PICKLE_OBJECT;
    g_autofree char *class = machine_text(machine, is_helper ? first : callable);
    uint32_t zone = machine_call_zone(machine, class, arguments);
    if (zone != NODE_NONE)
        return zone;
    uint32_t object = machine_add_text(machine, PICKLE_OBJECT, class);
    if (strcmp(class, "numpy.dtype") == 0)
        g_hash_table_insert(machine->arguments, GUINT_TO_POINTER(object),
                            GUINT_TO_POINTER(arguments));
    return object;
}

void machine_build(Machine *machine, uint32_t object, uint32_t state) {
    g_autofree char *class = machine_text(machine, object);
    if (machine_node(machine, object)->kind != PICKLE_OBJECT) {
        machine->fault = "it sets the state of plain data";
    } else if (strcmp(class, "numpy.dtype") == 0) {
        uint32_t parts[] = {machine_item(machine, arguments_of(machine, object), 0), state};
        g_hash_table_insert(
            machine->arguments, GUINT_TO_POINTER(object),
            GUINT_TO_POINTER(machine_add_container(machine, PICKLE_LIST, parts, 2)));
    } else if (g_str_has_prefix(class, "dateutil.") && g_str_has_suffix(class, ".tzoffset")) {
        machine_build_tzoffset(machine, object, state);
    } else if (strcmp(class, "numpy.ndarray") == 0) {
        bool is_fortran =
            machine_node(machine, machine_item(machine, state, 3))->kind == PICKLE_TRUE;
        uint32_t array = add_array(
            machine, (ArrayParts){machine_item(machine, state, 1), machine_item(machine, state, 2),
                                  machine_item(machine, state, 4), is_fortran});
        *machine_node(machine, object) = *machine_node(machine, array);
        *machine_node(machine, array) = (PickleNode){0};
    }
}
