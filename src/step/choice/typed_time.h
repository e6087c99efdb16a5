#pragma once

#include "h5mount/type.h"

/* The first and last tick of all instants that start as the text does, such as 2020-02 or
 * `2020/2/1 6:00+01`. If no tick does, the last is below the first. ENOENT if it is no time. */
bool typed_time_ticks(const char *text, const TimeScale *scale, __int128 ticks[2], Error *error);
/* The same in nanoseconds, for text that has no scale. It also reads a quarter or a week as pandas
 * shows them: 2020Q1 and 2020-01-06/2020-01-12. */
bool text_reads_as_time(const char *text, __int128 ticks[2]);
