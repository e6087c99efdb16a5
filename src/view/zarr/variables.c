/* Makes arrays of a selection and of its coordinates.
 *
 * The arrays of a group share a dimension only if they have the same labels on it. If `pr` has
 * other times than `tas`, which came first, its dimension and coordinate are called `pr_time`. An
 * axis that has no name is never shared, and is called like `x_index0`. */
#include "../binary/numpy.h"
#include "h5mount/concat.h"
#include "h5mount/convention.h"
#include "h5mount/join.h"
#include "store.h"

#define INDICES_TRIED KIB

static bool is_netcdf(const Variable *variable) {
    return variable->described && subject_has_cf_axes(variable->described);
}

/* Archives grow in time, and otherwise along their first axis, but a grid does not grow. */
static int open_axis_of(const Variable *variable) {
    const Array *array = variable->selection->array;
    if (!variable->can_grow || array->shape.rank == 0)
        return NO_AXIS;
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        const Coordinate *label = axis_labels(array, axis);
        if (label && (label->sense == SENSE_TIME ||
                      type_resolved(label->values->type)->class == TYPE_INSTANT))
            return (int)axis;
    }
    const Coordinate *first = axis_labels(array, 0);
    bool is_grid =
        first && (first->sense != SENSE_NONE ||
                  (is_netcdf(variable) && type_resolved(first->values->type)->class == TYPE_FLOAT));
    return is_grid ? NO_AXIS : 0;
}

/* `added` is left NULL if the values are omitted. */
static bool add_array(const Variable *variable, const char *name, const Array *values, Part **added,
                      Error *error) {
    Encoded encoded = {0};
    *added = NULL;
    bool has_only_words =
        variable->described && g_strcmp0(variable->described->convention, "pandas") == 0;
    if (!values_encode_for_zarr(variable->job, values, has_only_words, &encoded, error)) {
        if (!is_transient(error))
            part_omit(variable->store, variable->group, name, error->text);
        return !is_transient(error);
    }
    Part *part = *added = part_new(variable->job, variable->store, variable->group, name, error);
    if (!part) {
        encoded_clear(&encoded);
        return false;
    }
    part->meant = shared_ref(values);
    part->encoded = encoded;
    variable->store->shared.bytes += encoded.values->shared.bytes;
    return true;
}

bool is_record(const Type *type) {
    return type->class == TYPE_COMPOUND && !numpy_is_complex(type);
}

/* A join has units only if its members agree in them. */
static Keeping keeping_of(const Selection *selection, const char *name) {
    const Schema *schema = &selection->schema;
    bool are_disputed =
        schema->first_member &&
        (is_record(selection->array->type) ? !join_agrees_in_units(schema, name) : !schema->units);
    return schema->has_other_units ? KEEP_PLACE
           : schema->is_computed   ? (are_disputed ? KEEP_PLACE : KEEP_WITH_UNITS)
           : are_disputed          ? KEEP_BUT_UNITS
                                   : KEEP_ALL;
}

static bool add_column(const Variable *variable, const char *name, const Array *values,
                       const Subject *described, GPtrArray *added, Error *error) {
    const Schema *schema = &variable->selection->schema;
    Part *part = NULL;
    if (!add_array(variable, name, values, &part, error))
        return false;
    if (!part)
        return true;
    g_ptr_array_add(added, part);
    part->open_axis = open_axis_of(variable);
    part->is_joined = schema->first_member;
    grid_choose(part, schema->is_computed ? NULL : described);
    part->seams = schema->seams ? g_array_ref(schema->seams) : NULL;
    return !described || attributes_take(variable->job, part, described,
                                         keeping_of(variable->selection, name), error);
}

static bool add_fields(const Variable *variable, const char *prefix, const Array *records,
                       GPtrArray *added, Error *error) {
    const Subject *table = variable->described;
    for (size_t i = 0; i < records->type->member_count; i++) {
        const Member *member = &records->type->members[i];
        g_autofree char *name = g_strconcat(prefix, *prefix ? "." : "", member->name, NULL);
        g_autoptr(Array) column = array_member(records, member, error);
        g_autoptr(Subject) described = NULL;
        if (!column || (table && table->is_table &&
                        !find_neighbour(variable->job, table, name, &described, error)))
            return false;
        if (!(is_record(column->type)
                  ? add_fields(variable, name, column, added, error)
                  : add_column(variable, name, column, described, added, error)))
            return false;
    }
    return true;
}

bool variable_add_values(const Variable *variable, const char *name, GPtrArray *added,
                         Error *error) {
    const Selection *selection = variable->selection;
    g_autoptr(Array) values = array_as_complex(selection->array, &selection->schema);
    return is_record(values->type)
               ? add_fields(variable, "", values, added, error)
               : add_column(variable, name, values, variable->described, added, error);
}

/* A dimension that has no values is labelled with its indices, which readers count by themselves.
 */
static bool only_counts(Job *job, const Array *labels, bool *counts, Error *error) {
    uint64_t length = labels->shape.dims[0];
    uint64_t tried = MIN(length, INDICES_TRIED);
    uint64_t indices[INDICES_TRIED + 1];
    *counts = labels->type->class == TYPE_INTEGER && labels->type->number.kind == NUMBER_U64 &&
              (length == tried || labels->is_resident);
    if (!*counts || length == 0)
        return true;
    if (!array_read_range(job, labels, 0, tried, (uint8_t *)indices, NULL, error) ||
        !array_read_range(job, labels, length - 1, 1, (uint8_t *)&indices[tried], NULL, error)) {
        *counts = false;
        return !is_transient(error);
    }
    for (uint64_t i = 0; i < tried; i++)
        *counts &= indices[i] == i;
    *counts &= indices[tried] == length - 1;
    return true;
}

static bool is_made_up(const char *name) {
    return !*name || (g_str_has_prefix(name, "index") &&
                      !name[strlen("index") + strspn(name + strlen("index"), "0123456789")]);
}

/* Labels that cannot be read are taken to agree, since no reader will get them. */
static bool holds_labels(Job *job, const Part *part, const Array *labels, bool *holds,
                         Error *error) {
    *holds = part->meant == labels;
    if (*holds || !part->meant || arrays_agree(job, part->meant, labels, true, holds, error))
        return true;
    *holds = part->meant->shape.rank == labels->shape.rank &&
             memcmp(part->meant->shape.dims, labels->shape.dims,
                    labels->shape.rank * sizeof(uint64_t)) == 0;
    return !is_transient(error);
}

static bool describe_coordinate(const Variable *variable, const Coordinate *coordinate, Part *part,
                                Error *error) {
    int open_axis = open_axis_of(variable);
    for (unsigned axis = 0; axis < coordinate->values->shape.rank; axis++)
        if (coordinate->axes[axis] == open_axis)
            part->open_axis = (int)axis;
    grid_choose(part, NULL);
    g_autoptr(Subject) stored = NULL;
    if (!coordinate->is_key && variable->described && variable->described->convention &&
        !find_neighbour(variable->job, variable->described, coordinate->name, &stored, error))
        return false;
    bool are_disputed = variable->selection->schema.first_member && !coordinate->units;
    /* A dimension that has no values is stored as a dataset, which says nothing of its indices. */
    if (stored && coordinate->values->type->number.kind != NUMBER_U64)
        return attributes_take(variable->job, part, stored,
                               are_disputed ? KEEP_BUT_UNITS : KEEP_ALL, error);
    if (coordinate->units && !part->encoded.time_units) {
        attributes_put(&part->attributes, "units", coordinate->units);
        part->decoding = key_with_text(part->decoding, coordinate->units);
    }
    return true;
}

static bool has_axis_names(const Part *part, char *const *names) {
    for (unsigned axis = 0; axis < part->axis_names->len; axis++)
        if (g_strcmp0(part->axis_names->pdata[axis], names[axis]) != 0)
            return false;
    return true;
}

static void name_axes(Part *part, char *const *names) {
    g_ptr_array_set_size(part->axis_names, 0);
    for (unsigned axis = 0; axis < part->meant->shape.rank; axis++)
        g_ptr_array_add(part->axis_names, g_strdup(names[axis]));
    part->has_own_axis_names = false;
}

typedef struct {
    const Variable *variable;
    const char *owner; /* the name of its first array */
    bool is_alone;     /* in its group */
    char *axis_names[MAX_RANK];
} Labelling;

/* The name itself at the first turn, and then ever more particular ones. */
static char *name_at_turn(const Labelling *labelling, const char *name, unsigned turn) {
    g_autofree char *text = turn == 0   ? g_strdup(name)
                            : turn == 1 ? g_strdup_printf("%s_%s", labelling->owner, name)
                                        : g_strdup_printf("%s_%s~%u", labelling->owner, name, turn);
    return name_in_store(text);
}

static size_t dimension_length(const Part *group, const char *name) {
    return group->dimensions ? GPOINTER_TO_SIZE(g_hash_table_lookup(group->dimensions, name)) : 0;
}

static void note_dimension(Part *group, const char *name, uint64_t length) {
    if (!group->dimensions)
        group->dimensions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(group->dimensions, g_strdup(name), GSIZE_TO_POINTER(length + 1));
}

/* Sets `is_placed` if the group has the coordinate under that name now, or cannot have it at all.
 * `names` are those of its axes. */
static bool place_coordinate(const Variable *variable, const Coordinate *coordinate,
                             const char *name, char *const *names, bool *is_placed, Error *error) {
    Part *part = part_named(variable->store, variable->group, name);
    *is_placed = !part;
    if (part && !holds_labels(variable->job, part, coordinate->values, is_placed, error))
        return false;
    if (part && *is_placed && !part->has_own_axis_names)
        *is_placed = has_axis_names(part, names);
    if (!*is_placed)
        return true;
    if (!part && (!add_array(variable, name, coordinate->values, &part, error) ||
                  (part && !describe_coordinate(variable, coordinate, part, error))))
        return false;
    if (part) {
        name_axes(part, names);
        part->is_coordinate = true;
    }
    return true;
}

static bool label_axis(Labelling *labelling, unsigned axis, Error *error) {
    const Variable *variable = labelling->variable;
    const Array *array = variable->selection->array;
    const Coordinate *label = axis_labels(array, axis);
    bool is_bare = !label;
    if (label && !only_counts(variable->job, label->values, &is_bare, error))
        return false;
    g_autofree char *name = label && *label->name    ? g_strdup(label->name)
                            : array->shape.rank == 1 ? g_strdup("index")
                                                     : g_strdup_printf("index%u", axis);
    bool is_placed = false;
    for (unsigned turn = is_made_up(name) && !labelling->is_alone; !is_placed; turn++) {
        char **tried = &labelling->axis_names[axis];
        g_free(*tried);
        *tried = name_at_turn(labelling, name, turn);
        size_t known = dimension_length(variable->group, *tried);
        const Part *namesake = part_named(variable->store, variable->group, *tried);
        if (known > 0 && known != array->shape.dims[axis] + 1)
            continue;
        is_placed = is_netcdf(variable) || !namesake || !namesake->is_coordinate;
        if (!is_bare && !place_coordinate(variable, label, *tried, tried, &is_placed, error))
            return false;
    }
    note_dimension(variable->group, labelling->axis_names[axis], array->shape.dims[axis]);
    return true;
}

static bool is_auxiliary(const Array *array, const Coordinate *coordinate) {
    return (coordinate->role <= ROLE_AFTER || coordinate->role == ROLE_ANNOTATION) &&
           !is_record(coordinate->values->type) &&
           !(coordinate->values->shape.rank == 1 &&
             coordinate == axis_labels(array, (unsigned)coordinate->axes[0]));
}

static bool add_auxiliary(const Labelling *labelling, const Coordinate *coordinate,
                          GPtrArray *names, Error *error) {
    const Variable *variable = labelling->variable;
    char *axis_names[MAX_RANK] = {NULL};
    for (unsigned axis = 0; axis < coordinate->values->shape.rank; axis++)
        axis_names[axis] = labelling->axis_names[coordinate->axes[axis]];
    for (unsigned turn = 0;; turn++) {
        g_autofree char *name = name_at_turn(labelling, coordinate->name, turn);
        bool is_placed = false;
        if (dimension_length(variable->group, name) == 0 &&
            !place_coordinate(variable, coordinate, name, axis_names, &is_placed, error))
            return false;
        if (is_placed && part_named(variable->store, variable->group, name))
            g_ptr_array_add(names, g_steal_pointer(&name));
        if (is_placed)
            return true;
    }
}

/* In a netCDF group every coordinate is a variable already, which the file's own attribute names.
 */
static bool find_auxiliaries(const Labelling *labelling, GPtrArray *names, Error *error) {
    const Variable *variable = labelling->variable;
    const Array *array = variable->selection->array;
    if (labelling->is_alone || !is_netcdf(variable)) {
        EACH_COORDINATE (each, array->labels)
            if (is_auxiliary(array, each) && !add_auxiliary(labelling, each, names, error))
                return false;
        return true;
    }
    g_autofree char *text = NULL;
    if (!attribute_text(variable->job, variable->described, "coordinates", &text, error))
        return false;
    g_auto(GStrv) words = g_strsplit_set(text ?: "", " \t\n", -1);
    for (char **word = words; *word; word++) {
        Part *named = **word ? part_named(variable->store, variable->group, *word) : NULL;
        if (named)
            named->is_coordinate = named->meant;
        if (**word)
            g_ptr_array_add(names, g_strdup(*word));
    }
    return true;
}

static void label_part(const Labelling *labelling, Part *part, const GPtrArray *auxiliaries) {
    const Array *array = labelling->variable->selection->array;
    bool has_labels = false;
    g_ptr_array_set_size(part->axis_names, 0);
    for (unsigned axis = 0; axis < part->meant->shape.rank; axis++) {
        const Coordinate *label = axis < array->shape.rank ? axis_labels(array, axis) : NULL;
        has_labels |= label && !is_made_up(label->name);
        g_ptr_array_add(part->axis_names, axis < array->shape.rank
                                              ? g_strdup(labelling->axis_names[axis])
                                              : g_strdup_printf("%s_index%u", part->name, axis));
    }
    part->has_own_axis_names = !has_labels && !labelling->is_alone;
    for (unsigned i = 0; i < auxiliaries->len; i++)
        g_ptr_array_add(part->coordinate_names, g_strdup(auxiliaries->pdata[i]));
}

bool variable_add_labels(const Variable *variable, const GPtrArray *added, bool is_alone,
                         Error *error) {
    if (added->len == 0)
        return true;
    unsigned rank = variable->selection->array->shape.rank;
    Labelling labelling = {variable, ((const Part *)added->pdata[0])->name, is_alone, {NULL}};
    g_autoptr(GPtrArray) auxiliaries = g_ptr_array_new_with_free_func(g_free);
    bool is_labelled = true;
    for (unsigned axis = 0; is_labelled && axis < rank; axis++)
        is_labelled = label_axis(&labelling, axis, error);
    is_labelled = is_labelled && find_auxiliaries(&labelling, auxiliaries, error);
    for (unsigned i = 0; is_labelled && i < added->len; i++)
        label_part(&labelling, added->pdata[i], auxiliaries);
    for (unsigned axis = 0; axis < rank; axis++)
        g_free(labelling.axis_names[axis]);
    return is_labelled;
}
