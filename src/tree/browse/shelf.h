/* A shelf is what one folder lists for those who browse. Each item on it stands for something that
 * an ordinary mount has too, or for a note, or for another shelf:
 *
 *   listed as                          stands for
 *   era.nc/lat.csv                     the ordinary name lat.csv
 *   era.nc/t2m/picture.svg             t2m@0.svg
 *   era.nc/t2m/parts/2020/07/          the shelf of t2m@4368:5112
 *
 * It follows from shapes, chunks and labels alone, and never from what is cached or from a clock.
 */
#pragma once

#include "h5mount/view.h"

/* The work of a text is the greater of the bytes that are decoded and those that are printed from.
 * Measuring this much takes about a second, and no folder has more. */
#define FOLDER_WORK (160 * MIB)

/* What Excel and LibreOffice can hold, beside a header. */
#define SHEET_ROWS (1024 * 1024 - 1)
#define SHEET_COLUMNS 16384

typedef enum {
    ITEM_ORDINARY, /* `text` is its name in an ordinary mount. */
    ITEM_DATASET,  /* The folder of `child` or, if that is NULL, of the group's table. */
    ITEM_VIEW,     /* `text` has the steps, or is NULL. */
    ITEM_PARTS,    /* `text` says which; see parts.h. */
    ITEM_SOURCE,
    ITEM_ABOUT,
    ITEM_ERROR, /* `text` is the cause. */
} ItemKind;

typedef struct {
    ItemKind kind;
    char *name;
    char *text;
    char *child;    /* of the group, if the item shows one */
    ViewKind view;  /* of a file */
    bool owns_name; /* An ordinary mount has that name for the same object. */
} Item;

/* It never changes once it is finished. */
typedef struct {
    Shared shared;
    Subject *subject; /* NULL for a file that does not open */
    Key key;          /* differs for each shelf that is made */
    GArray *items;
    GHashTable *by_name;
    GString *remarks; /* lines for about.txt */
    SourceSet found;  /* the files that it rests on, until it is finished */
    SourceBundle *sources;
} Shelf;
DEFINE_SHARED(Shelf)

Shelf *shelf_new(const Subject *subject);
/* Copies the item's texts. Its name is only a wish until the shelf is finished. */
void shelf_add(Shelf *shelf, Item item);
void shelf_remark(Shelf *shelf, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Makes the names portable, and apart from any that `children`, unless NULL, have otherwise. */
bool shelf_finish(Job *job, Shelf *shelf, const Children *children, Error *error);
/* NULL if it has none of that name. */
const Item *shelf_find(const Shelf *shelf, const char *name);

static inline Item *shelf_at(const Shelf *shelf, uint64_t position) {
    return &g_array_index(shelf->items, Item, position);
}
