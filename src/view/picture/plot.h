/* A plot of lines, points or bars as SVG, with a panel for each unit. Pure. */
#pragma once

#include "ticks.h"

#define MOST_SERIES 10

typedef struct {
    double x, y; /* A point with a NaN breaks its line. */
} Point;

typedef struct {
    double x, low, high; /* One with a NaN for `high` is not drawn. */
} ErrorBar;

typedef enum {
    STYLE_LINES,
    STYLE_POINTS,
    STYLE_CLOUD, /* There are too many points to list, so they are counted in cells. */
    STYLE_BARS,  /* Each pair of points is the top of one. */
} Style;

typedef struct {
    const char *name, *units; /* The units may be NULL. */
    const Point *points;
    const ErrorBar *bars; /* or NULL */
    const uint8_t *cloud; /* how many points each cell has, up to UINT8_MAX */
} Series;

typedef struct {
    const char *title, *subtitle, *x_name;
    const Type *instant; /* If it is not NULL, x counts its seconds from 1970. */
    bool is_logarithmic; /* y is then a logarithm already. */
    const double *range; /* of y, or NULL to fit all points */
    unsigned series_count;
    Series series[MOST_SERIES];
    size_t point_count, bar_count; /* in each series */
    Style style;
    /* A profile has x up or down its side, and the values of its one series across. */
    bool is_profile, runs_down;
} Plot;

/* Where the points of a series fall. It follows from the extremes of the plot's own points. */
typedef struct {
    TickRange x, y;
    unsigned columns, rows;
} Grid;

Grid plot_grid(const Plot *plot, unsigned series);
/* False if the point is not drawn. */
bool grid_find(const Grid *grid, Point point, size_t *cell);

void plot_put(const Plot *plot, Buffer *out);
