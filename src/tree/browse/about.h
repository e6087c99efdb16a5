/* about.txt: the attributes, shapes and units of what a folder shows, for a person. */
#pragma once

#include "shelf.h"

/* It is UTF-8. Fails only if the error is transient. The caller frees it. */
char *about_text(Job *job, const Shelf *shelf, bool is_group, Error *error);
