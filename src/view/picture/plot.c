#include "plot.h"

#include <math.h>
#include <string.h>

#define WIDTH 900
#define LEFT 90
#define RIGHT (WIDTH - 50)
#define ABOVE 48
#define BELOW 60
#define LEGEND_HEIGHT 28
#define LONE_PANEL_HEIGHT 370
#define PANEL_HEIGHT 170
#define TICKS_ACROSS 8
#define PIXELS_A_TICK 45
#define MOST_MARKED_POINTS 400

/* The palette of Okabe and Ito, which people with any colour vision can tell apart, and two more.
 */
static const char *const colours[MOST_SERIES] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                 "#e69f00", "#56b4e9", "#000000", "#999999",
                                                 "#f0e442", "#882255"};

typedef struct {
    const Plot *plot;
    unsigned members; /* a bit for each series */
    TickRange x, y;
    int top, bottom;
} Panel;

static bool has(const Panel *panel, unsigned series) {
    return panel->members & 1U << series;
}

static bool is_drawn(Point point) {
    return isfinite(point.x) && isfinite(point.y);
}

static void widen(TickRange *range, double value) {
    if (isfinite(value)) {
        range->least = MIN(range->least, value);
        range->most = MAX(range->most, value);
    }
}

static TickRange range_of(const Plot *plot, unsigned members, bool is_x) {
    TickRange range = {INFINITY, -INFINITY, is_x ? plot->instant : NULL,
                       !is_x && plot->is_logarithmic};
    if (!is_x && plot->range)
        return (TickRange){plot->range[0], plot->range[1], NULL, plot->is_logarithmic};
    for (const Series *series = plot->series; series < plot->series + plot->series_count;
         series++, members >>= 1) {
        for (size_t i = 0; members & 1 && i < plot->point_count; i++)
            if (is_drawn(series->points[i]))
                widen(&range, is_x ? series->points[i].x : series->points[i].y);
        for (size_t i = 0; members & 1 && !is_x && series->bars && i < plot->bar_count; i++) {
            widen(&range, series->bars[i].low);
            widen(&range, series->bars[i].high);
        }
    }
    /* With no point to draw, any dates would be made up. */
    if (range.least > range.most)
        range = (TickRange){.is_logarithmic = range.is_logarithmic};
    double parts = is_x ? 100 : 32;
    double margin = range.least == range.most ? MAX(fabs(range.most) / 1000, 1)
                                              : range.most / parts - range.least / parts;
    range.least = MAX(range.least - margin, -DBL_MAX);
    range.most = MIN(range.most + margin, DBL_MAX);
    return range;
}

static double x_of(const Panel *panel, double value) {
    return place_within(panel->x, value, LEFT, RIGHT);
}

/* What lies far outside a chosen range is brought nearer, where it is still clipped. */
static double y_of(const Panel *panel, double value) {
    double place = place_within(panel->y, value, panel->bottom, panel->top);
    return CLAMP(place, -100.0 * WIDTH, 100.0 * WIDTH);
}

static void put_grid(const Panel *panel, bool names_x, Buffer *out) {
    Tick ticks[MOST_TICKS];
    unsigned count = ticks_within(panel->x, TICKS_ACROSS, ticks);
    for (const Tick *tick = ticks; tick < ticks + count; tick++) {
        buffer_printf(out, "<path stroke=\"#ddd\" d=\"M%.1f %dV%d\"/>\n", x_of(panel, tick->value),
                      panel->bottom + 5, panel->top);
        if (names_x)
            svg_put_text("text-anchor=\"middle\"", x_of(panel, tick->value), panel->bottom + 20,
                         tick->text, out);
    }
    count = ticks_within(panel->y, MAX((unsigned)(panel->bottom - panel->top) / PIXELS_A_TICK, 5),
                         ticks);
    for (const Tick *tick = ticks; tick < ticks + count; tick++) {
        buffer_printf(out, "<path stroke=\"#ddd\" d=\"M%d %.1fH%d\"/>\n", LEFT - 5,
                      y_of(panel, tick->value), RIGHT);
        svg_put_text("text-anchor=\"end\"", LEFT - 8, y_of(panel, tick->value) + 4, tick->text,
                     out);
    }
    buffer_printf(out, "<path fill=\"none\" stroke=\"#444\" d=\"M%d %dV%dH%d\"/>\n", LEFT,
                  panel->top, panel->bottom, RIGHT);
}

/* On a logarithmic axis, a bar that reaches zero runs off the bottom. */
static void put_bars(const Panel *panel, unsigned number, Buffer *out) {
    const Plot *plot = panel->plot;
    buffer_printf(out,
                  "<path class=\"errors\" fill=\"none\" stroke=\"%s\" stroke-opacity=\"0.55\" d=\"",
                  colours[number]);
    for (size_t i = 0; i < plot->bar_count; i++) {
        ErrorBar bar = plot->series[number].bars[i];
        const char *cap = plot->point_count <= MOST_MARKED_POINTS ? "m-3 0h6m-3 0" : "";
        if (isfinite(bar.x) && isfinite(bar.high))
            buffer_printf(out, "M%.2f %.2f%sV%.2f%s", x_of(panel, bar.x), y_of(panel, bar.high),
                          cap, isfinite(bar.low) ? y_of(panel, bar.low) : panel->bottom + 1, cap);
    }
    buffer_put_text(out, "\"/>\n");
}

/* Every stretch starts with a line of no length, so that a lone point shows as a dot. */
static void put_line(const Panel *panel, unsigned number, Buffer *out) {
    const Plot *plot = panel->plot;
    const Point *points = plot->series[number].points;
    buffer_printf(out,
                  "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%d\" stroke-linecap=\"round\" "
                  "stroke-linejoin=\"round\" d=\"",
                  colours[number], plot->point_count <= MOST_MARKED_POINTS ? 2 : 1);
    for (size_t i = 0; i < plot->point_count; i++) {
        bool starts = i == 0 || !is_drawn(points[i - 1]);
        if (is_drawn(points[i]) &&
            (starts || points[i].x != points[i - 1].x || points[i].y != points[i - 1].y))
            buffer_printf(out, "%c%.2f %.2f%s", starts ? 'M' : 'L', x_of(panel, points[i].x),
                          y_of(panel, points[i].y), starts ? "h0" : "");
    }
    buffer_put_text(out, "\"/>\n");
}

static void put_panel(const Panel *panel, bool is_last, Buffer *out) {
    const Plot *plot = panel->plot;
    const Series *first = &plot->series[g_bit_nth_lsf(panel->members, -1)];
    unsigned count = (unsigned)__builtin_popcount(panel->members);
    g_autofree char *name = with_units(count == 1 ? first->name : "value", first->units);
    put_grid(panel, is_last, out);
    svg_put_upright(18, (panel->top + panel->bottom) / 2.0, name, out);
    buffer_printf(out, "<clipPath id=\"p%d\"><path d=\"M0 %dH%dV%dH0\"/></clipPath>\n", panel->top,
                  panel->top, WIDTH, panel->bottom);
    for (unsigned number = 0, shown = 0; number < plot->series_count; number++) {
        if (!has(panel, number))
            continue;
        buffer_printf(out, "<g clip-path=\"url(#p%d)\">\n", panel->top);
        if (plot->series[number].bars)
            put_bars(panel, number, out);
        put_line(panel, number, out);
        buffer_put_text(out, "</g>\n");
        g_autofree char *fill = g_strdup_printf("fill=\"%s\"", colours[number]);
        if (count > 1)
            svg_put_text(fill, LEFT + (double)(RIGHT - LEFT) * shown++ / MAX(count, 5),
                         panel->top - 8, plot->series[number].name, out);
    }
}

void plot_put(const Plot *plot, Buffer *out) {
    unsigned members[MOST_SERIES] = {0};
    unsigned count = 0;
    for (unsigned number = 0; number < plot->series_count; number++) {
        unsigned panel = 0;
        while (panel < count && g_strcmp0(plot->series[g_bit_nth_lsf(members[panel], -1)].units,
                                          plot->series[number].units) != 0)
            panel++;
        members[panel] |= 1U << number;
        count = MAX(count, panel + 1);
    }
    int pitch = LEGEND_HEIGHT + (count > 1 ? PANEL_HEIGHT : LONE_PANEL_HEIGHT);
    int height = ABOVE + (int)count * pitch + BELOW;
    svg_begin(WIDTH, height, out);
    svg_put_text("font-size=\"16\"", LEFT, 24, plot->title, out);
    svg_put_text("fill=\"#555\"", LEFT, 42, plot->subtitle, out);
    TickRange x = range_of(plot, UINT_MAX, true);
    for (unsigned i = 0; i < count; i++)
        put_panel(&(Panel){plot, members[i], x, range_of(plot, members[i], false),
                           ABOVE + (int)i * pitch + LEGEND_HEIGHT, ABOVE + (int)(i + 1) * pitch},
                  i + 1 == count, out);
    svg_put_text("text-anchor=\"middle\" font-size=\"14\"", (LEFT + RIGHT) / 2.0, height - 16,
                 plot->x_name, out);
    buffer_put_text(out, "</svg>\n");
}
