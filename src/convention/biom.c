/* BIOM stores its table of observations by samples twice: compressed by the one, and by the other.
 */
#include "conventions.h"

static Array *open_counts(Study *study, const Subject *matrix) {
    const Subject *root = matrix->parent->parent;
    return study_sparse(
        study, matrix,
        (SparseParts){.shape = study_shape(study, study_values(study, root, "shape")),
                      .major = is_named(matrix->parent, "sample"),
                      .names = {"observation", "sample"},
                      .labels = {study_open_child(study, root, "observation/ids"),
                                 study_open_child(study, root, "sample/ids")}});
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    const Subject *axis = subject->parent;
    if (!is_group(subject) || !is_named(subject, "matrix") ||
        !(is_named(axis, "observation") || is_named(axis, "sample")) ||
        !study_has(study, axis->parent, "format-url"))
        return false;
    *meaning = (Meaning){.open = open_counts,
                         .has_others = study_has_others(
                             study, subject, (const char *[]){"data", "indices", "indptr", NULL})};
    return true;
}

const Convention biom_convention = {"BIOM", .claim = claim};
