/* The svg view: a table's numeric columns against its first, or one axis against its coordinate.
 * Two axes are a figure.
 *
 * The rows are cut into more runs than the plot is pixels wide. Of each run only the first, lowest,
 * highest and last points are drawn, which looks the same as drawing all and keeps every peak. */
#include "h5mount/convention.h"
#include "h5mount/scheduler.h"
#include "image.h"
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
    const Leaf *x;                                         /* NULL stands for the indices */
    const Leaf *series[MOST_SERIES], *errors[MOST_SERIES]; /* A series may have no errors. */
    char *units[MOST_SERIES];
    Array *labelled; /* from which the rows were made */
    unsigned series_count, left_out;
    char *x_units;
    uint64_t run_length, run_count;
} Graph;

static void graph_clear(void *self) {
    picture_clear(self);
    Graph *graph = self;
    g_clear_pointer(&graph->leaves, g_array_unref);
    shared_unref(graph->labelled);
    g_free(graph->x_units);
    for (unsigned s = 0; s < graph->series_count; s++)
        g_free(graph->units[s]);
}

typedef struct {
    const Graph *graph;
    Point *points;
    ErrorBar *bars; /* one for each run of each series */
} Drawing;

typedef struct {
    Point first, lowest, highest, last;
    bool is_highest_later, has_points;
    double low, high; /* how far the errors reach */
} Outline;

static void extend(Outline *outline, const double *xs, const double *ys, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Point point = {xs[i], ys[i]};
        if (!isfinite(point.x) || !isfinite(point.y))
            continue;
        if (!outline->has_points)
            *outline =
                (Outline){point, point, point, point, false, true, outline->low, outline->high};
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
    budgeted double *xs = budget_new(job, 3 * at_once, sizeof(double), error);
    if (!xs)
        return false;
    double *ys = xs + at_once;
    double *errors = ys + at_once;
    g_auto(Loaded) loaded = {0};
    Origin origin = origin_along(graph->labelled, 0);
    for (unsigned s = 0; s < graph->series_count; s++)
        outlines[s].low = outlines[s].high = NAN;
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
            leaf_to_doubles(graph->series[s], loaded.data.data, rows->type->size, count, ys);
            if (graph->errors[s])
                leaf_to_doubles(graph->errors[s], loaded.data.data, rows->type->size, count,
                                errors);
            for (uint64_t i = 0; graph->errors[s] && i < count; i++) {
                outlines[s].low = fmin(outlines[s].low, ys[i] - fabs(errors[i]));
                outlines[s].high = fmax(outlines[s].high, ys[i] + fabs(errors[i]));
            }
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
            bool is_log = graph->picture.is_logarithmic;
            drawing->bars[s * graph->run_count + run] =
                own->has_points ? (ErrorBar){own->first.x / 2 + own->last.x / 2,
                                             is_log ? log10(own->low) : own->low,
                                             is_log ? log10(own->high) : own->high}
                                : (ErrorBar){NAN, NAN, NAN};
            for (unsigned i = 0; i < POINTS_IN_RUN; i++)
                drawing->points[(s * graph->run_count + run) * POINTS_IN_RUN + i] =
                    own->has_points ? in_order[i] : (Point){NAN, NAN};
        }
    }
    return true;
}

static bool render(Job *job, const Content *content, uint64_t piece G_GNUC_UNUSED, Buffer *out,
                   Error *error) {
    const Graph *graph = (const Graph *)content;
    uint64_t runs = graph->series_count * graph->run_count;
    budgeted Point *points = budget_new(job, runs * POINTS_IN_RUN, sizeof(Point), error);
    budgeted ErrorBar *bars = points ? budget_new(job, runs, sizeof(ErrorBar), error) : NULL;
    g_autofree char *chosen = bars ? picture_subtitle(job, graph->labelled, error) : NULL;
    if (!chosen || !scheduler_for_each(job, divide_up(graph->run_count, RUNS_AT_ONCE), draw_runs,
                                       &(Drawing){graph, points, bars}, error))
        return false;
    const Type *x_type = graph->x ? type_resolved(graph->x->type) : NULL;
    const Type *instant = x_type && x_type->class == TYPE_INSTANT ? x_type : NULL;
    g_autofree char *x_name =
        with_units(graph->x ? graph->x->name : "index", instant ? NULL
                                                        : x_type && x_type->class == TYPE_DURATION
                                                            ? "s"
                                                            : graph->x_units);
    g_autofree char *subtitle =
        graph->left_out ? g_strdup_printf("Columns left out: %u; choose with @fields=. %s",
                                          graph->left_out, chosen)
                        : g_strdup(chosen);
    Plot plot = {graph->picture.title,
                 subtitle,
                 x_name,
                 instant,
                 graph->picture.is_logarithmic,
                 graph->picture.has_range ? graph->picture.range : NULL,
                 graph->series_count,
                 .point_count = graph->run_count * POINTS_IN_RUN,
                 .bar_count = graph->run_count};
    for (unsigned s = 0; s < graph->series_count; s++)
        plot.series[s] =
            (Series){graph->series[s]->name, graph->units[s], points + s * plot.point_count,
                     graph->errors[s] ? bars + s * plot.bar_count : NULL};
    plot_put(&plot, out);
    return true;
}

static const Coordinate *errors_of(const Array *array) {
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        if (coordinate->role == ROLE_AFTER && coordinate->values->shape.rank == 1 &&
            array->type->class != TYPE_COMPOUND)
            return coordinate;
    }
    return NULL;
}

/* A few columns of plain numbers are a table too. */
static bool has_line_shape(const Array *array) {
    return array->shape.rank == 1 ||
           (array->shape.rank == 2 && !array->labels && array->shape.dims[1] - 1 <= MOST_SERIES);
}

/* Of bins, the lower edge stands for each. */
static Array *as_table(const Array *array, const char *title, Error *error) {
    const Coordinate *coordinate = coordinate_along(array, 0);
    const Coordinate *errors = errors_of(array);
    if (!has_line_shape(array))
        return fail_null(error, ENOENT,
                         "the svg view needs one or two axes or a table, and it has %u axes; pick "
                         "a line or a plane with a step like @0",
                         array->shape.rank);
    g_auto(Columns) columns = {0};
    if (coordinate) {
        const Type *type = coordinate->values->type;
        const Member *edge = type->class == TYPE_COMPOUND ? type->members : NULL;
        columns_add_part(&columns, coordinate->name, coordinate->values, edge ? edge->type : NULL,
                         edge ? edge->offset : 0);
    }
    columns_add(&columns, array->type->class == TYPE_COMPOUND ? "" : title, array);
    g_autofree char *errors_name = g_strconcat(title, "_errors", NULL);
    if (errors)
        columns_add(&columns, errors_name, errors->values);
    return coordinate || errors || array->shape.rank == 2
               ? columns_join(&columns, &(Shape){1, {array->shape.dims[0]}}, error)
               : shared_ref(array);
}

static bool names_errors_of(const Leaf *leaf, const Leaf *other) {
    static const char *const endings[] = {"_errors", "_error", "_err", "dev", NULL};
    return g_str_has_prefix(leaf->name, other->name) &&
           g_strv_contains(endings, leaf->name + strlen(other->name));
}

/* A column of errors belongs to an earlier one that it is named after. */
static bool take_as_errors(Graph *graph, const Leaf *leaf) {
    for (unsigned s = 0; s < graph->series_count; s++)
        if (names_errors_of(leaf, graph->series[s]))
            return (graph->errors[s] = leaf);
    return false;
}

static void choose_columns(Graph *graph) {
    const Leaf *leaves = (const Leaf *)graph->leaves->data;
    bool is_table = graph->labelled->type->class == TYPE_COMPOUND;
    for (const Leaf *leaf = leaves + 1; leaf < leaves + graph->leaves->len; leaf++) {
        if (!leaf_is_numeric(leaf) || take_as_errors(graph, leaf))
            continue;
        /* The errors of the first column have no place, unless that is drawn itself. */
        if (graph->series_count < MOST_SERIES &&
            !(names_errors_of(leaf, leaves) && (is_table || !coordinate_along(graph->labelled, 0))))
            graph->series[graph->series_count++] = leaf;
        else
            graph->left_out++;
    }
    if (graph->series_count == 0 && leaf_is_numeric(leaves)) {
        graph->series[graph->series_count++] = leaves;
        graph->left_out = 0;
        graph->errors[0] =
            graph->leaves->len > 1 && leaf_is_numeric(leaves + 1) ? leaves + 1 : NULL;
    } else if (leaf_is_numeric(leaves) || type_has_ticks(type_resolved(leaves->type))) {
        graph->x = leaves;
    }
}

static bool find_units(const Opening *opening, Graph *graph, Error *error) {
    const Coordinate *coordinate = coordinate_along(graph->labelled, 0);
    bool has_columns = graph->labelled->type->class == TYPE_COMPOUND;
    graph->x_units = graph->x && coordinate ? g_strdup(coordinate->units) : NULL;
    for (unsigned s = 0; s < graph->series_count; s++) {
        if (has_columns && !subject_column_units(opening->job, opening->subject,
                                                 graph->series[s]->name, &graph->units[s], error))
            return false;
        graph->units[s] = graph->units[s] ? graph->units[s] : g_strdup(graph->picture.units);
    }
    return !graph->x || coordinate || !has_columns ||
           subject_column_units(opening->job, opening->subject, graph->x->name, &graph->x_units,
                                error);
}

static Content *svg_open(const Opening *opening, Error *error) {
    static const ContentOps ops = {.render = render};
    g_autoptr(Array) array = array_squeezed(opening->array, 1);
    const char *name = array->labels && array->labels->value_name ? array->labels->value_name
                                                                  : opening->schema->name;
    if (!has_line_shape(array) && has_image_shape(array, opening->schema))
        return figure_open(opening, error);
    g_autoptr(Array) table = as_table(array, name, error);
    g_autoptr(Content) content =
        table ? picture_new(sizeof(Graph), graph_clear, &ops, opening, table, 0) : NULL;
    Graph *graph = (Graph *)content;
    if (!graph || !(graph->leaves = leaves_of(table->type, name, MAX_COLUMNS, error)))
        return NULL;
    graph->labelled = shared_ref(array);
    choose_columns(graph);
    if (graph->series_count == 0)
        return fail_null(error, ENOENT, "the svg view needs numbers");
    if (!find_units(opening, graph, error))
        return NULL;
    graph->run_length = MAX(divide_up(table->shape.dims[0], MOST_RUNS), 1);
    graph->run_count = divide_up(table->shape.dims[0], graph->run_length);
    content->size =
        BYTES_BESIDE_POINTS + graph->series_count * graph->run_count * POINTS_IN_RUN * POINT_BYTES;
    return g_steal_pointer(&content);
}

const View svg_view = {
    "svg", ".svg", svg_open, .form = FORM_COMPUTED, .draws = true, .shows_name = true};
