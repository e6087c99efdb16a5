#include "synthetic.h"

#include "h5mount/settings.h"

static bool was_asked_for(ViewKind view) {
    return settings.listed_views & 1U << view;
}

static bool is_table_view(ViewKind view) {
    return view == VIEW_CSV || view == VIEW_TSV || view == VIEW_TXT;
}

/* A table is listed once: as TSV for those who list TSV and not CSV, and otherwise as CSV. */
static bool is_table_listed(ViewKind view) {
    ViewKind listed = was_asked_for(VIEW_TSV) && !was_asked_for(VIEW_CSV) ? VIEW_TSV : VIEW_CSV;
    return settings.listed_views & LISTED_TABLE && view == listed;
}

static bool is_binary_table_view(ViewKind view) {
    return view == VIEW_NPY || view == VIEW_SVG || view == VIEW_PARQUET;
}

static bool is_never_listed(ViewKind view G_GNUC_UNUSED) {
    return false;
}

static bool is_meta_view(ViewKind view) {
    return view == VIEW_META;
}

static Subject *directory_itself(const Subject *directory) {
    return shared_ref(directory);
}

const SyntheticName synthetic_names[] = {
    {".table", TIER_FIRST, is_table_view, is_table_listed, subject_of_table},
    {".table", TIER_ADDED, is_binary_table_view, is_never_listed, subject_of_table},
    {"", TIER_FIRST, is_meta_view, was_asked_for, directory_itself},
    {0},
};
