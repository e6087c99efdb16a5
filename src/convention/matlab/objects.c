/* An object is stored as a few numbers that point into the file's subsystem: a tag, the number of
 * axes, their lengths, a number for each element, and that of the class. The classes here hold a
 * whole array of values in one element. */
#include "h5mount/budget.h"
#include "h5mount/cache.h"
#include "matlab.h"

#define OBJECT_TAG 0xDD000000
#define LEAST_SUBSYSTEM_LIMIT (8 * MIB)
#define ONE_OBJECT_WORDS 6 /* the tag, 2, 1, 1, the object and its class */

static uint64_t most_subsystem_bytes(void) {
    return CLAMP(budget_total() / 2, LEAST_SUBSYSTEM_LIMIT, MAX_LOADED_BYTES);
}

static const Values *load_start(Study *study, const Array *bytes, uint64_t length) {
    Span span = {0, 1, MIN(length, bytes->shape.dims[0])};
    return study_load(study, MAKE(study, array_narrow(bytes, 0, span, true)));
}

/* The header tells how much of the table matters, and what it will take, before that is read. */
static void *load_subsystem(Job *job, void *cells, Error *error) {
    g_auto(SourceSet) sources = {0};
    g_auto(Study) study = {.job = job, .sources = &sources, .error = error};
    const Array *stored = study_open(&study, matlab_element(&study, cells, 0));
    if (stored && stored->type->number.kind != NUMBER_U8)
        study_refuse(&study, "its table of objects is not made of bytes");
    const Array *bytes = MAKE(&study, array_flatten(stored));
    const Values *header = bytes ? load_start(&study, bytes, SUBSYSTEM_HEADER_BYTES) : NULL;
    if (!header)
        return NULL;
    SubsystemSize size = subsystem_size(header->data.data, bytes->shape.dims[0]);
    if (size.held > most_subsystem_bytes())
        return study_refuse(
            &study, "its table of objects is past the limit of %d MiB, which cache_size sets",
            (int)(most_subsystem_bytes() / MIB));
    g_auto(Room) room = {0};
    if (!room_take(job, &room, size.held, error))
        return NULL;
    Values *table = (Values *)load_start(&study, bytes, size.used);
    return table ? subsystem_parse(&table->data, error) : NULL;
}

MatlabObject matlab_subsystem_of(Study *study, const Subject *value) {
    static Cache cache = CACHE_INIT_AS("subsystems of MATLAB", CACHE_COSTLY);
    const Subject *cells = study_need(study, value, "/#subsystem#/MCOS");
    return (MatlabObject){.cells = cells,
                          .subsystem =
                              MAKE(study, cache_get(study->job, &cache, cells->key, load_subsystem,
                                                    (void *)cells, study->error))};
}

/* Within the subsystem nothing marks an object, so there its numbers have to tell. */
static const Values *object_words(Study *study, const Subject *value) {
    bool is_marked = study_has(study, value, "MATLAB_object_decode");
    const Description *description = is_dataset(value) ? &value->object->description : NULL;
    const Values *words = description && description->type &&
                                  description->type->number.kind == NUMBER_U32 &&
                                  shape_elements(&description->shape) == ONE_OBJECT_WORDS
                              ? study_load(study, study_open(study, value))
                              : NULL;
    if (values_number(words, 0) == OBJECT_TAG && values_number(words, 1) == 2 &&
        values_number(words, 2) == 1 && values_number(words, 3) == 1)
        return words;
    return is_marked
               ? study_refuse(study, "it is a MATLAB object of class %s, which is not supported",
                              matlab_class(study, value))
               : NULL;
}

bool matlab_is_enumeration(Study *study, const Subject *value) {
    return study_has_child(study, value, "EnumerationInstanceTag");
}

MatlabObject matlab_object(Study *study, const Subject *value) {
    const Values *words = matlab_is_enumeration(study, value) ? NULL : object_words(study, value);
    MatlabObject object = words ? matlab_subsystem_of(study, value) : (MatlabObject){0};
    if (!object.subsystem)
        return (MatlabObject){0};
    object.number = (uint64_t)values_number(words, ONE_OBJECT_WORDS - 2);
    uint32_t class = subsystem_class_of(object.subsystem, object.number);
    if (class == 0)
        study_refuse(study, "the number of an object is out of range");
    else
        object.class = study_own(study, subsystem_class_name(object.subsystem, class), g_free);
    return object;
}

/* The last element of the subsystem has a struct of default values for each class. */
const Subject *matlab_property(Study *study, const MatlabObject *object, const char *name) {
    if (study->has_failed)
        return NULL;
    uint64_t position = subsystem_property(object->subsystem, object->number, name);
    if (position > 0)
        return matlab_element(study, object->cells, position);
    const Subject *defaults = matlab_element(
        study, object->cells, shape_elements(&object->cells->object->description.shape) - 1);
    return study_child(
        study,
        matlab_element(study, defaults, subsystem_class_of(object->subsystem, object->number)),
        name);
}
