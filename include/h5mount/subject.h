/* A subject is what a name in the mount shows. The tree, views and steps know nothing more about
 * it. Its operations say what it can do, and its kind says how its name is listed:
 *
 *   subject                         kind       open         open_children   listed as
 *   a stored dataset                dataset    yes          no              x.csv
 *   a stored group                  group      no           yes             g/
 *   a committed datatype            datatype   no           no              t.meta.json
 *   values spread over a group      dataset    yes          yes             g.csv, and g/ opens
 *
 * A subject makes its own children, so it may hide or rename the links of a group, or reach them
 * in another way altogether. Whoever wraps the root of a file thereby decides all that the file
 * shows. */
#pragma once

#include "h5mount/selection.h"

typedef struct Subject Subject;
typedef struct Children Children;
typedef struct Question Question;

typedef enum {
    DECODE_NOTHING,
    /* What the dataset marks as missing, and a scale whose meaning is certain. An array with
     * neither stays as it is. */
    DECODE_MARKED,
    DECODE_BY_CF, /* The dataset is taken to follow the CF conventions. */
} Decoding;

/* What a subject made of columns must know before it opens them. */
typedef struct {
    char *const *fields; /* the only columns that are wanted, or NULL */
    GPtrArray *keys;     /* the names that steps choose by, or NULL */
    Decoding decoding;   /* of each column, by its own attributes */
    const Slab *needed;  /* the only part of the stored dataset that will be read, or NULL */
    bool wants_weights;  /* coordinates of ROLE_WEIGHT, if the file has what they need */
    Question *question;  /* for a join, which binds steps to its members; see binding.h. Or NULL. */
} ColumnChoice;

/* Finding a few children by name must not cost as much as listing them all. */
typedef enum { CHILDREN_BY_NAME, CHILDREN_IN_ORDER } ChildrenUse;

/* Each is NULL for a subject that has no such thing. See the functions that call them, below. */
typedef struct {
    bool (*open)(Job *job, const Subject *subject, const ColumnChoice *choice, SourceSet *sources,
                 Selection *selection, Error *error);
    Children *(*open_children)(Job *job, const Subject *subject, ChildrenUse use, Error *error);
} SubjectOps;

/* It never changes once it is made, so it needs no lock. It owns what it points to. */
struct Subject {
    Shared shared;
    const SubjectOps *ops;
    ObjectKind kind;
    Key key; /* differs for each version of the file that holds it */
    /* Only subject/ and convention/ use it. It is NULL for one that we make, like a catalogue. */
    Object *object;

    /* The directory in which it was found, and its name there. Both are NULL for the root of a
     * file. After a soft or external link they are those of the link. */
    Subject *parent;
    char *name;

    SourceFile *file;    /* the file that holds it, whose readers may read it */
    uint64_t number;     /* tells it from others in that file, and is the same in every mount */
    uint32_t link_count; /* how many names it has in that file */

    bool is_table; /* It is the table of its group, and not the group. */
    bool is_join;  /* See join.h. It holds its caller, so it must not be kept for another. */
    /* The rest is for convention.h. */
    bool is_interpreted;
    const char *convention; /* the name of the one that claims it, or NULL */
    bool lists_directory;   /* It is a file of values, and is listed as a directory too. */
    uint64_t part;          /* which element of its object it shows, from 1; or 0 for all */
};
DEFINE_SHARED(Subject)

/* These return a new reference. */

/* Starts a subject of `size` bytes that takes its key, attributes and status from an object.
 * `parent` and `name` may be NULL. `clear` must end with subject_clear(). */
void *subject_new(size_t size, void (*clear)(void *self), const SubjectOps *ops,
                  const Object *object, const Subject *parent, const char *name);
void subject_clear(void *self);
/* An object as it is stored, and as found in a directory. */
Subject *subject_of_member(const Object *object, const Subject *parent, const char *name);
/* Starts a subject that has no object, and takes its file from the directory that it is made of. */
void *subject_new_within(size_t size, void (*clear)(void *self), const SubjectOps *ops,
                         const Subject *directory, const char *name);
/* The root group of a file, as it is stored. If the file is damaged, its object has the fault. */
Subject *subject_of_file(Job *job, const SourceFile *file, Error *error);

/* Whether both show the same thing, perhaps in different versions of its file. */
bool subject_is_same(const Subject *a, const Subject *b);

/* The subject's values. Adds the files that they rest on to `sources`. ENOENT if it has none. */
bool subject_open(Job *job, const Subject *subject, const ColumnChoice *choice, SourceSet *sources,
                  Selection *selection, Error *error);

/* What is stored about it. One that we make has an empty description and no attributes. */
bool subject_is_made(const Subject *subject);
const Description *subject_description(const Subject *subject);
/* Each of these does what its namesake in object.h or array.h does for an object. */
bool subject_check(const Subject *subject, Error *error);
AttributeNames *subject_attribute_names(Job *job, const Subject *subject, Error *error);
Attribute *subject_attribute(Job *job, const Subject *subject, const char *name, Error *error);
bool subject_find_shape(Job *job, const Subject *subject, SourceSet *sources, Shape *shape,
                        Error *error);
bool subject_stored_bytes(Job *job, const Subject *subject, uint64_t *bytes, Error *error);

/* Whether its values are spread over several datasets, and so have no stored form. */
bool subject_is_spread(const Subject *subject);

/* One member of a directory. It owns what it points to. Zero-initialise. */
typedef struct {
    char *name;       /* any text without a slash; NULL if there is no such child */
    Subject *subject; /* NULL if the child leads nowhere */
    /* For a soft link, the names of the children that lead to the same subject, between slashes.
     * They start from the parent or, after a leading slash, from the root of the parent's file. */
    char *alias;
    char *destination; /* where a child that leads nowhere was meant to lead */
    bool is_unlisted;  /* It only opens by name. */
    char *fault;       /* why it does not, unless the destination alone tells that */
} Child;

void child_clear(Child *child);
/* Why a child leads nowhere. The caller frees it. */
char *child_fault(const Child *child);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Child, child_clear)

/* Neither a missing child nor one that leads nowhere is a failure, and a transient error is never
 * passed off as either. */
typedef struct {
    bool (*find)(Job *job, const Children *children, const char *name, Child *child, Error *error);
    /* Only for CHILDREN_IN_ORDER. */
    bool (*at)(Job *job, const Children *children, size_t position, Child *child, Error *error);
    /* Adds to `names`, which frees them. It may take as long as a listing: it is needed only for
     * names that are too long for Linux. */
    bool (*names_starting)(Job *job, const Children *children, const char *start, GPtrArray *names,
                           Error *error);
} ChildrenOps;

/* The children of one version of a subject. They never change. */
struct Children {
    Shared shared;
    const ChildrenOps *ops;
    Subject *parent;
    size_t count; /* only for CHILDREN_IN_ORDER */
};
DEFINE_SHARED(Children)

bool subject_has_children(const Subject *subject);
/* Whether it is a stored group that is quick to list. To ask is quick for any group. */
bool subject_has_few_links(Job *job, const Subject *subject);
/* ENOENT if it is no directory. */
Children *subject_open_children(Job *job, const Subject *subject, ChildrenUse use, Error *error);

/* The links of the subject's object as they are stored, whatever children the subject has. */
Children *subject_open_links(Job *job, const Subject *group, ChildrenUse use, Error *error);
