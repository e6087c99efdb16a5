/* The svg view: a table's numeric columns against its first, or one axis against its coordinate.
 * Two axes are a figure. */
#include "graph.h"
#include "h5mount/convention.h"
#include "image.h"

static void graph_clear(void *self) {
    picture_clear(self);
    Graph *graph = self;
    g_clear_pointer(&graph->leaves, g_array_unref);
    shared_unref(graph->labelled);
    g_free(graph->x_name);
    g_free(graph->x_units);
    for (unsigned s = 0; s < graph->series_count; s++)
        g_free(graph->units[s]);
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

/* An embedding, such as AnnData's UMAP, has names for its rows and none for its few columns. It is
 * plotted as its plain numbers are. */
static bool is_embedding(const Array *array) {
    const Coordinate *rows = coordinate_along(array, 0);
    const Coordinate *columns = coordinate_along(array, 1);
    return array->shape.rank == 2 && array->shape.dims[1] - 1 <= MOST_SERIES && rows && columns &&
           type_is_string(type_resolved(rows->values->type)) &&
           strcmp(columns->name, "column") == 0;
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

/* False unless the rows are still all that @hist made them. */
static bool choose_bins(Graph *graph, const Schema *schema) {
    static const char *const names[] = {"low", "high", "count"};
    const Leaf *leaves = (const Leaf *)graph->leaves->data;
    if (!schema->binned || graph->leaves->len != G_N_ELEMENTS(names))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strcmp(leaves[i].name, names[i]) != 0)
            return false;
    graph->x = leaves;
    graph->x_end = leaves + 1;
    graph->x_name = g_strdup(schema->binned);
    graph->series[graph->series_count++] = leaves + 2;
    return true;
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
    static const ContentOps ops = {.render = graph_render};
    g_autoptr(Array) given = array_squeezed(opening->array, 1);
    g_autoptr(Array) array = is_embedding(given) ? array_without_labels(given) : shared_ref(given);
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
    if (!choose_bins(graph, opening->schema)) {
        choose_columns(graph);
        if (graph->series_count == 0)
            return fail_null(error, ENOENT, "the svg view needs numbers");
        if (!find_units(opening, graph, error))
            return NULL;
    }
    graph_plan(graph);
    return g_steal_pointer(&content);
}

const View svg_view = {
    "svg", ".svg", svg_open, .form = FORM_COMPUTED, .draws = true, .shows_name = true};
