/* What the png and svg views share. A picture is made whole, and only when it is opened. */
#pragma once

#include "../content.h"
#include "h5mount/labels.h"

typedef struct {
    Content content;
    Array *array;
    char *name, *units; /* of its values. The units may be NULL. */
    char *title;        /* which names the steps too */
    bool is_logarithmic, has_range;
    double range[2]; /* after any logarithm */
} Picture;

/* `size` is that of a struct which starts with a Picture; `clear` must call picture_clear(). */
void *picture_new(size_t size, void (*clear)(void *self), const ContentOps *ops,
                  const Opening *opening, const Array *array, uint64_t guessed_size);
void picture_clear(void *self);
/* Drops axes of length 1, from the first on, until it has only `rank` axes or none such is left. */
Array *array_squeezed(const Array *array, unsigned rank);

/* The coordinate that stands for an axis, or NULL. */
const Coordinate *coordinate_along(const Array *array, unsigned axis);
/* The indices that an axis has in the dataset if those are known, and else its own. */
Origin origin_along(const Array *array, unsigned axis);
/* The coordinates that are left with one value, like `lat = 52.5`. The caller frees it. */
char *picture_subtitle(Job *job, const Array *array, Error *error);
/* Whether it is a height, a depth or a pressure. It may be NULL. */
bool is_vertical(const Coordinate *coordinate);
/* upright.c: any array but a map or a section is given back as it is. */
Array *array_upright(const Opening *opening, const Array *array, Error *error);
/* figure.c: the svg view of an image. */
Content *figure_open(const Opening *opening, Error *error);

#define COLOUR_COUNT 255

/* Colours whose lightness rises evenly, as red, green and blue. */
void colour_map(uint8_t colours[COLOUR_COUNT][3]);
