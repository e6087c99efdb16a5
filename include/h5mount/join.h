/* `@all` and `@each`: directories that look like one member of another directory, and whose files
 * hold the values of all its members. */
#pragma once

#include "h5mount/subject.h"

typedef enum { JOIN_ALL, JOIN_EACH } JoinKind;

/* The members of a host directory are the HDF5 files beneath it, and those of a group are its
 * subgroups. In a group the result also has values, which join the group's datasets. Only what the
 * job's caller may read takes part. */
Subject *subject_of_join(const Job *job, const Subject *directory, JoinKind kind);
/* Joins the tables of the groups that a directory in a join stands for. */
Subject *subject_of_joined_tables(const Subject *directory);
