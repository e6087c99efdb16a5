/* Hands out the readers, to users' requests before background work. */
#pragma once

#include "process.h"

/* Waits for one. It may not be running yet. */
Process *slot_take(void);
void slot_return(Process *process);
