/* Keeps count of the rows of a file while a SWMR writer adds to its data. */
#pragma once

#include "h5mount/tree.h"

/* What the first count found, with which every later one must agree. Zero-initialise. */
typedef struct {
    GHashTable *files; /* the first version that was seen at each path */
    Type *type;
    Shape shape;
    Key coordinates;
} RowCounter;

void row_counter_clear(RowCounter *counter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowCounter, row_counter_clear)

/* The rows that the node has now. It fails if earlier rows may have changed, or will. */
bool row_counter_count(Job *job, RowCounter *counter, Node *node, uint64_t *rows, Error *error);
/* Fails if a file that the counted rows came from has done anything but grow. */
bool row_counter_check(const RowCounter *counter, Error *error);
