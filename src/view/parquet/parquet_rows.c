/* A column of records that lie unfiltered in a file costs as much to read as all of them, and no
 * block is cached on the way. So the rows stay here for the other columns. If the table fits, those
 * that were read to check its strings for the footer serve the query that follows too. */
#include "parquet_rows.h"

#include "h5mount/budget.h"
#include "h5mount/cache.h"
#include "h5mount/scheduler.h"

#define GROUPS_KEPT_PER_CORE 2 /* of a table that does not fit */

typedef struct {
    const Array *array;
    Range rows;
} GroupLoad;

static void group_rows_clear(void *self) {
    memory_clear(&((GroupRows *)self)->data);
    buffer_clear(&((GroupRows *)self)->heap);
}

GroupRows *group_rows_read(Job *job, const Array *array, Range rows, Error *error) {
    g_autoptr(GroupRows) group = shared_new(sizeof *group, group_rows_clear);
    g_auto(Room) room = {0};
    if (!room_take(job, &room, rows.count * (array->type->size + array->heap_guess), error))
        return NULL;
    memory_allocate(&group->data, rows.count * array->type->size);
    if (!array_read_range(job, array, rows.first, rows.count, group->data.data, &group->heap,
                          error))
        return NULL;
    group->shared.bytes += group->data.length + group->heap.capacity;
    return g_steal_pointer(&group);
}

static void *load(Job *job, void *context, Error *error) {
    const GroupLoad *group = context;
    return group_rows_read(job, group->array, group->rows, error);
}

bool group_rows_fit(const Content *content) {
    return content->value_bytes <= budget_total() / 4 * 3;
}

GroupRows *group_rows_share(Job *job, const Content *content, const Array *array, Range rows,
                            uint64_t group_length, Error *error) {
    static Cache cache = CACHE_INIT_AS("Parquet row groups", CACHE_BLOCKS);
    uint64_t lag = GROUPS_KEPT_PER_CORE * scheduler_cores() * group_length;
    /* A pass would otherwise push out everything else, for rows that are gone before their use. */
    if (!group_rows_fit(content) && rows.first >= lag)
        cache_drop(&cache, key_with_number(content->id, rows.first - lag));
    return cache_get(job, &cache, key_with_number(content->id, rows.first), load,
                     &(GroupLoad){array, rows}, error);
}
