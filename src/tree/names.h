/* The names that links get in the mount. A name depends only on the group, never on what is listed,
 * and is worked out from the few links that could clash with it. */
#pragma once

#include "h5mount/view.h"

/* In the order in which they keep a name that several want. */
typedef enum { RANK_GROUP, RANK_SUFFIXED, RANK_SPECIAL, RANK_BARE, RANK_NONE } Rank;

/* One entry of a group's directory. */
typedef struct {
    const Link *link; /* NULL for the group's own views: its metadata and its table */
    Object *object;   /* NULL if the link dangles */
    ViewKind view;    /* VIEW_BARE for a group or a dangling link */
    char *steps;
} Entry;

void entry_clear(Entry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Entry, entry_clear)

/* Starts an entry, with no view chosen. If the link dangles, `error` says why. False only for a
 * transient failure. */
bool entry_of_link(Job *job, const Listing *listing, const Link *link, Entry *entry, Error *error);
bool entry_is_dataset(const Entry *entry);
/* Whether a name is kept for that view. It may yet be absent for the type. */
bool entry_has_view(const Entry *entry, ViewKind view);

char *entry_name(Job *job, const Listing *listing, const Entry *entry, Error *error);
/* ENOENT if the name is no entry's, nor a selection of one. */
bool entry_of_name(Job *job, const Listing *listing, const char *name, Entry *entry, Error *error);
