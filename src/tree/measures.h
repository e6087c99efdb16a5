/* The measures that callers are waiting for, which `h5mount --status` shows. */
#pragma once

#include "node.h"

/* It lives on the stack of the waiter, and borrows from it. Zero-initialise. */
typedef struct {
    GList place;
    const Node *node;
    const Content *content;
} Measure;

void measure_begin(Measure *measure, const Node *node, const Content *content);
/* Does nothing if it has not begun. */
void measure_end(Measure *measure);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Measure, measure_end)

/* A line for each, with its progress. */
void measures_describe(Buffer *out);
