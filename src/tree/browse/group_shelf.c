/* A group lists its datasets as CSV files, smallest first, while all of those stay cheap to measure
 * together. The others become folders. */
#include "../names/names.h"
#include "filling.h"
#include "h5mount/convention.h"
#include "h5mount/scheduler.h"
#include "sheet.h"

#include <errno.h>

#define GROUP_WORK (FOLDER_WORK / 4)
/* What it takes to read any values at all: by the front itself, and through a reader. */
#define READ_WORK (4 * KIB)
#define REQUEST_WORK (48 * KIB)
#define CHILDREN_IN_TASK 256
#define MOST_CHILDREN_OF_TABLE 200
#define AS_FOLDER UINT64_MAX

typedef struct {
    unsigned position; /* on the shelf */
    uint64_t work;
    char *folder; /* its name as one */
    bool owns_folder;
    Subject *doubtful; /* if it may lack a filter; otherwise NULL */
} Candidate;

static void candidate_clear(void *self) {
    g_free(((Candidate *)self)->folder);
    shared_unref(((Candidate *)self)->doubtful);
}

static int by_work(const void *a, const void *b) {
    const Candidate *first = a;
    const Candidate *second = b;
    return first->work != second->work ? (first->work > second->work) - (first->work < second->work)
                                       : (int)first->position - (int)second->position;
}

/* What cannot be read is a folder too, since that can tell why. */
static bool weigh(Job *job, Shelf *shelf, const Subject *subject, uint64_t *work, Error *error) {
    *work = AS_FOLDER;
    g_autoptr(Content) content = content_open(job, subject, VIEW_CSV, NULL, error);
    if (!content)
        return !is_transient(error);
    source_set_add_all(&shelf->found, &content->sources);
    if (content->fault)
        return true;
    const Description *stored = subject_description(subject);
    uint64_t least =
        stored->has_layout && stored->data_offset != NO_OFFSET ? READ_WORK : REQUEST_WORK;
    if (content_is_small(content) && content->value_bytes <= SHEET_COLUMNS) {
        *work = content->is_resident ? 0 : least + MAX(content->value_bytes, content->cost);
        return true;
    }
    g_auto(Sheet) sheet = {0};
    if (!sheet_open(job, subject, NULL, &shelf->found, &sheet, error))
        return !is_transient(error);
    Slab whole;
    slab_whole(&whole, &sheet.rows->shape);
    if (sheet_lines(&sheet, &whole) <= SHEET_ROWS && sheet.columns <= SHEET_COLUMNS)
        *work = saturating_add(sheet_work(&sheet, &whole), least);
    return true;
}

typedef struct {
    Job *job;
    Shelf *shelf;
    Namespace space;
    GArray *candidates;
    Error *error;
} Filling;

static char *name_in(const Filling *filling, Entry *entry, ViewKind view) {
    entry->view = view;
    return name_of_entry(filling->job, &filling->space, entry, filling->error);
}

static bool add_ordinary(const Filling *filling, Entry *entry, ViewKind view) {
    g_autofree char *name = name_in(filling, entry, view);
    if (name)
        shelf_add(
            filling->shelf,
            (Item){.kind = ITEM_ORDINARY, name, name, entry->child.name, view, .owns_name = true});
    return name;
}

/* Takes over `folder`, and gives the last item the chance to become that. */
static bool add_candidate(const Filling *filling, const Subject *subject, char *folder,
                          bool owns_folder) {
    Candidate candidate = {filling->shelf->items->len - 1, 0, folder, owns_folder,
                           has_foreign_filter(subject) ? shared_ref(subject) : NULL};
    bool done = weigh(filling->job, filling->shelf, subject, &candidate.work, filling->error);
    g_array_append_val(filling->candidates, candidate);
    return done;
}

static bool add_child(const Filling *filling, Entry *entry) {
    const Subject *subject = entry->child.subject;
    if (entry->kind == ENTRY_NONE || entry->child.is_unlisted)
        return true;
    if (entry->kind == ENTRY_DANGLING) {
        g_autofree char *fault = child_fault(&entry->child);
        shelf_remark(filling->shelf, "%s is left out: %s", entry->child.name, fault);
        return true;
    }
    if (!entry_is_dataset(entry))
        return add_ordinary(filling, entry, subject->kind == OBJECT_GROUP ? VIEW_BARE : VIEW_META);
    bool is_both = subject->lists_directory;
    g_autofree char *bare = name_in(filling, entry, VIEW_BARE);
    return bare && (!is_both || add_ordinary(filling, entry, VIEW_BARE)) &&
           add_ordinary(filling, entry, VIEW_CSV) &&
           add_candidate(filling, subject, g_strconcat(bare, is_both ? "-values" : "", NULL),
                         !is_both);
}

/* A table of one variable would only repeat it. */
static bool add_table(const Filling *filling) {
    g_autoptr(Subject) table = subject_of_table(filling->shelf->subject);
    g_auto(Sheet) sheet = {0};
    g_auto(SourceSet) sources = {0};
    if (!sheet_open(filling->job, table, NULL, &sources, &sheet, filling->error))
        return !is_transient(filling->error);
    const Type *type = sheet.values->type;
    if (type->class != TYPE_COMPOUND || type->member_count < 2)
        return true;
    Entry entry = entry_of_synthetic(synthetic_table);
    g_autofree char *name = name_in(filling, &entry, VIEW_CSV);
    if (name)
        shelf_add(filling->shelf,
                  (Item){.kind = ITEM_ORDINARY, "table.csv", name, .view = VIEW_CSV});
    return name && add_candidate(filling, table, g_strdup("table"), false);
}

static bool decodes(Job *job, const Subject *subject, Error *error) {
    g_auto(Sheet) sheet = {0};
    g_auto(SourceSet) sources = {0};
    return sheet_open(job, subject, NULL, &sources, &sheet, error) &&
           sheet_probe(job, &sheet, error);
}

/* To interpret a child may take a request, so all readers are put to that first. */
static bool meet_children(Job *job, void *context, uint64_t task, Error *error) {
    const Children *children = context;
    for (size_t i = task * CHILDREN_IN_TASK;
         i < MIN((task + 1) * CHILDREN_IN_TASK, children->count); i++) {
        g_auto(Entry) entry = {0};
        if (!job_check(job, error) || !entry_child_at(job, children, i, &entry, error))
            return false;
    }
    return true;
}

bool shelf_fill_group(Job *job, Shelf *shelf, const Children *children, Error *error) {
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    g_array_set_clear_func(candidates, candidate_clear);
    Filling filling = {job, shelf, {children, synthetic_names}, candidates, error};
    if (children->count > CHILDREN_IN_TASK &&
        !scheduler_for_each(job, divide_up(children->count, CHILDREN_IN_TASK), meet_children,
                            (void *)children, error))
        return false;
    for (size_t i = 0; i < children->count; i++) {
        g_auto(Entry) entry = {0};
        if (!job_check(job, error) || !entry_child_at(job, children, i, &entry, error) ||
            !add_child(&filling, &entry))
            return false;
    }
    if (children->count <= MOST_CHILDREN_OF_TABLE && !add_table(&filling))
        return false;
    g_array_sort(candidates, by_work);
    uint64_t work = 0;
    for (unsigned i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Item *item = shelf_at(shelf, candidate->position);
        work = saturating_add(work, candidate->work);
        if (work <= GROUP_WORK &&
            (!candidate->doubtful || decodes(job, candidate->doubtful, error)))
            continue;
        if (work <= GROUP_WORK && is_transient(error))
            return false;
        g_free(item->name);
        item->name = g_steal_pointer(&candidate->folder);
        item->owns_name = candidate->owns_folder;
        item->kind = ITEM_DATASET;
    }
    return true;
}
