/* Finds a slice, a picture and a table to show a newcomer. It looks at few objects, lists no large
 * group, and gives only names that it has opened. */
#include "h5mount/host.h"
#include "h5mount/settings.h"
#include "names/trial.h"
#include "nodes/origin.h"

#define MOST_FILES 16
#define MOST_OBJECTS 200
#define MOST_IN_GROUP 48
#define MOST_DEPTH 8
#define PATIENCE_SECONDS 3
#define SLICE_SIDE 5
#define PICTURE_SIDE 1000
#define SMALLEST_IMAGE_SIDE 8
#define ENOUGH_VALUES 1000000

typedef struct {
    Examples *found;
    uint64_t scores[EXAMPLE_KIND_COUNT];
    unsigned objects_left;
} Hunt;

/* Whether it is one of the last two axes that have more than one place. */
static bool is_kept(const Shape *shape, unsigned axis) {
    unsigned later = 0;
    for (unsigned i = axis + 1; i < shape->rank; i++)
        later += shape->dims[i] > 1;
    return shape->dims[axis] > 1 && later < 2;
}

/* A step that keeps at most `side` places on each of those axes, and one on any other. */
static char *corner_of(const Shape *shape, uint64_t side, bool may_be_whole) {
    GString *step = g_string_new("");
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        g_string_append(step, axis == 0 ? "@0" : ",0");
        if (is_kept(shape, axis))
            g_string_append_printf(step, ":%" G_GUINT64_FORMAT, MIN(shape->dims[axis], side));
        may_be_whole &= is_kept(shape, axis) && shape->dims[axis] <= side;
    }
    if (may_be_whole)
        g_string_truncate(step, 0);
    return g_string_free(step, false);
}

static bool is_image(const Shape *shape) {
    unsigned sides = 0;
    for (unsigned axis = 0; axis < shape->rank; axis++)
        sides += is_kept(shape, axis) && shape->dims[axis] >= SMALLEST_IMAGE_SIDE;
    return sides == 2;
}

static char *name_for(ExampleKind kind, const char *stem, const Shape *shape) {
    g_autofree char *step = kind == EXAMPLE_SLICE ? corner_of(shape, SLICE_SIDE, false)
                            : kind == EXAMPLE_TABLE && shape_elements(shape) <= ENOUGH_VALUES
                                ? g_strdup("")
                                : corner_of(shape, PICTURE_SIDE, true);
    ViewKind view = kind == EXAMPLE_SLICE   ? VIEW_CSV
                    : kind == EXAMPLE_TABLE ? VIEW_PARQUET
                    : is_image(shape)       ? VIEW_PNG
                                            : VIEW_SVG;
    return g_strconcat(stem, step, view_of(view)->suffix, NULL);
}

/* The file is most likely about its largest image. A grid's coordinates have as many values as a
 * field at one time, but fewer axes. */
static void consider(Job *job, Hunt *hunt, const Children *children, const Entry *entry,
                     const char *path, const char *stem) {
    Job hurried = *job;
    hurried.allowance = &(uint64_t){LOOKUP_ALLOWANCE_BYTES};
    g_auto(SourceSet) sources = {0};
    g_autoptr(Array) array =
        steps_apply(&hurried, entry->child.subject, NULL, FORM_SHOWN, &sources, &(Error){0});
    for (ExampleKind kind = 0; array && kind < EXAMPLE_KIND_COUNT; kind++) {
        uint64_t size = MIN(shape_elements(&array->shape), ENOUGH_VALUES) +
                        (is_image(&array->shape) ? ENOUGH_VALUES : 0);
        uint64_t score = size > 0 ? size * MAX_RANK + array->shape.rank : 0;
        g_autofree char *name = name_for(kind, stem, &array->shape);
        if (score <= hunt->scores[kind] || !name_opens(job, children, name))
            continue;
        hunt->scores[kind] = score;
        g_free(hunt->found->paths[kind]);
        hunt->found->paths[kind] = g_build_filename(path, name, NULL);
    }
}

static void hunt_in(Job *job, Hunt *hunt, const Subject *group, const char *path, unsigned depth) {
    Error ignored;
    g_autoptr(Children) children =
        depth < MOST_DEPTH && subject_has_few_links(job, group)
            ? subject_open_children(job, group, CHILDREN_IN_ORDER, &ignored)
            : NULL;
    for (size_t i = 0; children && i < MIN(children->count, MOST_IN_GROUP); i++) {
        g_auto(Entry) entry = {0};
        if (hunt->objects_left == 0 || !job_check(job, &ignored) ||
            !entry_child_at(job, children, i, &entry, &ignored))
            return;
        hunt->objects_left--;
        if (entry.kind != ENTRY_CHILD || entry.child.is_unlisted || entry.child.alias)
            continue;
        entry.view = entry_is_dataset(&entry) ? VIEW_CSV : VIEW_BARE;
        g_autofree char *name =
            name_of_entry(job, &(Namespace){children, synthetic_names}, &entry, &ignored);
        if (name && entry.view == VIEW_CSV) {
            name[strlen(name) - strlen(view_of(VIEW_CSV)->suffix)] = '\0';
            consider(job, hunt, children, &entry, path, name);
        } else if (name && entry_is_directory(&entry, VIEW_BARE)) {
            g_autofree char *below = g_build_filename(path, name, NULL);
            hunt_in(job, hunt, entry.child.subject, below, depth + 1);
        }
    }
}

static bool is_out_of_time(const Job *job) {
    return g_get_monotonic_time() > *(const int64_t *)job->context;
}

void examples_find(const Mount *mount, Examples *examples) {
    Error ignored;
    int64_t deadline = g_get_monotonic_time() + (int64_t)PATIENCE_SECONDS * G_USEC_PER_SEC;
    Job job = {.mount = mount, .is_cancelled = is_out_of_time, .context = &deadline};
    Hunt hunt = {.found = examples, .objects_left = MOST_OBJECTS};
    g_autoptr(Subject) root = directory_subject(&job, mount->root, &ignored);
    if (root && !subject_is_host(root)) {
        hunt_in(&job, &hunt, root, "", 0);
        return;
    }
    const Caller self = {.uid = geteuid(), .gid = getegid()};
    g_autoptr(GArray) files =
        root ? host_members(&job, root, &self, MOST_FILES, NULL, &ignored) : NULL;
    for (unsigned i = 0; files && i < files->len && !examples->paths[EXAMPLE_PICTURE]; i++) {
        const HostFile *file = &g_array_index(files, HostFile, i);
        g_autoptr(SourceFile) source =
            file->fault || file->left_out
                ? NULL
                : source_get(&job, file->real_path, file->named_in, &ignored);
        g_autoptr(Subject) top =
            source && source->format ? root_subject(&job, source, &ignored) : NULL;
        if (top)
            hunt_in(&job, &hunt, top, file->path, 0);
    }
}

void examples_clear(Examples *examples) {
    for (ExampleKind kind = 0; kind < EXAMPLE_KIND_COUNT; kind++)
        g_clear_pointer(&examples->paths[kind], g_free);
}
