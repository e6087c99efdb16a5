/* Time zones. All times are seconds since 1970, in UTC or on the zone's clock, and at most half of
 * what 64 bits hold. */
#pragma once

#include "h5mount/shared.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Zone Zone;
DEFINE_SHARED(Zone)

/* By a name in the host's database, like Europe/Oslo, or by an offset, like +01:00. NULL if there
 * is no such zone. */
Zone *zone_open(const char *name);

/* From `start` until just before `end`, the clock is `offset` ahead of UTC. */
typedef struct {
    int64_t start, end, offset;
} ZoneSpan;

ZoneSpan zone_span_at(const Zone *zone, int64_t instant);

/* When the clock shows a time. The two differ if it does so twice. If it skips that time, both are
 * the instant at which it does. */
typedef struct {
    int64_t first, last;
    bool is_skipped;
} ZoneInstants;

ZoneInstants zone_instants_of(const Zone *zone, int64_t on_clock);
