/* Round values along an axis, and text in SVG. Pure. */
#pragma once

#include "h5mount/text.h"

#define MOST_TICKS 12

typedef struct {
    double least, most;
    const Type *instant; /* If it is not NULL, the values count its seconds from 1970. */
    bool is_logarithmic; /* The values are logarithms already. */
} TickRange;

typedef struct {
    double value;
    char text[48];
} Tick;

/* Makes about `wanted` of them, and at most MOST_TICKS. Returns how many. */
unsigned ticks_within(TickRange range, unsigned wanted, Tick *ticks);
/* False if the range has no round value. */
bool tick_roundest(TickRange range, Tick *tick);
/* Where a value lies between two places, if the ends of the range lie on them. */
double place_within(TickRange range, double value, double from, double to);

void svg_begin(int width, int height, Buffer *out);
/* The text may come from a file. */
void svg_put_text(const char *attributes, double x, double y, const char *text, Buffer *out);
/* The same, centred and reading upwards. */
void svg_put_upright(double x, double y, const char *text, Buffer *out);
/* Like `tas (K)`. The units may be NULL. The caller frees it. */
char *with_units(const char *name, const char *units);
