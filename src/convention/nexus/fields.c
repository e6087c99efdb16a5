/* The fields of an NXdata group: which is which, and how each is scaled. */
#include "nexus.h"

#include <math.h>

/* canSAS fixes the name of the signal for each of its classes of data. */
static const char *scattering_signal(Study *study, const Subject *group) {
    return study_says(study, group, "canSAS_class", "SASdata")                    ? "I"
           : study_says(study, group, "canSAS_class", "SAStransmission_spectrum") ? "T"
                                                                                  : NULL;
}

bool nexus_is_data(Study *study, const Subject *group) {
    return study_says(study, group, "NX_class", "NXdata") || scattering_signal(study, group);
}

const char *nexus_signal_name(Study *study, const Subject *group) {
    return study_text(study, group, "signal") ?: scattering_signal(study, group);
}

char **nexus_list(Study *study, const Subject *holder, const Subject *group, const char *name) {
    char **names = study_texts(study, holder, name);
    if (!names || g_strv_length(names) != 1 || study_has_child(study, group, names[0]))
        return names;
    char **split =
        study_own(study, g_strsplit_set(g_strstrip(g_strdelimit(names[0], "[]", ' ')), ":,", -1),
                  (GDestroyNotify)g_strfreev);
    for (char **item = split; *item; item++)
        g_strstrip(*item);
    return split;
}

char **nexus_axis_names(Study *study, const Subject *signal) {
    const Subject *group = signal->parent;
    return nexus_list(study, study_has(study, group, "axes") ? group : signal, group, "axes");
}

const Subject *nexus_sound_child(Study *study, const Subject *group, const char *name) {
    if (study->has_failed)
        return NULL;
    const Subject *child = study_child(study, group, name);
    study->has_failed = study->has_failed && is_transient(study->error);
    return child;
}

bool nexus_is_main_signal(Study *study, const Subject *field) {
    return (field->name && is_named(field, nexus_signal_name(study, field->parent))) ||
           study_number(study, field, "signal", 0) == 1;
}

/* `NAME_offset` or `NAME_scaling_factor`. The main signal may have it without its name, as older
 * files do, unless the field of that name is the signal itself or one of its axes. */
static const Subject *correction_of(Study *study, const Subject *field, const char *kind) {
    const Subject *found =
        study_child(study, field->parent, study_format(study, "%s_%s", field->name, kind));
    if (!found && nexus_is_main_signal(study, field) && !is_named(field, kind))
        found = study_child(study, field->parent, kind);
    if (!found || !is_dataset(found))
        return NULL;
    char **axes = nexus_is_main_signal(study, field) ? nexus_axis_names(study, field) : NULL;
    char **signals = study_texts(study, field->parent, "auxiliary_signals");
    bool has_other_use =
        study_has(study, found, "axis") || study_has(study, found, "signal") ||
        study_has(study, field->parent, study_format(study, "%s_indices", found->name)) ||
        (axes && g_strv_contains((const char *const *)axes, found->name)) ||
        (signals && g_strv_contains((const char *const *)signals, found->name));
    return has_other_use ? NULL : found;
}

static double number_in(Study *study, const Subject *dataset) {
    const Array *array = study_open(study, dataset);
    const Values *values =
        array && shape_elements(&array->shape) == 1 ? study_load(study, array) : NULL;
    double number = values ? values_number(values, 0) : NAN;
    if (isnan(number))
        study_refuse(study, "%s is not one number", dataset->name);
    return number;
}

Array *nexus_corrected(Study *study, const Subject *field, Array *array) {
    const Subject *offset = correction_of(study, field, "offset");
    const Subject *factor = correction_of(study, field, "scaling_factor");
    Scaling shift = {.factor = 1, .offset = offset ? number_in(study, offset) : 0};
    Scaling stretch = {.factor = factor ? number_in(study, factor) : 1};
    if (shift.offset != 0)
        array = MAKE(study, array_scale(array, &shift, NULL, study->error));
    return stretch.factor != 1 ? MAKE(study, array_scale(array, &stretch, NULL, study->error))
                               : array;
}

Array *nexus_open_field(Study *study, const Subject *field, const Slab *needed) {
    return nexus_corrected(study, field, study_open_part(study, field, needed));
}
