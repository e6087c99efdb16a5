/* What all who read one reduction share. */
#pragma once

#include "h5mount/array.h"

typedef struct Workshop Workshop;
DEFINE_SHARED(Workshop)

/* It lasts at least as long as the job's pass. */
Workshop *workshop_get(Job *job, Key key, Error *error);
/* Keeps a tile from being pushed out by the blocks that stream through the cache. It keeps the last
 * two, and more while they take less than half of the cache. */
void workshop_keep(Workshop *workshop, Array *tile);
/* Large tiles are made one at a time, as each keeps all cores busy. Leave only after success. */
bool workshop_enter(Job *job, Workshop *workshop, Error *error);
void workshop_leave(Workshop *workshop);
