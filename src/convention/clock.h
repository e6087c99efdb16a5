/* Parses the units in which producers count time. Pure. */
#pragma once

#include "h5mount/compose.h"

typedef enum { CLOCK_NONE, CLOCK_PARSED, CLOCK_FAULTY } ClockResult;

/* CF units like `days since 2000-1-1 06:00 +01:00`. `calendar` may be NULL. With CLOCK_FAULTY they
 * claim to be such, and the error says what is wrong. */
ClockResult clock_of_cf(const char *units, const char *calendar, Clock *clock, Error *error);
/* A NumPy type like `datetime64[us]` or `<m8[10s]`. Without a unit it counts nanoseconds. */
ClockResult clock_of_numpy(const char *dtype, Clock *clock, Error *error);
