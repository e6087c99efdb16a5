/* Reads the rows of a plot, in memory that does not grow with them.
 *
 * The rows are cut into more runs than the plot is pixels wide. Of each run a line has only the
 * first, lowest, highest and last points, which looks the same as drawing all and keeps every peak.
 * If x turns out not to run one way, a second pass counts the points in a grid instead. */
#include "graph.h"

#include "h5mount/scheduler.h"

#include <math.h>
#include <stdatomic.h>

#define MOST_RUNS 1600
#define POINTS_IN_RUN 4
#define RUNS_AT_ONCE 16
#define POINT_BYTES 24
#define CELL_BYTES 12
#define BYTES_BESIDE_POINTS (32 * KIB)

void graph_plan(Graph *graph) {
    uint64_t rows = graph->picture.array->shape.dims[0];
    graph->run_length = MAX(divide_up(rows, MOST_RUNS), 1);
    graph->run_count = divide_up(rows, graph->run_length);
    graph->picture.content.size =
        BYTES_BESIDE_POINTS + graph->series_count * graph->run_count * POINTS_IN_RUN * POINT_BYTES;
}

/* The way that x goes through some rows. */
typedef struct {
    double first, last, least, most;
    bool has_values, rises, falls;
} Course;

static void follow(Course *course, Course next) {
    if (!course->has_values)
        *course = next;
    else if (next.has_values)
        *course = (Course){course->first,
                           next.last,
                           MIN(course->least, next.least),
                           MAX(course->most, next.most),
                           true,
                           course->rises || next.rises || next.first > course->last,
                           course->falls || next.falls || next.first < course->last};
}

typedef struct {
    Point first, lowest, highest, last;
    bool is_highest_later, has_points;
    double low, high; /* how far the errors reach */
} Outline;

static void extend(Outline *outline, Point point) {
    if (!isfinite(point.x) || !isfinite(point.y))
        return;
    if (!outline->has_points)
        *outline = (Outline){point, point, point, point, false, true, outline->low, outline->high};
    if (point.y < outline->lowest.y || point.y > outline->highest.y) {
        outline->is_highest_later = point.y > outline->highest.y;
        *(outline->is_highest_later ? &outline->highest : &outline->lowest) = point;
    }
    outline->last = point;
}

typedef struct {
    const Graph *graph;
    Course *courses; /* one for each run */
    Point *points;
    ErrorBar *bars; /* one for each run of each series */
    Grid grids[MOST_SERIES];
    _Atomic uint8_t *clouds[MOST_SERIES];
} Drawing;

/* Some rows of one series. */
typedef struct {
    uint64_t run;
    unsigned series;
    size_t count;
    const double *xs, *ys;
    const double *errors, *x_ends; /* or NULL */
} Stretch;

typedef void Taker(const Drawing *drawing, const Stretch *stretch, Outline *outline);

static bool read_run(Job *job, const Drawing *drawing, uint64_t run, Taker *take, Outline *outlines,
                     Error *error) {
    const Graph *graph = drawing->graph;
    const Array *rows = graph->picture.array;
    uint64_t end = MIN((run + 1) * graph->run_length, rows->shape.dims[0]);
    uint64_t at_once =
        CLAMP(PIECE_BYTES / 4 / (rows->type->size + rows->heap_guess), 1, graph->run_length);
    budgeted double *xs = budget_new(job, 3 * at_once, sizeof(double), error);
    if (!xs)
        return false;
    double *ys = xs + at_once;
    double *extras = ys + at_once;
    g_auto(Loaded) loaded = {0};
    Origin origin = origin_along(graph->labelled, 0);
    for (uint64_t first = run * graph->run_length; first < end; first += at_once) {
        uint64_t count = MIN(end - first, at_once);
        if (!job_check(job, error) ||
            !loaded_read(job, rows, (Range){first, count}, &loaded, error))
            return false;
        for (uint64_t i = 0; !graph->x && i < count; i++)
            xs[i] = (double)(origin.start + (first + i) * origin.step);
        if (graph->x)
            leaf_to_doubles(graph->x, loaded.data.data, rows->type->size, count, xs);
        for (unsigned s = 0; s < graph->series_count; s++) {
            const Leaf *extra = graph->x_end ?: graph->errors[s];
            leaf_to_doubles(graph->series[s], loaded.data.data, rows->type->size, count, ys);
            if (extra)
                leaf_to_doubles(extra, loaded.data.data, rows->type->size, count, extras);
            take(drawing,
                 &(Stretch){run, s, count, xs, ys, graph->errors[s] ? extras : NULL,
                            graph->x_end ? extras : NULL},
                 &outlines[s]);
        }
    }
    return true;
}

static double scaled(const Graph *graph, double value) {
    return graph->picture.is_logarithmic ? log10(value) : value;
}

static void take_outline(const Drawing *drawing, const Stretch *stretch, Outline *outline) {
    Course course = drawing->courses[stretch->run];
    for (size_t i = 0; i < stretch->count; i++) {
        double x = stretch->xs[i];
        double y = stretch->ys[i];
        if (stretch->series == 0)
            follow(&course, (Course){x, x, x, stretch->x_ends ? stretch->x_ends[i] : x,
                                     .has_values = isfinite(x)});
        if (stretch->errors) {
            outline->low = fmin(outline->low, y - fabs(stretch->errors[i]));
            outline->high = fmax(outline->high, y + fabs(stretch->errors[i]));
        }
        extend(outline, (Point){x, scaled(drawing->graph, y)});
    }
    drawing->courses[stretch->run] = course;
}

static bool outline_runs(Job *job, void *context, uint64_t number, Error *error) {
    const Drawing *drawing = context;
    const Graph *graph = drawing->graph;
    for (uint64_t run = number * RUNS_AT_ONCE;
         run < MIN((number + 1) * RUNS_AT_ONCE, graph->run_count); run++) {
        Outline outlines[MOST_SERIES] = {0};
        for (unsigned s = 0; s < graph->series_count; s++)
            outlines[s].low = outlines[s].high = NAN;
        if (!read_run(job, drawing, run, take_outline, outlines, error))
            return false;
        for (unsigned s = 0; s < graph->series_count; s++) {
            const Outline *own = &outlines[s];
            Point in_order[POINTS_IN_RUN] = {
                own->first, own->is_highest_later ? own->lowest : own->highest,
                own->is_highest_later ? own->highest : own->lowest, own->last};
            drawing->bars[s * graph->run_count + run] =
                own->has_points ? (ErrorBar){own->first.x / 2 + own->last.x / 2,
                                             scaled(graph, own->low), scaled(graph, own->high)}
                                : (ErrorBar){NAN, NAN, NAN};
            for (unsigned i = 0; i < POINTS_IN_RUN; i++)
                drawing->points[(s * graph->run_count + run) * POINTS_IN_RUN + i] =
                    own->has_points ? in_order[i] : (Point){NAN, NAN};
        }
    }
    return true;
}

/* Leaves of each run the box around its points, as its top edge and then its bottom edge. A bar has
 * only the top, and a cloud needs the extremes. */
static void keep_boxes(const Drawing *drawing) {
    const Graph *graph = drawing->graph;
    for (uint64_t i = 0; i < graph->series_count * graph->run_count; i++) {
        const Course *course = &drawing->courses[i % graph->run_count];
        Point *points = drawing->points + i * POINTS_IN_RUN;
        double top = fmax(points[1].y, points[2].y);
        double bottom = graph->x_end ? NAN : fmin(points[1].y, points[2].y);
        for (unsigned corner = 0; course->has_values && corner < POINTS_IN_RUN; corner++)
            points[corner] =
                (Point){corner % 2 ? course->most : course->least, corner < 2 ? top : bottom};
    }
}

/* The counts stop at their limit, and so are the same in whichever order the threads come. */
static void take_points(const Drawing *drawing, const Stretch *stretch,
                        Outline *outline G_GNUC_UNUSED) {
    for (size_t i = 0, cell = 0; i < stretch->count; i++) {
        if (!grid_find(&drawing->grids[stretch->series],
                       (Point){stretch->xs[i], scaled(drawing->graph, stretch->ys[i])}, &cell))
            continue;
        _Atomic uint8_t *count = &drawing->clouds[stretch->series][cell];
        uint8_t seen = atomic_load(count);
        while (seen < UINT8_MAX && !atomic_compare_exchange_weak(count, &seen, seen + 1)) {
        }
    }
}

static bool count_run(Job *job, void *context, uint64_t run, Error *error) {
    return read_run(job, context, run, take_points, (Outline[MOST_SERIES]){0}, error);
}

static bool put_cloud(Job *job, Drawing *drawing, Plot *plot, Buffer *out, Error *error) {
    for (unsigned s = 0; s < plot->series_count; s++)
        drawing->grids[s] = plot_grid(plot, s);
    size_t cells = (size_t)drawing->grids->rows * drawing->grids->columns;
    g_auto(Room) text = {0};
    uint64_t marks = plot->series_count * MIN(cells, drawing->graph->picture.array->shape.dims[0]);
    budgeted uint8_t *counts = room_take(job, &text, marks * CELL_BYTES, error)
                                   ? budget_new(job, plot->series_count, cells, error)
                                   : NULL;
    if (!counts)
        return false;
    for (unsigned s = 0; s < plot->series_count; s++) {
        plot->series[s].cloud = counts + s * cells;
        drawing->clouds[s] = (_Atomic uint8_t *)(counts + s * cells);
    }
    if (!scheduler_for_each(job, drawing->graph->run_count, count_run, drawing, error))
        return false;
    plot_put(plot, out);
    return true;
}

static Style style_of(const Drawing *drawing) {
    const Graph *graph = drawing->graph;
    Course whole = {0};
    for (uint64_t run = 0; run < graph->run_count; run++)
        follow(&whole, drawing->courses[run]);
    return graph->x_end                    ? STYLE_BARS
           : !(whole.rises && whole.falls) ? STYLE_LINES
           : graph->run_length == 1        ? STYLE_POINTS
                                           : STYLE_CLOUD;
}

static char *name_of_x(const Graph *graph, const Type *type) {
    return with_units(graph->x_name ?: (graph->x ? graph->x->name : "index"),
                      !type || type->class == TYPE_INSTANT ? NULL
                      : type->class == TYPE_DURATION       ? "s"
                                                           : graph->x_units);
}

bool graph_render(Job *job, const Content *content, uint64_t piece G_GNUC_UNUSED, Buffer *out,
                  Error *error) {
    const Graph *graph = (const Graph *)content;
    uint64_t runs = graph->series_count * graph->run_count;
    budgeted Point *points = budget_new(job, runs * POINTS_IN_RUN, sizeof(Point), error);
    budgeted ErrorBar *bars = points ? budget_new(job, runs, sizeof(ErrorBar), error) : NULL;
    budgeted Course *courses =
        bars ? budget_new(job, graph->run_count, sizeof(Course), error) : NULL;
    g_autofree char *chosen = courses ? picture_subtitle(job, graph->labelled, error) : NULL;
    Drawing drawing = {.graph = graph, .courses = courses, .points = points, .bars = bars};
    if (!chosen || !scheduler_for_each(job, divide_up(graph->run_count, RUNS_AT_ONCE), outline_runs,
                                       &drawing, error))
        return false;
    const Type *x_type = graph->x ? type_resolved(graph->x->type) : NULL;
    g_autofree char *x_name = name_of_x(graph, x_type);
    Plot plot = {.title = graph->picture.title,
                 .x_name = x_name,
                 .instant = x_type && x_type->class == TYPE_INSTANT ? x_type : NULL,
                 .is_logarithmic = graph->picture.is_logarithmic,
                 .range = graph->picture.has_range ? graph->picture.range : NULL,
                 .series_count = graph->series_count,
                 .point_count = graph->run_count * POINTS_IN_RUN,
                 .bar_count = graph->run_count,
                 .style = style_of(&drawing)};
    bool is_cloud = plot.style == STYLE_CLOUD;
    unsigned left_out = graph->left_out;
    for (unsigned s = 0; s < graph->series_count; s++) {
        plot.series[s] =
            (Series){graph->series[s]->name, graph->units[s], points + s * plot.point_count,
                     .bars = graph->errors[s] && !is_cloud ? bars + s * plot.bar_count : NULL};
        left_out += graph->errors[s] && is_cloud;
    }
    const Coordinate *along = coordinate_along(graph->labelled, 0);
    plot.is_profile = graph->x && is_vertical(along) && !is_cloud && graph->series_count == 1 &&
                      !graph->errors[0];
    plot.runs_down = plot.is_profile && along->heading == HEADING_DOWN;
    g_autofree char *subtitle =
        left_out
            ? g_strdup_printf("Columns left out: %u; choose with @fields=. %s", left_out, chosen)
            : g_strdup(chosen);
    plot.subtitle = subtitle;
    if (is_cloud || plot.style == STYLE_BARS)
        keep_boxes(&drawing);
    if (is_cloud)
        return put_cloud(job, &drawing, &plot, out, error);
    plot_put(&plot, out);
    return true;
}
