/* The few files that a reader keeps open between requests. */
#pragma once

#include "classic/header.h"
#include "dataset.h"
#include "format.h"

struct OpenFile {
    uint64_t version, last_use;
    const Format *format; /* NULL unless it is open */
    ClassicHeader *classic;
    Handle id;
    GHashTable *paths; /* see reference.c */
    bool by_address;   /* as the present request says */
    uint64_t references_read;
    /* The object of the last request, which the next one most likely wants too. */
    uint64_t object_address;
    Handle object;
    Dataset *dataset;
    GHashTable *large_groups; /* the addresses of those that are known to have many links */
};

/* The request's first file. */
OpenFile *files_open(const Request *request, const Format *format, Error *error);
/* These two stay the file's. */
hid_t files_object(OpenFile *file, uint64_t address, Error *error);
Dataset *files_dataset(OpenFile *file, uint64_t address, Error *error);
/* For a file that will hardly be asked about again. libhdf5 clears half a MiB for each file that
 * it opens, which is quicker if the last one has just given that back. */
void files_replace_first(OpenFile *file);
void files_close_all(void);
/* For a request that has made libhdf5 take much memory, which only closing the file gives back. */
void files_release_soon(void);
/* Call it after each reply. */
void files_release_if_due(void);
