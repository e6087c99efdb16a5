/* One reader process. */
#pragma once

#include "h5mount/pool.h"

typedef struct {
    _Atomic pid_t pid; /* 0 while none runs */
    int socket, lifeline;
    const uint8_t *window;
} Process;

/* pool_start() sets both. */
extern const Settings *pool_settings;
extern size_t pool_window_bytes;

bool process_find_program(Error *error);
bool process_start(Process *process, Error *error);
/* Waits until one that has started is ready. If it fails, the process has been ended. */
bool process_await(Process *process, Error *error);
/* Waits until a reply can be received or the process has ended. False as soon as it has used no CPU
 * time for a while, which means that it is waiting for storage. */
bool process_await_reply(const Process *process);
/* Kills it if need be. Returns its wait status. */
int process_end(Process *process);
/* Memory that a reader may write but not resize. Negative on failure. */
int process_new_memory(size_t bytes, Error *error);
