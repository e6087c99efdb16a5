/* A filesystem under a source may give a wrong answer with no error, and own up to it elsewhere.
 * A witness hears that. Each question is put to it after the filesystem has answered. */
#pragma once

#include "h5mount/error.h"

#include <glib.h>

typedef struct {
    bool (*check_bytes)(const char *path, Error *error);
    bool (*check_absence)(const char *path, Error *error);
    void (*add_omitted)(const char *directory, GPtrArray *names);
} Witness;

/* Before any file is read. With none, every answer stands. */
void witness_set(const Witness *witness);

/* Whether what has been read from a file is sound, and whether one that was not found is absent.
 * A failure is transient, since it says nothing about the file. */
bool witness_check_bytes(const char *path, Error *error);
bool witness_check_absence(const char *path, Error *error);
/* Adds the names that a listing has wrongly left out. The array owns them. */
void witness_add_omitted(const char *directory, GPtrArray *names);
