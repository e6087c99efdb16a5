/* How far the passes have come that give no bytes until they end, as a reduction does. */
#pragma once

#include "h5mount/buffer.h"
#include "h5mount/scheduler.h"

/* A pass may be one of several rounds of like length that make a whole. */
typedef struct {
    const char *activity; /* for a person, such as "reducing" */
    uint64_t round, round_count;
} Stage;

/* As scheduler_for_each(), but others can see how much is done, and the job's `on_progress` is
 * told. A pass within another is not shown. */
bool meter_for_each(Job *job, Stage stage, uint64_t count, Work *work, void *context, Error *error);

/* False unless a pass is under way whose job has this `purpose`. The percentage is below 100. */
bool meter_find(Key purpose, unsigned *percent);
/* Adds a line for each pass, while the text is shorter than `room`. */
void meter_describe(Buffer *out, size_t room);
