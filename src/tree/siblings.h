/* Gets the next files of a host directory ready for a program that goes through them in order. None
 * of these waits for a file. */
#pragma once

#include "h5mount/source.h"

/* Call it when a host directory is opened, with its sorted names. */
void siblings_note_listing(const Job *job, const char *directory, const GPtrArray *names);
/* Call it before a file is opened to learn its kind. */
void siblings_note_lookup(const Job *job, const char *path);
/* Call it when the root of a file in a host directory has been read. */
void siblings_note_visit(const Job *job, const SourceFile *file);
