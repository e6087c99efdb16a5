/* Surveys the next files of a host directory for a program that goes through them in order. */
#pragma once

#include "h5mount/source.h"

/* Call it when the root of a file in a host directory has been read. It never waits. */
void siblings_note_visit(const Job *job, const SourceFile *file);
