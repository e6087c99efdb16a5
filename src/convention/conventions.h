/* What a convention implements. A new one is a file with a Claim, and a row of the table in
 * interpreted.c. It recognises objects and composes the blocks of compose.h and labels.h. */
#pragma once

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

Claim pandas_claim, anndata_claim, tenx_claim, loom_claim, biom_claim, matlab_claim, nwb_claim,
    nexus_claim, odim_claim, netcdf_claim, single_types_claim;

/* The link of a netCDF variable that has the name of a dimension starts with this. */
#define NETCDF_NAMESAKE_PREFIX "_nc4_non_coord_"
/* The variables of a group that share the commonest dimensions, or NULL if it has none. */
Open netcdf_open_table;
/* The same values, with the types that single_types.c knows. */
Array *with_single_types(Study *study, const Subject *dataset, Array *array);
