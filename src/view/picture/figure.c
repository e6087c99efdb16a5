/* The svg view of two axes: the image, its coordinates along its sides, and a colour bar.
 *
 * Every cell has the same size, whatever its coordinate. A tick for a round value stands where that
 * value falls between the cells around it. On an uneven axis, evenly spaced values would crowd at
 * one end, so there the places are spaced evenly instead. */
#include "image.h"
#include "ticks.h"

#include <math.h>

#define LEFT 90
#define TOP 60
#define BELOW 60
#define BESIDE 130
#define MOST_WIDTH 720
#define MOST_HEIGHT 560
#define LEAST_SIDE 200
#define BAR_GAP 22
#define BAR_WIDTH 16
#define ARROW_LENGTH 14
#define PIXELS_A_TICK_ACROSS 90
#define PIXELS_A_TICK_DOWN 50
#define MOST_PLACES 4096 /* of a coordinate that are looked at */
#define LONGEST_LABEL 14
#define SECTION_HEIGHT 400
#define MOST_BEND 0.04 /* the part of its span by which an even axis may stray from a line */
#define TURN_DEGREES 360.0

/* One side of the image. */
typedef struct {
    bool is_across;
    double from, to; /* where its first cell starts and its last ends */
    double edge;     /* where it lies on the other axis */
    uint64_t length, step;
    const Coordinate *coordinate; /* or NULL */
    Values values;                /* every `step`th of the coordinate, or of the indices */
} Side;

static void side_clear(Side *side) {
    values_clear(&side->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

/* Of bins, the lower edge stands for each. */
static bool load_side(Job *job, const Array *array, unsigned axis, Side *side, Error *error) {
    side->coordinate = coordinate_along(array, axis);
    side->length = array->shape.dims[axis];
    side->step = divide_up(side->length, MOST_PLACES);
    Origin origin = origin_along(array, axis);
    g_autoptr(Array) all = side->coordinate ? shared_ref(side->coordinate->values)
                                            : array_range(origin.start, origin.step, side->length);
    g_autoptr(Array) single = all->type->class == TYPE_COMPOUND
                                  ? array_member(all, all->type->members, error)
                                  : shared_ref(all);
    g_autoptr(Array) some =
        single ? array_narrow(single, 0, (Span){0, side->step, divide_up(side->length, side->step)},
                              true)
               : NULL;
    return some && array_load(job, some, &side->values, error);
}

static void put_tick(const Side *side, double position, const char *text, Buffer *out) {
    bool are_bins = side->coordinate && side->coordinate->values->type->class == TYPE_COMPOUND;
    double index = position * (double)side->step + (are_bins ? 0 : 0.5);
    double place = side->from + index / (double)side->length * (side->to - side->from);
    double x = side->is_across ? place : side->edge;
    double y = side->is_across ? side->edge : place;
    buffer_printf(out, "<path stroke=\"#444\" d=\"M%.1f %.1f%s\"/>\n", x, y,
                  side->is_across ? "v5" : "h-5");
    svg_put_text(side->is_across ? "text-anchor=\"middle\"" : "text-anchor=\"end\"",
                 side->is_across ? x : x - 8, side->is_across ? y + 20 : y + 4, text, out);
}

/* The numbers, if they rise or fall throughout. Longitudes may cross their seam. */
static double *steady_numbers(const Side *side, bool *wraps) {
    const Values *values = &side->values;
    uint64_t count = values_count(values);
    Leaf leaf = {.type = values->type};
    if (count < 2 || values->type->class == TYPE_CATEGORY ||
        !(leaf_is_numeric(&leaf) || type_has_ticks(type_resolved(values->type))))
        return NULL;
    /* Bounded by the values, which the budget counts. */
    g_autofree double *numbers = g_new(double, count);
    leaf_to_doubles(&leaf, values->data.data, values->type->size, count, numbers);
    for (uint64_t i = 1; i < count; i++) {
        if (side->coordinate && side->coordinate->sense == SENSE_LONGITUDE &&
            fabs(numbers[i] - numbers[i - 1]) > TURN_DEGREES / 2) {
            numbers[i] += copysign(TURN_DEGREES, numbers[i - 1] - numbers[i]);
            *wraps = true;
        }
        if (!isfinite(numbers[i] - numbers[0]) ||
            !((numbers[i] - numbers[i - 1]) * (numbers[1] - numbers[0]) > 0))
            return NULL;
    }
    return g_steal_pointer(&numbers);
}

static bool is_even(const double *numbers, uint64_t last) {
    for (uint64_t i = 1; i < last; i++)
        if (fabs((numbers[i] - numbers[0]) / (numbers[last] - numbers[0]) -
                 (double)i / (double)last) > MOST_BEND)
            return false;
    return true;
}

static double number_at(const double *numbers, uint64_t last, double position) {
    position = CLAMP(position, 0, (double)last);
    uint64_t cell = MIN((uint64_t)position, last - 1);
    return numbers[cell] + (position - (double)cell) * (numbers[cell + 1] - numbers[cell]);
}

/* A tick near each of some evenly spaced cells: the cell's own value if that is short, as a
 * standard pressure level is, and else the roundest one close by. */
static unsigned ticks_by_place(const double *numbers, uint64_t last, const Type *instant,
                               unsigned wanted, Tick *ticks) {
    uint64_t stride = divide_up(last, MIN(wanted, MOST_TICKS) - 1);
    unsigned count = 0;
    for (uint64_t cell = last % stride / 2; cell <= last; cell += stride) {
        Tick own = {.value = numbers[cell]};
        g_snprintf(own.text, sizeof own.text, "%.3g", own.value);
        bool is_short = !instant && (float)g_ascii_strtod(own.text, NULL) == (float)own.value;
        g_snprintf(own.text, sizeof own.text, "%g", own.value);
        double before = number_at(numbers, last, (double)cell - (double)stride / 6);
        double after = number_at(numbers, last, (double)cell + (double)stride / 6);
        if (is_short ||
            tick_roundest((TickRange){MIN(before, after), MAX(before, after), instant, false},
                          &own))
            ticks[count++] = own;
    }
    return count;
}

static void put_round_ticks(const Side *side, const double *numbers, bool wraps, unsigned wanted,
                            Buffer *out) {
    uint64_t last = values_count(&side->values) - 1;
    const Type *type = type_resolved(side->values.type);
    TickRange range = {MIN(numbers[0], numbers[last]), MAX(numbers[0], numbers[last]),
                       type->class == TYPE_INSTANT ? type : NULL, false};
    /* Past its seam a longitude is named as it is stored: from 0 to 360, or from -180 to 180. */
    double seam =
        range.least < TURN_DEGREES / 2 && range.most > TURN_DEGREES / 2 && range.most < TURN_DEGREES
            ? TURN_DEGREES / 2
            : TURN_DEGREES;
    Tick ticks[MOST_TICKS];
    unsigned count =
        is_even(numbers, last)
            ? ticks_within(range, (unsigned)MIN(wanted, last), ticks)
            : ticks_by_place(numbers, last, range.instant,
                             range.instant && side->is_across ? wanted / 2 + 1 : wanted, ticks);
    for (Tick *tick = ticks; tick < ticks + count; tick++) {
        uint64_t cell = 0;
        while (cell + 1 < last && (tick->value - numbers[cell + 1]) * (numbers[1] - numbers[0]) > 0)
            cell++;
        if (wraps && tick->value >= seam)
            g_snprintf(tick->text, sizeof tick->text, "%g", tick->value - TURN_DEGREES);
        put_tick(side,
                 (double)cell + (tick->value - numbers[cell]) / (numbers[cell + 1] - numbers[cell]),
                 tick->text, out);
    }
}

static void put_side(const Side *side, unsigned axis, Buffer *out) {
    unsigned wanted = (unsigned)((side->to - side->from) /
                                 (side->is_across ? PIXELS_A_TICK_ACROSS : PIXELS_A_TICK_DOWN)) +
                      1;
    bool wraps = false;
    g_autofree double *numbers = steady_numbers(side, &wraps);
    uint64_t count = values_count(&side->values);
    if (numbers)
        put_round_ticks(side, numbers, wraps, wanted, out);
    for (uint64_t i = 0; !numbers && i < count;
         i += divide_up(count, side->is_across ? wanted : 3 * wanted)) {
        g_autofree char *text = values_text_at(&side->values, i);
        g_autofree char *label =
            g_strdup_printf("%.*s%s", LONGEST_LABEL, text, strlen(text) > LONGEST_LABEL ? "…" : "");
        put_tick(side, (double)i, label, out);
    }
    const Coordinate *coordinate = side->coordinate;
    g_autofree char *name =
        !coordinate
            ? g_strdup(axis == 0 ? "row" : "column")
            : with_units(coordinate->name, type_resolved(side->values.type)->class == TYPE_INSTANT
                                               ? NULL
                                               : coordinate->units);
    if (side->is_across)
        svg_put_text("text-anchor=\"middle\" font-size=\"14\"", (side->from + side->to) / 2,
                     side->edge + 44, name, out);
    else
        svg_put_upright(18, (side->from + side->to) / 2, name, out);
}

/* An arrow at an end says that values lie past it. Where all values are the same, the bar has only
 * their colour. */
static void put_bar(const Image *image, const Scale *scale, int left, int height, Buffer *out) {
    int ends[] = {TOP + height - ARROW_LENGTH, TOP + ARROW_LENGTH};
    buffer_put_text(out, "<linearGradient id=\"bar\" x1=\"0\" y1=\"1\" x2=\"0\" y2=\"0\">");
    for (int i = 0; i < COLOUR_COUNT + 7; i += 8) {
        const uint8_t *rgb =
            image->palette[scale->least < scale->most ? MIN(i, COLOUR_COUNT - 1) : 0];
        buffer_printf(out, "<stop offset=\"%.3f\" stop-color=\"#%02x%02x%02x\"/>",
                      MIN(i / (COLOUR_COUNT - 1.0), 1), rgb[0], rgb[1], rgb[2]);
    }
    buffer_printf(out,
                  "</linearGradient>\n<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" "
                  "fill=\"url(#bar)\" stroke=\"#444\"/>\n",
                  left, ends[1], BAR_WIDTH, ends[0] - ends[1]);
    for (int end = 0; end < 2; end++) {
        const uint8_t *rgb = image->palette[end ? COLOUR_COUNT - 1 : 0];
        if (scale->is_cut[end])
            buffer_printf(out,
                          "<path class=\"cut\" d=\"M%d %dh%dl%d %dz\" fill=\"#%02x%02x%02x\" "
                          "stroke=\"#444\"/>\n",
                          left, ends[end], BAR_WIDTH, -BAR_WIDTH / 2,
                          end ? -ARROW_LENGTH : ARROW_LENGTH, rgb[0], rgb[1], rgb[2]);
    }
    TickRange range = {scale->least, scale->most, NULL, image->picture.is_logarithmic};
    Tick ticks[MOST_TICKS] = {{.value = scale->least}};
    g_snprintf(ticks->text, sizeof ticks->text, "%.9g",
               range.is_logarithmic ? pow(10, range.least) : range.least);
    unsigned count = range.least < range.most
                         ? ticks_within(range, MAX((unsigned)height / PIXELS_A_TICK_DOWN, 5), ticks)
                         : 1;
    for (const Tick *tick = ticks; tick < ticks + count; tick++) {
        double y = range.least < range.most ? place_within(range, tick->value, ends[0], ends[1])
                                            : TOP + height / 2.0;
        buffer_printf(out, "<path stroke=\"#444\" d=\"M%d %.1fh4\"/>\n", left + BAR_WIDTH, y);
        svg_put_text("", left + BAR_WIDTH + 7, y + 4, tick->text, out);
    }
    g_autofree char *name = with_units(image->picture.name, image->picture.units);
    svg_put_upright(left + BESIDE - BAR_GAP - 12, TOP + height / 2.0, name, out);
}

static bool render(Job *job, const Content *content, uint64_t piece G_GNUC_UNUSED, Buffer *out,
                   Error *error) {
    const Image *image = (const Image *)content;
    const Array *array = image->picture.array;
    double cell =
        MIN(MOST_WIDTH / (double)array->shape.dims[1], MOST_HEIGHT / (double)array->shape.dims[0]);
    int width = MAX((int)(cell * (double)array->shape.dims[1]), 2 * LEAST_SIDE);
    int height = MAX((int)(cell * (double)array->shape.dims[0]), LEAST_SIDE);
    /* The axes of a section have different units, so its cells have no shape to keep. */
    if (is_vertical(coordinate_along(array, 0))) {
        width = MOST_WIDTH;
        height = SECTION_HEIGHT;
    }
    g_auto(Side) down = {false, TOP, TOP + height, .edge = LEFT};
    g_auto(Side) across = {true, LEFT, LEFT + width, .edge = TOP + height};
    g_auto(Buffer) png = {0};
    Scale scale = {0};
    g_autofree char *subtitle = picture_subtitle(job, array, error);
    if (!subtitle || !load_side(job, array, 0, &down, error) ||
        !load_side(job, array, 1, &across, error) ||
        (image_has_scale(image) && !scale_find(job, &image->picture, true, &scale, error)) ||
        !image_put_png(job, image, &scale, &png, error))
        return false;
    g_autofree char *encoded = g_base64_encode(png.data, png.length);
    svg_begin(LEFT + width + BESIDE, TOP + height + BELOW, out);
    svg_put_text("font-size=\"16\"", LEFT, 24, image->picture.title, out);
    svg_put_text("fill=\"#555\"", LEFT, 44, subtitle, out);
    /* What is missing is clear in the image, so this grey shows through. */
    buffer_printf(
        out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#ccc\" stroke=\"#444\"/>\n",
        LEFT, TOP, width, height);
    buffer_printf(
        out,
        "<image x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" preserveAspectRatio=\"none\" "
        "%sxlink:href=\"data:image/png;base64,%s\"/>\n",
        LEFT, TOP, width, height,
        cell > 1 ? "image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\" " : "",
        encoded);
    put_side(&down, 0, out);
    put_side(&across, 1, out);
    if (image_has_scale(image) && scale.least <= scale.most)
        put_bar(image, &scale, LEFT + width + BAR_GAP, height, out);
    buffer_put_text(out, "</svg>\n");
    return true;
}

Content *figure_open(const Opening *opening, Error *error) {
    static const ContentOps ops = {.render = render};
    return (Content *)image_open(opening, &ops, true, error);
}
