/* Fetches a long stretch of a file in our own rclone mount, over many connections at once. */
#pragma once

#include "h5mount/source.h"

/* A pass that goes through a file from front to back, in bytes. */
typedef struct {
    uint64_t offset; /* where it reads now */
    uint64_t behind; /* the way that it has come */
    uint64_t sure;   /* the rest of the read in hand */
    uint64_t left;   /* the rest of its scope */
} Course;

/* Whether the source is remote, and the job is part of a pass that does not jump. */
bool lanes_are_open(const Job *job, const SourceFile *file);
/* It does nothing for a short way, and never waits for the server. Fetching ends with the pass. */
void lanes_fetch(Job *job, const SourceFile *file, const Course *course);
