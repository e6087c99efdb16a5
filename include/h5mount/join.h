/* `@all` and `@each`: directories that look like one member of another directory, and whose files
 * hold the values of all its members. */
#pragma once

#include "h5mount/subject.h"

typedef enum { JOIN_ALL, JOIN_EACH } JoinKind;

/* The members of a host directory are the HDF5 files beneath it, and those of a group are its
 * subgroups. In a group the result also has values, which join the group's datasets. Only what the
 * job's caller may read takes part. */
Subject *subject_of_join(const Job *job, const Subject *directory, JoinKind kind);
/* What a directory in a join stands for in its members. */
typedef struct {
    Shared shared;
    Subject *directory; /* the one that was asked, in which every name has the same members */
    Subject *first;     /* the directory in the first member that has it, or NULL */
    GArray *children;   /* for each name that any of them lists, the Child of the first that does */
    GPtrArray *prepared; /* While these are held, its children open without a pass through them. */
} JoinedNames;
DEFINE_SHARED(JoinedNames)

/* Unlike a listing, it asks every member. One that cannot be read is passed over, since opening a
 * name tells of it. */
JoinedNames *join_all_names(Job *job, const Subject *directory, SourceSet *sources, Error *error);
/* The child of a directory in a join. `model` is what one member has there, or NULL. */
Subject *subject_in_join(const Subject *directory, const char *name, const Subject *model);
/* Whether the members of a join agree in the units of a column of its table. */
bool join_agrees_in_units(const Schema *schema, const char *column);
/* Joins the tables of the groups that a directory in a join stands for. */
Subject *subject_of_joined_tables(const Subject *directory);
