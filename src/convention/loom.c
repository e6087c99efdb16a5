/* Loom: a dense matrix of genes by cells and its layers, named by the attributes of each axis. */
#include "conventions.h"

static const Subject *container_of(const Subject *matrix) {
    return is_named(matrix->parent, "layers") ? parent_of(matrix->parent)
           : is_named(matrix, "matrix")       ? matrix->parent
                                              : NULL;
}

static Array *open_matrix(Study *study, const Subject *matrix) {
    static const struct {
        char *name;
        const char *paths[6];
    } axes[] = {
        {"gene",
         {"row_attrs/Gene", "row_attrs/var_names", "row_attrs/gene_names", "row_attrs/Accession",
          "row_attrs/rownames"}},
        {"cell",
         {"col_attrs/CellID", "col_attrs/obs_names", "col_attrs/cell_names", "col_attrs/colnames"}},
    };
    Array *array = study_open(study, matrix);
    Labels *labels = study_labels(study, "value");
    for (unsigned axis = 0; axis < G_N_ELEMENTS(axes); axis++) {
        const Subject *names = NULL;
        for (const char *const *path = axes[axis].paths; *path && !names; path++)
            names = study_child(study, container_of(matrix), *path);
        study_label_axis(study, labels, array, axis,
                         (Coordinate){.name = axes[axis].name,
                                      .values = names ? study_open(study, names) : NULL});
    }
    return MAKE(study, array_with_labels(array, labels, study->error));
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    const Subject *container = is_dataset(subject) && subject->object->description.shape.rank == 2
                                   ? container_of(subject)
                                   : NULL;
    meaning->open = open_matrix;
    return study_has_child(study, container, "row_attrs") &&
           study_has_child(study, container, "col_attrs");
}

const Convention loom_convention = {"Loom", .claim = claim};
