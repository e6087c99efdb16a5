#include "image.h"

#include "h5mount/scheduler.h"

#include <math.h>
#include <png.h>

#define MOST_PIXELS_A_SIDE 4096
#define MOST_PIXELS_IN_FIGURE 1440 /* twice what it shows, for fine screens */
#define MOST_EXACT_BYTES (64 * MIB)
#define TRANSPARENT COLOUR_COUNT
#define READ_AT_ONCE (256 * KIB)
#define QUICK_COMPRESSION 3

typedef struct {
    Job *job;
    const Image *image;
    double least, most; /* after any logarithm */
    uint8_t *pixels;
} Drawing;

static const Type *stored_type(const Array *array) {
    return array->type->class == TYPE_OPTIONAL ? array->type->base : array->type;
}

static size_t pixel_bytes(const Image *image) {
    return image->colouring == COLOURS_TRUE         ? 3
           : image->colouring == COLOURS_EXACT_GREY ? stored_type(image->picture.array)->size
                                                    : 1;
}

/* Each pixel of one row is the mean of the values that it stands for. */
static bool draw_row(Job *job, void *context, uint64_t row, Error *error) {
    const Drawing *drawing = context;
    const Image *image = drawing->image;
    const Array *array = image->picture.array;
    uint64_t columns = array->shape.dims[1];
    uint64_t end = MIN((row + 1) * image->reduction, array->shape.dims[0]) * columns;
    double sums[MOST_PIXELS_A_SIDE] = {0};
    uint64_t counts[MOST_PIXELS_A_SIDE] = {0};
    budgeted double *values = budget_new(job, MIN(columns, READ_AT_ONCE), sizeof(double), error);
    if (!values)
        return false;
    g_auto(Loaded) loaded = {0};
    double span = drawing->most / 2 - drawing->least / 2; /* Halves cannot overflow. */
    for (Range range = {row * image->reduction * columns, 0}; range.first < end;
         range.first += range.count) {
        uint64_t column = range.first % columns;
        range.count = MIN(columns - column, READ_AT_ONCE);
        if (!job_check(job, error) || !loaded_read(job, array, range, &loaded, error))
            return false;
        scale_values(&image->picture, loaded.data.data, range.count, values);
        for (uint64_t i = 0; i < range.count; i++)
            if (!isnan(values[i])) {
                sums[(column + i) / image->reduction] +=
                    span > 0 ? CLAMP((values[i] / 2 - drawing->least / 2) / span, 0, 1) : 0;
                counts[(column + i) / image->reduction]++;
            }
    }
    for (uint32_t x = 0; x < image->width; x++)
        drawing->pixels[row * image->width + x] =
            counts[x] ? (uint8_t)lrint(sums[x] / (double)counts[x] * (COLOUR_COUNT - 1))
                      : TRANSPARENT;
    return true;
}

static bool drop_marks(const void *unused G_GNUC_UNUSED, const Batch *batch,
                       Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++)
        memcpy(batch->out + i * batch->to->size, batch->in + i * batch->from->size,
               batch->to->size);
    return true;
}

/* A number that names a colour keeps it, even if the dataset marks it as missing. */
static Array *colour_bytes(const Array *array) {
    return array->type->class == TYPE_OPTIONAL
               ? array_convert(array, array->type->base, drop_marks, NULL)
               : shared_ref(array);
}

/* Stored colours cannot be averaged, so a reduced image takes one pixel from each block. */
static bool copy_pixels(Job *job, const Image *image, uint8_t *pixels, Error *error) {
    g_autoptr(Array) bytes = colour_bytes(image->picture.array);
    g_autoptr(Array) rows =
        array_narrow(bytes, 0, (Span){0, image->reduction, image->height}, true);
    g_autoptr(Array) sample =
        array_narrow(rows, 1, (Span){0, image->reduction, image->width}, true);
    uint64_t count = shape_elements(&sample->shape);
    for (uint64_t done = 0; done < count; done += READ_AT_ONCE)
        if (!job_check(job, error) ||
            !array_read_range(job, sample, done, MIN(count - done, READ_AT_ONCE),
                              pixels + done * sample->type->size, NULL, error))
            return false;
    for (uint64_t i = 0; image->colouring == COLOURS_INDEXED && i < count; i++)
        if (pixels[i] >= image->palette_size)
            return fail(error, EIO, "the colour %u is outside its palette", pixels[i]);
    const NumberFormat *format = &sample->type->number;
    for (uint64_t i = 0; image->colouring == COLOURS_EXACT_GREY && format->is_signed && i < count;
         i++)
        if (pixels[i * format->size + (format->order == ORDER_BIG ? 0 : format->size - 1)] >
            INT8_MAX)
            return fail(error, EIO,
                        "a PNG cannot hold its negative values exactly; give them a scale, as in "
                        "@gray@range=-100..100");
    return true;
}

static char *comment_on(const Drawing *drawing) {
    const Image *image = drawing->image;
    const Array *array = image->picture.array;
    bool is_log = drawing->image->picture.is_logarithmic;
    GString *comment = g_string_new("");
    if (image_has_scale(image) && drawing->least <= drawing->most)
        g_string_printf(comment, "%s scale from %.9g to %.9g. ", is_log ? "Logarithmic" : "Linear",
                        is_log ? pow(10, drawing->least) : drawing->least,
                        is_log ? pow(10, drawing->most) : drawing->most);
    if (image->reduction > 1)
        g_string_append_printf(comment,
                               "It is reduced %" G_GUINT64_FORMAT " times from %" G_GUINT64_FORMAT
                               " rows and %" G_GUINT64_FORMAT " columns.",
                               image->reduction, array->shape.dims[0], array->shape.dims[1]);
    return g_strchomp(g_string_free(comment, false));
}

static void append_bytes(png_structp png, png_bytep bytes, size_t length) {
    buffer_put(png_get_io_ptr(png), bytes, length);
}

static void flush_nothing(png_structp png G_GNUC_UNUSED) {
}

static bool write_png(png_structp png, png_infop info, const Drawing *drawing, char *comment,
                      Error *error) {
    const Image *image = drawing->image;
    bool is_true = image->colouring == COLOURS_TRUE;
    bool is_exact = image->colouring == COLOURS_EXACT_GREY;
    uint8_t opacities[PALETTE_SIZE];
    memset(opacities, UINT8_MAX, sizeof opacities);
    opacities[TRANSPARENT] = 0;
    png_set_compression_level(png, QUICK_COMPRESSION);
    png_set_IHDR(png, info, image->width, image->height,
                 is_exact ? CHAR_BIT * (int)pixel_bytes(image) : CHAR_BIT,
                 is_true    ? PNG_COLOR_TYPE_RGB
                 : is_exact ? PNG_COLOR_TYPE_GRAY
                            : PNG_COLOR_TYPE_PALETTE,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (!is_true && !is_exact)
        png_set_PLTE(png, info, (const png_color *)image->palette, PALETTE_SIZE);
    if (image_has_scale(image))
        png_set_tRNS(png, info, opacities, PALETTE_SIZE, NULL);
    png_set_text(
        png, info,
        &(png_text){.compression = PNG_TEXT_COMPRESSION_NONE, .key = "Comment", .text = comment},
        *comment != '\0');
    png_write_info(png, info);
    if (is_exact && stored_type(image->picture.array)->number.order == ORDER_LITTLE)
        png_set_swap(png);
    for (size_t row = 0; row < image->height; row++) {
        if (!job_check(drawing->job, error))
            return false;
        png_write_row(png, drawing->pixels + row * image->width * pixel_bytes(image));
    }
    png_write_end(png, NULL);
    return true;
}

static bool encode(const Drawing *drawing, char *comment, Buffer *out, Error *error) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    if (!info || setjmp(png_jmpbuf(png))) {
        png_destroy_write_struct(&png, &info);
        return fail_as(error, CAUSE_TRANSIENT, ENOMEM, "libpng cannot write the picture");
    }
    png_set_write_fn(png, out, append_bytes, flush_nothing);
    bool done = write_png(png, info, drawing, comment, error);
    png_destroy_write_struct(&png, &info);
    return done;
}

bool image_put_png(Job *job, const Image *image, const Scale *scale, Buffer *out, Error *error) {
    uint64_t bytes = (uint64_t)image->width * image->height * pixel_bytes(image);
    g_auto(Room) encoded = {0};
    budgeted uint8_t *pixels =
        room_take(job, &encoded, bytes, error) ? budget_new(job, bytes, 1, error) : NULL;
    if (!pixels)
        return false;
    Drawing drawing = {job, image, scale->least, scale->most, pixels};
    if (!(image_has_scale(image) ? scheduler_for_each(job, image->height, draw_row, &drawing, error)
                                 : copy_pixels(job, image, pixels, error)))
        return false;
    g_autofree char *comment = comment_on(&drawing);
    return encode(&drawing, comment, out, error);
}

static bool has_bytes(const Array *array) {
    return stored_type(array)->class == TYPE_INTEGER && stored_type(array)->size == 1;
}

/* An image whose palette is absent or of another form is scaled like any other array. */
static bool read_palette(const Opening *opening, Image *image, Error *error) {
    const Array *palette = opening->schema->palette;
    if (opening->schema->palette_fault)
        return fail(error, EIO, "%s", opening->schema->palette_fault);
    if (!palette || !has_bytes(palette) || palette->shape.rank != 2 || palette->shape.dims[1] != 3)
        return true;
    image->colouring = COLOURS_INDEXED;
    image->palette_size = MIN(palette->shape.dims[0], PALETTE_SIZE);
    return array_read_range(opening->job, palette, 0, 3 * image->palette_size, image->palette[0],
                            NULL, error);
}

static Colouring colouring_of(const Array *array, const Schema *schema, bool is_in_figure) {
    NumberKind kind =
        stored_type(array)->class == TYPE_INTEGER ? stored_type(array)->number.kind : NUMBER_OTHER;
    bool is_exact = schema->wants_grey && !is_in_figure && !schema->is_logarithmic &&
                    !schema->has_range && kind >= NUMBER_I8 && kind <= NUMBER_U16;
    return array->shape.rank == 3                  ? COLOURS_TRUE
           : is_exact                              ? COLOURS_EXACT_GREY
           : schema->is_grey || schema->wants_grey ? COLOURS_GREY
                                                   : COLOURS_SCALED;
}

static bool choose_palette(const Opening *opening, Image *image, Error *error) {
    const Schema *schema = opening->schema;
    colour_map(image->palette);
    for (int i = 0; image->colouring == COLOURS_GREY && i < COLOUR_COUNT; i++)
        memset(image->palette[i], i * UINT8_MAX / (COLOUR_COUNT - 1), sizeof image->palette[i]);
    return !image_has_scale(image) || !has_bytes(image->picture.array) || schema->is_logarithmic ||
           schema->has_range || schema->wants_grey || read_palette(opening, image, error);
}

static Array *with_colours_last(const Array *array, const Schema *schema) {
    g_autoptr(Array) turned = schema->has_planes && array->shape.rank == 3
                                  ? array_permute(array, (int[]){2, 0, 1})
                                  : shared_ref(array);
    return array_squeezed(turned, 2);
}

bool has_image_shape(const Array *array, const Schema *schema) {
    g_autoptr(Array) own = with_colours_last(array, schema);
    const Shape *shape = &own->shape;
    return shape_elements(shape) > 0 &&
           (shape->rank == 2 || (shape->rank == 3 && shape->dims[2] == 3 && has_bytes(own)));
}

Image *image_open(const Opening *opening, const ContentOps *ops, bool is_in_figure, Error *error) {
    g_autoptr(Array) given = with_colours_last(opening->array, opening->schema);
    if (!has_image_shape(opening->array, opening->schema))
        return fail_null(error, ENOENT,
                         "the png view needs two axes with values, and it has %u; pick a plane "
                         "with a step like @0, or draw one axis as .svg",
                         given->shape.rank);
    if (!type_is_number(type_resolved(given->type)) &&
        type_resolved(given->type)->class != TYPE_ENUM)
        return fail_null(error, ENOENT, "the %s view needs numbers", is_in_figure ? "svg" : "png");
    g_autoptr(Array) array = array_upright(opening, given, error);
    if (!array)
        return NULL;
    const Shape *shape = &array->shape;
    Colouring colouring = colouring_of(array, opening->schema, is_in_figure);
    uint64_t side = MAX(shape->dims[0], shape->dims[1]);
    if (colouring == COLOURS_EXACT_GREY &&
        (shape_elements(shape) * stored_type(array)->size > MOST_EXACT_BYTES ||
         side > PNG_USER_WIDTH_MAX))
        return fail_null(error, EIO,
                         "it is past the limit of %d MiB, or of %d a side, for @gray; take a part, "
                         "as in @:4000,:4000",
                         (int)(MOST_EXACT_BYTES / MIB), PNG_USER_WIDTH_MAX);
    uint64_t reduction =
        colouring == COLOURS_EXACT_GREY
            ? 1
            : divide_up(side, is_in_figure ? MOST_PIXELS_IN_FIGURE : MOST_PIXELS_A_SIDE);
    uint32_t height = (uint32_t)divide_up(shape->dims[0], reduction);
    uint32_t width = (uint32_t)divide_up(shape->dims[1], reduction);
    g_autoptr(Content) content = picture_new(sizeof(Image), picture_clear, ops, opening, array,
                                             (uint64_t)width * height / 2 + KIB);
    Image *image = (Image *)content;
    image->colouring = colouring;
    image->reduction = reduction;
    image->height = height;
    image->width = width;
    return choose_palette(opening, image, error) ? shared_ref(image) : NULL;
}
