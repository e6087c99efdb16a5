/* What the png and svg views share. A picture is made whole, and only when it is opened. */
#pragma once

#include "../content.h"

typedef struct {
    Content content;
    Array *array;
    char *title, *units; /* The units may be NULL. */
    bool is_logarithmic;
} Picture;

/* `size` is that of a struct which starts with a Picture; `clear` must call picture_clear(). */
void *picture_new(size_t size, void (*clear)(void *self), const ContentOps *ops,
                  const Opening *opening, const Array *array, uint64_t guessed_size);
void picture_clear(void *self);
/* Drops axes of length 1, from the first on, until it has only `rank` axes or none such is left. */
Array *array_squeezed(const Array *array, unsigned rank);

#define COLOUR_COUNT 255

/* Colours whose lightness rises evenly, as red, green and blue. */
void colour_map(uint8_t colours[COLOUR_COUNT][3]);
