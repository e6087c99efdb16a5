/* Arrays of pickled Python values, as text. */
#include "../internal.h"
#include "h5mount/cache.h"
#include "h5mount/share.h"
#include "h5mount/text.h"

#define MOST_TEXT_BYTES (4 * GIB)
#define TEXT_GUESS 32

typedef struct {
    Array array;
    Object *dataset;
} Pickled;

/* A pickle can repeat one long string any number of times, and so stand for a text without end. */
static bool is_within_limit(Job *job, const Pickle *pickle, Error *error) {
    PickleNode elements = pickle_elements(pickle, pickle->root);
    g_auto(Buffer) text = {0};
    uint64_t total = 0;
    for (uint64_t i = 0; elements.kind == PICKLE_LIST && i < elements.count; i++, text.length = 0) {
        PickleNode node = pickle_item(pickle, elements, i);
        if (node.kind >= PICKLE_LIST && !job_check(job, error))
            return false;
        if (node.kind >= PICKLE_LIST)
            pickle_put_text(pickle, node, &text, &(Error){0});
        total += node.kind >= PICKLE_LIST ? text.length : node.count;
        if (total > MOST_TEXT_BYTES)
            return fail(error, EIO, "the text of a pickle is past the limit of %d GiB",
                        (int)(MOST_TEXT_BYTES / GIB));
    }
    return true;
}

static void *load(Job *job, void *dataset, Error *error) {
    g_autoptr(Unpickled) unpickled = unpickle(job, dataset, NULL, 0, error);
    return unpickled && is_within_limit(job, &unpickled->pickle, error)
               ? g_steal_pointer(&unpickled)
               : NULL;
}

static Unpickled *unpickled_get(Job *job, const Object *dataset, Shape *shape, Error *error) {
    static Cache cache = CACHE_INIT_AS("pickles", CACHE_BLOCKS);
    g_autoptr(Unpickled) unpickled =
        cache_get(job, &cache, object_key(dataset->file, dataset->description.address), load,
                  (void *)dataset, error);
    if (!unpickled)
        return NULL;
    share_hold(job, unpickled);
    const Pickle *pickle = &unpickled->pickle;
    PickleNode lengths = pickle_item(pickle, pickle->root, 0);
    if (pickle->root.kind == PICKLE_OBJECT &&
        !pickle_put_text(pickle, pickle->root, &(Buffer){0}, error))
        return NULL;
    if (pickle->root.kind != PICKLE_ARRAY || lengths.count > MAX_RANK)
        return fail_null_on_lie(error, "its pickle holds no array");
    shape->rank = lengths.count;
    for (unsigned axis = 0; axis < shape->rank; axis++)
        shape->dims[axis] = pickle_count(pickle, pickle_item(pickle, lengths, axis));
    if (shape_elements(shape) != pickle_elements(pickle, pickle->root).count)
        return fail_null_on_lie(error, "its pickle has not as many elements as its shape");
    return g_steal_pointer(&unpickled);
}

bool pickled_shape(Job *job, const Object *dataset, Shape *shape, Error *error) {
    g_autoptr(Unpickled) unpickled = unpickled_get(job, dataset, shape, error);
    return unpickled;
}

static inline bool put_cell(const Pickle *pickle, PickleNode node, Buffer *heap, uint8_t *out,
                            Error *error) {
    bool is_present = node.kind == PICKLE_TEXT || !pickle_is_missing(pickle, node);
    uint64_t slot = 0;
    if (node.kind == PICKLE_TEXT) {
        slot = heap_add(heap, pickle->pool + node.at, node.count, 1);
    } else if (is_present) {
        g_auto(Buffer) text = {0};
        if (!pickle_put_text(pickle, node, &text, error))
            return false;
        slot = heap_add(heap, text.data, text.length, 1);
    }
    memcpy(out, &slot, SLOT_BYTES);
    out[SLOT_BYTES] = is_present;
    return true;
}

static bool read_cells(const void *context, const Access *access, Line line, Error *error) {
    const Pickle *pickle = context;
    PickleNode elements = pickle_elements(pickle, pickle->root);
    for (uint64_t i = 0; i < line.positions.count; i++) {
        PickleNode node =
            pickle_item(pickle, elements, line.positions.start + i * line.positions.step);
        if (!put_cell(pickle, node, access->heap, line.out + i * line.stride, error) ||
            (access->heap->length > access->job->heap_limit && !access_check_heap(access, error)))
            return false;
    }
    return true;
}

static bool read_pickled(const Array *array, const Access *access, Error *error) {
    Shape own;
    g_autoptr(Unpickled) unpickled =
        unpickled_get(access->job, ((const Pickled *)array)->dataset, &own, error);
    if (!unpickled || !access->out)
        return unpickled;
    if (shape_elements(&own) != shape_elements(&array->shape) ||
        (own.rank == array->shape.rank && own.rank > 0 && own.dims[0] != array->shape.dims[0]))
        return fail_on_lie(error, "its pickle differs in length from the other columns");
    return access_read_lines(array, access, false, read_cells, &unpickled->pickle, error);
}

static Type *cell_type(const Object *dataset, Error *error) {
    const Type *stored = dataset->description.type;
    if (!object_check(dataset, error))
        return NULL;
    if (!stored || stored->class != TYPE_SEQUENCE || stored->base->size != 1)
        return fail_null_on_lie(error, "a pickle must be stored as a sequence of bytes");
    g_autoptr(Type) string = type_new_string();
    return type_new_optional(string, error);
}

Array *array_of_pickled(const Object *dataset, const Shape *shape, Error *error) {
    g_autoptr(Type) type = cell_type(dataset, error);
    if (!type)
        return NULL;
    Pickled *pickled = array_new(sizeof *pickled, array_clear, type, shape);
    pickled->dataset = array_keep(&pickled->array, dataset);
    pickled->array.read = read_pickled;
    pickled->array.heap_guess = TEXT_GUESS;
    return &pickled->array;
}

static bool unpickle_each(const void *dataset, const Batch *batch, Error *error) {
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t length = 0;
        const uint8_t *bytes =
            heap_items(batch->heap->data, batch->in + i * batch->from->size, &length);
        if (length == 0)
            return fail_on_lie(error, "a pickle is empty");
        g_autoptr(Unpickled) unpickled = unpickle(batch->job, dataset, bytes, length, error);
        if (!unpickled || !put_cell(&unpickled->pickle, unpickled->pickle.root, batch->heap,
                                    batch->out + i * batch->to->size, error))
            return false;
    }
    return true;
}

Array *array_unpickle_each(const Array *array, const Object *dataset, Error *error) {
    g_autoptr(Type) type = cell_type(dataset, error);
    return type ? array_convert_with(array, type, unpickle_each, dataset) : NULL;
}
