/* What the files of the NeXus convention share. */
#pragma once

#include "../conventions.h"

/* A signal and what labels it. */
typedef struct {
    const Subject *signal;
    Array *array;
    GArray *coordinates; /* which borrow from the study */
} Plot;

/* fields.c */

/* Whether it is an NXdata group, or what canSAS has in its place. */
bool nexus_is_data(Study *study, const Subject *group);
/* The name of the main signal, if the group tells it. */
const char *nexus_signal_name(Study *study, const Subject *group);
/* The texts of an attribute, which may also be one text like `x:y` or `[x, y]`. */
char **nexus_list(Study *study, const Subject *holder, const Subject *group, const char *name);
/* What `axes` names, or NULL. */
char **nexus_axis_names(Study *study, const Subject *signal);
bool nexus_is_main_signal(Study *study, const Subject *field);
/* As study_child(), but a link that leads nowhere is no failure. */
const Subject *nexus_sound_child(Study *study, const Subject *group, const char *name);
/* A signal, an axis or errors mean (stored + offset) * scaling_factor, each with its own. */
Array *nexus_corrected(Study *study, const Subject *field, Array *array);
Array *nexus_open_field(Study *study, const Subject *field, const Slab *needed);

/* numbered.c */

/* Sets the dataset of each axis that has one by the old attribute `axis`. */
void nexus_find_numbered(Study *study, const Subject *group, const Shape *shape,
                         const Subject **found, GArray *others);
/* What `others` gets: a dataset that has the number of an axis, and is not its primary one. */
typedef struct {
    const Subject *values;
    unsigned axis;
} Numbered;

/* axes.c */

void nexus_find_axes(Study *study, Plot *plot);
/* Whether a SWMR writer may be adding to that axis of the signal. */
bool nexus_is_being_written(const Study *study, const Plot *plot, unsigned axis);

/* detector.c */

bool nexus_is_frames(Study *study, const Subject *dataset);
/* Masks the gaps and bad pixels of frames. Other values stay as they are. */
Array *nexus_mask_pixels(Study *study, const Subject *dataset, Array *stored);
