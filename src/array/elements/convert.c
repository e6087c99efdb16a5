/* An array whose elements are each computed from those of another. */
#include "../internal.h"

#define BATCH_BYTES MIB

typedef struct {
    Wrapper wrapper;
    Conversion *conversion;
    const void *context;
} Converted;

/* Where a part of what is wanted goes, if its elements lie packed there; and otherwise NULL. */
static uint8_t *packed_place(const Access *access, const Slab *part, size_t size) {
    uint8_t *out = access->out;
    for (unsigned axis = part->rank; axis-- > 0; size *= part->axes[axis].count) {
        Span wanted = access->want.axes[axis];
        if (part->axes[axis].count > 1 && access->strides[axis] != size)
            return NULL;
        out += (part->axes[axis].start - wanted.start) / wanted.step * access->strides[axis];
    }
    return out;
}

/* In batches, as one small field of many wide records is a small read that needs a large one. */
static bool read_converted(const Array *array, const Access *access, Error *error) {
    const Converted *converted = (const Converted *)array;
    const Array *inner = converted->wrapper.inner;
    uint64_t total = slab_elements(&access->want);
    uint64_t batch = CLAMP(BATCH_BYTES / (inner->type->size + inner->heap_guess), 1, total);
    g_autofree uint8_t *in = access->out ? g_malloc(batch * inner->type->size) : NULL;
    g_autofree uint8_t *out = NULL;
    g_auto(Buffer) unused_heap = {0};
    Access part = *access;
    for (uint64_t done = 0, count = 0; done < total; done += count) {
        count = slab_part_at(&part.want, &access->want, done, batch);
        unused_heap.length = 0;
        Buffer *heap = array->type->variable ? access->heap : &unused_heap;
        if (!array_read_packed(inner, &part, in, heap, error))
            return false;
        if (!access->out)
            continue;
        uint8_t *place = packed_place(access, &part.want, array->type->size);
        if (!place && !out)
            out = g_malloc(batch * array->type->size);
        if (!converted->conversion(converted->context,
                                   &(Batch){inner->type, array->type, in, place ? place : out,
                                            count, heap, access->job},
                                   error))
            return false;
        if (!place)
            access_copy(array, access, &part.want, &part.want, out, NULL);
    }
    return true;
}

Array *array_convert_owning(const Array *array, const Type *type, Conversion *conversion,
                            void *context, GDestroyNotify release) {
    Converted *converted = wrapper_new(sizeof *converted, array, type, read_converted);
    converted->wrapper.array.shared.bytes += type->footprint;
    if (!type->variable)
        converted->wrapper.array.heap_guess = 0;
    converted->conversion = conversion;
    converted->context = array_own(&converted->wrapper.array, context, release);
    return &converted->wrapper.array;
}

Array *array_convert(const Array *array, const Type *type, Conversion *conversion, void *context) {
    return array_convert_owning(array, type, conversion, context, g_free);
}

Array *array_convert_with(const Array *array, const Type *type, Conversion *conversion,
                          const void *context) {
    return array_convert_owning(array, type, conversion, shared_ref(context), shared_unref);
}
