/* The filter plugins that libhdf5 loads. */
#pragma once

#include <glib.h>

/* Adds our own folder of plugins to libhdf5's. */
void plugins_start(void);
/* Call it for each filter of a dataset. It loads VBZ, which Debian keeps among plain libraries. */
void plugins_load(unsigned filter);
/* The folders of plugins, and those that they name for their own libraries. */
GPtrArray *plugins_readable_folders(void);
/* What to do about a filter that is missing. The caller frees it. */
char *plugins_advice(unsigned filter);
