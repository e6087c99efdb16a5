/* What the parts of a reduction share. Take the sum over axis 0 of frames in chunks of one:
 *
 *      input      frame 0    frame 1    frame 2        a unit is some whole chunks
 *      threads    read       read       read           side by side, which is where the time goes
 *      totals     add   ->   add   ->   add            in turn, so always in the same order
 *
 * A tile is a run of the result in C order that is as large as memory allows, so that each chunk is
 * decoded once if at all possible. Units follow from the input alone. So neither the size of the
 * tiles nor the number of threads changes a bit of the result. */
#pragma once

#include "../internal.h"
#include "h5mount/meter.h"
#include "totals.h"

typedef struct {
    Wrapper wrapper;
    Reduction plan; /* with its own references */
    GArray *leaves;
    int own_axes[MAX_RANK]; /* for each axis of the input, that of the result, or -1 */
    Shape unit, tile;
    uint64_t place_bytes; /* of memory, while a tile is made */
    Intake intake;
    const Coordinate *keys; /* among those beside the input, or NULL */
} Reduced;

static inline bool is_grouped(const Reduced *reduced, unsigned axis) {
    return reduced->plan.groups && axis == reduced->plan.group_axis;
}

/* The making of one tile. */
typedef struct {
    const Reduced *reduced;
    Slab tile, input;
    Stage stage;
    size_t place_strides[MAX_RANK]; /* for each axis of the input */
    Totals *totals;                 /* one for each leaf */
    pthread_mutex_t lock; /* guards the rest. The totals belong to the unit whose turn it is. */
    pthread_cond_t turned;
    uint64_t turn;
    bool has_failed;
    Error failure;
} Making;

/* turns.c */

/* Does the work for each unit, on all cores. It must await its turn before it adds anything. */
bool work_in_turns(Job *job, Making *making, uint64_t unit_count, Work *work, void *context,
                   Error *error);
/* It also fails if an earlier unit has. */
bool await_turn(Job *job, Making *making, uint64_t unit, Error *error);
/* For the keys of a box of the input, in their own order: what their groups add to a place in the
 * tile, or a negative number outside it. `elements` are those of the box, or NULL if the keys are
 * beside it. The caller frees the result. */
int32_t *read_codes(Job *job, const Making *making, const Slab *box, const Elements *elements,
                    Error *error);

/* workshop.c */

/* Keeps a tile from being pushed out while the job's pass lasts. It keeps the last two, and more
 * while they take less than half of the cache. */
void workshop_keep(Job *job, Array *tile);
/* Large tiles are made one at a time, as each keeps all cores busy. Leave only after success. */
bool workshop_enter(Job *job, Key *stage, Error *error);
void workshop_leave(const Key *stage);

/* boxes.c */

/* Whole grains, joined from the last axis on until they are worth a thread's while. */
Shape unit_of(const Array *input);
/* Adds every element of the tile's input. */
bool add_boxes(Job *job, Making *making, Error *error);

/* entries.c */

/* Whether the input is a sparse matrix that add_entries() can take. */
bool has_entries(const Reduced *reduced);
/* Has the effect of add_boxes(), but takes time only for the entries that are stored. */
bool add_entries(Job *job, Making *making, Error *error);
