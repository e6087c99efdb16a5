/* The types of Zarr are NumPy's, but for times, which are CF's, and texts of any length. */
#include "../binary/numpy.h"
#include "store.h"

#define FINEST_DECIMALS 9
#define FEWEST_LETTERS 16
#define MOST_TEXTS (16 * MIB) /* that are read to find the longest */
#define TEXTS_AT_ONCE (4 * KIB)
#define MOST_LETTERS MIB

static const char NATIVE_ORDER = G_BYTE_ORDER == G_BIG_ENDIAN ? '>' : '<';

void encoded_clear(Encoded *encoded) {
    shared_unref(encoded->values);
    g_free(encoded->dtype);
    g_free(encoded->time_units);
    *encoded = (Encoded){0};
}

static unsigned unit_decimals(const Type *ticks) {
    return (unsigned)divide_up(ticks->time.decimals, 3) * 3;
}

static bool count_from_1970(const void *unused G_GNUC_UNUSED, const Batch *batch, Error *error) {
    const Type *type = type_resolved(batch->from);
    unsigned decimals = unit_decimals(type);
    __int128 first = (__int128)type->time.epoch * ticks_in_second(decimals);
    __int128 factor = ticks_in_second(decimals - type->time.decimals);
    for (size_t i = 0; i < batch->count; i++) {
        Datum datum = datum_resolve(batch->from, batch->in + i * batch->from->size, NULL);
        int64_t ticks = MISSING_TICKS;
        if (datum.type) {
            memcpy(&ticks, datum.data, sizeof ticks);
            __int128 sum = first + ticks * factor;
            if (sum <= MISSING_TICKS || sum > INT64_MAX)
                return fail(error, EIO,
                            "a time is too far from 1970 for 64 bits; use the csv view");
            ticks = (int64_t)sum;
        }
        memcpy(batch->out + i * sizeof ticks, &ticks, sizeof ticks);
    }
    return true;
}

/* The epoch is always the same, so that a new member with another changes no chunk. */
static bool encode_times(const Array *array, Encoded *encoded, Error *error) {
    static const char *const units[] = {"seconds", "milliseconds", "microseconds", "nanoseconds"};
    static const char *const calendars[] = {[CALENDAR_GREGORIAN] = "proleptic_gregorian",
                                            [CALENDAR_STANDARD] = "standard",
                                            [CALENDAR_JULIAN] = "julian",
                                            [CALENDAR_NO_LEAP] = "noleap",
                                            [CALENDAR_ALL_LEAP] = "all_leap",
                                            [CALENDAR_360_DAY] = "360_day"};
    const Type *type = type_resolved(array->type);
    if (type->time.decimals > FINEST_DECIMALS)
        return fail(error, ENOENT, "its times are finer than nanoseconds");
    bool is_instant = type->class == TYPE_INSTANT;
    g_autoptr(Type) whole = type_new_number(NUMBER_I64);
    encoded->values = array_convert(array, whole, count_from_1970, NULL);
    encoded->dtype = g_strdup_printf("%ci8", NATIVE_ORDER);
    encoded->time_units = g_strconcat(units[unit_decimals(type) / 3],
                                      is_instant ? " since 1970-01-01 00:00:00" : "", NULL);
    encoded->calendar = is_instant ? calendars[type->time.calendar] : NULL;
    return true;
}

/* A missing text is empty. */
static const char *text_at(const Type *type, const uint8_t *element, const uint8_t *heap,
                           size_t *length) {
    Datum datum = datum_resolve(type, element, heap);
    *length = 0;
    return datum.type ? (const char *)text_of_string(datum.type, datum.data, datum.heap, length)
                      : "";
}

static bool widen_letters(const void *unused G_GNUC_UNUSED, const Batch *batch, Error *error) {
    memset(batch->out, 0, batch->count * batch->to->size);
    for (size_t i = 0; i < batch->count; i++) {
        size_t length = 0;
        const char *text = text_at(batch->from, batch->in + i * batch->from->size,
                                   batch->heap ? batch->heap->data : NULL, &length);
        if (length == 0)
            continue;
        if (!g_utf8_validate_len(text, length, NULL) ||
            (size_t)g_utf8_strlen(text, (gssize)length) * sizeof(gunichar) > batch->to->size)
            return fail(error, EIO,
                        "a text is not UTF-8, or has changed since it was measured; "
                        "use the csv view");
        uint8_t *out = batch->out + i * batch->to->size;
        for (const char *at = text; at < text + length; at = g_utf8_next_char(at))
            out = mempcpy(out, &(gunichar){g_utf8_get_char(at)}, sizeof(gunichar));
    }
    return true;
}

static bool note_longest(const Type *type, const Buffer *data, const Buffer *heap, uint64_t count,
                         uint64_t *longest, Error *error) {
    for (uint64_t i = 0; i < count; i++) {
        size_t length = 0;
        const char *text = text_at(type, data->data + i * type->size, heap->data, &length);
        if (length > 0 && !g_utf8_validate_len(text, length, NULL))
            return fail(error, ENOENT, "its texts are not UTF-8");
        if (length > *longest)
            *longest = MAX(*longest, (uint64_t)g_utf8_strlen(text, (gssize)length));
    }
    return *longest <= MOST_LETTERS ||
           fail(error, ENOENT, "a text is past the limit of %d characters", (int)MOST_LETTERS);
}

static bool find_longest(Job *job, const Array *array, uint64_t *longest, Error *error) {
    const Categories *categories = array->type->categories;
    if (categories)
        return note_longest(categories->labels.type, &categories->labels.data,
                            &categories->labels.heap, categories->count, longest, error);
    uint64_t total = shape_elements(&array->shape);
    const Type *resolved = type_resolved(array->type);
    /* A fixed size tells the width, so only the first texts are read, to see that they are UTF-8.
     */
    if (resolved->class == TYPE_STRING) {
        *longest = MAX(*longest, resolved->size);
        total = MIN(total, CLAMP(PIECE_BYTES / array->type->size, 1, TEXTS_AT_ONCE));
    }
    if (total > MOST_TEXTS)
        return fail(error, ENOENT, "it has more than %d texts of any length", (int)MOST_TEXTS);
    uint64_t batch = CLAMP(PIECE_BYTES / (array->heap_guess + 1), 1, TEXTS_AT_ONCE);
    for (uint64_t first = 0; first < total; first += batch) {
        Range range = {first, MIN(batch, total - first)};
        g_auto(Loaded) loaded = {0};
        if (!job_check(job, error) || !loaded_read(job, array, range, &loaded, error) ||
            !note_longest(array->type, &loaded.data, &loaded.heap, range.count, longest, error))
            return false;
    }
    return true;
}

/* The width is a power of two, so that growth seldom changes it. */
static bool encode_texts(Job *job, const Array *array, Encoded *encoded, Error *error) {
    uint64_t letters = FEWEST_LETTERS;
    if (!find_longest(job, array, &letters, error))
        return false;
    letters = UINT64_C(1) << g_bit_storage(letters - 1);
    g_autoptr(Type) type = type_new(TYPE_OPAQUE, letters * sizeof(gunichar));
    if (!type_finish(type, error))
        return false;
    encoded->values = array_convert(array, type, widen_letters, NULL);
    encoded->dtype = g_strdup_printf("%cU%" G_GUINT64_FORMAT, NATIVE_ORDER, letters);
    return true;
}

/* Categories and texts that may be missing are words to their producer. As bytes they would equal
 * no string in Python. Other strings of a fixed size are bytes to h5py and xarray too. */
static bool is_meant_as_text(const Type *type) {
    while (type->categories && type->categories->is_only_for_speed)
        type = type->categories->labels.type;
    return type_can_be_missing(type) && type_resolved(type)->class == TYPE_STRING;
}

bool values_encode_for_zarr(Job *job, const Array *array, bool has_only_words, Encoded *encoded,
                            Error *error) {
    const Type *resolved = type_resolved(array->type);
    if (type_has_ticks(resolved))
        return encode_times(array, encoded, error);
    if (resolved->class == TYPE_VARSTRING)
        return encode_texts(job, array, encoded, error);
    if (is_meant_as_text(array->type) || (has_only_words && resolved->class == TYPE_STRING)) {
        if (encode_texts(job, array, encoded, error))
            return true;
        if (error->code != ENOENT)
            return false;
    }
    g_autoptr(Array) values = array_for_numpy(array, error);
    const Type *type = values ? values->type : NULL;
    const Type *number = type && numpy_is_complex(type) ? type->members[0].type : type;
    if (!number || number->class == TYPE_OPAQUE ||
        (type_is_number(number) && number->size > sizeof(double)))
        return fail(error, ENOENT, "Zarr has no type that holds its values");
    g_auto(Buffer) literal = {0};
    numpy_put_descr(type, &literal);
    encoded->dtype = g_strndup((char *)literal.data + 1, literal.length - 2);
    encoded->values = g_steal_pointer(&values);
    return true;
}
