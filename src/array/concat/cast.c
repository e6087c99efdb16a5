/* Values in a wider type. A record is taken apart once, into a move for each of its columns. */
#include "../internal.h"
#include "h5mount/concat.h"
#include "h5mount/text.h"

#include <math.h>

#define REFORM_SECONDS INT64_C(-12219292800) /* from 1970 to 1582-10-15 */

typedef struct {
    const Type *from, *to; /* `from` is NULL for a column that is missing */
    size_t from_offset, to_offset;
    bool is_copy;         /* of all its bytes */
    bool has_same_values; /* once both are resolved */
} Move;

static void plan_moves(GArray *moves, const Type *from, size_t from_offset, const Type *to,
                       size_t to_offset) {
    Move move = {from, to, from_offset, to_offset, .is_copy = from && type_equal(from, to)};
    if (!move.is_copy && to->class == TYPE_COMPOUND) {
        g_autoptr(GHashTable) fields = g_hash_table_new(g_str_hash, g_str_equal);
        for (size_t i = 0; from && i < from->member_count; i++)
            g_hash_table_insert(fields, from->members[i].name, &from->members[i]);
        for (const Member *field = to->members; field < to->members + to->member_count; field++) {
            const Member *own = g_hash_table_lookup(fields, field->name);
            plan_moves(moves, own ? own->type : NULL, from_offset + (own ? own->offset : 0),
                       field->type, to_offset + field->offset);
        }
    } else if (!move.is_copy && to->class == TYPE_ARRAY) {
        for (size_t i = 0; i < to->size / to->base->size; i++)
            plan_moves(moves, from ? from->base : NULL,
                       from_offset + (from ? i * from->base->size : 0), to->base,
                       to_offset + i * to->base->size);
    } else {
        move.has_same_values = from && type_equal(type_resolved(from), type_resolved(to));
        g_array_append_val(moves, move);
    }
}

static void put_missing(const Type *type, uint8_t *out) {
    memset(out, type->class == TYPE_CATEGORY ? UINT8_MAX : 0, type->size);
    if (type_has_ticks(type))
        memcpy(out, &(int64_t){MISSING_TICKS}, sizeof(int64_t));
}

static bool rescale_ticks(Datum datum, const TimeScale *to, uint8_t *out, Error *error) {
    const TimeScale *from = &datum.type->time;
    int64_t ticks = 0;
    memcpy(&ticks, datum.data, sizeof ticks);
    if (from->calendar != to->calendar &&
        divide_down(ticks, ticks_in_second(from->decimals)) < REFORM_SECONDS - from->epoch)
        return fail(error, EIO,
                    "the members differ in calendar before 1582-10-15; choose members with @file=");
    __int128 wide = (__int128)ticks * ticks_in_second(to->decimals - from->decimals) +
                    ((__int128)from->epoch - to->epoch) * ticks_in_second(to->decimals);
    memcpy(out, &(int64_t){(int64_t)wide}, sizeof ticks);
    return (wide > MISSING_TICKS && wide <= INT64_MAX) ||
           fail(error, EIO,
                "a time is too far from the others for the finest unit among them; choose members "
                "with @file=");
}

static bool put_number(Datum datum, const Type *to, uint8_t *out, Error *error) {
    long double value = datum_exact(datum);
    bool is_exact = true;
    if (to->number.kind == NUMBER_F32) {
        memcpy(out, &(float){(float)value}, sizeof(float));
    } else if (to->number.kind == NUMBER_F64) {
        memcpy(out, &(double){(double)value}, sizeof(double));
        is_exact = isnan(value) || (double)value == value;
    } else {
        uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
        memcpy(out, (uint8_t *)&bits + (G_BYTE_ORDER == G_BIG_ENDIAN ? sizeof bits - to->size : 0),
               to->size);
        is_exact = !to->number.is_signed || value <= INT64_MAX;
    }
    return is_exact ||
           fail(error, EIO,
                "no type holds both %.0Lf and the values of the other members; choose members of "
                "one type with @file=",
                value);
}

static bool move_value(const Move *move, const uint8_t *in, uint8_t *out, Buffer *heap,
                       Buffer *text, Error *error) {
    const Type *to = move->to;
    Datum datum = move->from ? datum_resolve(move->from, in, heap->data) : (Datum){0};
    if (!datum.type) {
        put_missing(to, out);
        return true;
    }
    if (to->class == TYPE_OPTIONAL) {
        out[to->size - 1] = true;
        to = to->base;
    }
    if (move->has_same_values) {
        memcpy(out, datum.data, to->size);
        /* The labels of a category have a heap of their own. */
        if (to->variable && datum.heap != heap->data)
            values_rehome(to, out, datum.heap, heap);
        return true;
    }
    if (to->class != TYPE_VARSTRING)
        return type_has_ticks(to) ? rescale_ticks(datum, &to->time, out, error)
                                  : put_number(datum, to, out, error);
    text->length = 0;
    datum_put_plain(datum, text);
    uint64_t slot = text->length > 0 ? heap_add(heap, text->data, text->length, 1) : 0;
    memcpy(out, &slot, sizeof slot);
    return true;
}

static bool cast(const void *context, const Batch *batch, Error *error) {
    const GArray *moves = context;
    g_auto(Buffer) text = {0};
    memset(batch->out, 0, batch->count * batch->to->size);
    for (unsigned number = 0; number < moves->len; number++) {
        const Move *move = &g_array_index(moves, Move, number);
        const uint8_t *in = batch->in + move->from_offset;
        uint8_t *out = batch->out + move->to_offset;
        if (move->is_copy)
            strided_copy(out, &batch->to->size, in, &batch->from->size, &(uint64_t){batch->count},
                         1, move->to->size);
        for (size_t i = 0; !move->is_copy && i < batch->count; i++)
            if (!move_value(move, in + i * batch->from->size, out + i * batch->to->size,
                            batch->heap, &text, error))
                return false;
    }
    return true;
}

Array *array_cast(const Array *array, const Type *type) {
    if (array->type == type || type_equal(array->type, type))
        return shared_ref(array);
    GArray *moves = g_array_new(false, false, sizeof(Move));
    plan_moves(moves, array->type, 0, type, 0);
    return array_convert_owning(array, type, cast, moves, (GDestroyNotify)g_array_unref);
}
