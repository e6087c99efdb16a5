/* Selections: the steps that follow an `@` in a name. `steps` is like "0:10@T", or NULL. Every
 * function gives ENOENT if they are malformed or do not fit. */
#pragma once

#include "h5mount/subject.h"

typedef enum {
    FORM_SHOWN,
    FORM_COMPUTED, /* masked and scaled, as they are for a step that computes with them */
    FORM_STORED,   /* the same part of the stored values, whatever a convention makes of them */
} ValueForm;

/* What the steps start from: the subject as it is stored, or as its producer means it. */
Subject *steps_subject(Job *job, const Subject *subject, const char *steps, ValueForm form,
                       Error *error);
/* As subject_open(), but a plain dataset is masked and scaled as the choice says. */
bool subject_open_decoded(Job *job, const Subject *subject, const ColumnChoice *choice,
                          SourceSet *sources, Selection *selection, Error *error);
/* The subject's values after the steps. Adds the files that they rest on to `sources`. Clear the
 * selection whatever the result. With `wants_box`, the members of a join must be of one shape. */
bool steps_select(Job *job, const Subject *subject, const char *steps, ValueForm form,
                  bool wants_box, SourceSet *sources, Selection *selection, Error *error);
/* The same for a caller that needs only the array, of the values that are present. */
Array *steps_apply(Job *job, const Subject *subject, const char *steps, ValueForm form,
                   SourceSet *sources, Error *error);
/* Fails unless the rows that the steps give now would stay as they are if the data grew. */
bool steps_check_growth(Job *job, const Subject *subject, const char *steps, Error *error);
/* Whether a step chooses by the name of an axis. */
bool steps_name_axis(const char *steps);
/* Whether a step puts the subject's name in its result. */
bool steps_show_name(const char *steps);
/* Adds the steps, axes and columns with which a name may go on after its last `@`, each as the
 * whole name. `steps` are those before that `@`. */
void steps_offer(Job *job, const Subject *subject, const char *steps, const char *typed,
                 GPtrArray *offers);
/* Adds to the error that the steps gave the step that one of them may have been meant to be. */
void steps_advise(const char *steps, Error *error);
