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

int32_t *read_codes(Job *job, const Making *making, Span indices, const Elements *records,
                    Error *error) {
    const Reduced *reduced = making->reduced;
    const Groups *all = reduced->plan.groups;
    Span groups = making->tile.axes[reduced->own_axes[reduced->plan.group_axis]];
    g_autofree int32_t *codes = g_new(int32_t, indices.count);
    if (!(records && reduced->plan.has_key_inside
              ? groups_find(all,
                            (Elements){.count = records->count,
                                       .data = records->data + reduced->plan.key_offset,
                                       .heap = records->heap},
                            reduced->wrapper.inner->type->size, codes, error)
              : array_read_range(job, all->codes, indices.start, indices.count, (uint8_t *)codes,
                                 NULL, error)))
        return NULL;
    for (uint64_t i = 0; groups.count < all->labels->shape.dims[0] && i < indices.count; i++)
        codes[i] = (uint64_t)codes[i] - groups.start < groups.count
                       ? codes[i] - (int32_t)groups.start
                       : -1;
    return g_steal_pointer(&codes);
}
