/* A sparse matrix, read as a dense one. */
#include "sparse.h"

#include "internal.h"

static void sparse_clear(void *self) {
    SparseParts *parts = &((Sparse *)self)->parts;
    array_clear(self);
    shared_unref(parts->values);
    shared_unref(parts->indices);
    shared_unref(parts->starts);
    shared_unref(parts->labels[0]);
    shared_unref(parts->labels[1]);
}

bool sparse_read_starts(Job *job, const SparseParts *parts, uint64_t first, uint64_t count,
                        uint64_t *starts, Error *error) {
    if (!job_check(job, error) ||
        !array_read_range(job, parts->starts, first, count + 1, (uint8_t *)starts, NULL, error))
        return false;
    for (uint64_t i = 0; i < count; i++)
        if (starts[i + 1] < starts[i] || starts[i + 1] > parts->values->shape.dims[0])
            return fail_on_lie(error,
                               "its offsets go backwards or past the end of its entries, at number "
                               "%" G_GUINT64_FORMAT,
                               first + i + 1);
    return first > 0 || starts[0] == 0 || fail_on_lie(error, "its offsets do not start at 0");
}

bool sparse_read_indices(Job *job, const SparseParts *parts, uint64_t first, uint64_t count,
                         uint64_t *indices, Error *error) {
    if (!job_check(job, error) ||
        !array_read_range(job, parts->indices, first, count, (uint8_t *)indices, NULL, error))
        return false;
    uint64_t most = 0;
    for (uint64_t i = 0; i < count; i++)
        most = MAX(most, indices[i]);
    return count == 0 || most < parts->shape.dims[!parts->major] ||
           fail_on_lie(error, "the index %" G_GINT64_FORMAT " is outside its shape", (int64_t)most);
}

/* Some entries that follow one another. Their values are read only if one is wanted. */
typedef struct {
    Span held;
    Buffer indices, values;
    bool has_values;
} Window;

static void window_clear(Window *window) {
    buffer_clear(&window->indices);
    buffer_clear(&window->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Window, window_clear)

static bool is_zero(const uint8_t *value, size_t size) {
    return value[0] == 0 && memcmp(value, value + 1, size - 1) == 0;
}

/* Puts the entries from `starts[0]` up to `starts[1]` into one line. None past `last` is needed. */
static bool scatter(const SparseParts *parts, const Access *access, const uint64_t *starts,
                    uint64_t last, Window *window, uint8_t *line, Error *error) {
    Span minor = access->want.axes[!parts->major];
    size_t size = parts->values->type->size;
    for (uint64_t entry = starts[0]; entry < starts[1]; entry++) {
        Span *held = &window->held;
        if (entry - held->start >= held->count) {
            *held = (Span){entry, 1, MIN(last - entry, ENTRIES_AT_ONCE)};
            window->has_values = false;
            if (!sparse_read_indices(
                    access->job, parts, entry, held->count,
                    (uint64_t *)buffer_reserve(&window->indices, held->count * sizeof entry),
                    error))
                return false;
        }
        uint64_t place =
            ((const uint64_t *)window->indices.data)[entry - held->start] - minor.start;
        if (place > span_last(minor) - minor.start || place % minor.step != 0)
            continue;
        if (!window->has_values &&
            !array_read_range(access->job, parts->values, held->start, held->count,
                              buffer_reserve(&window->values, held->count * size), NULL, error))
            return false;
        window->has_values = true;
        uint8_t *out = line + place / minor.step * access->strides[!parts->major];
        if (!is_zero(out, size))
            return fail_on_lie(error, "it has two entries for one place");
        memcpy(out, window->values.data + (entry - held->start) * size, size);
    }
    return true;
}

static bool read_dense(const Array *array, const Access *access, Error *error) {
    const SparseParts *parts = &((const Sparse *)array)->parts;
    Span major = access->want.axes[parts->major];
    if (!access->out)
        return true;
    access_fill(array, access, &(Description){0});
    uint64_t at_once = major.step == 1 ? MIN(major.count, ENTRIES_AT_ONCE) : 1;
    g_autofree uint64_t *starts = g_new(uint64_t, at_once + 1);
    g_auto(Window) window = {0};
    for (uint64_t done = 0; done < major.count; done += at_once) {
        uint64_t count = MIN(major.count - done, at_once);
        if (!sparse_read_starts(access->job, parts, major.start + done * major.step, count, starts,
                                error))
            return false;
        for (uint64_t i = 0; i < count; i++)
            if (!scatter(parts, access, starts + i, starts[count], &window,
                         access->out + (done + i) * access->strides[parts->major], error))
                return false;
    }
    return true;
}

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
    if (!parts_fit(parts, error))
        return NULL;
    g_autoptr(Array) array =
        array_new(sizeof(Sparse), sparse_clear, parts->values->type, &parts->shape);
    SparseParts *own = &((Sparse *)array)->parts;
    *own = (SparseParts){shared_ref(parts->values),
                         array_as_integers(parts->indices, error),
                         array_as_integers(parts->starts, error),
                         parts->shape,
                         parts->major,
                         {parts->names[0], parts->names[1]},
                         {NULL}};
    if (!own->indices || !own->starts)
        return NULL;
    array->read = read_dense;
    array->grain[!parts->major] = MAX(parts->shape.dims[!parts->major], 1);
    g_autoptr(Labels) labels = labels_new("value");
    labels->sparse = shared_ref(array);
    for (unsigned axis = 0; axis < 2; axis++) {
        g_autoptr(Array) indices = array_range(0, 1, parts->shape.dims[axis]);
        own->labels[axis] = shared_ref(parts->labels[axis] ? parts->labels[axis] : indices);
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
