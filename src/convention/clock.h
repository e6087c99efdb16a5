/* Parses the units in which producers count time. Pure. */
#pragma once

#include "h5mount/compose.h"

typedef enum { CLOCK_NONE, CLOCK_PARSED, CLOCK_FAULTY } ClockResult;

/* CF units like `days since 2000-1-1 06:00 +01:00`. `calendar` may be NULL. */
bool clock_of_cf(const char *units, const char *calendar, Clock *clock);
/* A CF unit of a fixed length, like `hours`. */
bool clock_of_duration(const char *units, Clock *clock);
/* A NumPy type like `datetime64[us]` or `<m8[10s]`. Without a unit it counts nanoseconds. With
 * CLOCK_FAULTY it claims to be one, and the error says what is wrong. */
ClockResult clock_of_numpy(const char *dtype, Clock *clock, Error *error);
