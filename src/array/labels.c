/* The labels of an array, and how they follow it through a selection. */
#include "h5mount/labels.h"

#include "internal.h"

static void coordinate_clear(void *self) {
    Coordinate *coordinate = self;
    g_free(coordinate->name);
    g_free(coordinate->units);
    g_free(coordinate->column);
    shared_unref((void *)coordinate->test_context);
    shared_unref(coordinate->values);
}

static void labels_clear(void *self) {
    Labels *labels = self;
    g_free(labels->value_name);
    g_free(labels->other_names);
    g_strfreev(labels->shown);
    g_array_unref(labels->coordinates);
    shared_unref(labels->sparse);
}

Labels *labels_new(const char *value_name) {
    Labels *labels = shared_new(sizeof *labels, labels_clear);
    labels->value_name = g_strdup(value_name);
    labels->coordinates = g_array_new(false, false, sizeof(Coordinate));
    g_array_set_clear_func(labels->coordinates, coordinate_clear);
    return labels;
}

void labels_add(Labels *labels, const Coordinate *coordinate) {
    Coordinate own = *coordinate;
    own.name = g_strdup(own.name);
    own.units = g_strdup(own.units);
    own.column = g_strdup(own.column);
    own.values = shared_ref(own.values);
    shared_ref(own.test_context);
    labels->shared.bytes += own.values->shared.bytes;
    g_array_append_val(labels->coordinates, own);
}

Labels *labels_without(const Labels *labels, uint64_t roles) {
    Labels *copy = labels_new(labels->value_name);
    copy->other_names = g_strdup(labels->other_names);
    copy->shown = g_strdupv(labels->shown);
    copy->is_plain = labels->is_plain;
    copy->is_table = labels->is_table;
    copy->sparse = roles >> ROLE_PICK & 1 ? NULL : shared_ref(labels->sparse);
    EACH_COORDINATE (coordinate, labels)
        if (!(roles >> coordinate->role & 1))
            labels_add(copy, coordinate);
    return copy;
}

Labels *labels_copy(const Labels *labels) {
    return labels_without(labels, 0);
}

Labels *labels_with_gaps(const Labels *labels, const char *value_name) {
    Labels *copy = labels_without(labels, 1 << ROLE_PICK | 1 << ROLE_GAPS);
    g_free(copy->value_name);
    copy->value_name = g_strdup(value_name);
    return copy;
}

const Coordinate *labels_find(const Labels *labels, Role role) {
    EACH_COORDINATE (coordinate, labels)
        if (coordinate->role == role)
            return coordinate;
    return NULL;
}

Labels *labels_in_role(const Labels *labels, Role role) {
    return labels ? labels_without(labels, ~(UINT64_C(1) << role)) : labels_new(NULL);
}

const Coordinate *axis_labels(const Array *array, unsigned axis) {
    EACH_COORDINATE (own, array->labels)
        if ((own->role == ROLE_AXIS || own->role == ROLE_KEY) && !own->is_scattered &&
            own->values->shape.rank == 1 && own->axes[0] == (int)axis)
            return own;
    return NULL;
}

uint64_t coordinate_axes(const Coordinate *coordinate) {
    uint64_t axes = 0;
    for (unsigned i = 0; i < coordinate->values->shape.rank; i++)
        axes |= UINT64_C(1) << coordinate->axes[i];
    return axes;
}

bool coordinate_read(Job *job, const Coordinate *coordinate, const Slab *box, Values *values,
                     Error *error) {
    const Array *array = coordinate->values;
    Access access;
    access_whole(job, &access, array);
    access.want.rank = array->shape.rank;
    for (unsigned axis = 0; axis < array->shape.rank; axis++)
        access.want.axes[axis] = box->axes[coordinate->axes[axis]];
    *values = (Values){.type = type_ref(array->type), .shape = slab_shape(&access.want)};
    uint8_t *out = buffer_reserve(&values->data, values_count(values) * array->type->size);
    return array_read_packed(array, &access, out, &values->heap, error);
}

bool coordinates_zip(const Labels *some, const Shape *shape, Coordinate *zipped, Error *error) {
    uint64_t used = 0;
    EACH_COORDINATE (coordinate, some)
        used |= coordinate_axes(coordinate);
    Shape own = {0};
    int places[MAX_RANK];
    for (unsigned axis = 0; axis < shape->rank; axis++)
        if (used >> axis & 1) {
            zipped->axes[places[axis] = (int)own.rank] = (int)axis;
            own.dims[own.rank++] = shape->dims[axis];
        }
    g_auto(Columns) columns = {0};
    EACH_COORDINATE (coordinate, some) {
        int axes[MAX_RANK];
        for (unsigned axis = 0; axis < coordinate->values->shape.rank; axis++)
            axes[axis] = places[coordinate->axes[axis]];
        g_autoptr(Array) spread = array_broadcast(coordinate->values, axes, &own);
        columns_add(&columns, coordinate->name, spread);
    }
    return (zipped->values = columns_join(&columns, &own, error));
}

static void add_origin(Labels *labels, const char *name, Origin origin, const Shape *shape) {
    g_autoptr(Array) indices =
        array_range(origin.start, origin.step, origin.axis < 0 ? 1 : shape->dims[origin.axis]);
    g_autoptr(Array) values =
        origin.axis < 0 ? array_narrow(indices, 0, (Span){0, 1, 1}, false) : shared_ref(indices);
    labels_add(labels,
               &(Coordinate){.name = (char *)name, .values = values, .axes = {origin.axis}});
}

static char *index_name(unsigned axis, unsigned rank) {
    return rank > 1 ? g_strdup_printf("index%u", axis) : g_strdup("index");
}

void labels_add_index(Labels *labels, const char *name, const Shape *shape, unsigned axis) {
    g_autofree char *own_name = name ? g_strdup(name) : index_name(axis, shape->rank);
    add_origin(labels, own_name, (Origin){(int)axis, 0, 1}, shape);
}

static Array *attach(Array *array, Labels *labels) {
    shared_unref(array->labels);
    array->labels = labels;
    array->shared.bytes += labels ? labels->shared.bytes : 0;
    return array;
}

Array *array_with_labels(const Array *array, const Labels *labels, Error *error) {
    EACH_COORDINATE (coordinate, labels) {
        for (unsigned axis = 0; axis < coordinate->values->shape.rank; axis++) {
            unsigned along = (unsigned)coordinate->axes[axis];
            if (along >= array->shape.rank ||
                coordinate->values->shape.dims[axis] != array->shape.dims[along])
                return fail_null_on_lie(error, "%s differs in length from the axis that it labels",
                                        coordinate->name);
        }
    }
    return attach(array_alias(array), shared_ref(labels));
}

Array *array_without_labels(const Array *array) {
    return attach(array_alias(array), NULL);
}

bool array_is_table(const Array *array) {
    return array->labels ? array->labels->is_table
                         : array->shape.rank <= 1 && array->type->class == TYPE_COMPOUND;
}

Array *array_with_indices(const Array *array, Error *error) {
    if (array->origin_rank < array->shape.rank)
        return fail_null(error, ENOENT, "after a choice by label, the indices are not known");
    Labels *labels = labels_new("value");
    for (unsigned axis = 0; axis < array->origin_rank; axis++) {
        g_autofree char *name = index_name(axis, array->origin_rank);
        add_origin(labels, name, array->origins[axis], &array->shape);
    }
    EACH_COORDINATE (verdict, array->labels)
        labels_add(labels, verdict);
    return attach(array_alias(array), labels);
}

/* Replaces the values of a coordinate, which it owns, and says which axes they now run along. */
typedef void Follow(Coordinate *coordinate, const void *context);

static Array *with_labels_of(const Array *before, Array *after, Follow *follow,
                             const void *context) {
    if (!before->labels)
        return after;
    Labels *labels = labels_copy(before->labels);
    EACH_COORDINATE (coordinate, labels)
        follow(coordinate, context);
    return attach(after, labels);
}

static void replace_values(Coordinate *coordinate, Array *values) {
    shared_unref(coordinate->values);
    coordinate->values = values;
}

typedef struct {
    const Slab *slab;
    const bool *keep;
} Slicing;

static void follow_slice(Coordinate *coordinate, const void *context) {
    const Slicing *slicing = context;
    Slab slab = {.rank = coordinate->values->shape.rank};
    bool keep[MAX_RANK];
    for (unsigned axis = 0, kept = 0; axis < slab.rank; axis++) {
        int along = coordinate->axes[axis];
        slab.axes[axis] = slicing->slab->axes[along];
        keep[axis] = slicing->keep[along];
        int kept_before = 0;
        for (int earlier = 0; earlier < along; earlier++)
            kept_before += slicing->keep[earlier];
        if (keep[axis])
            coordinate->axes[kept++] = kept_before;
    }
    replace_values(coordinate, array_slice(coordinate->values, &slab, keep));
}

Array *labelled_slice(const Array *array, const Slab *slab, const bool *keep) {
    return with_labels_of(array, array_slice(array, slab, keep), follow_slice,
                          &(Slicing){slab, keep});
}

Array *labelled_pick(const Array *array, unsigned axis, uint64_t index) {
    Slab slab;
    bool keep[MAX_RANK];
    slab_whole(&slab, &array->shape);
    slab.axes[axis] = (Span){index, 1, 1};
    for (unsigned i = 0; i < MAX_RANK; i++)
        keep[i] = i != axis;
    return labelled_slice(array, &slab, keep);
}

static void follow_transpose(Coordinate *coordinate, const void *shape) {
    for (unsigned axis = 0; axis < coordinate->values->shape.rank; axis++)
        coordinate->axes[axis] = (int)((const Shape *)shape)->rank - 1 - coordinate->axes[axis];
}

static void reverse_role(GArray *list, Role role) {
    Coordinate *coordinates = (Coordinate *)list->data;
    for (int low = 0, high = (int)list->len - 1; low < high;) {
        if (coordinates[low].role != role) {
            low++;
        } else if (coordinates[high].role != role) {
            high--;
        } else {
            Coordinate swapped = coordinates[low];
            coordinates[low++] = coordinates[high];
            coordinates[high--] = swapped;
        }
    }
}

Array *labelled_transpose(const Array *array) {
    Array *result = with_labels_of(array, array_transpose(array), follow_transpose, &array->shape);
    if (result->labels) {
        reverse_role(result->labels->coordinates, ROLE_AXIS);
        reverse_role(result->labels->coordinates, ROLE_PICK);
    }
    return result;
}

/* With neither runs nor counted rows, it reverses the axis. */
typedef struct {
    unsigned axis;
    GArray *runs;
    const Counted *counted;
} Picking;

static Array *pick_along(const Array *array, unsigned axis, const Picking *picking) {
    return picking->runs      ? array_take(array, axis, picking->runs)
           : picking->counted ? array_sift(array, axis, picking->counted)
                              : array_reverse(array, axis);
}

static void follow_pick(Coordinate *coordinate, const void *context) {
    const Picking *picking = context;
    for (unsigned axis = 0; axis < coordinate->values->shape.rank; axis++)
        if (coordinate->axes[axis] == (int)picking->axis)
            replace_values(coordinate, pick_along(coordinate->values, axis, picking));
}

static Array *labelled_by(const Array *array, Picking picking) {
    return with_labels_of(array, pick_along(array, picking.axis, &picking), follow_pick, &picking);
}

Array *labelled_take(const Array *array, unsigned axis, GArray *runs) {
    return labelled_by(array, (Picking){.axis = axis, .runs = runs});
}

Array *labelled_sift(const Array *array, unsigned axis, const Counted *counted) {
    return labelled_by(array, (Picking){.axis = axis, .counted = counted});
}

Array *labelled_reverse(const Array *array, unsigned axis) {
    return labelled_by(array, (Picking){.axis = axis});
}

typedef struct {
    const Shape *shape;
    int first, count;
} Merging;

/* A coordinate along any of the merged axes is first spread over all of them. It then no longer
 * stands for an axis, since its values repeat. */
static void follow_merge(Coordinate *coordinate, const void *context) {
    const Merging *merging = context;
    unsigned rank = coordinate->values->shape.rank;
    Shape spread = {.rank = (unsigned)merging->count};
    memcpy(spread.dims, merging->shape->dims + merging->first, spread.rank * sizeof(uint64_t));
    int places[MAX_RANK];
    int axes[MAX_RANK + 1] = {merging->first};
    for (unsigned axis = 0; axis < rank; axis++) {
        int *along = &coordinate->axes[axis];
        places[axis] = *along - merging->first;
        if (places[axis] >= 0 && places[axis] < merging->count)
            continue;
        places[axis] = (int)spread.rank;
        spread.dims[spread.rank++] = coordinate->values->shape.dims[axis];
        *along -= *along >= merging->first ? merging->count - 1 : 0;
        axes[(int)spread.rank - merging->count] = *along;
    }
    if (spread.rank == rank + (unsigned)merging->count)
        return;
    g_autoptr(Array) values = array_broadcast(coordinate->values, places, &spread);
    replace_values(coordinate, array_merge_axes(values, 0, (unsigned)merging->count));
    memcpy(coordinate->axes, axes, sizeof coordinate->axes);
    coordinate->is_scattered = true;
}

Array *labelled_merge(const Array *array, unsigned first, unsigned count) {
    return count == 1 ? shared_ref(array)
                      : with_labels_of(array, array_merge_axes(array, first, count), follow_merge,
                                       &(Merging){&array->shape, (int)first, (int)count});
}
