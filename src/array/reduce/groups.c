/* Finds the distinct values of a key, and then the group of each. Both go through a table of the
 * values that is shared by all threads. Each batch keeps a small memo in front of it, since most
 * keys are a few numbers that repeat. */
#include "../internal.h"
#include "h5mount/budget.h"
#include "h5mount/cache.h"
#include "h5mount/meter.h"
#include "h5mount/reduce.h"
#include "memo.h"

#include <math.h>

#define BLOCK_BYTES MIB
#define COMPARED_AT_ONCE (64 * KIB)
#define MOST_GROUPS 2000000
#define BYTES_BESIDE_CACHE (64 * MIB) /* Groups may take these, and half of the cache. */
#define BYTES_OF_PLUMBING                                                                          \
    72 /* for each group: in the allocator, the table, the sort and the extents */

typedef struct {
    Groups groups;
    Array *keys;
    uint64_t block_length;
    pthread_mutex_t lock; /* guards the rest while the values are being found */
    GHashTable *set;
    Buffer heap;
    uint64_t bytes;
    Room room;
} Dictionary;
DEFINE_SHARED(Dictionary)

static int compare_distinct(const Distinct *a, const Distinct *b) {
    if (a->is_missing != b->is_missing || a->number != b->number)
        return a->is_missing != b->is_missing ? a->is_missing - b->is_missing
               : a->number < b->number        ? -1
                                              : 1;
    int order =
        MIN(a->length, b->length) > 0 ? memcmp(a->text, b->text, MIN(a->length, b->length)) : 0;
    return order != 0 ? order : (a->length > b->length) - (a->length < b->length);
}

static int are_equal(const void *a, const void *b) {
    return compare_distinct(a, b) == 0;
}

static unsigned hash_distinct(const void *self) {
    const Distinct *value = self;
    double parts[] = {(double)value->number + 0.0,
                      isinf(value->number) ? 0
                                           : (double)(value->number - (double)value->number) + 0.0};
    return (unsigned)(value->length > 0 ? key_with_bytes((Key){0}, value->text, value->length)
                                        : key_with_bytes((Key){0}, parts, sizeof parts))
        .low;
}

static Distinct describe(const Type *type, const uint8_t *element, const uint8_t *heap,
                         Buffer *scratch);

/* Writes a field of a record as bytes that sort as it does, and that no other value starts with. */
static void put_sortable(Distinct value, Buffer *out) {
    double high = (double)value.number + 0.0;
    double parts[] = {high, isinf(high) ? 0 : (double)(value.number - high) + 0.0};
    buffer_put_char(out, (char)value.is_missing);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        uint64_t bits = 0;
        memcpy(&bits, &parts[i], sizeof bits);
        buffer_put(out, &(uint64_t){GUINT64_TO_BE(parts[i] < 0 ? ~bits : bits | UINT64_C(1) << 63)},
                   sizeof bits);
    }
    for (uint32_t i = 0; i < value.length; i++)
        buffer_put(out, (uint8_t[]){value.text[i], 1}, value.text[i] ? 1 : 2);
    buffer_put(out, "\0", 2);
}

static Distinct describe_record(const Type *type, const uint8_t *element, const uint8_t *heap,
                                Buffer *scratch) {
    g_auto(Buffer) own = {0};
    scratch->length = 0;
    for (const Member *field = type->members; field < type->members + type->member_count; field++)
        put_sortable(describe(field->type, element + field->offset, heap, &own), scratch);
    return (Distinct){.text = scratch->data, .length = (uint32_t)scratch->length};
}

/* The result borrows its text from the arguments. */
static Distinct describe(const Type *type, const uint8_t *element, const uint8_t *heap,
                         Buffer *scratch) {
    if (type->class == TYPE_COMPOUND)
        return describe_record(type, element, heap, scratch);
    Datum datum = datum_resolve(type, element, heap);
    Distinct value = {.is_missing = !datum.type};
    size_t length = 0;
    if (!datum.type)
        return value;
    if (type->categories && !type->categories->is_only_for_speed) {
        memcpy(&value.code, element, sizeof value.code);
        value.number = value.code;
    } else if (type_has_ticks(datum.type) || type_is_number(datum.type) ||
               datum.type->class == TYPE_ENUM) {
        value.is_missing = isnan(value.number = datum_rank(datum));
        value.number = value.is_missing ? 0 : value.number;
    } else if (type_is_string(datum.type)) {
        value.text = text_of_string(datum.type, datum.data, datum.heap, &length);
    } else {
        scratch->length = 0;
        datum_put_plain(datum, scratch);
        value.text = scratch->data;
        length = scratch->length;
    }
    value.length = (uint32_t)length;
    return value;
}

static bool count_group(Dictionary *dictionary, uint64_t text_length, Error *error) {
    uint64_t most = BYTES_BESIDE_CACHE + budget_total() / 2;
    uint64_t bytes = dictionary->bytes +=
        sizeof(Distinct) + 2 * (dictionary->keys->type->size + text_length) + BYTES_OF_PLUMBING;
    if (g_hash_table_size(dictionary->set) == MOST_GROUPS)
        return fail(error, EIO,
                    "its groups are past the limit of %d; group the Parquet view with DuckDB",
                    MOST_GROUPS);
    if (bytes > most)
        return fail(error, EIO,
                    "its groups are past the limit of %d MiB; raise cache_size, or group the "
                    "Parquet view with DuckDB",
                    (int)(most / MIB));
    room_set(&dictionary->room, bytes);
    return true;
}

static Distinct *enter(Dictionary *dictionary, Distinct seen, const uint8_t *element,
                       const uint8_t *heap, Error *error) {
    const Type *type = dictionary->keys->type;
    LOCKED(&dictionary->lock);
    Distinct *value = g_hash_table_lookup(dictionary->set, &seen);
    if (!value) {
        if (!count_group(dictionary, seen.length, error))
            return NULL;
        value = g_malloc(sizeof seen + type->size + seen.length);
        *value = seen;
        value->element = (uint8_t *)(value + 1);
        value->first = UINT64_MAX;
        value->text =
            seen.length > 0 ? memcpy(value->element + type->size, seen.text, seen.length) : NULL;
        g_hash_table_add(dictionary->set, value);
    }
    /* Equal values can differ in their bytes, as 0 and -0 do, and the first is the one to show. */
    if (seen.first < value->first) {
        value->first = seen.first;
        memcpy(value->element, element, type->size);
        if (type->variable)
            values_rehome(type, value->element, heap, &dictionary->heap);
    }
    value->last = MAX(value->last, seen.last);
    return value;
}

static bool find_in_block(Job *job, void *context, uint64_t block, Error *error) {
    Dictionary *dictionary = context;
    const Array *keys = dictionary->keys;
    uint64_t first = block * dictionary->block_length;
    uint64_t count = MIN(dictionary->block_length, shape_elements(&keys->shape) - first);
    /* It waits here, and not for each new group, since then it holds no lock. */
    g_auto(Room) room = {0};
    uint64_t each =
        3 * keys->type->size + 2 * keys->heap_guess + sizeof(Distinct) + BYTES_OF_PLUMBING;
    if (!room_take(job, &room, count * each, error))
        return false;
    g_autofree uint8_t *elements = g_malloc(count * keys->type->size);
    g_autofree Memo *memos = g_new0(Memo, 1 << MEMO_BITS);
    g_auto(Buffer) heap = {0};
    g_auto(Buffer) scratch = {0};
    if (!array_read_range(job, keys, first, count, elements, &heap, error))
        return false;
    size_t size = keys->type->size;
    size_t memo_size = memo_size_of(keys->type);
    Elements all = {.count = count, .data = elements};
    for (uint64_t i = 0; (i = pass_known(memos, memo_size, all, size, i, NULL)) < count; i++) {
        const uint8_t *element = elements + i * size;
        Memo *memo = recall(memos, memo_size, element);
        Distinct seen = describe(keys->type, element, heap.data, &scratch);
        seen.first = first + i;
        seen.last = first + count - 1;
        if (!(memo->value = enter(dictionary, seen, element, heap.data, error)))
            return false;
    }
    return true;
}

static bool find_codes(const Groups *groups, Elements keys, size_t stride, int32_t *codes,
                       Error *error) {
    const Dictionary *dictionary = (const Dictionary *)groups;
    uint8_t *out = (uint8_t *)codes;
    const Type *type = dictionary->keys->type;
    size_t memo_size = memo_size_of(type);
    Memo memos[1 << MEMO_BITS] = {0};
    g_auto(Buffer) scratch = {0};
    for (size_t i = 0; (i = pass_known(memos, memo_size, keys, stride, i, out)) < keys.count; i++) {
        const uint8_t *element = keys.data + i * stride;
        Memo *memo = recall(memos, memo_size, element);
        Distinct seen = describe(type, element, keys.heap, &scratch);
        if (!(memo->value = g_hash_table_lookup(dictionary->set, &seen)))
            return fail_as(error, CAUSE_TRANSIENT, ESTALE,
                           "the keys have changed since they were read");
        memcpy(out + i * sizeof(int32_t), &memo->value->code, sizeof(int32_t));
    }
    return true;
}

static void dictionary_clear(void *self) {
    Dictionary *dictionary = self;
    shared_unref(dictionary->groups.labels);
    g_free(dictionary->groups.extents);
    shared_unref(dictionary->keys);
    g_hash_table_unref(dictionary->set);
    buffer_clear(&dictionary->heap);
    room_clear(&dictionary->room);
}

typedef struct {
    const Job *job;
    uint64_t compared;
    bool is_cancelled;
} Sorting;

/* Once the job is cancelled all are equal, so that the sort soon ends. */
static int compare_pointed(const void *a, const void *b, void *context) {
    Sorting *sorting = context;
    if (++sorting->compared % COMPARED_AT_ONCE == 0)
        sorting->is_cancelled |= !job_check(sorting->job, &(Error){0});
    return sorting->is_cancelled ? 0
                                 : compare_distinct(*(Distinct *const *)a, *(Distinct *const *)b);
}

static void *find_groups(Job *job, void *context, Error *error) {
    const Array *keys = context;
    g_autoptr(Dictionary) dictionary = shared_new(sizeof *dictionary, dictionary_clear);
    dictionary->keys = shared_ref(keys);
    dictionary->block_length =
        CLAMP(BLOCK_BYTES / (keys->type->size + keys->heap_guess), 1, 64 * KIB);
    dictionary->set = g_hash_table_new_full(hash_distinct, are_equal, g_free, NULL);
    pthread_mutex_init(&dictionary->lock, NULL);
    if (!meter_for_each(job, (Stage){"finding groups", 0, 1},
                        divide_up(shape_elements(&keys->shape), dictionary->block_length),
                        find_in_block, dictionary, error))
        return NULL;
    unsigned count = 0;
    g_autofree Distinct **values =
        (Distinct **)g_hash_table_get_keys_as_array(dictionary->set, &count);
    Sorting sorting = {.job = job};
    qsort_r(values, count, sizeof(Distinct *), compare_pointed, &sorting);
    if (sorting.is_cancelled) {
        error_set(error, CAUSE_TRANSIENT, EINTR, "interrupted");
        return NULL;
    }
    Groups *groups = &dictionary->groups;
    Values labels = {.type = type_ref(keys->type), .shape = {1, {count}}, .heap = dictionary->heap};
    dictionary->heap = (Buffer){0};
    groups->extents = keys->shape.rank == 1 ? g_new(Span, count) : NULL;
    for (unsigned i = 0; i < count; i++) {
        values[i]->code = (int32_t)i;
        if (groups->extents)
            groups->extents[i] =
                (Span){values[i]->first, 1, values[i]->last + 1 - values[i]->first};
        buffer_put(&labels.data, values[i]->element, keys->type->size);
    }
    groups->count = count;
    groups->find = find_codes;
    groups->labels = array_of_values(&labels);
    groups->labels->shared.bytes = sizeof(Array); /* The dictionary counts its values. */
    return g_steal_pointer(&dictionary);
}

Groups *groups_of(Job *job, const Array *keys, Key key, Error *error) {
    static Cache cache = CACHE_INIT_AS("groups", CACHE_COSTLY);
    key = key_with_number(key, shape_elements(&keys->shape));
    Groups *known = cache_peek(&cache, key);
    if (known || !job_afford(job, array_whole_cost(keys), error))
        return known;
    Job own = *job;
    own.allowance = NULL;
    own.heap_limit = 0;
    return cache_get(&own, &cache, key, find_groups, (void *)keys, error);
}
