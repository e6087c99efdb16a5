/* Divides the budget among those who read through large datasets at the same time.
 *
 * A pass through a dataset comes back to the same blocks many times, so it needs them to stay in
 * the cache. Each open file or measuring has a Share, which its jobs carry, and claims what it
 * needs before every read. Passes that do not fit together take turns. */
#pragma once

#include "h5mount/job.h"
#include "h5mount/shared.h"

#include <stdint.h>

/* A Shared value. Its fields are private, and guarded by one private lock. */
Share *share_new(void);
DEFINE_SHARED(Share)
/* Gives its memory to others at once, though cancelled jobs may still refer to it. */
void share_end(Share *share);
/* Whether its reader goes from place to place, and not through the data in order. */
void share_set_jumping(Share *share, bool is_jumping);

/* Whether its pass only finds the size of a text, which is about to be read. */
void share_set_measuring(Share *share, bool is_measuring);
bool share_is_measuring(const Share *share);
/* It differs for each share, and is 0 for one that is NULL or jumps. */
uint64_t share_pass_number(const Share *share);

typedef struct {
    uint64_t bytes;    /* in: what the pass needs. Out: the budget that it may plan with */
    bool is_one_block; /* it needs a single block, which would cost as much to decode in part */
    int64_t made_at;
} Demand;

/* Waits for the turn of the job's share. After success, call share_leave() when the read is over.
 * A job without a share never waits, and plans with the whole budget. */
bool share_enter(Job *job, Demand *claim, Error *error);
void share_leave(Job *job, const Demand *claim);
/* Keeps this block cached, in place of the last, for as long as the turn lasts. */
void share_pin(Job *job, const void *block);
/* Keeps a block that cannot be loaded in parts cached until the pass ends. */
void share_hold(Job *job, const void *block);

/* Several threads work on one pass, each on a part of it such as a piece. If the first to come to a
 * new band loaded it at once, that would evict the blocks that the threads behind it still need. */
struct Progress {
    GList place;
    uint64_t part, band;
    bool is_fetched; /* The part came from storage that fetches ahead by itself. */
};

/* The job works on this part, counted in the order of the pass, until share_end_part(). `progress`
 * must last until then. Both do nothing within another part, or for a job that has no share. */
void share_begin_part(Job *job, Progress *progress, uint64_t part);
void share_end_part(Job *job, Progress *progress);
/* Waits, for a second at most, until the jobs on earlier parts have come to this band too. A job
 * that only loads blocks for the caller to use later also waits until the caller has. */
bool share_reach_band(Job *job, uint64_t band, bool only_loads, Error *error);
