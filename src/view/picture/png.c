/* The png view: a pixel for each value, on a scale from the least to the greatest. */
#include "image.h"

static bool render(Job *job, const Content *content, uint64_t piece G_GNUC_UNUSED, Buffer *out,
                   Error *error) {
    const Image *image = (const Image *)content;
    Scale scale = {0};
    return (!image_has_scale(image) || scale_find(job, &image->picture, false, &scale, error)) &&
           image_put_png(job, image, &scale, out, error);
}

static Content *png_open(const Opening *opening, Error *error) {
    static const ContentOps ops = {.render = render};
    return (Content *)image_open(opening, &ops, false, error);
}

const View png_view = {"png",         ".png",           png_open, .form = FORM_COMPUTED,
                       .draws = true, .is_binary = true};
