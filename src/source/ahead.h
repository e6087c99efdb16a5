/* What source.c offers to coming.c. */
#pragma once

#include "h5mount/source.h"

/* Sets what this thread calls before it opens or reads a distant file. It may be NULL. */
void source_on_distant_use(void (*notify)(const Mount *mount));
/* As source_open(), for a file that somebody else is about to use. */
int source_open_ahead(const SourceFile *file);
