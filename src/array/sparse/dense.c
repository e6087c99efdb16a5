/* A sparse matrix, read as a dense one. */
#include "sparse.h"

#include "../internal.h"

typedef struct {
    const SparseParts *parts;
    const Access *access;
} Scatter;

static bool scatter(void *context, const Found *found, Error *error) {
    const Scatter *to = context;
    size_t size = to->parts->values->type->size;
    for (size_t i = 0; i < found->count; i++)
        if (!sparse_place(to->parts, to->access, found->majors[i], found->minors[i],
                          found->values + found->offsets[i] * size, error))
            return false;
    return true;
}

static bool read_dense(const Array *array, const Access *access, Error *error) {
    const Sparse *sparse = (const Sparse *)array;
    if (!access->out)
        return true;
    if (sparse_is_read_across(sparse, access)) {
        access_fill(array, access, &(Description){0});
        if (sparse_read_across(sparse, access, error))
            return true;
        if (is_transient(error))
            return false;
    }
    access_fill(array, access, &(Description){0});
    return sparse_scan(access->job, &sparse->parts, access->want.axes[sparse->parts.major],
                       (IndexSet){access->want.axes[!sparse->parts.major], NULL}, true, scatter,
                       &(Scatter){&sparse->parts, access}, error);
}

/* Nearly all indices are stored as int32, and a scan is much quicker if they stay so. */

static bool parts_fit(const SparseParts *parts, Error *error) {
    if (parts->values->shape.rank != 1 || parts->indices->shape.rank != 1 ||
        parts->starts->shape.rank != 1 || parts->values->type->variable)
        return fail_on_lie(error, "the parts of a sparse matrix must be lists of numbers");
    if (parts->values->shape.dims[0] != parts->indices->shape.dims[0])
        return fail_on_lie(error, "it has not as many indices as values");
    if (saturating_multiply(shape_elements(&parts->shape), parts->values->type->size) >
        MAX_ELEMENTS)
        return fail_on_lie(error, "its shape is past the limit on the size of a dataset");
    return parts->starts->shape.dims[0] == parts->shape.dims[parts->major] + 1 ||
           fail_on_lie(error, "its shape does not match the number of its offsets");
}

Array *array_sparse(const SparseParts *parts, Error *error) {
    static atomic_uint_least64_t matrix_count;
    if (!parts_fit(parts, error))
        return NULL;
    g_autoptr(Array) array =
        array_new(sizeof(Sparse), array_clear, parts->values->type, &parts->shape);
    SparseParts *own = &((Sparse *)array)->parts;
    *own = *parts;
    array_keep(array, parts->values);
    /* Nearly all indices are stored as int32, and a scan is much quicker if they stay so. */
    own->indices = is_native(parts->indices->type, NUMBER_I32)
                       ? array_keep(array, parts->indices)
                       : array_own(array, array_as_integers(parts->indices, error), shared_unref);
    own->starts = array_own(array, array_as_integers(parts->starts, error), shared_unref);
    if (!own->indices || !own->starts)
        return NULL;
    ((Sparse *)array)->serial = ++matrix_count;
    array->read = read_dense;
    array->grain[!parts->major] = MAX(parts->shape.dims[!parts->major], 1);
    g_autoptr(Labels) labels = labels_new("value");
    labels->sparse = shared_ref(array);
    for (unsigned axis = 0; axis < 2; axis++) {
        g_autoptr(Array) indices = array_range(0, 1, parts->shape.dims[axis]);
        own->labels[axis] = array_keep(array, parts->labels[axis] ?: indices);
        if (own->labels[axis]->shape.rank != 1)
            return fail_null_on_lie(error, "the names of its axis %s are not a list",
                                    parts->names[axis]);
        labels_add(labels, &(Coordinate){.name = (char *)parts->names[axis],
                                         .values = own->labels[axis],
                                         .axes = {(int)axis}});
        labels_add(labels, &(Coordinate){.name = "",
                                         .role = ROLE_PICK,
                                         .values = indices,
                                         .axes = {(int)axis},
                                         .stored_axis = axis});
    }
    return array_with_labels(array, labels, error);
}
