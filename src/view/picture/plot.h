/* A line plot as SVG, with a panel for each unit. Pure. */
#pragma once

#include "ticks.h"

#define MOST_SERIES 10

typedef struct {
    double x, y; /* A point with a NaN breaks its line. */
} Point;

typedef struct {
    double x, low, high; /* One with a NaN for `high` is not drawn. */
} ErrorBar;

typedef struct {
    const char *name, *units; /* The units may be NULL. */
    const Point *points;
    const ErrorBar *bars; /* or NULL */
} Series;

typedef struct {
    const char *title, *subtitle, *x_name;
    const Type *instant; /* If it is not NULL, x counts its seconds from 1970. */
    bool is_logarithmic; /* y is then a logarithm already. */
    const double *range; /* of y, or NULL to fit all points */
    unsigned series_count;
    Series series[MOST_SERIES];
    size_t point_count, bar_count; /* in each series */
} Plot;

void plot_put(const Plot *plot, Buffer *out);
