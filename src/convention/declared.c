/* What producers declare of their values that a text has no use for, and a typed view has. */
#include "conventions.h"

static bool is_by(const Subject *subject, const char *convention) {
    return subject && g_strcmp0(subject->convention, convention) == 0;
}

/* A plain column of an AnnData frame is claimed by nothing, so its frame has to tell. */
bool subject_means_nan_as_missing(const Subject *subject) {
    return is_by(subject, "pandas") || is_by(subject, "AnnData") ||
           is_by(subject->parent, "AnnData");
}

/* The other columns of a variable are its coordinates, which lie beside it. */
static const Subject *dataset_of_column(Study *study, const Subject *subject, const char *column) {
    if (!is_group(subject) && (!subject->convention || g_strcmp0(subject->name, column) == 0))
        return subject;
    const Subject *group = is_group(subject) ? subject : subject->parent;
    return group ? study_child(study, group, column) : NULL;
}

bool subject_column_encoding(Job *job, const Subject *subject, const char *column, const Type *type,
                             char **encoding, Error *error) {
    g_auto(SourceSet) sources = {0};
    g_auto(Study) study = {.job = job, .sources = &sources, .error = error};
    /* What pandas has pickled is already in UTF-8. It encodes only strings of a fixed length. */
    if (subject_is_made(subject))
        *encoding = NULL;
    else if (is_by(subject, "pandas"))
        *encoding = !type || type->class == TYPE_STRING
                        ? g_strdup(study_text(&study, subject, "encoding"))
                        : NULL;
    else
        *encoding =
            g_strdup(study_text(&study, dataset_of_column(&study, subject, column), "_Encoding"));
    return !study.has_failed || !is_transient(error);
}

/* A dataset of records may give them as an attribute for each field, or as one list. */
bool subject_column_units(Job *job, const Subject *subject, const char *column, char **units,
                          Error *error) {
    g_auto(SourceSet) sources = {0};
    g_auto(Study) study = {.job = job, .sources = &sources, .error = error};
    const Subject *dataset =
        subject_is_made(subject) ? NULL : dataset_of_column(&study, subject, column);
    const Type *record = dataset == subject ? subject_description(subject)->type : NULL;
    const char *text = record
                           ? study_text(&study, subject, study_format(&study, "%s_units", column))
                           : study_text(&study, dataset, "units");
    if (!text)
        text = record ? study_text(&study, subject, study_format(&study, "%s_unit", column))
                      : study_text(&study, dataset, "unit");
    char **listed = record && !text ? study_texts(&study, subject, "units") : NULL;
    for (size_t i = 0; listed && g_strv_length(listed) == record->member_count && listed[i]; i++)
        text = strcmp(record->members[i].name, column) == 0 ? listed[i] : text;
    *units = g_strdup(text);
    return !study.has_failed || !is_transient(error);
}

bool subject_has_cf_axes(const Subject *subject) {
    return is_by(subject, "netCDF") && !subject_has_other_axes(subject);
}
