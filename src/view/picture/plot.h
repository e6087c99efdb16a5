/* A line plot as SVG. Pure. */
#pragma once

#include "h5mount/text.h"

#define MOST_SERIES 10

typedef struct {
    double x, y; /* A point with a NaN breaks its line. */
} Point;

typedef struct {
    const char *title, *x_name, *y_name;
    const Type *x_type;  /* If it is an instant, x counts its seconds from 1970. */
    bool is_logarithmic; /* y is then a logarithm already. */
    unsigned series_count;
    const char *series_names[MOST_SERIES];
    size_t point_count;  /* in each series */
    const Point *points; /* one series after another */
} Plot;

void plot_put(const Plot *plot, Buffer *out);
