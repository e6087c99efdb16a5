/* What MATLAB's stored times, in times.c, offer its regular ones. */
#pragma once

#include "matlab.h"

#define NANOS_IN_MICRO 1000
#define NANOS_IN_MILLI 1000000
#define NANOS_IN_SECOND 1000000000

typedef __int128 Nanoseconds;
#define TOO_FAR ((Nanoseconds)1 << 80)     /* past any tick */
#define NO_TIME (-((Nanoseconds)1 << 126)) /* NaT, and an infinite time */

/* The roundest time that is stored as that double, or else the nearest. */
Nanoseconds nanoseconds_of(double milliseconds);
bool is_stored_as(Nanoseconds time, double milliseconds);

/* What decides the precision of an array. Zero-initialise it, and add its times. */
typedef struct {
    bool has_nanoseconds, is_far;
} Needs;

void needs_add(Needs *needs, Nanoseconds time);
unsigned decimals_for(Needs needs);
/* Writes an int64. EIO if the time does not fit one. */
bool store_ticks(Nanoseconds time, unsigned decimals, uint8_t *out, Error *error);
/* The times whose ticks a conversion makes of an array. It takes over `context`. */
Array *times_from(Study *study, const Array *array, Conversion *to_ticks, void *context,
                  const Clock *clock);

typedef struct {
    Clock clock;   /* whose decimals are yet to be set */
    bool is_fixed; /* Its clocks are always `seconds_east` ahead of UTC. */
    int seconds_east;
} MatlabZone;

/* The object of these is a datetime or a duration. */
bool is_duration(const MatlabObject *object);
MatlabZone zone_of(Study *study, const MatlabObject *object);
Nanoseconds first_time_of(Study *study, const MatlabObject *object);
