/* Which Parquet type each of ours becomes. */
#include "h5mount/number.h"
#include "parquet_column.h"
#include "thrift.h"

#define LENGTH_BYTES 4
#define NANO_DECIMALS 9
#define UTF8_FOR_A_BYTE 3 /* the most that converting makes of one */

enum {
    FIELD_TYPE = 1,
    FIELD_LENGTH,
    FIELD_REPETITION,
    FIELD_NAME,
    FIELD_CHILDREN,
    FIELD_CONVERTED,
    FIELD_SCALE,
    FIELD_PRECISION,
    FIELD_LOGICAL = 10
};
enum { REQUIRED, OPTIONAL, REPEATED };
enum {
    CONVERTED_UTF8,
    CONVERTED_LIST = 3,
    CONVERTED_DECIMAL = 5,
    CONVERTED_UINT8 = 11,
    CONVERTED_INT8 = 15
};
enum { LOGICAL_TIMESTAMP = 8 };

static bool has_fields(const Type *type) {
    return type->class == TYPE_COMPOUND || type->class == TYPE_ARRAY;
}

static void choose_form(ParquetColumn *column) {
    const Type *type = column->value;
    NumberKind kind = column->kind =
        type_is_number(type) ? number_widened_kind(&type->number) : NUMBER_OTHER;
    Calendar calendar = type->time.calendar;
    if (type_is_boolean(type)) {
        column->form = AS_BOOLEAN;
        column->width = 1;
    } else if (kind != NUMBER_OTHER) {
        bool is_wide = kind == NUMBER_I64 || kind == NUMBER_U64 || kind == NUMBER_F64;
        column->form = AS_NUMBER;
        column->physical =
            type->number.is_float ? PHYSICAL_FLOAT + is_wide : PHYSICAL_INT32 + is_wide;
        column->width = is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
    } else if (type->class == TYPE_INSTANT && calendar <= CALENDAR_STANDARD &&
               type->time.decimals <= NANO_DECIMALS) {
        column->form = AS_TIMESTAMP;
        column->physical = PHYSICAL_INT64;
        column->decimals = MAX((type->time.decimals + 2) / 3 * 3, 3);
        column->width = sizeof(int64_t);
    } else if (type->class == TYPE_DURATION) {
        column->form = AS_DECIMAL;
        column->physical = PHYSICAL_FIXED_BYTES;
        column->width = DECIMAL_BYTES;
    } else {
        column->form = type->class == TYPE_OPAQUE ? AS_BYTES : AS_TEXT;
        column->physical = PHYSICAL_BYTES;
        column->width = type->variable ? 0
                                       : LENGTH_BYTES + (type->class == TYPE_OPAQUE ||
                                                                 type->class == TYPE_STRING
                                                             ? type->size
                                                             : text_most_bytes(type));
    }
}

static bool has_binary_label(const Type *type) {
    for (size_t i = 0; type->class == TYPE_ENUM && i < type->member_count; i++)
        if (!g_utf8_validate(type->members[i].name, -1, NULL))
            return true;
    return false;
}

bool parquet_column_init(ParquetColumn *column, const Leaf *leaf, Declared declared,
                         uint64_t group_rows, Error *error) {
    *column = (ParquetColumn){.leaf = *leaf, .item = leaf->type};
    for (; column->item->class == TYPE_SEQUENCE; column->depth++)
        column->item = column->item->base;
    /* A list of records stays the JSON that the CSV has. */
    if (has_fields(column->item))
        *column = (ParquetColumn){.leaf = *leaf, .item = leaf->type};
    column->value = type_resolved(column->item);
    column->name = parquet_name(leaf->name, declared.name_encoding);
    column->encoding = parquet_encoding_to_convert(declared.encoding);
    column->is_binary = has_binary_label(column->value);
    column->is_unchecked = !column->encoding && (type_is_string(column->value) ||
                                                 column->value->class == TYPE_REFERENCE);
    /* Where there is a mask, that alone says what is missing. */
    column->nan_is_null = declared.nan_is_missing && column->item->class == TYPE_FLOAT;
    column->is_nullable = column->nan_is_null || type_can_be_missing(column->item);
    choose_form(column);
    const Categories *categories =
        column->item->class == TYPE_CATEGORY ? column->item->categories : NULL;
    if (categories && column->width == 0)
        column->width = LENGTH_BYTES + categories->width;
    if (column->encoding && column->width > 0)
        column->width = LENGTH_BYTES + (column->width - LENGTH_BYTES) * UTF8_FOR_A_BYTE;
    column->width *= column->depth == 0;
    return !categories || categories->count == 0 ||
           categories->count > MAX(group_rows, UINT8_MAX) || column->form == AS_BOOLEAN ||
           parquet_put_dictionary(column, error);
}

void parquet_column_clear(void *self) {
    g_free(((ParquetColumn *)self)->name);
    g_free(((ParquetColumn *)self)->encoding);
    buffer_clear(&((ParquetColumn *)self)->dictionary);
}

static void put_name(unsigned repetition, const char *name, Buffer *out) {
    thrift_constant(FIELD_REPETITION, repetition, out);
    thrift_field(FIELD_NAME, THRIFT_BINARY, out);
    thrift_text(name, out);
}

static void put_meaning(const ParquetColumn *column, bool is_binary, Buffer *out) {
    const Type *type = column->value;
    if (column->form == AS_TEXT) {
        thrift_constant(is_binary ? THRIFT_UNKNOWN_FIELD : FIELD_CONVERTED, CONVERTED_UTF8, out);
    } else if (column->form == AS_NUMBER && !type->number.is_float) {
        unsigned place =
            column->kind - NUMBER_I8; /* The kinds go by size, each signed and then not. */
        thrift_constant(FIELD_CONVERTED, (place % 2 ? CONVERTED_UINT8 : CONVERTED_INT8) + place / 2,
                        out);
    } else if (column->form == AS_DECIMAL) {
        thrift_constant(FIELD_CONVERTED, CONVERTED_DECIMAL, out);
        thrift_constant(FIELD_SCALE, type->time.decimals, out);
        thrift_constant(FIELD_PRECISION, DECIMAL_DIGITS, out);
    } else if (column->form == AS_TIMESTAMP) {
        thrift_field(FIELD_LOGICAL, THRIFT_STRUCT, out);
        thrift_field(LOGICAL_TIMESTAMP, THRIFT_STRUCT, out);
        thrift_field(1, type->time.is_utc ? THRIFT_TRUE : THRIFT_FALSE, out);
        thrift_field(2, THRIFT_STRUCT, out);
        thrift_field(column->decimals / 3, THRIFT_STRUCT, out);
        thrift_end(4, out);
    }
}

void parquet_put_schema(const ParquetColumn *column, bool is_binary, Buffer *out) {
    for (unsigned level = 0; level < column->depth; level++) {
        put_name(REQUIRED, level == 0 ? column->name : "element", out);
        thrift_constant(FIELD_CHILDREN, 1, out);
        thrift_constant(FIELD_CONVERTED, CONVERTED_LIST, out);
        thrift_end(1, out);
        put_name(REPEATED, "list", out);
        thrift_constant(FIELD_CHILDREN, 1, out);
        thrift_end(1, out);
    }
    thrift_constant(FIELD_TYPE, column->physical, out);
    if (column->form == AS_DECIMAL)
        thrift_constant(FIELD_LENGTH, DECIMAL_BYTES, out);
    put_name(column->is_nullable ? OPTIONAL : REQUIRED,
             column->depth > 0 ? "element" : column->name, out);
    put_meaning(column, is_binary, out);
    thrift_end(1, out);
}
