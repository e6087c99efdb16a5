/* What a selection has left of the stored axes of a sparse matrix. */
#include "sparse.h"

const Coordinate *pick_of(const Labels *labels, unsigned stored_axis) {
    EACH_COORDINATE (pick, labels)
        if (pick->role == ROLE_PICK && pick->stored_axis == stored_axis)
            return pick;
    return NULL;
}

bool has_both_axes(const Array *array) {
    const Coordinate *rows = pick_of(array->labels, 0);
    const Coordinate *columns = pick_of(array->labels, 1);
    return rows && columns && array->labels->sparse && array->shape.rank == 2 &&
           rows->values->shape.rank == 1 && columns->values->shape.rank == 1 &&
           rows->axes[0] != columns->axes[0];
}

bool each_pick(Job *job, const Coordinate *pick, Span places, PickVisit *visit, void *context,
               Error *error) {
    g_autofree uint64_t *stored = g_new(uint64_t, MIN(places.count, ENTRIES_AT_ONCE));
    for (uint64_t done = 0; done < places.count; done += ENTRIES_AT_ONCE) {
        uint64_t count = MIN(places.count - done, ENTRIES_AT_ONCE);
        if (!job_check(job, error) || !array_read_range(job, pick->values, places.start + done,
                                                        count, (uint8_t *)stored, NULL, error))
            return false;
        for (uint64_t i = 0; i < count; i++)
            if (!visit(context, done + i, stored[i], error))
                return false;
    }
    return true;
}

void index_set_add(IndexSet *set, uint64_t index) {
    Span *hull = &set->hull;
    uint64_t start = hull->count > 0 ? MIN(hull->start, index) : index;
    *hull = (Span){start, 1, MAX(hull->start + hull->count, index + 1) - start};
    set->bits[index / 8] |= 1 << index % 8;
}
