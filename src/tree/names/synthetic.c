#include "synthetic.h"

#include "../catalogue/catalogue.h"
#include "h5mount/convention.h"
#include "h5mount/join.h"
#include "h5mount/tree.h"

static bool was_asked_for(unsigned views, ViewKind view) {
    return views & 1U << view;
}

static bool is_table_view(ViewKind view) {
    return !view_of(view)->describes && view_suits(view_of(view), OBJECT_GROUP);
}

/* A table is listed once: as TSV for those who list TSV and not CSV, and otherwise as CSV. */
static bool is_table_listed(unsigned views, ViewKind view) {
    ViewKind listed =
        was_asked_for(views, VIEW_TSV) && !was_asked_for(views, VIEW_CSV) ? VIEW_TSV : VIEW_CSV;
    return views & LISTED_TABLE && view == listed;
}

static bool is_meta_view(ViewKind view) {
    return view_of(view)->describes;
}

static Subject *table_of(const Job *job G_GNUC_UNUSED, const Subject *directory) {
    return directory->is_join ? subject_of_joined_tables(directory) : subject_of_table(directory);
}

static bool is_join_view(ViewKind view) {
    return view == VIEW_BARE || is_table_view(view);
}

static Subject *all_of(const Job *job, const Subject *directory) {
    return subject_of_join(job, directory, JOIN_ALL);
}

static Subject *each_of(const Job *job, const Subject *directory) {
    return subject_of_join(job, directory, JOIN_EACH);
}

static Subject *contents_of(const Job *job, const Subject *directory) {
    return subject_of_catalogue(job, directory, CATALOGUE_CONTENTS, synthetic_names);
}

static Subject *attributes_of(const Job *job, const Subject *directory) {
    return subject_of_catalogue(job, directory, CATALOGUE_ATTRIBUTES, synthetic_names);
}

static Subject *errors_of(const Job *job, const Subject *directory) {
    return subject_of_catalogue(job, directory, CATALOGUE_ERRORS, synthetic_names);
}

static Subject *values_of(const Job *job, const Subject *directory) {
    return subject_of_catalogue(job, directory, CATALOGUE_VALUES, synthetic_names);
}

static Subject *directory_itself(const Job *job G_GNUC_UNUSED, const Subject *directory) {
    return shared_ref(directory);
}

const SyntheticName synthetic_names[] = {
    {".table", is_table_view, is_table_listed, table_of, .is_on_host = false},
    {"", is_meta_view, was_asked_for, directory_itself, .is_on_host = false},
    {".contents", is_table_view, NULL, contents_of, .is_on_host = true},
    {".attributes", is_table_view, NULL, attributes_of, .is_on_host = true},
    {".errors", is_table_view, NULL, errors_of, .is_on_host = true},
    {".values", is_table_view, NULL, values_of, .is_on_host = true},
    {"@all", is_join_view, NULL, all_of, .is_on_host = true, .is_directory = true},
    {"@each", is_join_view, NULL, each_of, .is_on_host = true, .is_directory = true},
    {0},
};
const SyntheticName *const synthetic_table = &synthetic_names[0];

bool name_may_be_synthetic(const char *name) {
    for (const SyntheticName *row = synthetic_names; row->stem; row++)
        if (row->is_on_host && g_str_has_prefix(name, row->stem) &&
            strchr(".@/", name[strlen(row->stem)]))
            return true;
    return false;
}

/* No step applies to it, so a name with one must not pass for a suffix. */
bool name_means_source(const char *name) {
    static const char stem[] = ".source";
    return g_str_has_prefix(name, stem) && strchr(".", name[strlen(stem)]) && !strpbrk(name, "@/");
}
