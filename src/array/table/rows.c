/* A labelled array as a table: long, with a line for each value, or wide. */
#include "../internal.h"
#include "../sparse/sparse.h"
#include "h5mount/text.h"

/* A coordinate that repeats is printed once, as a category, and its text is then only copied. */
static bool add_coordinate(Job *job, Columns *columns, const Coordinate *coordinate,
                           const Shape *shape, Error *error) {
    bool repeats =
        job && SHORTCUTS && shape_elements(&coordinate->values->shape) < shape_elements(shape);
    g_autoptr(Array) values =
        repeats ? array_categorize(job, coordinate->values, error) : shared_ref(coordinate->values);
    if (!values)
        return fail_within(error, "%s", coordinate->name);
    g_autoptr(Array) column = array_broadcast(values, coordinate->axes, shape);
    columns_add(columns, coordinate->name, column);
    return true;
}

static bool runs_along(const Coordinate *coordinate, unsigned axis) {
    return coordinate_axes(coordinate) >> axis & 1;
}

/* Leaves out those that run along an axis past `shape`. */
static bool add_role(Job *job, Columns *columns, const Labels *labels, Role role,
                     const Shape *shape, Error *error) {
    EACH_COORDINATE (coordinate, labels) {
        if (coordinate->role == role && !runs_along(coordinate, shape->rank) &&
            !add_coordinate(job, columns, coordinate, shape, error))
            return false;
    }
    return true;
}

static bool add_leading(Job *job, Columns *columns, const Labels *labels, const Shape *shape,
                        Error *error) {
    return add_role(job, columns, labels, ROLE_AXIS, shape, error) &&
           add_role(job, columns, labels, ROLE_BEFORE, shape, error);
}

Array *array_as_rows(Job *job, const Array *array, Error *error) {
    const Labels *labels = array->labels;
    if (!labels)
        return shared_ref(array);
    if (labels->sparse)
        return sparse_rows(job, labels, error);
    g_auto(Columns) columns = {0};
    if (!add_leading(job, &columns, labels, &array->shape, error))
        return NULL;
    if (labels->value_name)
        columns_add(&columns, labels->value_name, array);
    for (size_t i = 0; !labels->value_name && i < array->type->member_count; i++) {
        const Member *member = &array->type->members[i];
        columns_add_part(&columns, member->name, array, member->type, member->offset);
    }
    Array *rows = add_role(job, &columns, labels, ROLE_AFTER, &array->shape, error)
                      ? columns_join(&columns, &array->shape, error)
                      : NULL;
    if (!rows)
        return NULL;
    rows->origin_rank = array->origin_rank;
    memcpy(rows->origins, array->origins, sizeof rows->origins);
    return rows;
}

Array *array_of_no_rows(const Array *array, Error *error) {
    g_autoptr(Labels) labels = labels_with_gaps(array->labels, array->labels->value_name);
    g_autoptr(Array) dense = array_with_labels(array, labels, error);
    g_autoptr(Array) rows = dense ? array_as_rows(NULL, dense, error) : NULL;
    return rows && labels->shown && *labels->shown ? array_fields(rows, labels->shown, error)
                                                   : g_steal_pointer(&rows);
}

static bool negate(const void *unused G_GNUC_UNUSED, const Batch *batch,
                   Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++)
        batch->out[i] = !batch->in[i];
    return true;
}

/* What is not present becomes missing. */
static Array *with_blanks(const Array *array, Error *error) {
    Coordinate presence = {0};
    if (!labels_find(array->labels, ROLE_MASK))
        return shared_ref(array);
    if (!labels_presence(array, false, &presence, error))
        return NULL;
    g_autoptr(Array) present = presence.values;
    g_autoptr(Array) absent = array_convert(present, present->type, negate, NULL);
    g_autoptr(Array) spread = array_broadcast(absent, presence.axes, &array->shape);
    Array *blanked = array_mask(array, spread, error);
    return blanked
               ?: fail_null(error, ENOENT,
                            "after a choice by value, @wide needs plain numbers or strings");
}

static Array *labels_across(const Array *array, unsigned axis) {
    EACH_COORDINATE (coordinate, array->labels) {
        if (coordinate->role < ROLE_SIBLING && coordinate->values->shape.rank == 1 &&
            runs_along(coordinate, axis))
            return shared_ref(coordinate->values);
    }
    return array_range(0, 1, array->shape.dims[axis]);
}

Array *array_as_wide(Job *job, const Array *array, Error *error) {
    if (!array->labels || array->labels->shown || array->labels->is_table || array->shape.rank == 0)
        return fail_null(error, ENOENT,
                         "@wide needs a labelled array with an axis; @long makes one");
    Shape shape = array->shape;
    uint64_t count = shape.dims[--shape.rank];
    if (!columns_fit(count, MAX_COLUMNS, error))
        return NULL;
    g_autoptr(Array) across = labels_across(array, shape.rank);
    g_auto(Values) names = {0};
    g_auto(Columns) columns = {0};
    g_autoptr(Array) values = with_blanks(array, error);
    if (!values || !array_load(job, across, &names, error) ||
        !add_leading(job, &columns, array->labels, &shape, error))
        return NULL;
    for (uint64_t i = 0; i < count; i++) {
        g_autofree char *name = values_text_at(&names, i);
        columns_add_part(&columns, name, values, values->type, i * values->type->size);
    }
    return columns_join(&columns, &shape, error);
}
