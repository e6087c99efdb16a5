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
#define TALL_PANEL_HEIGHT 560
#define PANEL_HEIGHT 170
#define TICKS_ACROSS 8
#define PIXELS_A_TICK 45
#define CELL_PIXELS 2
#define LEAST_BAR_HEIGHT 2
#define SHADES 6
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
            if (is_drawn(series->points[i]) || plot->style == STYLE_BARS)
                widen(&range, is_x ? series->points[i].x : series->points[i].y);
        for (size_t i = 0; members & 1 && !is_x && series->bars && i < plot->bar_count; i++) {
            widen(&range, series->bars[i].low);
            widen(&range, series->bars[i].high);
        }
    }
    /* Bars stand on zero or, by logarithm, just below a count of one. */
    if (!is_x && plot->style == STYLE_BARS) {
        range.least = plot->is_logarithmic ? log10(0.5) : 0;
        range.most = MAX(range.most, 1) * 1.03;
        return range;
    }
    /* With no point to draw, any dates would be made up. */
    if (range.least > range.most)
        range = (TickRange){.is_logarithmic = range.is_logarithmic};
    double parts = is_x && plot->style != STYLE_POINTS && plot->style != STYLE_CLOUD ? 100 : 32;
    double margin = range.least == range.most ? MAX(fabs(range.most) / 1000, 1)
                                              : range.most / parts - range.least / parts;
    range.least = MAX(range.least - margin, -DBL_MAX);
    range.most = MIN(range.most + margin, DBL_MAX);
    return range;
}

/* What lies far outside a chosen range is brought nearer, where it is still clipped. */
static double near_place(TickRange range, double value, double from, double to) {
    double place = place_within(range, value, from, to);
    return CLAMP(place, -100.0 * WIDTH, 100.0 * WIDTH);
}

static double x_of(const Panel *panel, double value) {
    return near_place(panel->x, value, LEFT, RIGHT);
}

static double y_of(const Panel *panel, double value) {
    return panel->plot->runs_down ? near_place(panel->y, value, panel->top, panel->bottom)
                                  : near_place(panel->y, value, panel->bottom, panel->top);
}

static Point place_of(const Panel *panel, Point point) {
    return panel->plot->is_profile ? (Point){x_of(panel, point.y), y_of(panel, point.x)}
                                   : (Point){x_of(panel, point.x), y_of(panel, point.y)};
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
    unsigned wanted = CLAMP((unsigned)(panel->bottom - panel->top) / PIXELS_A_TICK, 5, 8);
    /* Counts are whole. */
    if (panel->plot->style == STYLE_BARS && !panel->y.is_logarithmic && !panel->plot->range)
        wanted = (unsigned)MIN(wanted, ceil(panel->y.most));
    count = ticks_within(panel->y, wanted, ticks);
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
static void put_errors(const Panel *panel, unsigned number, Buffer *out) {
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

/* Every stretch starts with a line of no length, so that a lone point shows as a dot. In a plot of
 * points, each is a stretch. */
static void put_line(const Panel *panel, unsigned number, Buffer *out) {
    const Plot *plot = panel->plot;
    const Point *points = plot->series[number].points;
    bool are_points = plot->style == STYLE_POINTS;
    buffer_printf(out,
                  "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%d\" stroke-linecap=\"round\" "
                  "stroke-linejoin=\"round\" d=\"",
                  colours[number],
                  (plot->point_count <= MOST_MARKED_POINTS ? 2 : 1) + (are_points ? 3 : 0));
    for (size_t i = 0; i < plot->point_count; i++) {
        bool starts = i == 0 || !is_drawn(points[i - 1]);
        if (!is_drawn(points[i]) ||
            !(starts || points[i].x != points[i - 1].x || points[i].y != points[i - 1].y))
            continue;
        Point place = place_of(panel, points[i]);
        starts |= are_points;
        buffer_printf(out, "%c%.2f %.2f%s", starts ? 'M' : 'L', place.x, place.y,
                      starts ? "h0" : "");
    }
    buffer_put_text(out, "\"/>\n");
}

/* Wide bars are set apart by white. Narrow ones have an edge of their own colour, to be seen, and
 * none is so low that it would pass for an empty bin. */
static void put_bars(const Panel *panel, unsigned number, Buffer *out) {
    const Plot *plot = panel->plot;
    buffer_printf(out, "<path class=\"bars\" fill=\"%s\" stroke=\"%s\" stroke-width=\"0.6\" d=\"",
                  colours[number],
                  plot->point_count <= MOST_MARKED_POINTS ? "white" : colours[number]);
    for (size_t i = 0; i < plot->point_count; i += 2) {
        const Point *top = plot->series[number].points + i;
        if (is_drawn(top[0]) && top[0].x < top[1].x && top[0].y > panel->y.least)
            buffer_printf(out, "M%.2f %dV%.2fH%.2fV%dz", x_of(panel, top[0].x), panel->bottom + 1,
                          MIN(y_of(panel, top[0].y), panel->bottom - LEAST_BAR_HEIGHT),
                          x_of(panel, top[1].x), panel->bottom + 1);
    }
    buffer_put_text(out, "\"/>\n");
}

static Grid grid_of(const Panel *panel) {
    return (Grid){panel->x, panel->y, (RIGHT - LEFT) / CELL_PIXELS,
                  (unsigned)(panel->bottom - panel->top) / CELL_PIXELS};
}

/* A dot for each cell that has points, a shade darker for twice as many. */
static void put_cloud(const Panel *panel, unsigned number, Buffer *out) {
    Grid grid = grid_of(panel);
    const uint8_t *cloud = panel->plot->series[number].cloud;
    for (unsigned shade = 1; shade <= SHADES; shade++) {
        buffer_printf(out,
                      "<path class=\"cloud\" fill=\"none\" stroke=\"%s\" stroke-opacity=\"%.2f\" "
                      "stroke-width=\"3\" stroke-linecap=\"round\" d=\"",
                      colours[number], 0.4 + 0.6 * (shade - 1) / (SHADES - 1));
        for (unsigned cell = 0; cell < grid.rows * grid.columns; cell++)
            if (cloud[cell] && MIN(g_bit_storage(cloud[cell]), SHADES) == shade)
                buffer_printf(
                    out, "M%u %uh0", LEFT + cell % grid.columns * CELL_PIXELS + CELL_PIXELS / 2,
                    (unsigned)panel->top + cell / grid.columns * CELL_PIXELS + CELL_PIXELS / 2);
        buffer_put_text(out, "\"/>\n");
    }
}

static void put_panel(const Panel *panel, bool is_last, Buffer *out) {
    const Plot *plot = panel->plot;
    const Series *first = &plot->series[g_bit_nth_lsf(panel->members, -1)];
    unsigned count = (unsigned)__builtin_popcount(panel->members);
    g_autofree char *name = with_units(count == 1 ? first->name : "value", first->units);
    put_grid(panel, is_last, out);
    svg_put_upright(18, (panel->top + panel->bottom) / 2.0, plot->is_profile ? plot->x_name : name,
                    out);
    int left = plot->is_profile ? LEFT : 0;
    buffer_printf(out, "<clipPath id=\"p%d\"><path d=\"M%d %dH%dV%dH%d\"/></clipPath>\n",
                  panel->top, left, panel->top, plot->is_profile ? RIGHT : WIDTH, panel->bottom,
                  left);
    for (unsigned number = 0, shown = 0; number < plot->series_count; number++) {
        if (!has(panel, number))
            continue;
        buffer_printf(out, "<g clip-path=\"url(#p%d)\">\n", panel->top);
        if (plot->series[number].bars)
            put_errors(panel, number, out);
        (plot->style == STYLE_BARS    ? put_bars
         : plot->style == STYLE_CLOUD ? put_cloud
                                      : put_line)(panel, number, out);
        buffer_put_text(out, "</g>\n");
        g_autofree char *fill = g_strdup_printf("fill=\"%s\"", colours[number]);
        if (count > 1)
            svg_put_text(fill, LEFT + (double)(RIGHT - LEFT) * shown++ / MAX(count, 5),
                         panel->top - 8, plot->series[number].name, out);
    }
    if (is_last)
        svg_put_text("text-anchor=\"middle\" font-size=\"14\"", (LEFT + RIGHT) / 2.0,
                     panel->bottom + BELOW - 16, plot->is_profile ? name : plot->x_name, out);
}

/* Returns how many there are. */
static unsigned lay_out(const Plot *plot, Panel panels[MOST_SERIES]) {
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
    bool is_tall = plot->is_profile || plot->style == STYLE_POINTS || plot->style == STYLE_CLOUD;
    int pitch = LEGEND_HEIGHT + (count > 1 ? PANEL_HEIGHT
                                 : is_tall ? TALL_PANEL_HEIGHT
                                           : LONE_PANEL_HEIGHT);
    TickRange x = range_of(plot, UINT_MAX, true);
    for (unsigned i = 0; i < count; i++) {
        TickRange y = range_of(plot, members[i], false);
        panels[i] = (Panel){plot,
                            members[i],
                            plot->is_profile ? y : x,
                            plot->is_profile ? x : y,
                            ABOVE + (int)i * pitch + LEGEND_HEIGHT,
                            ABOVE + (int)(i + 1) * pitch};
    }
    return count;
}

Grid plot_grid(const Plot *plot, unsigned series) {
    Panel panels[MOST_SERIES] = {0};
    unsigned panel = lay_out(plot, panels);
    while (panel > 1 && !has(&panels[panel - 1], series))
        panel--;
    return grid_of(&panels[MAX(panel, 1) - 1]);
}

bool grid_find(const Grid *grid, Point point, size_t *cell) {
    double column = place_within(grid->x, point.x, 0, grid->columns);
    double row = place_within(grid->y, point.y, grid->rows, 0);
    if (!(column >= 0 && column <= grid->columns && row >= 0 && row <= grid->rows))
        return false;
    *cell =
        MIN((size_t)row, grid->rows - 1) * grid->columns + MIN((size_t)column, grid->columns - 1);
    return true;
}

void plot_put(const Plot *plot, Buffer *out) {
    Panel panels[MOST_SERIES] = {0};
    unsigned count = lay_out(plot, panels);
    svg_begin(WIDTH, panels[MAX(count, 1) - 1].bottom + BELOW, out);
    svg_put_text("font-size=\"16\"", LEFT, 24, plot->title, out);
    svg_put_text("fill=\"#555\"", LEFT, 42, plot->subtitle, out);
    for (unsigned i = 0; i < count; i++)
        put_panel(&panels[i], i + 1 == count, out);
    buffer_put_text(out, "</svg>\n");
}
