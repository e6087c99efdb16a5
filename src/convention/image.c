/* What a dataset says of how to draw it: HDF5's image convention, and its units. */
#include "conventions.h"

/* An attribute that cannot be read does not spoil a picture. */
static const char *text_of(Study *study, const Subject *subject, const char *name) {
    const Values *values = study_values(study, subject, name);
    study->has_failed = study->has_failed && is_transient(study->error);
    return values && values_count(values) == 1 ? *study_texts_of(study, values) : NULL;
}

bool subject_describe_picture(Job *job, const Subject *subject, SourceSet *sources, Schema *schema,
                              Error *error) {
    if (subject_is_made(subject))
        return true;
    g_auto(Study) study = {.job = job, .sources = sources, .error = error};
    schema->units = g_strdup(text_of(&study, subject, "units") ?: text_of(&study, subject, "unit"));
    schema->is_grey = g_strcmp0(text_of(&study, subject, "IMAGE_SUBCLASS"), "IMAGE_GRAYSCALE") == 0;
    schema->has_planes =
        g_strcmp0(text_of(&study, subject, "INTERLACE_MODE"), "INTERLACE_PLANE") == 0;
    const Subject *palette = study_referred(&study, subject, "PALETTE");
    if (palette && !is_dataset(palette))
        study.has_failed = !fail(error, EIO, "its palette is no dataset");
    else if (palette)
        schema->palette = shared_ref(study_open(&study, palette));
    schema->palette_fault = study.has_failed ? g_strdup(error->text) : NULL;
    return !study.has_failed || !is_transient(error);
}
