/* The values that the two ends of a picture's colours stand for. */
#pragma once

#include "picture.h"

/* All of it is after any logarithm. */
typedef struct {
    double least, most; /* The least is above the most if there is nothing to draw. */
    bool is_cut[2];     /* Values lie below the least, and above the most. */
} Scale;

/* The picture's range if it has one. Otherwise the extremes of its values or, if `is_robust`, their
 * 2nd and 98th percentiles, so that a few outliers do not take all the colours. */
bool scale_find(Job *job, const Picture *picture, bool is_robust, Scale *scale, Error *error);
/* What has no place on any scale becomes NaN. */
void scale_values(const Picture *picture, const uint8_t *elements, size_t count, double *values);
