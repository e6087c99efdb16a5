/* The npy view: NumPy's own file format, with each type as h5py would present it. */
#include "../content.h"
#include "../unique_names.h"
#include "h5mount/logical.h"
#include "h5mount/number.h"
#include "h5mount/text.h"
#include "numpy.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define HEADER_ALIGNMENT 64
#define VERSION_1_PREFIX 10
#define LONGEST_LOADED_HEADER 10000
#define MAGIC "\223NUMPY"

static bool is_long_double(const NumberFormat *format) {
    return format->is_float && format->order != ORDER_VAX && format->size == sizeof(long double) &&
           format->mantissa_at == 0 && format->exponent_at == format->mantissa_bits &&
           format->exponent_bits == 15 && format->exponent_bias == LDBL_MAX_EXP - 1 &&
           format->sign_at == format->mantissa_bits + 15 &&
           format->mantissa_bits + format->implied_bit == LDBL_MANT_DIG;
}

static bool numpy_has(const NumberFormat *format) {
    return (format->kind != NUMBER_OTHER && format->kind != NUMBER_BF16) || is_long_double(format);
}

bool numpy_is_complex(const Type *type) {
    const Member *parts = type->members;
    return type->class == TYPE_COMPOUND && type->member_count == 2 &&
           strcmp(parts[0].name, "r") == 0 && strcmp(parts[1].name, "i") == 0 &&
           parts[0].type->class == TYPE_FLOAT && parts[0].type->size >= sizeof(float) &&
           type_equal(parts[0].type, parts[1].type);
}

static Type *numpy_type(const Type *type);

static Type *padded_string(size_t size) {
    Type *padded = type_new(TYPE_STRING, size);
    padded->pad = PAD_NULLS;
    return padded;
}

static Type *numpy_container(const Type *type) {
    g_autoptr(Type) result = type_new(type->class, 0);
    g_autoptr(GHashTable) uses = name_uses_new();
    for (size_t i = 0; i < type->member_count; i++) {
        g_autoptr(Type) member = numpy_type(type->members[i].type);
        /* A date that NumPy's calendar lacks must not cost a table its other columns. */
        const Type *resolved = type_resolved(type->members[i].type);
        if (!member && resolved->class == TYPE_INSTANT)
            member = padded_string(text_most_bytes(resolved));
        if (!member)
            return NULL;
        g_autofree char *name = name_unused(uses, type->members[i].name);
        type_append_member(result, name, member);
    }
    if (type->class == TYPE_ARRAY) {
        if (!(result->base = numpy_type(type->base)))
            return NULL;
        result->rank = type->rank;
        result->dims = g_memdup2(type->dims, type->rank * sizeof *type->dims);
        result->size = type->size / type->base->size * result->base->size;
    }
    Error ignored;
    return type_finish(result, &ignored) ? g_steal_pointer(&result) : NULL;
}

/* NumPy has dates only for the real calendars, and units only in steps of a thousand. */
static Type *numpy_ticks(const Type *type) {
    bool has_unit = type->time.decimals % 3 == 0 && type->time.calendar <= CALENDAR_STANDARD;
    if (!has_unit || type->class == TYPE_DURATION)
        return has_unit ? type_ref(type) : NULL;
    return type_new_instant((TimeScale){.decimals = type->time.decimals});
}

static Datum label_at(const Categories *categories, uint64_t code) {
    const Values *labels = &categories->labels;
    return datum_resolve(labels->type, labels->data.data + code * labels->type->size,
                         labels->heap.data);
}

/* The labels of a category are all known, so the longest tells the size that holds any. */
static Type *numpy_labels(const Categories *categories) {
    size_t longest = 1;
    for (uint64_t i = 0; i < categories->count; i++) {
        Datum label = label_at(categories, i);
        size_t length = 0;
        if (label.type)
            text_of_string(label.type, label.data, label.heap, &length);
        longest = MAX(longest, length);
    }
    return padded_string(longest);
}

/* Integers that repeat are made a category only to be printed once, and stay integers. */
static bool is_whole_coordinate(const Type *type) {
    const Categories *categories = type->categories;
    const Type *resolved = type_resolved(type);
    bool is_whole = categories && categories->is_only_for_speed &&
                    resolved->class == TYPE_INTEGER && numpy_has(&resolved->number);
    for (uint64_t i = 0; is_whole && i < categories->count; i++)
        is_whole = label_at(categories, i).type;
    return is_whole;
}

/* A missing number is NaN, so integers become floats. A missing string is empty. */
static Type *numpy_with_gaps(const Type *type) {
    const Type *resolved = type_resolved(type);
    if (type->class == TYPE_CATEGORY && resolved->variable && type_is_string(resolved))
        return numpy_labels(type->categories);
    g_autoptr(Type) present = numpy_type(resolved);
    if (!present || present->class == TYPE_STRING || type_has_ticks(present) ||
        is_whole_coordinate(type))
        return g_steal_pointer(&present);
    if ((!type_is_number(present) && !type_is_boolean(present)) || present->size > sizeof(double))
        return NULL;
    bool is_single = present->class == TYPE_FLOAT && present->size <= sizeof(float);
    return type_new_number(is_single ? NUMBER_F32 : NUMBER_F64);
}

/* NULL if NumPy cannot hold the values. */
static Type *numpy_type(const Type *type) {
    if (type->variable)
        return NULL;
    if (type_has_ticks(type))
        return numpy_ticks(type);
    if (type_can_be_missing(type))
        return numpy_with_gaps(type);
    if (type->class == TYPE_COMPOUND || type->class == TYPE_ARRAY)
        return numpy_container(type);
    if (type->class == TYPE_ENUM && !type_is_boolean(type))
        return numpy_type(type->base);
    if (type->class == TYPE_STRING)
        return padded_string(type->size);
    if (!type_is_number(type) || numpy_has(&type->number))
        return type_ref(type);
    NumberKind kind = number_widened_kind(&type->number);
    return kind == NUMBER_OTHER ? NULL : type_new_number(kind);
}

static void put_padded(Datum string, const Type *to, uint8_t *out) {
    g_auto(Buffer) date = {0};
    if (string.type && string.type->class == TYPE_INSTANT)
        put_ticks(string.type, string.data, &date);
    size_t length = date.length;
    const uint8_t *text = string.type && !date.data
                              ? text_of_string(string.type, string.data, string.heap, &length)
                              : date.data;
    memset(out, 0, to->size);
    if (length > 0)
        memcpy(out, text, length);
}

static bool convert_logical(const Type *from, const uint8_t *in, const Type *to, uint8_t *out) {
    Datum datum = datum_resolve(from, in, NULL);
    if (type_has_ticks(to)) {
        int64_t ticks = MISSING_TICKS;
        bool fits = !datum.type || ticks_since_1970(datum.type, datum.data, &ticks);
        memcpy(out, &ticks, sizeof ticks);
        return fits;
    }
    if (to->class == TYPE_STRING) {
        put_padded(datum, to, out);
        return true;
    }
    if (to->class == TYPE_INTEGER) {
        if (datum.type)
            memcpy(out, datum.data, to->size);
        return datum.type;
    }
    double value = datum_number(datum);
    memcpy(out, to->size == sizeof value ? (void *)&value : &(float){(float)value}, to->size);
    return !datum.type || datum.type->class == TYPE_FLOAT || datum.type->size < sizeof value ||
           datum_exact(datum) == value;
}

/* The size is a constant wherever this is inlined, so that no value takes a call. */
static inline void fill_gaps(const uint8_t *in, const void *gap, size_t size, uint8_t *out,
                             size_t count) {
    for (size_t i = 0; i < count; i++, in += size + 1, out += size)
        memcpy(out, in[size] ? in : gap, size);
}

/* False if an instant is outside the range of NumPy's, or an integer does not fit a float. */
static bool convert(const Type *from, const uint8_t *in, const Type *to, uint8_t *out,
                    size_t count) {
    if (from->class == TYPE_ARRAY)
        return convert(from->base, in, to->base, out, count * (from->size / from->base->size));
    if (from->class == TYPE_ENUM && from != to)
        from = from->base;
    if (from == to) {
        memcpy(out, in, count * from->size);
        return true;
    }
    if (SHORTCUTS && from->class == TYPE_OPTIONAL && to->class == TYPE_FLOAT &&
        type_equal(from->base, to)) {
        if (to->size == sizeof(float))
            fill_gaps(in, &(float){NAN}, sizeof(float), out, count);
        else
            fill_gaps(in, &(double){NAN}, sizeof(double), out, count);
        return true;
    }
    bool fits = true;
    for (size_t i = 0; i < count; i++, in += from->size, out += to->size) {
        for (size_t m = 0; m < from->member_count; m++)
            fits &= convert(from->members[m].type, in + from->members[m].offset,
                            to->members[m].type, out + to->members[m].offset, 1);
        if (type_can_be_missing(from))
            fits &= convert_logical(from, in, to, out);
        if (type_is_number(from))
            number_widen(&from->number, in, out);
        if (from->class == TYPE_STRING)
            put_padded((Datum){from, in, NULL}, to, out);
    }
    return fits;
}

static bool convert_batch(const void *unused G_GNUC_UNUSED, const Batch *batch, Error *error) {
    return convert(batch->from, batch->in, batch->to, batch->out, batch->count) ||
           fail(error, EIO,
                "an instant is outside the range of NumPy's datetime64, or an integer that may be "
                "missing does not fit a float64; use @stored, or the csv or parquet view");
}

/* A Python string literal in ASCII. Bytes that are not UTF-8 are taken for Latin-1. */
static void put_literal(const char *text, Buffer *out) {
    bool is_utf8 = g_utf8_validate(text, -1, NULL);
    buffer_put_char(out, '\'');
    for (; *text; text = is_utf8 ? g_utf8_next_char(text) : text + 1) {
        gunichar c = is_utf8 ? g_utf8_get_char(text) : (uint8_t)*text;
        if (c < 128 && g_ascii_isprint(c) && c != '\'' && c != '\\')
            buffer_put_char(out, (char)c);
        else
            buffer_printf(out, "\\U%08x", c);
    }
    buffer_put_char(out, '\'');
}

static void put_tuple(const uint64_t *numbers, unsigned count, Buffer *out) {
    buffer_put_char(out, '(');
    for (unsigned i = 0; i < count; i++)
        buffer_printf(out, "%s%" G_GUINT64_FORMAT, i > 0 ? ", " : "", numbers[i]);
    buffer_put_text(out, count == 1 ? ",)" : ")");
}

static void put_fields(const Type *type, Buffer *out) {
    for (size_t i = 0; i < type->member_count; i++) {
        Shape axes = {0};
        const Type *base = type_unfold(type->members[i].type, &axes);
        buffer_put_text(out, i == 0 ? "[(" : ", (");
        put_literal(type->members[i].name, out);
        buffer_put_text(out, ", ");
        numpy_put_descr(base ? base : type->members[i].type, out);
        if (base && axes.rank > 0) {
            buffer_put_text(out, ", ");
            put_tuple(axes.dims, axes.rank, out);
        }
        buffer_put_char(out, ')');
    }
    buffer_put_char(out, ']');
}

void numpy_put_descr(const Type *type, Buffer *out) {
    const Type *number = numpy_is_complex(type) ? type->members[0].type : type;
    if (type_is_number(number)) {
        const NumberFormat *format = &number->number;
        const char *order = type->size == 1 ? "|" : format->order == ORDER_BIG ? ">" : "<";
        const char *letter = number != type      ? "c"
                             : format->is_float  ? "f"
                             : format->is_signed ? "i"
                                                 : "u";
        buffer_printf(out, "'%s%s%zu'", order, letter, type->size);
    } else if (type_has_ticks(type)) {
        static const char *const units[] = {"s", "ms", "us", "ns", "ps", "fs", "as"};
        buffer_printf(out, "'%c%c8[%s]'", G_BYTE_ORDER == G_BIG_ENDIAN ? '>' : '<',
                      type->class == TYPE_INSTANT ? 'M' : 'm', units[type->time.decimals / 3]);
    } else if (type->class == TYPE_COMPOUND) {
        put_fields(type, out);
    } else {
        const char *letter = type->class == TYPE_ENUM     ? "b"
                             : type->class == TYPE_STRING ? "S"
                                                          : "V";
        buffer_printf(out, "'|%s%zu'", letter, type->size);
    }
}

/* Turns the escapes of put_literal() for printable characters past ASCII into UTF-8. */
static void unescape_letters(Buffer *text) {
    enum { ESCAPE_LENGTH = sizeof "\\U00000000" - 1 };
    size_t kept = 0;
    for (size_t i = 0; i < text->length;) {
        g_autofree char *digits =
            text->data[i] == '\\' ? g_strndup((char *)text->data + i + 2, ESCAPE_LENGTH - 2) : NULL;
        gunichar letter = digits ? (gunichar)g_ascii_strtoull(digits, NULL, 16) : 0;
        if (letter > 127 && g_unichar_isprint(letter)) {
            kept += (size_t)g_unichar_to_utf8(letter, (char *)text->data + kept);
            i += ESCAPE_LENGTH;
        } else {
            text->data[kept++] = text->data[i++];
        }
    }
    text->length = kept;
}

static void put_header(const Type *type, const Shape *shape, Buffer *out) {
    g_auto(Buffer) text = {0};
    buffer_put_text(&text, "{'descr': ");
    numpy_put_descr(type, &text);
    buffer_put_text(&text, ", 'fortran_order': False, 'shape': ");
    put_tuple(shape->dims, shape->rank, &text);
    buffer_put_text(&text, ", }");

    /* Version 2 takes four bytes for the header's length. Version 3 is also in UTF-8, which may
     * bring a header with many escapes under the length that np.load() accepts. */
    char version = text.length + HEADER_ALIGNMENT <= UINT16_MAX ? 1 : 2;
    size_t escaped_length = text.length;
    size_t padded =
        divide_up(text.length + 1 + VERSION_1_PREFIX, HEADER_ALIGNMENT) * HEADER_ALIGNMENT -
        VERSION_1_PREFIX;
    if (padded > LONGEST_LOADED_HEADER)
        unescape_letters(&text);
    if (text.length < escaped_length)
        version = 3;
    size_t length_bytes = version == 1 ? 2 : 4;
    buffer_put_text(out, MAGIC);
    buffer_put(out, (char[]){version, 0}, 2);
    while ((out->length + length_bytes + text.length + 1) % HEADER_ALIGNMENT != 0)
        buffer_put_char(&text, ' ');
    buffer_put_char(&text, '\n');
    buffer_put(out, &(uint32_t){GUINT32_TO_LE((uint32_t)text.length)}, length_bytes);
    buffer_put(out, text.data, text.length);
}

/* Its parts get the names by which h5py knows a complex number. */
Array *array_as_complex(const Array *array, const Schema *schema) {
    const Member *parts = array->type->members;
    if (!schema->is_complex || array->type->class != TYPE_COMPOUND ||
        array->type->member_count != 2 || strcmp(parts[0].name, "real") != 0 ||
        strcmp(parts[1].name, "imag") != 0 || parts[0].offset != 0 ||
        2 * parts[1].offset != array->type->size)
        return shared_ref(array);
    g_autoptr(Type) type = type_new(TYPE_COMPOUND, 0);
    type_append_member(type, "r", parts[0].type);
    type_append_member(type, "i", parts[1].type);
    return type_finish(type, &(Error){0}) && numpy_is_complex(type) &&
                   type->size == array->type->size
               ? array_retype(array, type)
               : shared_ref(array);
}

/* An array keeps its axes and loses their labels. A table has the columns that its text has. */
static Array *as_shown(const Opening *opening, Error *error) {
    g_autoptr(Array) array = array_as_complex(opening->array, opening->schema);
    bool is_table = array->type->class == TYPE_COMPOUND && !numpy_is_complex(array->type) &&
                    array->labels && !array->labels->value_name;
    return is_table ? array_as_rows(opening->job, array, error) : g_steal_pointer(&array);
}

Array *array_for_numpy(const Array *array, Error *error) {
    g_autoptr(Type) type = numpy_type(array->type);
    if (!type)
        return fail_null(error, ENOENT,
                         "NumPy has no type that holds its values; use csv or parquet");
    return type_equal(type, array->type) ? array_without_labels(array)
                                         : array_convert(array, type, convert_batch, NULL);
}

static Content *npy_open(const Opening *opening, Error *error) {
    g_autoptr(Array) array = as_shown(opening, error);
    g_autoptr(Array) converted = array ? array_for_numpy(array, error) : NULL;
    if (!converted)
        return NULL;
    Buffer header = {0};
    put_header(converted->type, &array->shape, &header);
    return packed_new(converted, &header);
}

const View npy_view = {"npy", ".npy", npy_open, .form = FORM_SHOWN, .is_binary = true};
