/* AnnData, from version 0.5, and MuData. A container has the frames `obs` and `var`, and matrices
 * whose axes their indices name. An h5mu file is one, and so is each modality in its `mod`. */
#include "conventions.h"

#define MOST_NESTING 4

static const char *encoding_of(Study *study, const Subject *subject) {
    const char *encoding = study_text(study, subject, "encoding-type");
    return encoding ? encoding : "";
}

static Array *open_nested(Study *study, const Subject *column, unsigned depth) {
    if (depth > MOST_NESTING)
        return study_refuse(study, "its categories are nested too deeply, or refer to themselves");
    const char *encoding = encoding_of(study, column);
    if (is_group(column) && g_str_has_prefix(encoding, "nullable-")) {
        Array *values = study_open_child(study, column, "values");
        Array *mask = study_open_child(study, column, "mask");
        return MAKE(study, array_mask(values, mask, study->error));
    }
    bool is_categorical = is_group(column) && strcmp(encoding, "categorical") == 0;
    const Subject *categories = is_categorical ? study_need(study, column, "categories")
                                               : study_referred(study, column, "categories");
    Array *stored =
        is_categorical ? study_open_child(study, column, "codes") : study_open(study, column);
    Array *labels = categories ? open_nested(study, categories, depth + 1) : NULL;
    return categories ? MAKE(study, array_lookup(study->job, stored, labels, study->error))
                      : stored;
}

static Array *open_column(Study *study, const Subject *column) {
    return open_nested(study, column, 0);
}

static bool is_container(Study *study, const Subject *group) {
    return group && study_has_child(study, group, "obs") && study_has_child(study, group, "var") &&
           (!group->parent || is_named(group->parent, "mod") ||
            strcmp(encoding_of(study, group), "anndata") == 0) &&
           (study_has(study, study_child(study, group, "obs"), "_index") ||
            study_has_child(study, group, "X"));
}

static bool is_old_frame(const Subject *frame) {
    const Type *type = is_dataset(frame) ? frame->object->description.type : NULL;
    return type && type->class == TYPE_COMPOUND && type->member_count > 0 &&
           frame->object->description.shape.rank == 1;
}

static Array *open_index(Study *study, const Subject *frame) {
    if (!is_old_frame(frame))
        return open_column(study, study_need(study, frame, study_text(study, frame, "_index")));
    Array *records = study_open(study, frame);
    return MAKE(study, array_member(records, &records->type->members[0], study->error));
}

static Array *open_frame(Study *study, const Subject *frame) {
    g_auto(Columns) columns = {0};
    const char *index_name = study_text(study, frame, "_index");
    Array *index = open_index(study, frame);
    study_add_column(study, &columns, g_strcmp0(index_name, "_index") == 0 ? "index" : index_name,
                     index);
    for (char **name = study_texts(study, frame, "column-order"); name && *name; name++)
        if (study_wants(study, *name))
            study_add_column(study, &columns, *name,
                             open_column(study, study_need(study, frame, *name)));
    return study_join(study, &columns, index ? index->shape.dims[0] : 0);
}

/* Before version 0.7 a frame is one dataset of records, and its categories lie in `uns`. */
static Array *open_old_frame(Study *study, const Subject *frame) {
    const Array *records = study_open(study, frame);
    g_auto(Columns) columns = {0};
    for (size_t i = 0; records && i < records->type->member_count; i++) {
        const Member *member = &records->type->members[i];
        const Subject *categories =
            member->type->class == TYPE_INTEGER
                ? study_child(study, frame->parent,
                              study_format(study, "uns/%s_categories", member->name))
                : NULL;
        Array *column = MAKE(study, array_member(records, member, study->error));
        if (categories) {
            Array *stored = study_open(study, categories);
            Array *labels = MAKE(study, array_flatten(stored));
            column = MAKE(study, array_lookup(study->job, column, labels, study->error));
        }
        study_add_column(study, &columns, member->name, column);
    }
    return study_join(study, &columns, records ? records->shape.dims[0] : 0);
}

/* The frames whose indices name the two axes of a matrix. Either may be NULL. */
typedef struct {
    const Subject *frames[2];
    const char *names[2];
} Axes;

/* What lies in `obsm` or `varm` has a row for each of a frame's, and columns without names. */
static Axes axes_within(Study *study, const Subject *holder) {
    bool is_obs = is_named(holder, "obsm");
    bool is_old_raw = is_named(holder, "raw.varm");
    const Subject *owner = parent_of(holder);
    if (!(is_obs || is_old_raw || is_named(holder, "varm")) ||
        !is_container(study, is_named(owner, "raw") && !is_obs ? owner->parent : owner))
        return (Axes){{NULL}, {"row", "column"}};
    const char *name = is_obs ? "obs" : "var";
    return (Axes){{study_child(study, owner, is_old_raw ? "raw.var" : name)}, {name, "column"}};
}

static Axes axes_of(Study *study, const Subject *matrix) {
    const Subject *parent = matrix->parent;
    const Subject *above = parent_of(parent);
    const char *paths[2] = {"obs", "var"};
    const Subject *container = NULL;
    if (is_named(parent, "layers")) {
        container = above;
    } else if (is_named(matrix, "X") && is_named(parent, "raw")) {
        container = above;
        paths[1] = "raw/var";
    } else if (is_named(matrix, "X") || is_named(matrix, "raw.X")) {
        container = parent;
        paths[1] = is_named(matrix, "X") ? "var" : "raw.var";
    } else if ((is_named(parent, "obsp") || is_named(parent, "varp")) &&
               is_container(study, above)) {
        const Subject *frame = study_child(study, above, is_named(parent, "obsp") ? "obs" : "var");
        return (Axes){{frame, frame}, {"row", "column"}};
    }
    if (!is_container(study, container))
        return axes_within(study, is_old_frame(matrix) ? matrix : parent);
    return (Axes){
        {study_child(study, container, paths[0]), study_child(study, container, paths[1])},
        {"obs", "var"}};
}

static bool is_key(const Study *study, const char *name) {
    return study->keys && g_ptr_array_find_with_equal_func(study->keys, name, g_str_equal, NULL);
}

static Array *open_frame_column(Study *study, const Subject *frame, const char *name) {
    if (!is_old_frame(frame))
        return open_column(study, study_need(study, frame, name));
    Array *table = open_old_frame(study, frame);
    for (size_t i = 0; table && i < table->type->member_count; i++)
        if (strcmp(table->type->members[i].name, name) == 0)
            return MAKE(study, array_member(table, &table->type->members[i], study->error));
    return NULL;
}

static char **column_names(Study *study, const Subject *frame) {
    if (!is_old_frame(frame))
        return study_texts(study, frame, "column-order");
    const Type *type = frame->object->description.type;
    /* Bounded by the type, which is in memory. */
    char **names = study_own(study, g_new0(char *, type->member_count + 1), g_free);
    for (size_t i = 0; i < type->member_count; i++)
        names[i] = type->members[i].name;
    return names;
}

/* A matrix can be chosen by any column of its frames, of which only those that a step names are
 * opened. */
static Array *with_annotations(Study *study, const Array *matrix, Axes axes) {
    if (!matrix || !study->keys || study->keys->len == 0)
        return (Array *)matrix;
    Labels *labels = study_take(study, labels_copy(matrix->labels));
    g_autoptr(GString) others = g_string_new("");
    for (unsigned axis = 0; axis < 2; axis++)
        for (char **name = column_names(study, axes.frames[axis]); name && *name; name++) {
            const char *full = study_format(study, "%s.%s", axes.names[axis], *name);
            g_string_append_printf(others, "%s%s", others->len > 0 ? ", " : "", full);
            if (is_key(study, full) || is_key(study, *name))
                study_label_axis(
                    study, labels, matrix, axis,
                    (Coordinate){.name = (char *)full,
                                 .role = ROLE_ANNOTATION,
                                 .values = open_frame_column(study, axes.frames[axis], *name)});
        }
    labels->other_names = others->len > 0 ? g_strdup(others->str) : NULL;
    return MAKE(study, array_with_labels(matrix, labels, study->error));
}

static Array *open_dense(Study *study, const Subject *matrix) {
    Axes axes = axes_of(study, matrix);
    Array *array = study_open(study, matrix);
    Labels *labels = study_labels(study, is_old_frame(matrix) ? NULL : "value");
    for (unsigned axis = 0; array && axis < array->shape.rank; axis++) {
        const Subject *frame = axis < 2 ? axes.frames[axis] : NULL;
        study_label_axis(study, labels, array, axis,
                         (Coordinate){.name = axis < 2 ? (char *)axes.names[axis] : NULL,
                                      .values = frame ? open_index(study, frame) : NULL});
    }
    return with_annotations(study, MAKE(study, array_with_labels(array, labels, study->error)),
                            axes);
}

static const char *sparse_format(Study *study, const Subject *group) {
    const char *old = study_text(study, group, "h5sparse_format");
    const char *format = old ? old : encoding_of(study, group);
    return g_str_has_prefix(format, "csr") || g_str_has_prefix(format, "csc") ? format : NULL;
}

static Array *open_sparse(Study *study, const Subject *matrix) {
    Axes axes = axes_of(study, matrix);
    const char *format = sparse_format(study, matrix);
    SparseParts parts = {
        .shape = study_shape(
            study, study_values(study, matrix,
                                study_has(study, matrix, "shape") ? "shape" : "h5sparse_shape")),
        .major = format && g_str_has_prefix(format, "csc"),
        .names = {axes.names[0], axes.names[1]}};
    for (unsigned axis = 0; axis < 2; axis++)
        parts.labels[axis] = axes.frames[axis] ? open_index(study, axes.frames[axis]) : NULL;
    return with_annotations(study, study_sparse(study, matrix, parts), axes);
}

static bool frame_has_others(Study *study, const Subject *frame) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (char **name = study_texts(study, frame, "column-order"); name && *name; name++)
        g_ptr_array_add(known, *name);
    g_ptr_array_add(known, "__categories");
    g_ptr_array_add(known, (char *)study_text(study, frame, "_index"));
    g_ptr_array_add(known, NULL);
    return study_has_others(study, frame, (const char *const *)known->pdata);
}

/* Before version 0.7, `obsm` is one dataset of records, with a field for each of its arrays. */
static bool is_dense(Study *study, const Subject *dataset) {
    unsigned rank = dataset->object->description.shape.rank;
    Axes axes = rank == 2 ? axes_of(study, dataset)
                          : axes_within(study, is_old_frame(dataset) ? dataset : dataset->parent);
    return rank > 0 && axes.frames[0] && !study_has(study, dataset, "DIMENSION_LIST");
}

static bool claim_dataset(Study *study, const Subject *dataset, Meaning *meaning) {
    if (study_has(study, dataset, "categories") && study_has(study, dataset->parent, "_index"))
        meaning->open = open_column;
    else if (is_old_frame(dataset) &&
             (is_named(dataset, "obs") || is_named(dataset, "var") ||
              is_named(dataset, "raw.var")) &&
             is_container(study, dataset->parent))
        meaning->open = open_old_frame;
    else if (is_dense(study, dataset))
        meaning->open = open_dense;
    return meaning->open;
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    if (is_dataset(subject))
        return claim_dataset(study, subject, meaning);
    const char *encoding = encoding_of(study, subject);
    if (strcmp(encoding, "dataframe") == 0) {
        *meaning = (Meaning){.open = open_frame, .has_others = frame_has_others(study, subject)};
    } else if (sparse_format(study, subject)) {
        *meaning =
            (Meaning){.open = open_sparse,
                      .has_others = study_has_others(
                          study, subject, (const char *[]){"data", "indices", "indptr", NULL})};
    } else if (strcmp(encoding, "categorical") == 0 || g_str_has_prefix(encoding, "nullable-")) {
        *meaning = (Meaning){
            .open = open_column,
            .has_others = study_has_others(
                study, subject, (const char *[]){"codes", "categories", "values", "mask", NULL})};
    }
    return meaning->open;
}

const Convention anndata_convention = {"AnnData", .claim = claim};
