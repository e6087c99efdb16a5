/* An entry is one thing that a name in a subject's directory can stand for: a child or a synthetic
 * name, in one view, perhaps with steps. names.h turns entries into names and back. */
#pragma once

#include "synthetic.h"

typedef enum {
    ENTRY_NONE,
    ENTRY_CHILD,
    ENTRY_DANGLING, /* a child that leads nowhere */
    ENTRY_SYNTHETIC,
} EntryKind;

/* It owns the child and the steps. Zero-initialise. */
typedef struct {
    EntryKind kind;
    Child child;                    /* for ENTRY_CHILD and ENTRY_DANGLING */
    const SyntheticName *synthetic; /* for ENTRY_SYNTHETIC */
    ViewKind view;                  /* VIEW_BARE for a directory or a dangling child */
    char *steps;
} Entry;

void entry_clear(Entry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Entry, entry_clear)

/* These start an entry in the bare view. It is ENTRY_NONE if there is no child of that name. */
bool entry_find_child(Job *job, const Children *children, const char *name, Entry *entry,
                      Error *error);
bool entry_child_at(Job *job, const Children *children, size_t position, Entry *entry,
                    Error *error);
Entry entry_of_synthetic(const SyntheticName *synthetic);

/* The child's name or the synthetic stem, before any escape, mark or suffix. */
const char *entry_stem(const Entry *entry);
/* Whether it is a child that is listed as a file of values. */
bool entry_is_dataset(const Entry *entry);
bool entry_is_directory(const Entry *entry, ViewKind view);
/* Whether a name is kept for that view. The view may yet be absent for the type. */
bool entry_has_view(const Entry *entry, ViewKind view);
bool entry_is_listed(const Entry *entry, unsigned views, ViewKind view);
/* What it shows, as a new reference. It must not dangle. */
Subject *entry_subject(const Job *job, const Entry *entry, const Subject *directory);
