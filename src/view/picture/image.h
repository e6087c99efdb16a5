/* Two axes as pixels, with the first running down. The png view is that alone, and a figure has
 * it inside. */
#pragma once

#include "scale.h"

#define PALETTE_SIZE 256

typedef enum {
    COLOURS_SCALED,
    COLOURS_GREY,
    COLOURS_INDEXED,
    COLOURS_TRUE,
    COLOURS_EXACT_GREY, /* Each value of 8 or 16 bits is its own grey. */
} Colouring;

typedef struct {
    Picture picture;
    Colouring colouring;
    uint64_t reduction; /* A pixel stands for this many values each way. */
    uint32_t width, height;
    uint8_t palette[PALETTE_SIZE][3];
    uint64_t palette_size;
} Image;

static inline bool image_has_scale(const Image *image) {
    return image->colouring <= COLOURS_GREY;
}

/* ENOENT unless the array is a picture. In a figure it is smaller, and `@gray` has a scale. */
Image *image_open(const Opening *opening, const ContentOps *ops, bool is_in_figure, Error *error);
/* `scale` matters only if the image has one. */
bool image_put_png(Job *job, const Image *image, const Scale *scale, Buffer *out, Error *error);
/* Whether it has the axes of an image. */
bool has_image_shape(const Array *array, const Schema *schema);
