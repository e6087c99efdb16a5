/* Units are read side by side, and added one after another. */
#include "reduced.h"

typedef struct {
    Making *making;
    Work *work;
    void *context;
} Turns;

bool await_turn(Job *job, Making *making, uint64_t unit, Error *error) {
    LOCKED(&making->lock);
    while (making->turn != unit && !making->has_failed)
        if (!job_wait(job, &making->turned, &making->lock, error))
            return false;
    if (making->has_failed)
        *error = making->failure;
    return !making->has_failed;
}

static bool take_turn(Job *job, void *context, uint64_t unit, Error *error) {
    const Turns *turns = context;
    Making *making = turns->making;
    bool done =
        turns->work(job, turns->context, unit, error) && await_turn(job, making, unit, error);
    LOCKED(&making->lock);
    if (!done && !making->has_failed)
        making->failure = *error;
    making->has_failed |= !done;
    making->turn += done;
    pthread_cond_broadcast(&making->turned);
    return done;
}

bool work_in_turns(Job *job, Making *making, uint64_t unit_count, Work *work, void *context,
                   Error *error) {
    return meter_for_each(job, making->stage, unit_count, take_turn,
                          &(Turns){making, work, context}, error);
}

int32_t *read_codes(Job *job, const Making *making, const Slab *box, const Elements *elements,
                    Error *error) {
    const Reduced *reduced = making->reduced;
    const Groups *all = reduced->plan.groups;
    g_auto(Values) beside = {0};
    if (reduced->keys && !coordinate_read(job, reduced->keys, box, &beside, error))
        return NULL;
    Elements keys = reduced->keys
                        ? (Elements){0, values_count(&beside), beside.data.data, beside.heap.data}
                        : (Elements){0, elements->count, elements->data + reduced->plan.key_offset,
                                     elements->heap};
    g_autofree int32_t *codes = g_new(int32_t, keys.count);
    if (!all->find(all, keys, (reduced->keys ? beside.type : reduced->wrapper.inner->type)->size,
                   codes, error))
        return NULL;
    Span groups = making->tile.axes[reduced->own_axes[reduced->plan.group_axis]];
    int32_t stride = (int32_t)making->place_strides[reduced->plan.group_axis];
    for (uint64_t i = 0; (groups.count < all->count || stride > 1) && i < keys.count; i++)
        codes[i] = (uint64_t)codes[i] - groups.start < groups.count
                       ? (codes[i] - (int32_t)groups.start) * stride
                       : -1;
    return g_steal_pointer(&codes);
}
