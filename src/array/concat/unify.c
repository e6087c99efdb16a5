/* The type that the values of two others can share. */
#include "h5mount/concat.h"
#include "h5mount/text.h"

#include <string.h>

static Type *fail_on_types(const Type *a, const Type *b, Error *error) {
    g_auto(Buffer) text = {0};
    text_put_type(a, &text);
    buffer_put_text(&text, " against ");
    text_put_type(b, &text);
    return fail_null(error, EIO, "type: %.*s", (int)text.length, text.data);
}

static NumberKind integer_kind(size_t size, bool is_signed) {
    static const NumberKind kinds[][2] = {{NUMBER_U8, NUMBER_I8},
                                          {NUMBER_U16, NUMBER_I16},
                                          {NUMBER_U32, NUMBER_I32},
                                          {NUMBER_U64, NUMBER_I64}};
    return kinds[g_bit_storage(MIN(size, sizeof(int64_t))) - 1][is_signed];
}

static bool fits_single(const Type *type) {
    return type->size <= (type->number.is_float ? sizeof(float) : sizeof(int16_t));
}

/* An unsigned integer needs a signed one of twice its size. */
static size_t size_when(const Type *type, bool is_signed) {
    return type->size << (is_signed && !type->number.is_signed);
}

static Type *unify_numbers(const Type *a, const Type *b) {
    if (a->number.is_float || b->number.is_float)
        return type_new_number(fits_single(a) && fits_single(b) ? NUMBER_F32 : NUMBER_F64);
    bool is_signed = a->number.is_signed || b->number.is_signed;
    return type_new_number(
        integer_kind(MAX(size_when(a, is_signed), size_when(b, is_signed)), is_signed));
}

/* The finer ticks reach less far from their epoch, so that epoch is the one to keep. */
static Type *unify_instants(const Type *a, const Type *b, bool only_shows, Error *error) {
    /* The two Gregorian calendars agree since the reform, and a cast refuses what is older. */
    if (a->time.calendar != b->time.calendar &&
        (only_shows || MAX(a->time.calendar, b->time.calendar) > CALENDAR_STANDARD))
        return fail_null(error, EIO, "calendar");
    if (a->time.is_utc != b->time.is_utc)
        return fail_null(error, EIO, "whether their times have a zone");
    TimeScale scale = b->time.decimals > a->time.decimals ? b->time : a->time;
    if (strcmp(a->time.zone, b->time.zone) != 0)
        scale.zone[0] = '\0';
    scale.calendar = MIN(a->time.calendar, b->time.calendar);
    return type_new_instant(scale);
}

static bool is_plain_number(const Type *type) {
    return (type->class == TYPE_INTEGER || type->class == TYPE_FLOAT) &&
           type->number.kind != NUMBER_OTHER;
}

static bool is_text(const Type *type) {
    return type_is_string(type) || (type->class == TYPE_ENUM && !type_is_boolean(type));
}

/* Both are resolved. */
static Type *unify_values(const Type *a, const Type *b, bool only_shows, Error *error) {
    if (type_equal(a, b))
        return type_ref(a);
    if (is_plain_number(a) && is_plain_number(b))
        return unify_numbers(a, b);
    if (is_text(a) && is_text(b))
        return type_new_string();
    if (a->class == TYPE_INSTANT && b->class == TYPE_INSTANT) {
        Type *instant = unify_instants(a, b, only_shows, error);
        return instant || !only_shows ? instant : type_new_string();
    }
    if (only_shows && (is_text(a) || is_text(b)) &&
        (a->class == TYPE_INSTANT || b->class == TYPE_INSTANT))
        return type_new_string();
    if (a->class == TYPE_DURATION && b->class == TYPE_DURATION)
        return type_new_duration(MAX(a->time.decimals, b->time.decimals));
    return fail_on_types(a, b, error);
}

static Type *unify(const Type *a, const Type *b, bool only_shows, Error *error);

/* NULL if two have one name, since they could then not be told apart. */
static GHashTable *fields_by_name(const Type *type, Error *error) {
    g_autoptr(GHashTable) fields = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; type && i < type->member_count; i++)
        if (!g_hash_table_insert(fields, type->members[i].name, type->members[i].type))
            return fail_null(error, EIO, "columns, of which two are called %s",
                             type->members[i].name);
    return g_steal_pointer(&fields);
}

static bool add_field(Type *record, const char *name, const Type *a, const Type *b, bool only_shows,
                      Error *error) {
    g_autoptr(Type) type = unify(a, b, only_shows, error);
    if (!type)
        return fail_within(error, "column %s", name);
    type_append_member(record, name, type);
    return columns_fit(record->member_count, MAX_COLUMNS, error);
}

static Type *unify_records(const Type *a, const Type *b, bool only_shows, Error *error) {
    g_autoptr(GHashTable) of_a = fields_by_name(a, error);
    g_autoptr(GHashTable) of_b = of_a ? fields_by_name(b, error) : NULL;
    g_autoptr(Type) record = type_new(TYPE_COMPOUND, 0);
    for (const Member *own = a->members; of_b && own < a->members + a->member_count; own++)
        if (!add_field(record, own->name, own->type, g_hash_table_lookup(of_b, own->name),
                       only_shows, error))
            return NULL;
    for (size_t i = 0; of_b && b && i < b->member_count; i++)
        if (!g_hash_table_contains(of_a, b->members[i].name) &&
            !add_field(record, b->members[i].name, b->members[i].type, NULL, only_shows, error))
            return NULL;
    return of_b && type_finish(record, error) ? g_steal_pointer(&record) : NULL;
}

static bool is_composite(const Type *type) {
    return type->class == TYPE_COMPOUND || type->class == TYPE_ARRAY;
}

/* `b` is NULL for values that are all missing. */
static Type *unify(const Type *a, const Type *b, bool only_shows, Error *error) {
    if (b ? a == b || type_equal(a, b) : type_can_be_missing(a))
        return type_ref(a);
    if (b && (is_composite(a) || is_composite(b)) &&
        (a->class != b->class || a->rank != b->rank ||
         (a->rank > 0 && memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) != 0)))
        return fail_on_types(a, b, error);
    if (a->class == TYPE_COMPOUND)
        return unify_records(a, b, only_shows, error);
    g_autoptr(Type) base = a->class == TYPE_ARRAY
                               ? unify(a->base, b ? b->base : NULL, only_shows, error)
                           : b ? unify_values(type_resolved(a), type_resolved(b), only_shows, error)
                               : type_ref(a);
    if (base && a->class == TYPE_ARRAY)
        return type_new_array(base, a->dims, a->rank, error);
    bool may_lack = !b || type_can_be_missing(a) || type_can_be_missing(b);
    return base && may_lack && !type_can_be_missing(base) ? type_new_optional(base, error)
                                                          : g_steal_pointer(&base);
}

Type *type_unify(const Type *a, const Type *b, Error *error) {
    return unify(a, b, false, error);
}

Type *type_unify_to_show(const Type *a, const Type *b, Error *error) {
    return unify(a, b, true, error);
}
