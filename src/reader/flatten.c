#include "flatten.h"

#include "reference.h"
#include "sandbox.h"

#include <string.h>

#define POOL_BLOCK_BYTES (256 * KIB)
#define POOL_ALIGNMENT 8

static struct {
    GSList *blocks;
    uint8_t *next;
    size_t left, total;
} pool;

static bool fail_on_limit(Error *error) {
    return fail_as(error, CAUSE_TOO_LARGE, EIO,
                   "variable-length data is past the limit of %d MiB in one piece",
                   (int)(MAX_HEAP_BYTES / MIB));
}

static void *pool_take(size_t size, void *unused G_GNUC_UNUSED) {
    if (size > MAX_HEAP_BYTES - pool.total) {
        Error error;
        (void)fail_on_limit(&error);
        library_blame(&error);
        return NULL;
    }
    size = divide_up(MAX(size, 1), POOL_ALIGNMENT) * POOL_ALIGNMENT;
    if (size > pool.left) {
        pool.left = MAX(size, POOL_BLOCK_BYTES);
        /* Elements may share their data, so what has really been read can outgrow the file. */
        sandbox_allow_more_memory(2 * pool.left);
        pool.next = g_malloc(pool.left);
        pool.blocks = g_slist_prepend(pool.blocks, pool.next);
    }
    pool.total = MIN(pool.total + size, MAX_HEAP_BYTES);
    pool.left -= size;
    pool.next += size;
    return pool.next - size;
}

static void pool_keep(void *memory G_GNUC_UNUSED, void *unused G_GNUC_UNUSED) {
}

hid_t flatten_transfer_list(void) {
    static hid_t transfer;
    if (transfer <= 0) {
        transfer = H5Pcreate(H5P_DATASET_XFER);
        H5Pset_vlen_mem_manager(transfer, pool_take, NULL, pool_keep, NULL);
    }
    return transfer;
}

void flatten_limit_pool(size_t bytes) {
    pool.total = MAX_HEAP_BYTES - bytes;
}

void flatten_release_pool(void) {
    g_slist_free_full(pool.blocks, g_free);
    memset(&pool, 0, sizeof pool);
}

typedef struct {
    OpenFile *file;
    Allocation allocation;
    Buffer *heap;
    Error *error;
} Walk;

static bool flatten_elements(const Walk *walk, const Type *type, uint8_t *data, uint64_t count);

static bool flatten_sequence(const Walk *walk, const Type *base, hvl_t items, uint64_t *slot) {
    if (items.len == 0 || !items.p)
        return true;
    *slot = heap_add(walk->heap, NULL, items.len, base->size);
    size_t at = walk->heap->length - items.len * base->size;
    /* Copies of a fill value share their items, which must therefore stay as they are. */
    g_autofree uint8_t *copy = base->variable ? g_memdup2(items.p, items.len * base->size) : NULL;
    if (!flatten_elements(walk, base, copy, items.len))
        return false;
    memcpy(walk->heap->data + at, copy ? copy : items.p, items.len * base->size);
    return true;
}

static bool flatten_slot(const Walk *walk, const Type *type, uint8_t *element) {
    uint64_t slot = 0;
    hvl_t items = {0};
    bool done = true;
    size_t capacity = walk->heap->capacity;
    if (type->class == TYPE_REFERENCE) {
        g_auto(Buffer) text = {0};
        done = reference_text(walk->file, element, type->size, &text, walk->error);
        slot = heap_add(walk->heap, text.data, text.length, 1);
    } else if (type->class == TYPE_VARSTRING) {
        memcpy(&items.p, element, sizeof items.p);
        slot = heap_add(walk->heap, items.p, items.p ? strlen(items.p) : 0, 1);
    } else {
        memcpy(&items, element, sizeof items);
        done = flatten_sequence(walk, type->base, items, &slot);
    }
    if (walk->heap->capacity > MAX(capacity, POOL_BLOCK_BYTES))
        sandbox_allow_more_memory(walk->heap->capacity);
    if (walk->allocation == FROM_MALLOC)
        H5free_memory(items.p);
    memset(element, 0, type->size);
    memcpy(element, &slot, sizeof slot);
    return done && (walk->heap->length <= MAX_HEAP_BYTES || fail_on_limit(walk->error));
}

static bool flatten_elements(const Walk *walk, const Type *type, uint8_t *data, uint64_t count) {
    if (!type->variable)
        return true;
    if (type->class == TYPE_ARRAY)
        return flatten_elements(walk, type->base, data, count * (type->size / type->base->size));
    for (uint64_t i = 0; i < count; i++, data += type->size) {
        if (type_is_slot(type) && !flatten_slot(walk, type, data))
            return false;
        for (size_t m = 0; m < type->member_count; m++)
            if (!flatten_elements(walk, type->members[m].type, data + type->members[m].offset, 1))
                return false;
    }
    return true;
}

bool flatten(OpenFile *file, const Type *type, uint8_t *elements, uint64_t count,
             Allocation allocation, Buffer *heap, Error *error) {
    return flatten_elements(&(Walk){file, allocation, heap, error}, type, elements, count);
}
