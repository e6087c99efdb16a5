/* Finds what a store has: one selection, or all that is beneath a directory. */
#include "h5mount/convention.h"
#include "h5mount/join.h"
#include "store.h"

#define MOST_DEPTH 64
#define ITEM_BYTES (4 * KIB) /* with its subjects and the arrays of its selection */

typedef struct {
    Job *job;
    Store *store;
    SourceSet *sources;
} Gathering;

/* A child of the directory. It owns what it points to. */
typedef struct {
    char *name;
    Subject *subject;
    Subject *model; /* the same, or what the first member of a join has there */
    Selection selection;
    GPtrArray *added; /* its arrays, if they lie in the directory's own group */
} Item;

/* The directories that lead to one, which it must not hold again. */
typedef struct Trail Trail;
struct Trail {
    const Subject *model;
    const Trail *above;
    unsigned depth;
};

static void item_clear(void *self) {
    Item *item = self;
    g_free(item->name);
    shared_unref(item->subject);
    shared_unref(item->model);
    selection_clear(&item->selection);
    g_clear_pointer(&item->added, g_ptr_array_unref);
}

static bool select_box(const Gathering *gathering, const Subject *subject, const char *steps,
                       Selection *selection, Error *error) {
    Job *job = gathering->job;
    if (!steps_select(job, subject, steps, FORM_SHOWN, true, gathering->sources, selection, error))
        return false;
    const Schema *schema = &selection->schema;
    if (schema->is_logarithmic || schema->wants_grey || schema->has_range || schema->shows_indices)
        return fail(error, ENOENT, "with these steps there is no zarr view");
    return selection_as_box(job, selection, error) && selection_count(job, selection, error) &&
           (!selection->is_outline || postpone(error));
}

static bool can_grow(const Subject *subject) {
    const Description *description = subject_description(subject);
    bool grows = subject->is_join || subject_is_spread(subject);
    for (unsigned axis = 0; description->has_layout && axis < description->shape.rank; axis++)
        grows |= description->max_dims[axis] > description->shape.dims[axis];
    return grows;
}

static Variable variable_of(const Gathering *gathering, Part *group, const Subject *subject,
                            const Selection *selection) {
    return (Variable){gathering->job,
                      gathering->store,
                      group,
                      selection,
                      subject->is_join ? selection->schema.first_member : subject,
                      can_grow(subject)};
}

/* Members that a join leaves out, or datasets that a table does. */
static void note_left_out(const Gathering *gathering, Part *group, const Subject *subject,
                          const Schema *schema) {
    g_auto(GStrv) names = g_strsplit(schema->omitted ?: "", "\n", -1);
    for (char **name = names; *name; name++)
        part_omit(gathering->store, group, *name,
                  subject->is_join ? "it is left out of a join" : "it does not fit the table");
}

/* GDAL before 3.9 knows a projection only by an attribute of its own. */
static bool add_grid_mapping(const Gathering *gathering, const Variable *variable, Part *part,
                             Error *error) {
    Job *job = gathering->job;
    g_autofree char *name = NULL;
    g_autofree char *wkt = NULL;
    g_autoptr(Subject) mapping = NULL;
    if (!attribute_text(job, variable->described, "grid_mapping", &name, error) ||
        (name && !find_neighbour(job, variable->described, name, &mapping, error)) ||
        !attribute_text(job, mapping, "crs_wkt", &wkt, error) ||
        (!wkt && !attribute_text(job, mapping, "spatial_ref", &wkt, error)))
        return false;
    if (wkt) {
        buffer_put_text(&part->attributes, ",\"_CRS\":{\"wkt\":");
        json_put_text(wkt, strlen(wkt), &part->attributes);
        buffer_put_char(&part->attributes, '}');
    }
    if (!mapping || subject_description(mapping)->shape.rank > 0 ||
        part_named(gathering->store, variable->group, name))
        return true;
    g_auto(Selection) selection = {0};
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    if (!select_box(gathering, mapping, NULL, &selection, error))
        return !is_transient(error);
    Variable own = variable_of(gathering, variable->group, mapping, &selection);
    if (selection.array->shape.rank == 0 && !is_record(selection.array->type) &&
        !variable_add_values(&own, name, added, error))
        return false;
    if (added->len > 0)
        g_ptr_array_add(part->coordinate_names, g_strdup(((Part *)added->pdata[0])->name));
    return true;
}

/* The selection has the group to itself. */
static bool add_alone(const Gathering *gathering, Part *group, const Subject *subject,
                      const Selection *selection, Error *error) {
    Variable variable = variable_of(gathering, group, subject, selection);
    const Labels *labels = selection->array->labels;
    const char *name = (labels ? labels->value_name : NULL) ?: selection->schema.name ?: "value";
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    note_left_out(gathering, group, subject, &selection->schema);
    if (!variable_add_values(&variable, name, added, error) ||
        !variable_add_labels(&variable, added, true, error))
        return false;
    if (is_record(selection->array->type))
        return !variable.described || selection->schema.is_computed ||
               attributes_take(gathering->job, group, variable.described, KEEP_ALL, error);
    return added->len == 0 || add_grid_mapping(gathering, &variable, added->pdata[0], error);
}

static void add_item(const Gathering *gathering, Part *group, const Subject *directory,
                     const Child *child, GArray *items) {
    if (child->is_unlisted || (child->subject && child->subject->kind == OBJECT_DATATYPE))
        return;
    if (!child->subject) {
        g_autofree char *fault = child_fault(child);
        gathering->sources->has_gaps = true;
        part_omit(gathering->store, group, child->name, fault);
        return;
    }
    source_set_add(gathering->sources, child->subject->file);
    Item item = {g_strdup(child->name),
                 directory->is_join ? subject_in_join(directory, child->name, child->subject)
                                    : shared_ref(child->subject),
                 .model = shared_ref(child->subject)};
    g_array_append_val(items, item);
}

static bool list_items(const Gathering *gathering, Part *group, const Subject *directory,
                       GArray *items, Error *error) {
    Job *job = gathering->job;
    if (directory->is_join) {
        g_autoptr(JoinedNames) names = join_all_names(job, directory, gathering->sources, error);
        if (names && !names->first)
            return fail(error, EIO, "no member that can be read has that group");
        if (names)
            g_ptr_array_add(gathering->store->joins, shared_ref(names));
        for (unsigned i = 0; names && i < names->children->len; i++)
            add_item(gathering, group, names->directory, &g_array_index(names->children, Child, i),
                     items);
        return names && attributes_take(job, group, names->first, KEEP_ALL, error);
    }
    g_autoptr(Children) children = subject_open_children(job, directory, CHILDREN_IN_ORDER, error);
    if (children && children->count > MAX_PARTS)
        return fail(error, EIO, "a store is limited to %d arrays and groups", MAX_PARTS);
    for (size_t i = 0; children && i < children->count; i++) {
        g_auto(Child) child = {0};
        if (!job_check(job, error) || !children->ops->at(job, children, i, &child, error))
            return false;
        add_item(gathering, group, directory, &child, items);
    }
    return children && attributes_take(job, group, directory, KEEP_ALL, error);
}

static bool is_directory(const Item *item) {
    return item->model->kind == OBJECT_GROUP || item->model->lists_directory;
}

static int compare_ranks(const void *a, const void *b) {
    return (int)subject_description(((const Item *)b)->model)->shape.rank -
           (int)subject_description(((const Item *)a)->model)->shape.rank;
}

/* A coordinate variable comes with each variable that it labels, and to join it again would take
 * another pass over the members. `known` has the Item that first had each such label. */
static bool borrow_labels(GHashTable *known, Item *item, Error *error) {
    const Item *lender = g_hash_table_lookup(known, item->name);
    if (!lender || !subject_has_cf_axes(item->model) ||
        subject_description(item->model)->shape.rank != 1)
        return false;
    const Array *array = lender->selection.array;
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        const Coordinate *label = axis_labels(array, axis);
        if (!label || strcmp(label->name, item->name) != 0 ||
            label->values->type->number.kind == NUMBER_U64)
            continue;
        Coordinate own = *label;
        own.axes[0] = 0;
        g_autoptr(Labels) labels = labels_new(item->name);
        labels_add(labels, &own);
        item->selection.schema.first_member = shared_ref(item->model);
        item->selection.schema.units = g_strdup(label->units);
        return selection_take(&item->selection, array_with_labels(own.values, labels, error));
    }
    return false;
}

static void lend_labels(GHashTable *known, const Item *item) {
    const Array *array = item->selection.array;
    for (unsigned axis = 0; subject_has_cf_axes(item->model) && axis < array->shape.rank; axis++) {
        const Coordinate *label = axis_labels(array, axis);
        if (label && !g_hash_table_contains(known, label->name))
            g_hash_table_insert(known, label->name, (void *)item);
    }
}

/* If the main variable of a join does not open, the rest would only hide why. */
static bool open_items(const Gathering *gathering, Part *group, GArray *items, Error *error) {
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < items->len; i++) {
        Item *item = &g_array_index(items, Item, i);
        if (is_directory(item) || (item->subject->is_join && borrow_labels(known, item, error)))
            continue;
        if (!job_check(gathering->job, error))
            return false;
        if (select_box(gathering, item->subject, NULL, &item->selection, error)) {
            lend_labels(known, item);
            continue;
        }
        if (is_transient(error) || (item->subject->is_join && i == 0 && !*group->path))
            return fail_within(error, "%s", item->name);
        selection_clear(&item->selection);
        part_omit(gathering->store, group, item->name, error->text);
    }
    return true;
}

static bool add_directory(const Gathering *gathering, Part *group, const Subject *directory,
                          const Trail *trail, Error *error);

static bool add_subgroup(const Gathering *gathering, Part *group, const Item *item,
                         const Trail *trail, Error *error) {
    const char *refusal = trail->depth == MOST_DEPTH ? "it lies too deep" : NULL;
    for (const Trail *above = trail; above && is_directory(item); above = above->above)
        if (subject_is_same(above->model, item->model))
            refusal = "it holds itself";
    if (refusal) {
        part_omit(gathering->store, group, item->name, refusal);
        return true;
    }
    Part *subgroup = part_new(gathering->job, gathering->store, group, item->name, error);
    return subgroup &&
           (is_directory(item)
                ? add_directory(gathering, subgroup, item->subject,
                                &(Trail){item->model, trail, trail->depth + 1}, error)
                : add_alone(gathering, subgroup, item->subject, &item->selection, error));
}

/* Every child gets its own name before any coordinate asks for one. */
static bool add_directory(const Gathering *gathering, Part *group, const Subject *directory,
                          const Trail *trail, Error *error) {
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(Item));
    g_array_set_clear_func(items, item_clear);
    if (!list_items(gathering, group, directory, items, error)) {
        if (is_transient(error) || !*group->path)
            return false;
        part_omit(gathering->store, group, "*", error->text);
    }
    g_array_sort(items, compare_ranks);
    g_auto(Room) room = {0};
    if (!room_take(gathering->job, &room, items->len * ITEM_BYTES, error) ||
        !open_items(gathering, group, items, error))
        return false;
    for (unsigned i = 0; i < items->len; i++) {
        Item *item = &g_array_index(items, Item, i);
        const Array *array = item->selection.array;
        bool is_array = array && (!is_record(array->type) || item->selection.schema.is_complex);
        Variable variable = variable_of(gathering, group, item->subject, &item->selection);
        item->added = g_ptr_array_new();
        if (is_array ? !variable_add_values(&variable, item->name, item->added, error)
                     : (array || is_directory(item)) &&
                           !add_subgroup(gathering, group, item, trail, error))
            return false;
    }
    for (unsigned i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        Variable variable = variable_of(gathering, group, item->subject, &item->selection);
        bool is_labelled = item->added->len > 0 && ((Part *)item->added->pdata[0])->axis_names->len;
        if (!is_labelled && !variable_add_labels(&variable, item->added, false, error))
            return false;
    }
    return true;
}

/* Returns what the steps start from. */
static Subject *select_origin(const Gathering *gathering, const StoreOrigin *origin,
                              Selection *selection, Error *error) {
    Job *job = gathering->job;
    g_autoptr(Subject) meant = subject_interpreted(job, origin->subject, error);
    return meant && select_box(gathering, meant, origin->steps, selection, error)
               ? steps_subject(job, meant, origin->steps, FORM_SHOWN, error)
               : NULL;
}

bool store_check(Job *job, const StoreOrigin *origin, Error *error) {
    g_auto(SourceSet) sources = {.caller = job->caller};
    g_auto(Selection) selection = {0};
    g_autoptr(Subject) start =
        select_origin(&(Gathering){job, NULL, &sources}, origin, &selection, error);
    return source_set_check(&sources, error) && start;
}

bool store_gather(Job *job, Store *store, const StoreOrigin *origin, SourceSet *sources,
                  Error *error) {
    Gathering gathering = {job, store, sources};
    source_set_add(sources, origin->subject->file);
    g_auto(Selection) selection = {0};
    g_autoptr(Subject) start = origin->is_of_group
                                   ? subject_interpreted(job, origin->subject, error)
                                   : select_origin(&gathering, origin, &selection, error);
    Part *root = start ? part_new(job, store, NULL, "", error) : NULL;
    return root && (origin->is_of_group
                        ? add_directory(&gathering, root, start, &(Trail){.model = start}, error)
                        : add_alone(&gathering, root, start, &selection, error));
}
