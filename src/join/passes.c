#include "passes.h"

#include "h5mount/scheduler.h"

#define MOST_MEMBERS_IN_BATCH 128
#define MOST_PASSES_IN_BATCH 128
#define MOST_FINDINGS 1024
#define MEMBERS_STILL_AT_HAND 32

/* The passes that stand at one member, and how far they go from there. */
typedef struct {
    GArray *listing;
    unsigned first, count;
    unsigned pass_count;
    Pass *passes[MOST_PASSES_IN_BATCH];
    uint8_t *findings[MOST_PASSES_IN_BATCH]; /* of each pass */
} Visit;

static void *finding_of(const Visit *visit, unsigned pass, uint64_t number) {
    return visit->findings[pass] + number * visit->passes[pass]->ops->finding_size;
}

static bool finish_those_at_end(Job *job, const GArray *listing, const GPtrArray *passes,
                                Error *error) {
    for (unsigned i = 0; i < passes->len; i++) {
        Pass *pass = passes->pdata[i];
        while (!pass->has_ended && pass->next == listing->len)
            if (!pass->ops->finish(job, pass, error))
                return false;
    }
    return true;
}

/* The nearest member from `least` on at which a pass stands, or UINT_MAX. */
static unsigned nearest_stand(const GPtrArray *passes, unsigned least) {
    unsigned nearest = UINT_MAX;
    for (unsigned i = 0; i < passes->len; i++) {
        const Pass *pass = passes->pdata[i];
        if (!pass->has_ended && pass->next >= least)
            nearest = MIN(nearest, pass->next);
    }
    return nearest;
}

/* A pass that starts while the others are near the beginning catches up with them. Those that start
 * later wait, and share the next round. False if all have ended. */
static bool choose_next(Visit *visit, const GPtrArray *passes) {
    unsigned reached = visit->first + visit->count;
    visit->first = nearest_stand(passes, reached > MEMBERS_STILL_AT_HAND ? reached : 0);
    if (visit->first == UINT_MAX && (visit->first = nearest_stand(passes, 0)) == UINT_MAX)
        return false;
    unsigned end = MIN(nearest_stand(passes, visit->first + 1), visit->listing->len);
    visit->pass_count = 0;
    for (unsigned i = 0; i < passes->len && visit->pass_count < MOST_PASSES_IN_BATCH; i++) {
        Pass *pass = passes->pdata[i];
        if (pass->has_ended || pass->next != visit->first)
            continue;
        visit->passes[visit->pass_count++] = pass;
        end = pass->goes_singly ? visit->first + 1 : end;
    }
    unsigned most = MIN(MOST_FINDINGS / MAX(visit->pass_count, 1), MOST_MEMBERS_IN_BATCH);
    visit->count = MIN(end - visit->first, most);
    return true;
}

static bool examine(Job *job, void *context, uint64_t number, Error *error) {
    const Visit *visit = context;
    g_auto(Coming) coming = {host_file_coming, visit->listing, visit->first + number,
                             .end = visit->listing->len};
    coming_begin(&coming);
    const HostFile *member = &g_array_index(visit->listing, HostFile, visit->first + number);
    for (unsigned i = 0; i < visit->pass_count; i++) {
        Pass *pass = visit->passes[i];
        if (!job_check(job, error) ||
            !pass->ops->examine(job, pass, member, finding_of(visit, i, number), error))
            return false;
    }
    return true;
}

static bool make_visit(Job *job, Visit *visit, Error *error) {
    for (unsigned i = 0; i < visit->pass_count; i++)
        /* Bounded by MOST_FINDINGS. */
        visit->findings[i] = g_malloc0_n(visit->count, visit->passes[i]->ops->finding_size);
    bool is_sound = scheduler_for_each(job, visit->count, examine, visit, error);
    for (unsigned i = 0; i < visit->pass_count; i++) {
        Pass *pass = visit->passes[i];
        for (unsigned number = 0; number < visit->count; number++) {
            if (is_sound && !pass->has_ended && pass->next == visit->first + number) {
                pass->next++;
                is_sound = pass->ops->take(job, pass, finding_of(visit, i, number), error);
            }
            pass->ops->clear_finding(finding_of(visit, i, number));
        }
        g_free(visit->findings[i]);
    }
    return is_sound;
}

bool passes_run(Job *job, GArray *listing, const GPtrArray *passes, Error *error) {
    Visit visit = {.listing = listing};
    while (finish_those_at_end(job, listing, passes, error)) {
        if (!choose_next(&visit, passes))
            return true;
        if (!make_visit(job, &visit, error))
            return false;
    }
    return false;
}
