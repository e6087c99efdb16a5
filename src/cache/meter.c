#include "h5mount/meter.h"

#include "h5mount/shared.h"

typedef struct {
    GList place;
    const Job *owner;
    Stage stage;
    Work *work;
    void *context;
    uint64_t count;
    atomic_uint_least64_t done;
} Meter;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list */
static GQueue meters;
static _Thread_local bool is_within_pass;

static unsigned percent_of(const Meter *meter) {
    double rounds = (double)meter->stage.round + (double)meter->done / (double)meter->count;
    return (unsigned)MIN(100 * rounds / (double)meter->stage.round_count, 99);
}

static bool work_and_count(Job *job, void *context, uint64_t number, Error *error) {
    Meter *meter = context;
    is_within_pass = true;
    bool done = meter->work(job, meter->context, number, error);
    is_within_pass = false;
    meter->done++;
    if (job == meter->owner && job->on_progress)
        job->on_progress(job, percent_of(meter));
    return done;
}

static void set_listed(Meter *meter, bool is_listed) {
    LOCKED(&lock);
    (is_listed ? g_queue_push_tail_link : g_queue_unlink)(&meters, &meter->place);
}

bool meter_for_each(Job *job, Stage stage, uint64_t count, Work *work, void *context,
                    Error *error) {
    if (is_within_pass || count == 0)
        return scheduler_for_each(job, count, work, context, error);
    Meter meter = {{.data = &meter}, job, stage, work, context, count, 0};
    set_listed(&meter, true);
    bool done = scheduler_for_each(job, count, work_and_count, &meter, error);
    set_listed(&meter, false);
    return done;
}

bool meter_find(Key purpose, unsigned *percent) {
    LOCKED(&lock);
    for (const GList *place = meters.head; place; place = place->next) {
        const Meter *meter = place->data;
        if (meter->owner->purpose && key_equal(*meter->owner->purpose, purpose)) {
            *percent = percent_of(meter);
            return true;
        }
    }
    return false;
}

void meter_describe(Buffer *out, size_t room) {
    LOCKED(&lock);
    for (const GList *place = meters.head; place && out->length < room; place = place->next)
        buffer_printf(out, "%s: %u%%\n", ((const Meter *)place->data)->stage.activity,
                      percent_of(place->data));
}
