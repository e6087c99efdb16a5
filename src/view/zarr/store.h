/* A store is a tree of parts, each of which is a Zarr group or array. It is made in four stages:
 *
 *   gather.c     finds what it has
 *   variables.c  makes arrays of that, with elements.c, attributes.c and grid.c
 *   ledger.c     holds them to what earlier versions have shown
 *   metadata.c   writes the JSON, from which files.c serves it beside the chunks */
#pragma once

#include "../content.h"
#include "h5mount/zarr.h"

#define NO_AXIS (-1)
#define MAX_PARTS 100000

/* How values are stored in a chunk. It owns what it points to. */
typedef struct {
    Array *values;
    char *dtype;
    char *time_units;     /* NULL unless they are instants or durations */
    const char *calendar; /* NULL unless they are instants */
} Encoded;

typedef struct Part Part;
struct Part {
    char *path;
    const char *name;  /* the end of the path */
    Buffer attributes; /* members of a JSON object, each after a comma */
    Range attributes_text,
        own_text; /* of .zattrs, and of .zgroup or .zarray, in the store's text */

    /* These are for a group. */
    GPtrArray *parts;
    GHashTable *dimensions; /* the length of each by its name, plus one */
    Buffer omitted;         /* as `attributes` is */

    /* These are for an array. */
    Array *meant; /* before it is encoded; NULL for a group */
    Encoded encoded;
    GPtrArray *axis_names;
    GPtrArray *coordinate_names; /* of those that label no axis */
    GArray *seams;               /* as in a Schema */
    Buffer fill_value;           /* as JSON, if a _FillValue gives one */
    Key decoding;                /* of the attributes by which a reader takes its numbers */
    Shape chunk;
    int open_axis; /* along which it is likely to grow, or NO_AXIS */
    bool is_coordinate;
    bool is_joined;
    bool has_own_axis_names; /* They are made from its name, for want of labels. */
    bool marks_missing;      /* with a _FillValue of another type, which stays an attribute */
};

struct Store {
    Shared shared;
    Key version;
    GPtrArray *parts; /* which it owns, each after its group */
    GHashTable *by_path;
    GHashTable *omitted_paths; /* with their causes */
    GPtrArray *joins; /* the JoinedNames of its groups, which make the next version quick */
    SourceBundle *sources;
    Buffer text; /* of .zmetadata, which holds that of every other file of metadata */
    Room room;
};

/* parts.c */
Store *store_new(void);
/* `group` is NULL for the store's own. The name gets escapes, and a mark if it is taken. */
Part *part_new(Job *job, Store *store, Part *group, const char *name, Error *error);
/* The part that got that name before any mark, or NULL. */
Part *part_named(const Store *store, const Part *group, const char *name);
void part_omit(Store *store, Part *group, const char *name, const char *cause);
/* The caller frees it. */
char *name_in_store(const char *name);

/* gather.c */
bool store_gather(Job *job, Store *store, const StoreOrigin *origin, SourceSet *sources,
                  Error *error);

/* variables.c: one selection as arrays of a group. */
typedef struct {
    Job *job;
    Store *store;
    Part *group;
    const Selection *selection;
    const Subject *described; /* whose attributes the values have; or NULL */
    bool can_grow;
} Variable;

/* Adds the values, or each column of a table, to `added`. What Zarr cannot hold is omitted. */
bool variable_add_values(const Variable *variable, const char *name, GPtrArray *added,
                         Error *error);
/* Gives those their dimensions and coordinates. */
bool variable_add_labels(const Variable *variable, const GPtrArray *added, bool is_alone,
                         Error *error);
/* Whether values of that type are a table, whose columns each become an array. */
bool is_record(const Type *type);

/* elements.c: ENOENT if Zarr has no type for the values. With `has_only_words`, its producer means
 * every string as text, even one of a fixed size. */
bool values_encode_for_zarr(Job *job, const Array *array, bool has_only_words, Encoded *encoded,
                            Error *error);
void encoded_clear(Encoded *encoded);

/* attributes.c */
typedef enum {
    KEEP_ALL,        /* but for those that have been applied */
    KEEP_BUT_UNITS,  /* the same, where the members of a join have no units in common */
    KEEP_WITH_UNITS, /* only what is still true of a mean */
    KEEP_PLACE,      /* the same of a count */
} Keeping;

/* It fails only if the error is transient. */
bool attributes_take(Job *job, Part *part, const Subject *subject, Keeping keeping, Error *error);
/* Appends a member whose value is a text. */
void attributes_put(Buffer *members, const char *name, const char *text);
/* NULL if it has none that is one text. The caller frees it. It fails only as above. */
bool attribute_text(Job *job, const Subject *subject, const char *name, char **text, Error *error);
/* The dataset of that name in the subject's group or the nearest above, or NULL. Likewise. */
bool find_neighbour(Job *job, const Subject *subject, const char *name, Subject **found,
                    Error *error);

/* grid.c */
/* `stored` is the dataset whose chunks it follows, or NULL. Set the part's open axis, and whether
 * it is joined, first. */
void grid_choose(Part *part, const Subject *stored);

/* ledger.c: a version is made while its ledger is held, so that none can overtake a newer one. */
typedef struct Ledger Ledger;
Ledger *ledger_hold(Job *job, Key name, Error *error);
void ledger_release(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_release)
/* It may replace the grids by those that have been shown. */
bool ledger_admit(Job *job, Ledger *ledger, Store *store, Error *error);
/* The version that was admitted last, or zero. */
Key ledger_latest(const Job *job, Key name);

/* metadata.c */
bool metadata_write(Job *job, Store *store, Error *error);
