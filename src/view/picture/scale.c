#include "scale.h"

#include "h5mount/reduce.h"

#include <math.h>

#define BATCH 1024
#define MOST_SAMPLED (MIB + MIB / 8) /* A frame of a million pixels is taken whole. */
#define READ_AT_ONCE (256 * KIB)
#define CUT_SHARE 0.02

void scale_values(const Picture *picture, const uint8_t *elements, size_t count, double *values) {
    const Array *array = picture->array;
    leaf_to_doubles(&(Leaf){.type = array->type}, elements, array->type->size, count, values);
    for (size_t i = 0; picture->is_logarithmic && i < count; i++)
        values[i] = values[i] > 0 ? log10(values[i]) : NAN;
}

static bool to_finite(const void *is_logarithmic, const Batch *batch, Error *error G_GNUC_UNUSED) {
    double values[BATCH];
    for (size_t done = 0; done < batch->count; done += BATCH) {
        size_t count = MIN(batch->count - done, BATCH);
        leaf_to_doubles(&(Leaf){.type = batch->from}, batch->in + done * batch->from->size,
                        batch->from->size, count, values);
        double least = *(const bool *)is_logarithmic ? 0 : -INFINITY;
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] > least && values[i] < INFINITY ? values[i] : NAN;
        memcpy(batch->out + done * sizeof *values, values, count * sizeof *values);
    }
    return true;
}

static bool find_extremes(Job *job, const Picture *picture, Scale *scale, Error *error) {
    g_autoptr(Type) real = type_new_number(NUMBER_F64);
    g_autoptr(Array) finite = array_convert(picture->array, real, to_finite,
                                            g_memdup2(&picture->is_logarithmic, sizeof(bool)));
    double range[2];
    if (!array_extremes(job, finite, picture->content.id, range, error))
        return false;
    for (int end = 0; picture->is_logarithmic && end < 2; end++)
        range[end] = log10(range[end]);
    *scale = isnan(range[0]) ? (Scale){.least = INFINITY, .most = -INFINITY}
                             : (Scale){.least = range[0], .most = range[1]};
    return true;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The finite values on an even grid, in order. */
static GArray *sample_of(Job *job, const Picture *picture, Error *error) {
    const Shape *shape = &picture->array->shape;
    uint64_t step = 1;
    while (divide_up(shape->dims[0], step) * divide_up(shape->dims[1], step) > MOST_SAMPLED)
        step += divide_up(step, 8);
    Slab grid = {
        2,
        {{0, step, divide_up(shape->dims[0], step)}, {0, step, divide_up(shape->dims[1], step)}}};
    g_autoptr(Array) sampled = array_slice(picture->array, &grid, (bool[]){true, true});
    g_autoptr(GArray) sample = g_array_new(false, false, sizeof(double));
    budgeted double *values =
        budget_new(job, MIN(slab_elements(&grid), READ_AT_ONCE), sizeof(double), error);
    if (!values)
        return NULL;
    g_auto(Loaded) loaded = {0};
    for (uint64_t first = 0, total = slab_elements(&grid); first < total; first += READ_AT_ONCE) {
        uint64_t count = MIN(total - first, READ_AT_ONCE);
        if (!job_check(job, error) ||
            !loaded_read(job, sampled, (Range){first, count}, &loaded, error))
            return NULL;
        scale_values(picture, loaded.data.data, count, values);
        for (uint64_t i = 0; i < count; i++)
            if (isfinite(values[i]))
                g_array_append_val(sample, values[i]);
    }
    g_array_sort(sample, compare_doubles);
    return g_steal_pointer(&sample);
}

/* As NumPy interpolates it. */
static double percentile(const double *sorted, size_t count, double share) {
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    double part = place - (double)below;
    return part > 0 && sorted[below] != sorted[below + 1]
               ? sorted[below] * (1 - part) + sorted[below + 1] * part
               : sorted[below];
}

/* Where nearly all values are one, as in a frame of few photons, the others get the colours. */
static void cut_to_percentiles(const GArray *sample, Scale *scale) {
    const double *sorted = (const double *)sample->data;
    double least = percentile(sorted, sample->len, CUT_SHARE);
    double most = percentile(sorted, sample->len, 1 - CUT_SHARE);
    size_t below = 0;
    size_t above = 0;
    for (size_t i = 0; least == most && i < sample->len; i++) {
        below += sorted[i] < least;
        above += sorted[i] > most;
    }
    least = below > 0 ? sorted[(size_t)(CUT_SHARE * (double)below)] : least;
    most = above > 0 ? sorted[sample->len - above + (size_t)((1 - CUT_SHARE) * (double)(above - 1))]
                     : most;
    if (least < most) {
        scale->least = least;
        scale->most = most;
    }
}

bool scale_find(Job *job, const Picture *picture, bool is_robust, Scale *scale, Error *error) {
    Scale whole;
    if (!find_extremes(job, picture, &whole, error))
        return false;
    *scale =
        picture->has_range ? (Scale){.least = picture->range[0], .most = picture->range[1]} : whole;
    if (is_robust && !picture->has_range) {
        /* Sorting takes as much again. */
        g_auto(Room) room = {0};
        g_autoptr(GArray) sample =
            room_take(job, &room,
                      2 * sizeof(double) *
                          MIN(shape_elements(&picture->array->shape), MOST_SAMPLED),
                      error)
                ? sample_of(job, picture, error)
                : NULL;
        if (!sample)
            return false;
        if (sample->len > 0)
            cut_to_percentiles(sample, scale);
    }
    scale->is_cut[0] = whole.least < scale->least;
    scale->is_cut[1] = whole.most > scale->most;
    return true;
}
