/* The count matrices of 10x Genomics' Cell Ranger, versions 2 and 3. Nothing marks them but the
 * names of their parts. They are stored as features by barcodes, in compressed columns. */
#include "conventions.h"

#define MOST_GENOMES 16

static Array *open_counts(Study *study, const Subject *group) {
    Shape stored = study_shape(study, study_load(study, study_open_child(study, group, "shape")));
    const char *symbols =
        study_has_child(study, group, "features") ? "features/name" : "gene_names";
    return study_sparse(study, group,
                        (SparseParts){.shape = {stored.rank, {stored.dims[1], stored.dims[0]}},
                                      .names = {"barcode", "feature"},
                                      .labels = {study_open_child(study, group, "barcodes"),
                                                 study_open_child(study, group, symbols)}});
}

/* Looking into each of thousands of groups would slow their listing down. */
static bool is_in_small_group(Study *study, const Subject *subject) {
    const Listing *listing = MAKE(
        study, listing_for_name(study->job, subject->parent->object, subject->name, study->error));
    return listing && listing->is_whole && listing->count <= MOST_GENOMES;
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    static const char *const parts[] = {"barcodes", "data",  "indices",    "indptr", "shape",
                                        "features", "genes", "gene_names", NULL};
    if (!is_group(subject) || !subject->parent || subject->parent->parent)
        return false;
    /* Version 2 names the group after the genome, and was written with PyTables. */
    if (!is_named(subject, "matrix") && !study_has(study, subject->parent, "filetype") &&
        !study_has(study, subject->parent, "PYTABLES_FORMAT_VERSION") &&
        !is_in_small_group(study, subject))
        return false;
    for (const char *const *part = parts; strcmp(*part, "features") != 0; part++)
        if (!study_has_child(study, subject, *part))
            return false;
    *meaning =
        (Meaning){.open = open_counts, .has_others = study_has_others(study, subject, parts)};
    return true;
}

const Convention tenx_convention = {"10x", .claim = claim};
