/* StructMetadata, the text in which HDF-EOS5 describes its swaths and grids. */
#pragma once

#include "../study.h"

/* A generous charge for one text in a table, beside its own bytes. */
#define BYTES_IN_ENTRY 64

typedef enum {
    SETTING_PROJECTION,
    SETTING_ORIGIN,
    SETTING_REGISTRATION,
    SETTING_UPPER_LEFT,
    SETTING_LOWER_RIGHT,
    SETTING_COLUMNS,
    SETTING_ROWS,
    SETTING_COUNT,
} Setting;

typedef struct {
    char *path;       /* like `Data Fields/ozone` */
    char *dimensions; /* as dimensions_listed() takes them */
} DeclaredField;

/* What the text says of one swath or grid. */
typedef struct {
    char *settings[SETTING_COUNT]; /* NULL where it has none */
    GArray *fields;                /* of DeclaredField */
} Declaration;

/* That of the swath or grid which is this group, or NULL. The study owns it. `version` gets a key
 * that changes whenever the text may have. */
const Declaration *declaration_of(Study *study, const Subject *group, Key *version);
