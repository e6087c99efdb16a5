/* Hands out the readers, to callers' requests before background work.
 *
 * At most `readers` of them work at once. One that waits for stalled storage does not count, and a
 * spare takes its place. No file may hold more than `readers`, so one file that stalls can never
 * take the spares from its neighbours.
 *
 * A reader that a hostile file has taken over can read, and lie about, all that it is handed later.
 * So each serves one tenant in its life. Tenants share the same `readers` processes, which keeps
 * memory bounded: one that needs a reader ends another tenant's, and starts its own. */
#pragma once

#include "process.h"

/* Whoever took the slot owns `process`. The lock in slots.c guards the other members. */
typedef struct {
    Process process;
    Key version; /* of the file that it serves */
    Key tenant;
    int64_t leased_at; /* when it got that tenant; 0 if it has had none */
    int64_t returned_at;
    bool is_taken, is_background, is_stalled;
} Slot;

/* Waits for one, and fails only if the job is cancelled. Its process may not be running yet. */
Slot *slot_take(Job *job, const SourceFile *file, Key tenant, Error *error);
/* Holds until the slot is returned. */
void slot_note_stall(Slot *slot);
void slot_return(Slot *slot);
