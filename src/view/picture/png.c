/* The png view: two axes as a picture, with the first running down. */
#include "h5mount/compose.h"
#include "h5mount/pass.h"
#include "h5mount/scheduler.h"
#include "picture.h"

#include <math.h>
#include <png.h>

#define MOST_PIXELS_A_SIDE 4096
#define PALETTE_SIZE 256
#define TRANSPARENT COLOUR_COUNT
#define BATCH 1024
#define READ_AT_ONCE (256 * KIB)
#define QUICK_COMPRESSION 3

typedef enum { COLOURS_SCALED, COLOURS_GREY, COLOURS_INDEXED, COLOURS_TRUE } Colouring;

typedef struct {
    Picture picture;
    Colouring colouring;
    uint64_t reduction; /* A pixel stands for this many values each way. */
    uint32_t width, height;
    uint8_t palette[PALETTE_SIZE][3];
    uint64_t palette_size;
} Image;

typedef struct {
    const Image *image;
    double ranges[MOST_LANES][2];
    double least, most; /* after any logarithm */
    uint8_t *pixels;
} Drawing;

/* What has no place on the scale becomes NaN. */
static void scale_values(const Picture *picture, const uint8_t *elements, size_t count,
                         double *values) {
    const Array *array = picture->array;
    leaf_to_doubles(&(Leaf){.type = array->type}, elements, array->type->size, count, values);
    for (size_t i = 0; picture->is_logarithmic && i < count; i++)
        values[i] = values[i] > 0 ? log10(values[i]) : NAN;
}

static void find_range(void *context, unsigned lane, const uint8_t *elements, size_t count) {
    Drawing *drawing = context;
    const Array *array = drawing->image->picture.array;
    double *range = drawing->ranges[lane];
    double values[BATCH];
    for (size_t done = 0; done < count; done += BATCH) {
        scale_values(&drawing->image->picture, elements + done * array->type->size,
                     MIN(count - done, BATCH), values);
        for (size_t i = 0; i < MIN(count - done, BATCH); i++)
            if (isfinite(values[i])) {
                range[0] = MIN(range[0], values[i]);
                range[1] = MAX(range[1], values[i]);
            }
    }
}

/* Each pixel of one row is the mean of the values that it stands for. */
static bool draw_row(Job *job, void *context, uint64_t row, Error *error) {
    const Drawing *drawing = context;
    const Image *image = drawing->image;
    const Array *array = image->picture.array;
    uint64_t columns = array->shape.dims[1];
    uint64_t end = MIN((row + 1) * image->reduction, array->shape.dims[0]) * columns;
    g_autofree double *sums = g_new0(double, image->width);
    g_autofree uint64_t *counts = g_new0(uint64_t, image->width);
    g_autofree double *values = g_new(double, MIN(columns, READ_AT_ONCE));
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

static bool draw_scaled(Job *job, Drawing *drawing, Error *error) {
    drawing->least = INFINITY;
    drawing->most = -INFINITY;
    for (unsigned lane = 0; lane < MOST_LANES; lane++)
        memcpy(drawing->ranges[lane], (double[]){INFINITY, -INFINITY},
               sizeof drawing->ranges[lane]);
    if (!array_pass(job, drawing->image->picture.array, MOST_LANES, find_range, drawing, error))
        return false;
    for (unsigned lane = 0; lane < MOST_LANES; lane++) {
        drawing->least = MIN(drawing->least, drawing->ranges[lane][0]);
        drawing->most = MAX(drawing->most, drawing->ranges[lane][1]);
    }
    return scheduler_for_each(job, drawing->image->height, draw_row, drawing, error);
}

static bool drop_marks(const void *unused G_GNUC_UNUSED, const Batch *batch,
                       Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++)
        batch->out[i] = batch->in[i * batch->from->size];
    return true;
}

/* A byte that names a colour keeps it, even if the dataset marks it as missing. */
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
            !array_read_range(job, sample, done, MIN(count - done, READ_AT_ONCE), pixels + done,
                              NULL, error))
            return false;
    for (uint64_t i = 0; image->colouring == COLOURS_INDEXED && i < count; i++)
        if (pixels[i] >= image->palette_size)
            return fail(error, EIO, "the colour %u is outside its palette", pixels[i]);
    return true;
}

static char *comment_on(const Drawing *drawing) {
    const Image *image = drawing->image;
    const Array *array = image->picture.array;
    bool is_log = drawing->image->picture.is_logarithmic;
    GString *comment = g_string_new("");
    if (image->colouring <= COLOURS_GREY && drawing->least <= drawing->most)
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

static void write_png(png_structp png, png_infop info, const Drawing *drawing, char *comment) {
    const Image *image = drawing->image;
    bool is_true = image->colouring == COLOURS_TRUE;
    uint8_t opacities[PALETTE_SIZE];
    memset(opacities, UINT8_MAX, sizeof opacities);
    opacities[TRANSPARENT] = 0;
    png_set_compression_level(png, QUICK_COMPRESSION);
    png_set_IHDR(png, info, image->width, image->height, CHAR_BIT,
                 is_true ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (!is_true)
        png_set_PLTE(png, info, (const png_color *)image->palette, PALETTE_SIZE);
    if (image->colouring <= COLOURS_GREY)
        png_set_tRNS(png, info, opacities, PALETTE_SIZE, NULL);
    png_set_text(
        png, info,
        &(png_text){.compression = PNG_TEXT_COMPRESSION_NONE, .key = "Comment", .text = comment},
        *comment != '\0');
    png_write_info(png, info);
    for (size_t row = 0; row < image->height; row++)
        png_write_row(png, drawing->pixels + row * image->width * (is_true ? 3 : 1));
    png_write_end(png, NULL);
}

static bool encode(const Drawing *drawing, char *comment, Buffer *out) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    if (!info || setjmp(png_jmpbuf(png))) {
        png_destroy_write_struct(&png, &info);
        return false;
    }
    png_set_write_fn(png, out, append_bytes, flush_nothing);
    write_png(png, info, drawing, comment);
    png_destroy_write_struct(&png, &info);
    return true;
}

static bool render(Job *job, const Content *content, uint64_t piece G_GNUC_UNUSED, Buffer *out,
                   Error *error) {
    const Image *image = (const Image *)content;
    g_autofree uint8_t *pixels =
        g_malloc((size_t)image->width * image->height * (image->colouring == COLOURS_TRUE ? 3 : 1));
    Drawing drawing = {.image = image, .pixels = pixels};
    if (!(image->colouring <= COLOURS_GREY ? draw_scaled(job, &drawing, error)
                                           : copy_pixels(job, image, pixels, error)))
        return false;
    g_autofree char *comment = comment_on(&drawing);
    return encode(&drawing, comment, out) ||
           fail_as(error, CAUSE_TRANSIENT, ENOMEM, "libpng cannot write the picture");
}

static bool has_bytes(const Array *array) {
    const Type *type = array->type->class == TYPE_OPTIONAL ? array->type->base : array->type;
    return type->class == TYPE_INTEGER && type->size == 1;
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

static bool choose_colours(const Opening *opening, Image *image, Error *error) {
    const Array *array = image->picture.array;
    image->colouring = array->shape.rank == 3     ? COLOURS_TRUE
                       : opening->schema->is_grey ? COLOURS_GREY
                                                  : COLOURS_SCALED;
    colour_map(image->palette);
    for (int i = 0; image->colouring == COLOURS_GREY && i < COLOUR_COUNT; i++)
        memset(image->palette[i], i * UINT8_MAX / (COLOUR_COUNT - 1), sizeof image->palette[i]);
    return image->colouring == COLOURS_TRUE || !has_bytes(array) || image->picture.is_logarithmic ||
           read_palette(opening, image, error);
}

static Content *png_open(const Opening *opening, Error *error) {
    static const ContentOps ops = {.render = render};
    bool has_planes = opening->schema->has_planes && opening->array->shape.rank == 3;
    g_autoptr(Array) turned =
        has_planes ? array_permute(opening->array, (int[]){2, 0, 1}) : shared_ref(opening->array);
    g_autoptr(Array) array = array_squeezed(turned, 2);
    const Shape *shape = &array->shape;
    if (!(shape->rank == 2 || (shape->rank == 3 && shape->dims[2] == 3 && has_bytes(array))) ||
        shape_elements(shape) == 0)
        return fail_null(error, ENOENT,
                         "the png view needs two axes with values, and it has %u; pick a plane "
                         "with a step like @0, or draw one axis as .svg",
                         shape->rank);
    if (!type_is_number(type_resolved(array->type)) &&
        type_resolved(array->type)->class != TYPE_ENUM)
        return fail_null(error, ENOENT, "the png view needs numbers");
    uint64_t reduction = divide_up(MAX(shape->dims[0], shape->dims[1]), MOST_PIXELS_A_SIDE);
    uint32_t height = (uint32_t)divide_up(shape->dims[0], reduction);
    uint32_t width = (uint32_t)divide_up(shape->dims[1], reduction);
    g_autoptr(Content) content = picture_new(sizeof(Image), picture_clear, &ops, opening, array,
                                             (uint64_t)width * height / 2 + KIB);
    Image *image = (Image *)content;
    image->reduction = reduction;
    image->height = height;
    image->width = width;
    return choose_colours(opening, image, error) ? g_steal_pointer(&content) : NULL;
}

const View png_view = {"png", ".png", png_open, .form = FORM_COMPUTED, .draws = true};
