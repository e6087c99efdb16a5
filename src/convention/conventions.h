/* What a convention implements. A new one is a file with a Convention, and a row of
 * CONVENTIONS. It recognises objects and composes the blocks of compose.h and labels.h. */
#pragma once

#include "h5mount/convention.h"
#include "study.h"

typedef Array *Open(Study *study, const Subject *subject);

/* What an object means. The study owns the texts. It starts zeroed, which is "as it is stored". */
typedef struct {
    Open *open;          /* makes it a file of values, even if it is a group */
    const char *fault;   /* makes it a file that gives EIO, for this reason */
    const char *name;    /* under which it is listed, if that is not the name of its link */
    bool is_hidden;      /* It opens by name, but is not listed. */
    bool has_others;     /* It is a group with `open`, and with children that this leaves out. */
    bool has_other_axes; /* Its values do not have the axes that are stored. */

    /* With `member` it is a directory of these, whatever it is stored as. If it has `open` too,
     * it is listed as a file, and the directory opens by name. */
    const Subject *(*member)(Study *study, const Subject *subject, uint64_t position);
    uint64_t member_count;
    char **member_names; /* NULL numbers them from 1 */
} Meaning;

/* Whether the convention accounts for the subject. Every listed name is asked about, so it should
 * say no after few questions. */
typedef bool Claim(Study *study, const Subject *subject, Meaning *meaning);

typedef struct {
    const char *name;
    Claim *claim;
    /* The rest may be NULL. This masks and scales the stored values of a dataset that it claims,
     * for what is computed from them. It keeps their axes. */
    Array *(*unpack)(Study *study, const Subject *dataset, Array *stored);
    Open *open_table; /* of a group; if it gives NULL, that leaves the plain table */
    bool (*has_table)(Study *study, const Subject *group); /* NULL for every group */
    const char *link_prefix; /* what a link may have before the name that its Meaning gives */
} Convention;

/* The first to claim an object has it. Many producers also attach dimension scales, so netCDF,
 * which takes whatever has those, comes late. */
#define CONVENTIONS(ROW)                                                                           \
    ROW(matlab_convention)                                                                         \
    ROW(pandas_convention)                                                                         \
    ROW(anndata_convention)                                                                        \
    ROW(nwb_convention)                                                                            \
    ROW(nexus_convention)                                                                          \
    ROW(loom_convention)                                                                           \
    ROW(biom_convention)                                                                           \
    ROW(tenx_convention)                                                                           \
    ROW(odim_convention)                                                                           \
    ROW(bag_convention)                                                                            \
    ROW(netcdf_convention)                                                                         \
    ROW(hdfeos_convention)                                                                         \
    ROW(cf_attributes_convention)                                                                  \
    ROW(single_types_convention)                                                                   \
    ROW(ligo_convention)

#define DECLARE_CONVENTION(name) extern const Convention name;
CONVENTIONS(DECLARE_CONVENTION)
extern const Convention *const all_conventions[]; /* and then NULL */

/* The convention that claims a dataset and unpacks it, or NULL. The study fails with its claim. */
const Convention *convention_that_unpacks(Study *study, const Subject *dataset);

/* Whether the dataset stands only for a netCDF dimension, and has no values. */
bool is_bare_dimension(Study *study, const Subject *dataset);
/* Whether a link is to the values of an NWB column with lists, or to where those end. */
bool is_part_of_ragged(Job *job, const Listing *listing, const Link *link, bool *is_part,
                       Error *error);
/* Whether the dataset lies where HDF-EOS5 keeps the fields of a swath or a grid. */
static inline bool is_hdfeos_field(const Subject *dataset) {
    const Subject *fields = parent_of(dataset);
    const Subject *kind = parent_of(parent_of(fields));
    return (is_named(fields, "Data Fields") || is_named(fields, "Geolocation Fields")) &&
           (is_named(kind, "SWATHS") || is_named(kind, "GRIDS"));
}
/* The same values, with the types that single_types.c knows. */
Array *with_single_types(Study *study, const Subject *dataset, Array *array);
