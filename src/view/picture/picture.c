#include "picture.h"

#include <math.h>

#define NEVER_AT_STAT GIB /* a cost past the allowance of any `stat` */

void *picture_new(size_t size, void (*clear)(void *self), const ContentOps *ops,
                  const Opening *opening, const Array *array, uint64_t guessed_size) {
    Picture *picture = content_new(size, clear, ops);
    picture->array = shared_ref(array);
    const Schema *schema = opening->schema;
    picture->name = g_strdup(array->labels && array->labels->value_name ? array->labels->value_name
                                                                        : schema->name);
    picture->title = g_strdup(schema->title);
    picture->has_range = schema->has_range;
    for (int end = 0; end < 2; end++)
        picture->range[end] =
            schema->is_logarithmic ? log10(schema->range[end]) : schema->range[end];
    picture->is_logarithmic = opening->schema->is_logarithmic;
    picture->units = g_strdup(opening->schema->units);
    content_set_whole(&picture->content, guessed_size);
    picture->content.value_bytes = picture->content.cost = NEVER_AT_STAT;
    return picture;
}

void picture_clear(void *self) {
    Picture *picture = self;
    content_clear(self);
    shared_unref(picture->array);
    g_free(picture->name);
    g_free(picture->title);
    g_free(picture->units);
}

Array *array_squeezed(const Array *array, unsigned rank) {
    Slab whole;
    bool keep[MAX_RANK];
    slab_whole(&whole, &array->shape);
    for (unsigned axis = 0, left = whole.rank; axis < whole.rank; left -= !keep[axis++])
        keep[axis] = left <= rank || array->shape.dims[axis] != 1;
    return labelled_slice(array, &whole, keep);
}

const Coordinate *coordinate_along(const Array *array, unsigned axis) {
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        if (coordinate->role == ROLE_AXIS && coordinate->values->shape.rank == 1 &&
            coordinate->axes[0] == (int)axis)
            return coordinate;
    }
    return NULL;
}

bool is_vertical(const Coordinate *coordinate) {
    return coordinate && (coordinate->heading == HEADING_UP || coordinate->heading == HEADING_DOWN);
}

Origin origin_along(const Array *array, unsigned axis) {
    for (unsigned i = 0; i < array->origin_rank; i++)
        if (array->origins[i].axis == (int)axis)
            return array->origins[i];
    return (Origin){(int)axis, 0, 1};
}

char *picture_subtitle(Job *job, const Array *array, Error *error) {
    g_autoptr(GString) subtitle = g_string_new("");
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        g_auto(Values) value = {0};
        if (coordinate->role > ROLE_BEFORE || coordinate->values->shape.rank > 0)
            continue;
        if (!array_load(job, coordinate->values, &value, error))
            return NULL;
        g_autofree char *text = values_text_at(&value, 0);
        g_string_append_printf(subtitle, "%s%s = %s", subtitle->len > 0 ? ", " : "",
                               coordinate->name, text);
    }
    return g_strdup(subtitle->str);
}

/* Björn Ottosson's Oklab, in which equal distances look equally different. False outside sRGB. */
static bool rgb_of_oklab(double lightness, double a, double b, uint8_t *rgb) {
    static const double to_cones[3][2] = {{0.3963377774, 0.2158037573},
                                          {-0.1055613458, -0.0638541728},
                                          {-0.0894841775, -1.2914855480}};
    static const double to_linear[3][3] = {{4.0767416621, -3.3077115913, 0.2309699292},
                                           {-1.2684380046, 2.6097574011, -0.3413193965},
                                           {-0.0041960863, -0.7034186147, 1.7076147010}};
    bool is_inside = true;
    for (int channel = 0; channel < 3; channel++) {
        double linear = 0;
        for (int cone = 0; cone < 3; cone++)
            linear += to_linear[channel][cone] *
                      pow(lightness + to_cones[cone][0] * a + to_cones[cone][1] * b, 3);
        is_inside &= linear >= 0 && linear <= 1;
        linear = CLAMP(linear, 0, 1);
        rgb[channel] = (uint8_t)lrint(UINT8_MAX * (linear <= 0.0031308
                                                       ? 12.92 * linear
                                                       : 1.055 * pow(linear, 1 / 2.4) - 0.055));
    }
    return is_inside;
}

/* A helix from dark violet through blue and green to yellow. Its lightness and hue change at a
 * constant rate, and it is drawn in towards grey only where sRGB has no such colour. */
void colour_map(uint8_t colours[COLOUR_COUNT][3]) {
    for (int i = 0; i < COLOUR_COUNT; i++) {
        double along = (double)i / (COLOUR_COUNT - 1);
        double hue = (310 - 205 * along) * G_PI / 180;
        double chroma = 0.11 + 0.06 * along * along;
        while (!rgb_of_oklab(0.26 + 0.68 * along, chroma * cos(hue), chroma * sin(hue), colours[i]))
            chroma -= 0.001;
    }
}
