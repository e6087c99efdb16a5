/* What /proc says of the process behind a request. */
#pragma once

#include "h5mount/tree.h"

#include <fuse_lowlevel.h>

typedef struct {
    Job job;
    Asker asker;
    Caller caller;
} Identity;

/* A job that is cancelled when a signal ends the caller. */
Job request_job(fuse_req_t request);

/* Sets all but `is_streamer`. */
void identity_init(Identity *identity, fuse_req_t request);
void identity_clear(Identity *identity);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Identity, identity_clear)

bool request_is_from_streamer(fuse_req_t request);
/* A bind mount or a race can lead us into our own mount, where we would wait for ourselves. */
bool request_is_our_own(fuse_req_t request);
