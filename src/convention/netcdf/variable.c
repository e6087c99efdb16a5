#include "variable.h"

#include "h5mount/cache.h"

bool is_same_object(const Subject *a, const Subject *b) {
    return a && b && a->object->description.address == b->object->description.address &&
           key_equal(a->file->version, b->file->version);
}

const char *variable_name(const Subject *dataset) {
    const char *name = dataset->name ? dataset->name : "value";
    return g_str_has_prefix(name, NETCDF_NAMESAKE_PREFIX) && name[strlen(NETCDF_NAMESAKE_PREFIX)]
               ? name + strlen(NETCDF_NAMESAKE_PREFIX)
               : name;
}

/* netCDF stores a dimension that has no values as a float32 dataset that was never written. */
bool is_bare_dimension(Study *study, const Subject *dataset) {
    const Description *description = is_dataset(dataset) ? &dataset->object->description : NULL;
    if (!description || description->fault || description->type->number.kind != NUMBER_F32 ||
        description->data_offset != NO_OFFSET)
        return false;
    const Values *name = study_values(study, dataset, "NAME");
    return name && values_start_with(name, "This is a netCDF dimension but not a netCDF variable");
}

/* A dimension lies in the variable's group or one above it. Other scales may lie anywhere, and
 * are named by their own attribute. */
static const Subject *with_its_name(Study *study, const Subject *dataset, const Subject *scale) {
    const char *implied = study_text(study, scale, IMPLIED_DIMENSION_NAME);
    if (scale && implied)
        return study_take(study, subject_of_member(scale->object, dataset->parent, implied));
    for (const Subject *group = dataset->parent; scale && group; group = group->parent) {
        const Listing *listing = key_equal(group->file->version, scale->file->version)
                                     ? study_listing(study, group)
                                     : NULL;
        for (size_t i = 0; listing && i < listing->count; i++)
            if (listing->links[i].kind == LINK_HARD &&
                listing->links[i].address == scale->object->description.address)
                return study_take(study,
                                  subject_of_member(scale->object, group, listing->links[i].name));
    }
    const char *name = study_text(study, scale, "NAME");
    return scale && name && *name && !is_bare_dimension(study, scale)
               ? study_take(study, subject_of_member(scale->object, NULL, name))
               : scale;
}

static const Subject *scale_numbered(Study *study, const Subject *dataset, double number) {
    for (const Subject *group = dataset->parent; group && number >= 0; group = group->parent) {
        const Listing *listing = study_listing(study, group);
        for (size_t i = 0; listing && i < listing->count; i++) {
            const Subject *scale = listing->links[i].kind == LINK_HARD
                                       ? study_child(study, group, listing->links[i].name)
                                       : NULL;
            if (study_number(study, scale, "_Netcdf4Dimid", -1) == number &&
                study_says(study, scale, "CLASS", "DIMENSION_SCALE"))
                return scale;
        }
    }
    return NULL;
}

/* `lists` has the form of DIMENSION_LIST. */
static const Subject *scale_listed(Study *study, const Subject *dataset, const Values *lists,
                                   uint64_t index) {
    if (!lists || lists->type->class != TYPE_SEQUENCE ||
        lists->type->base->class != TYPE_REFERENCE || index >= values_count(lists))
        return NULL;
    uint64_t count = 0;
    const uint8_t *references =
        heap_items(lists->heap.data, lists->data.data + index * lists->type->size, &count);
    return count > 0 ? with_its_name(study, dataset,
                                     study_target(study, dataset, references, lists->heap.data))
                     : NULL;
}

const Subject *implied_dimension(Study *study, const Subject *dataset, const char *name) {
    const Values *lists = study_values(study, dataset->parent, IMPLIED_DIMENSIONS);
    for (uint64_t i = 0; lists && i < values_count(lists); i++) {
        const Subject *scale = scale_listed(study, dataset, lists, i);
        if (scale && g_strcmp0(scale->name, name) == 0)
            return scale;
    }
    return NULL;
}

static const Subject *scale_of(Study *study, const Subject *dataset, unsigned axis) {
    if (axis == 0 && study_says(study, dataset, "CLASS", "DIMENSION_SCALE"))
        return dataset;
    const Values *lists = study_values(study, dataset, IMPLIED_DIMENSIONS);
    const Subject *scale = scale_listed(
        study, dataset, lists ? lists : study_values(study, dataset, "DIMENSION_LIST"), axis);
    if (scale)
        return scale;
    return scale_numbered(study, dataset,
                          values_number(study_values(study, dataset, "_Netcdf4Coordinates"), axis));
}

typedef struct {
    Shared shared;
    uint64_t length;
    bool only_ends_characters; /* It is the last axis of characters wherever it is used. */
} Dimension;

static bool is_characters(const Description *description) {
    const Type *type = description->type;
    return type && type->class == TYPE_STRING && type->size == 1 && description->shape.rank > 0;
}

/* REFERENCE_LIST has a record of a dataset and an axis for each use of a scale. */
static void *measure_dimension(Job *job, void *context, Error *error) {
    const Subject *scale = context;
    g_auto(SourceSet) sources = {0};
    g_auto(Study) study = {.job = job, .sources = &sources, .error = error};
    uint64_t longest = scale->object->description.shape.dims[0];
    bool only_ends_characters = true;
    const Values *uses = study_values(&study, scale, "REFERENCE_LIST");
    const Type *type = uses ? uses->type : NULL;
    bool is_list = type && type->class == TYPE_COMPOUND && type->member_count == 2 &&
                   type->members[0].type->class == TYPE_REFERENCE;
    for (uint64_t i = 0; is_list && i < values_count(uses); i++) {
        const uint8_t *use = uses->data.data + i * type->size;
        g_autoptr(Object) user = object_of_reference(
            job, scale->file, use + type->members[0].offset, uses->heap.data, error);
        double axis =
            datum_number((Datum){type->members[1].type, use + type->members[1].offset, NULL});
        if (!user && is_transient(error))
            return NULL;
        if (!user || !user->description.has_layout ||
            !(axis >= 0 && axis < user->description.shape.rank))
            continue;
        longest = MAX(longest, user->description.shape.dims[(unsigned)axis]);
        only_ends_characters &=
            is_characters(&user->description) && axis == user->description.shape.rank - 1;
    }
    if (study.has_failed)
        return NULL;
    Dimension *dimension = shared_new(sizeof *dimension, NULL);
    dimension->length = longest;
    dimension->only_ends_characters = only_ends_characters;
    return dimension;
}

static const Dimension *dimension_of(Study *study, const Subject *scale) {
    static Cache cache = CACHE_INIT("uses of dimensions");
    Key key = object_key(scale->file, scale->object->description.address);
    return MAKE(study,
                cache_get(study->job, &cache, key, measure_dimension, (void *)scale, study->error));
}

/* Characters along a dimension that has values, or that other data uses, are one to a record. */
static bool ends_in_string(Study *study, const Subject *dataset) {
    const Description *description = &dataset->object->description;
    if (!is_characters(description) || description->shape.dims[description->shape.rank - 1] == 0)
        return false;
    const Subject *scale = scale_of(study, dataset, description->shape.rank - 1);
    if (!is_dataset(scale))
        return true;
    const Dimension *dimension =
        is_bare_dimension(study, scale) ? dimension_of(study, scale) : NULL;
    return dimension && dimension->only_ends_characters;
}

const Variable *variable_of(Study *study, const Subject *dataset) {
    Variable *variable = study_own(study, g_new0(Variable, 1), g_free);
    unsigned rank = dataset->object->description.shape.rank - ends_in_string(study, dataset);
    *variable = (Variable){dataset, variable_name(dataset), rank, {NULL}};
    for (unsigned axis = 0; axis < variable->rank; axis++)
        variable->scales[axis] = scale_of(study, dataset, axis);
    return variable;
}

uint64_t variable_length(Study *study, const Variable *variable, unsigned axis) {
    const Description *own = &variable->dataset->object->description;
    const Subject *scale = variable->scales[axis];
    const Description *description = scale ? &scale->object->description : NULL;
    if (!scale || description->shape.rank == 0 || description->max_dims[0] != UNLIMITED)
        return own->shape.dims[axis];
    const Dimension *dimension = dimension_of(study, scale);
    return MAX(own->shape.dims[axis], dimension ? dimension->length : 0);
}

Array *variable_open(Study *study, const Variable *variable) {
    const Subject *dataset = variable->dataset;
    Array *array = with_single_types(study, dataset, study_open(study, dataset));
    if (variable->rank < dataset->object->description.shape.rank)
        array = MAKE(study, array_decode(study->job, array, dataset, study->error));
    else
        array = MAKE(study,
                     array_decode_values(study->job, array, dataset, DECODE_BY_CF, study->error));
    if (!array)
        return NULL;
    if (array->shape.rank < variable->rank)
        return study_refuse(study, "%s has fewer axes than dimensions", variable->name);
    Shape shape = array->shape;
    for (unsigned axis = 0; axis < variable->rank; axis++)
        shape.dims[axis] = MAX(shape.dims[axis], variable_length(study, variable, axis));
    bool is_short = shape_elements(&shape) > shape_elements(&array->shape);
    if (is_short && array->type->class == TYPE_COMPOUND)
        return study_refuse(study, "%s has fewer records than its dimension", variable->name);
    return with_times(study, dataset, MAKE(study, array_pad(array, &shape)));
}

const Subject *variable_in(Study *study, const Subject *group, const char *name) {
    const Subject *found = study_child(study, group, name);
    if (!found || is_bare_dimension(study, found))
        found = study_child(study, group, study_format(study, NETCDF_NAMESAKE_PREFIX "%s", name));
    return is_dataset(found) ? found : NULL;
}

const Subject *find_variable(Study *study, const Subject *group, const char *name) {
    const Subject *found = NULL;
    for (; name && group && !found; group = group->parent)
        found = variable_in(study, group, name);
    return found;
}

bool match_axes(const Variable *part, const Variable *whole, int *axes) {
    for (unsigned axis = 0; axis < part->rank; axis++) {
        axes[axis] = (int)whole->rank - 1;
        while (axes[axis] >= 0 && !is_same_object(part->scales[axis], whole->scales[axes[axis]]))
            axes[axis]--;
        if (axes[axis] < 0)
            return false;
    }
    return true;
}
