#include "netcdf_variable.h"

#include "clock.h"
#include "conventions.h"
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

bool is_bare_dimension(Study *study, const Subject *dataset) {
    bool is_bare = false;
    study->has_failed =
        study->has_failed ||
        (is_dataset(dataset) &&
         !dataset_is_bare_dimension(study->job, dataset->object, &is_bare, study->error));
    return is_bare;
}

/* A dimension lies in the variable's group or one above it. Other scales may lie anywhere, and
 * are named by their own attribute. */
static const Subject *with_its_name(Study *study, const Subject *dataset, const Subject *scale) {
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

static const Subject *scale_of(Study *study, const Subject *dataset, unsigned axis) {
    if (axis == 0 && study_says(study, dataset, "CLASS", "DIMENSION_SCALE"))
        return dataset;
    const Values *lists = study_values(study, dataset, "DIMENSION_LIST");
    uint64_t count = 0;
    if (lists && lists->type->class == TYPE_SEQUENCE &&
        lists->type->base->class == TYPE_REFERENCE && axis < values_count(lists)) {
        const uint8_t *references =
            heap_items(lists->heap.data, lists->data.data + axis * lists->type->size, &count);
        if (count > 0)
            return with_its_name(study, dataset,
                                 study_target(study, dataset, references, lists->heap.data));
    }
    return scale_numbered(study, dataset,
                          values_number(study_values(study, dataset, "_Netcdf4Coordinates"), axis));
}

const Variable *variable_of(Study *study, const Subject *dataset) {
    Variable *variable = study_own(study, g_new0(Variable, 1), g_free);
    const Description *description = &dataset->object->description;
    const Type *type = description->type;
    *variable = (Variable){dataset, variable_name(dataset), description->shape.rank, {NULL}};
    if (type && type->class == TYPE_STRING && type->size == 1 && variable->rank > 0 &&
        description->shape.dims[variable->rank - 1] > 0)
        variable->rank--;
    for (unsigned axis = 0; axis < variable->rank; axis++)
        variable->scales[axis] = scale_of(study, dataset, axis);
    return variable;
}

typedef struct {
    Shared shared;
    uint64_t length;
} Length;

/* REFERENCE_LIST has a record of a dataset and an axis for each use of a scale. */
static void *measure_dimension(Job *job, void *context, Error *error) {
    const Subject *scale = context;
    g_auto(SourceSet) sources = {0};
    g_auto(Study) study = {.job = job, .sources = &sources, .error = error};
    uint64_t longest = scale->object->description.shape.dims[0];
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
        if (!user && error->cause == CAUSE_TRANSIENT)
            return NULL;
        if (user && user->description.has_layout && axis >= 0 &&
            axis < user->description.shape.rank)
            longest = MAX(longest, user->description.shape.dims[(unsigned)axis]);
    }
    if (study.has_failed)
        return NULL;
    Length *length = shared_new(sizeof *length, NULL);
    length->length = longest;
    return length;
}

uint64_t variable_length(Study *study, const Variable *variable, unsigned axis) {
    static Cache cache = CACHE_INIT("lengths of dimensions");
    const Description *own = &variable->dataset->object->description;
    const Subject *scale = variable->scales[axis];
    const Description *description = scale ? &scale->object->description : NULL;
    if (!scale || description->shape.rank == 0 || description->max_dims[0] != UNLIMITED)
        return own->shape.dims[axis];
    const Length *length =
        MAKE(study, cache_get(study->job, &cache, object_key(scale->file, description->address),
                              measure_dimension, (void *)scale, study->error));
    return MAX(own->shape.dims[axis], length ? length->length : 0);
}

/* The bounds of a coordinate have its units, unless they give their own. */
static const Subject *holder_of_units(Study *study, const Variable *variable) {
    const Subject *scale = variable->rank == 2 ? variable->scales[0] : NULL;
    bool is_bounds = study_says(study, scale, "bounds", variable->name) ||
                     study_says(study, scale, "climatology", variable->name);
    return is_bounds && !study_has(study, variable->dataset, "units") ? scale : variable->dataset;
}

Array *variable_open(Study *study, const Variable *variable) {
    const Subject *dataset = variable->dataset;
    Array *array = with_single_types(study, dataset, study_open(study, dataset));
    array = MAKE(study, array_decode(study->job, array, dataset->object, study->error));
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
    array = MAKE(study, array_pad(array, &shape));
    const Subject *holder = holder_of_units(study, variable);
    const char *units = study_text(study, holder, "units");
    const char *calendar = study_text(study, holder, "calendar");
    if (study->has_failed || !units || !type_is_number(type_resolved(array->type)))
        return array;
    Clock clock;
    ClockResult result = clock_of_cf(units, calendar, &clock, study->error);
    if (result == CLOCK_FAULTY)
        study->has_failed = !fail_within(study->error, "%s", variable->name);
    return result == CLOCK_NONE ? array : MAKE(study, array_as_times(array, &clock, study->error));
}
