#include "synthetic.h"

#include "h5mount/convention.h"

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

static Subject *directory_itself(const Subject *directory) {
    return shared_ref(directory);
}

const SyntheticName synthetic_names[] = {
    {".table", is_table_view, is_table_listed, subject_of_table},
    {"", is_meta_view, was_asked_for, directory_itself},
    {0},
};
