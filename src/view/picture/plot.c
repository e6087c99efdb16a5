#include "plot.h"

#include "h5mount/calendar.h"

#include <math.h>
#include <string.h>

#define WIDTH 900
#define HEIGHT 500
#define LEFT 90
#define RIGHT (WIDTH - 50)
#define TOP 60
#define BOTTOM (HEIGHT - 60)
#define MOST_TICKS 7
#define LONGEST_NAME 80
#define MOST_MARKED_POINTS 400

/* The palette of Okabe and Ito, which people with any colour vision can tell apart, and two more.
 */
static const char *const colours[MOST_SERIES] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                 "#e69f00", "#56b4e9", "#000000", "#999999",
                                                 "#f0e442", "#882255"};

typedef struct {
    double least, most;
    double from, to; /* in the picture */
} Axis;

static double place_of(Axis axis, double value) {
    return axis.from +
           (value / 2 - axis.least / 2) / (axis.most / 2 - axis.least / 2) * (axis.to - axis.from);
}

static bool is_drawn(Point point) {
    return isfinite(point.x) && isfinite(point.y);
}

static Axis axis_of(const Plot *plot, bool is_x) {
    Axis axis = {INFINITY, -INFINITY, is_x ? LEFT : BOTTOM, is_x ? RIGHT : TOP};
    for (const Point *point = plot->points;
         point < plot->points + plot->series_count * plot->point_count; point++)
        if (is_drawn(*point)) {
            axis.least = MIN(axis.least, is_x ? point->x : point->y);
            axis.most = MAX(axis.most, is_x ? point->x : point->y);
        }
    if (axis.least > axis.most)
        axis.least = axis.most = 0;
    double margin = axis.least == axis.most ? MAX(fabs(axis.most) / 1000, 1)
                    : is_x                  ? 0
                                            : axis.most / 32 - axis.least / 32;
    axis.least = MAX(axis.least - margin, -DBL_MAX);
    axis.most = MIN(axis.most + margin, DBL_MAX);
    return axis;
}

/* Names come from files, so they are made valid, kept to one line and escaped. */
static void put_text(const char *attributes, double x, double y, const char *text, Buffer *out) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *start =
        g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), LONGEST_NAME));
    g_autoptr(GString) printable = g_string_new("");
    for (const char *at = start; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(printable,
                                g_unichar_isprint(g_utf8_get_char(at)) ? g_utf8_get_char(at) : '?');
    g_autofree char *escaped = g_markup_escape_text(printable->str, -1);
    buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>%s%s</text>\n", x, y, attributes, escaped,
                  strcmp(start, valid) == 0 ? "" : "…");
}

static double round_step(double least_step, bool is_time) {
    static const double times[] = {1,    5,     15,    60,    300,           900,
                                   3600, 10800, 21600, 43200, SECONDS_IN_DAY};
    for (size_t i = 0; is_time && i < G_N_ELEMENTS(times); i++)
        if (least_step <= times[i])
            return times[i];
    double unit = is_time ? SECONDS_IN_DAY : 1;
    double power = unit * pow(10, floor(log10(least_step / unit)));
    return power * (least_step <= power       ? 1
                    : least_step <= 2 * power ? 2
                    : least_step <= 5 * power ? 5
                                              : 10);
}

static char *tick_text(const Plot *plot, bool is_x, double value, double step) {
    if (!is_x && plot->is_logarithmic)
        return g_strdup_printf("%.4g", pow(10, value));
    if (!is_x || plot->x_type->class != TYPE_INSTANT || fabs(value) >= (double)INT64_MAX / 2)
        return g_strdup_printf("%.*g", (int)CLAMP(log10(fabs(value) / step + 1) + 2, 6, DBL_DIG),
                               value + 0.0);
    g_autoptr(Type) seconds =
        type_new_instant((TimeScale){.calendar = plot->x_type->time.calendar});
    g_auto(Buffer) text = {0};
    datum_put_plain((Datum){seconds, (const uint8_t *)&(int64_t){llround(value)}, NULL}, &text);
    return g_strndup((const char *)text.data,
                     text.length - strlen(step >= SECONDS_IN_DAY ? "T00:00:00"
                                          : step >= 60           ? ":00"
                                                                 : ""));
}

static void put_ticks(const Plot *plot, Axis axis, bool is_x, Buffer *out) {
    bool is_time = is_x && plot->x_type->class == TYPE_INSTANT;
    double step = round_step(axis.most / MOST_TICKS - axis.least / MOST_TICKS, is_time);
    step = !is_x && plot->is_logarithmic && axis.most - axis.least > 2 ? MAX(step, 1) : step;
    for (int i = 0; i <= MOST_TICKS; i++) {
        double value = (ceil(axis.least / step) + i) * step;
        if (!(value <= axis.most))
            break;
        double place = place_of(axis, value);
        g_autofree char *text = tick_text(plot, is_x, value, step);
        buffer_printf(out, "<path stroke=\"#ddd\" d=\"M%.1f %.1f%c%d\"/>\n",
                      is_x ? place : LEFT - 5, is_x ? BOTTOM + 5 : place, is_x ? 'V' : 'H',
                      is_x ? TOP : RIGHT);
        put_text(is_x ? "text-anchor=\"middle\"" : "text-anchor=\"end\"", is_x ? place : LEFT - 8,
                 is_x ? BOTTOM + 20 : place + 4, text, out);
    }
}

/* Every stretch starts with a line of no length, so that a lone point shows as a dot. */
static void put_series(const Plot *plot, unsigned series, Axis x, Axis y, Buffer *out) {
    const Point *points = plot->points + series * plot->point_count;
    buffer_printf(out,
                  "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%d\" stroke-linecap=\"round\" "
                  "stroke-linejoin=\"round\" d=\"",
                  colours[series], plot->point_count <= MOST_MARKED_POINTS ? 2 : 1);
    for (size_t i = 0; i < plot->point_count; i++) {
        bool starts = i == 0 || !is_drawn(points[i - 1]);
        if (is_drawn(points[i]) &&
            (starts || points[i].x != points[i - 1].x || points[i].y != points[i - 1].y))
            buffer_printf(out, "%c%.2f %.2f%s", starts ? 'M' : 'L', place_of(x, points[i].x),
                          place_of(y, points[i].y), starts ? "h0" : "");
    }
    buffer_put_text(out, "\"/>\n");
}

void plot_put(const Plot *plot, Buffer *out) {
    Axis x = axis_of(plot, true);
    Axis y = axis_of(plot, false);
    buffer_printf(out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                  "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n<rect "
                  "width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                  WIDTH, HEIGHT, WIDTH, HEIGHT);
    put_ticks(plot, x, true, out);
    put_ticks(plot, y, false, out);
    buffer_printf(out, "<path fill=\"none\" stroke=\"#444\" d=\"M%d %dV%dH%d\"/>\n", LEFT, TOP,
                  BOTTOM, RIGHT);
    put_text("font-size=\"16\"", LEFT, TOP - 34, plot->title, out);
    put_text("text-anchor=\"middle\" font-size=\"14\"", (LEFT + RIGHT) / 2.0, HEIGHT - 16,
             plot->x_name, out);
    put_text("text-anchor=\"middle\" font-size=\"14\" transform=\"rotate(-90)\"",
             -(TOP + BOTTOM) / 2.0, 18, plot->y_name, out);
    for (unsigned series = 0; series < plot->series_count; series++) {
        g_autofree char *fill = g_strdup_printf("fill=\"%s\"", colours[series]);
        put_series(plot, series, x, y, out);
        if (plot->series_count > 1)
            put_text(fill, LEFT + (double)(RIGHT - LEFT) * series / MAX(plot->series_count, 5),
                     TOP - 12, plot->series_names[series], out);
    }
    buffer_put_text(out, "</svg>\n");
}
