/* Hands out the readers, to users' requests before background work. */
#pragma once

#include "process.h"

/* Waits for one. It may not be running yet. */
Process *slot_take(Job *job);
void slot_return(Job *job, Process *process);
