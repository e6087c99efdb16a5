/* The svg view: a table's numeric columns against its first, or one axis against its coordinate.
 *
 * The rows are cut into more runs than the plot is pixels wide. Of each run only the first, lowest,
 * highest and last points are drawn, which looks the same as drawing all and keeps every peak. */
#include "h5mount/labels.h"
#include "h5mount/scheduler.h"
#include "picture.h"
#include "plot.h"

#include <math.h>

#define MOST_RUNS 1600
#define POINTS_IN_RUN 4
#define RUNS_AT_ONCE 16
#define POINT_BYTES 24
#define BYTES_BESIDE_POINTS (32 * KIB)

typedef struct {
    Picture picture;
    GArray *leaves;
    const Leaf *x; /* NULL counts the rows */
    const Leaf *series[MOST_SERIES];
    unsigned series_count, left_out;
    char *x_units;
    uint64_t run_length, run_count;
} Graph;

static void graph_clear(void *self) {
    picture_clear(self);
    g_clear_pointer(&((Graph *)self)->leaves, g_array_unref);
    g_free(((Graph *)self)->x_units);
}

typedef struct {
    const Graph *graph;
    Point *points;
} Drawing;

typedef struct {
    Point first, lowest, highest, last;
    bool is_highest_later, has_points;
} Outline;

static void extend(Outline *outline, const double *xs, const double *ys, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Point point = {xs[i], ys[i]};
        if (!isfinite(point.x) || !isfinite(point.y))
            continue;
        if (!outline->has_points)
            *outline = (Outline){point, point, point, point, false, true};
        if (point.y < outline->lowest.y || point.y > outline->highest.y) {
            outline->is_highest_later = point.y > outline->highest.y;
            *(outline->is_highest_later ? &outline->highest : &outline->lowest) = point;
        }
        outline->last = point;
    }
}

static bool outline_run(Job *job, const Graph *graph, uint64_t run, Outline *outlines,
                        Error *error) {
    const Array *rows = graph->picture.array;
    uint64_t end = MIN((run + 1) * graph->run_length, rows->shape.dims[0]);
    uint64_t at_once =
        CLAMP(PIECE_BYTES / 4 / (rows->type->size + rows->heap_guess), 1, graph->run_length);
    g_autofree double *xs = g_new(double, at_once);
    g_autofree double *ys = g_new(double, at_once);
    g_auto(Loaded) loaded = {0};
    for (uint64_t first = run * graph->run_length; first < end; first += at_once) {
        uint64_t count = MIN(end - first, at_once);
        if (!job_check(job, error) ||
            !loaded_read(job, rows, (Range){first, count}, &loaded, error))
            return false;
        for (uint64_t i = 0; !graph->x && i < count; i++)
            xs[i] = (double)(first + i);
        if (graph->x)
            leaf_to_doubles(graph->x, loaded.data.data, rows->type->size, count, xs);
        for (unsigned s = 0; s < graph->series_count; s++) {
            leaf_to_doubles(graph->series[s], loaded.data.data, rows->type->size, count, ys);
            for (uint64_t i = 0; graph->picture.is_logarithmic && i < count; i++)
                ys[i] = log10(ys[i]);
            extend(&outlines[s], xs, ys, count);
        }
    }
    return true;
}

static bool draw_runs(Job *job, void *context, uint64_t number, Error *error) {
    const Drawing *drawing = context;
    const Graph *graph = drawing->graph;
    for (uint64_t run = number * RUNS_AT_ONCE;
         run < MIN((number + 1) * RUNS_AT_ONCE, graph->run_count); run++) {
        Outline outlines[MOST_SERIES] = {0};
        if (!outline_run(job, graph, run, outlines, error))
            return false;
        for (unsigned s = 0; s < graph->series_count; s++) {
            const Outline *own = &outlines[s];
            Point in_order[POINTS_IN_RUN] = {
                own->first, own->is_highest_later ? own->lowest : own->highest,
                own->is_highest_later ? own->highest : own->lowest, own->last};
            for (unsigned i = 0; i < POINTS_IN_RUN; i++)
                drawing->points[(s * graph->run_count + run) * POINTS_IN_RUN + i] =
                    own->has_points ? in_order[i] : (Point){NAN, NAN};
        }
    }
    return true;
}

static char *with_units(const char *name, const char *units) {
    return units && *units ? g_strdup_printf("%s (%s)", name, units) : g_strdup(name);
}

static bool render(Job *job, const Content *content, uint64_t piece G_GNUC_UNUSED, Buffer *out,
                   Error *error) {
    const Graph *graph = (const Graph *)content;
    g_autofree Point *points =
        g_new(Point, graph->series_count * graph->run_count * POINTS_IN_RUN + 1);
    if (!scheduler_for_each(job, divide_up(graph->run_count, RUNS_AT_ONCE), draw_runs,
                            &(Drawing){graph, points}, error))
        return false;
    g_autoptr(Type) index = type_new_number(NUMBER_U64);
    const Type *x_type = graph->x ? type_resolved(graph->x->type) : index;
    g_autofree char *x_name = with_units(graph->x ? graph->x->name : "index",
                                         x_type->class == TYPE_INSTANT ? NULL : graph->x_units);
    g_autofree char *y_name = with_units(
        graph->series_count == 1 ? graph->series[0]->name : "value", graph->picture.units);
    g_autofree char *title =
        graph->left_out ? g_strdup_printf("%s (%u more columns are left out; choose with @fields=)",
                                          graph->picture.title, graph->left_out)
                        : g_strdup(graph->picture.title);
    Plot plot = {title,
                 x_name,
                 y_name,
                 x_type,
                 graph->picture.is_logarithmic,
                 graph->series_count,
                 {NULL},
                 graph->run_count * POINTS_IN_RUN,
                 points};
    for (unsigned s = 0; s < graph->series_count; s++)
        plot.series_names[s] = graph->series[s]->name;
    plot_put(&plot, out);
    return true;
}

static const Coordinate *coordinate_along(const Array *array) {
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        if (coordinate->role == ROLE_AXIS && coordinate->values->shape.rank == 1)
            return coordinate;
    }
    return NULL;
}

/* A few columns of plain numbers are a table too. Of bins, the lower edge stands for each. */
static Array *as_table(const Array *array, const char *title, Error *error) {
    const Coordinate *coordinate = coordinate_along(array);
    if (array->shape.rank != 1 &&
        (array->shape.rank != 2 || array->labels || array->shape.dims[1] - 1 > MOST_SERIES))
        return fail_null(error, ENOENT,
                         "the svg view needs one axis or a table, and it has %u axes; pick a line "
                         "with a step like @0, or draw two axes as .png",
                         array->shape.rank);
    g_auto(Columns) columns = {0};
    if (coordinate) {
        const Type *type = coordinate->values->type;
        const Member *edge = type->class == TYPE_COMPOUND ? type->members : NULL;
        columns_add_part(&columns, coordinate->name, coordinate->values, edge ? edge->type : NULL,
                         edge ? edge->offset : 0);
    }
    columns_add(&columns, array->type->class == TYPE_COMPOUND ? "" : title, array);
    return coordinate || array->shape.rank == 2
               ? columns_join(&columns, &(Shape){1, {array->shape.dims[0]}}, error)
               : shared_ref(array);
}

static void choose_columns(Graph *graph) {
    const Leaf *leaves = (const Leaf *)graph->leaves->data;
    for (unsigned i = 1; i < graph->leaves->len; i++) {
        bool has_room = graph->series_count < MOST_SERIES;
        if (leaf_is_numeric(&leaves[i]) && has_room)
            graph->series[graph->series_count++] = &leaves[i];
        graph->left_out += leaf_is_numeric(&leaves[i]) && !has_room;
    }
    if (graph->series_count == 0 && leaf_is_numeric(leaves))
        graph->series[graph->series_count++] = leaves;
    else if (leaf_is_numeric(leaves) || type_has_ticks(type_resolved(leaves->type)))
        graph->x = leaves;
}

static Content *svg_open(const Opening *opening, Error *error) {
    static const ContentOps ops = {.render = render};
    const char *title = opening->schema->name;
    g_autoptr(Array) array = array_squeezed(opening->array, 1);
    g_autoptr(Array) table = as_table(array, title, error);
    g_autoptr(Content) content =
        table ? picture_new(sizeof(Graph), graph_clear, &ops, opening, table, 0) : NULL;
    Graph *graph = (Graph *)content;
    if (!graph || !(graph->leaves = leaves_of(table->type, title, MAX_COLUMNS, error)))
        return NULL;
    choose_columns(graph);
    if (graph->series_count == 0)
        return fail_null(error, ENOENT, "the svg view needs numbers");
    graph->x_units =
        graph->x && coordinate_along(array) ? g_strdup(coordinate_along(array)->units) : NULL;
    graph->run_length = MAX(divide_up(table->shape.dims[0], MOST_RUNS), 1);
    graph->run_count = divide_up(table->shape.dims[0], graph->run_length);
    content->size =
        BYTES_BESIDE_POINTS + graph->series_count * graph->run_count * POINTS_IN_RUN * POINT_BYTES;
    return g_steal_pointer(&content);
}

const View svg_view = {
    "svg", ".svg", svg_open, .form = FORM_COMPUTED, .draws = true, .shows_name = true};
