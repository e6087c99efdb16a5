/* A cell array is a dataset of references to its elements. */
#include "matlab.h"

Array *matlab_references(Study *study, const Subject *cell) {
    const Description *description = is_dataset(cell) ? &cell->object->description : NULL;
    if (!description || !description->type || description->type->class != TYPE_REFERENCE ||
        description->layout == LAYOUT_VIRTUAL)
        return study_refuse(study, "a cell or struct array does not hold references");
    return MAKE(study,
                dataset_open_addresses(study->job, cell->object, study->sources, study->error));
}

const Subject *matlab_element(Study *study, const Subject *cell, uint64_t position) {
    const Array *references = matlab_references(study, cell);
    if (!references || position >= shape_elements(&references->shape))
        return study_refuse(study, "a cell or struct array has fewer elements than it should");
    /* Bounded by one element. */
    g_autofree uint8_t *slot = g_malloc(references->type->size);
    g_auto(Buffer) heap = {0};
    study->has_failed =
        !array_read_range(study->job, references, position, 1, slot, &heap, study->error);
    return study_target(study, cell, slot, heap.data);
}

#define NOT_SINGLE "an element of a cell array is not a single value"

typedef struct {
    Shared shared;
    Subject *cell;
    Open *open;
} CellReader;
DEFINE_SHARED(CellReader)

static void elements_clear(void *self) {
    shared_unref(((CellReader *)self)->cell);
}

static void put_element(Study *study, const Values *values, const Batch *batch, uint8_t *out) {
    uint64_t count = values_count(values);
    if (!batch->to->variable && (count == 0 || !type_equal(values->type, batch->to))) {
        study_refuse(study, NOT_SINGLE);
    } else if (!batch->to->variable) {
        memcpy(out, values->data.data, batch->to->size);
    } else {
        g_auto(Buffer) text = {0};
        if (count > 0)
            datum_put_plain(datum_resolve(values->type, values->data.data, values->heap.data),
                            &text);
        memcpy(out, &(uint64_t){heap_add(batch->heap, text.data, text.length, 1)}, SLOT_BYTES);
    }
}

/* Any number of references may lead to one long text, so each is weighed before it is read. */
static const Values *load_element(Study *study, const Subject *element, const Array *array,
                                  const Batch *batch) {
    if (study->has_failed)
        return NULL;
    uint64_t limit = study->job->heap_limit ? study->job->heap_limit : MAX_HEAP_BYTES;
    uint64_t characters =
        is_dataset(element) ? shape_elements(&element->object->description.shape) : 0;
    if (batch->to->variable && saturating_add(batch->heap->length, characters) > limit)
        study->has_failed = !fail_as(study->error, CAUSE_TOO_LARGE, EIO,
                                     "its texts are past the limit of what is read at once");
    return study_load(study, array);
}

static bool read_elements(const void *context, const Batch *batch, Error *error) {
    const CellReader *elements = context;
    g_auto(SourceSet) sources = {0};
    for (size_t i = 0; i < batch->count; i++) {
        g_auto(Study) study = {.job = batch->job,
                               .sources = &sources,
                               .error = error,
                               .has_failed = !job_check(batch->job, error)};
        const Subject *element = study_target(&study, elements->cell,
                                              batch->in + i * batch->from->size, batch->heap->data);
        const Array *array = element ? elements->open(&study, element) : NULL;
        if (array && shape_elements(&array->shape) > 1)
            study_refuse(&study, NOT_SINGLE);
        const Values *values = load_element(&study, element, array, batch);
        if (values)
            put_element(&study, values, batch, batch->out + i * batch->to->size);
        if (study.has_failed)
            return false;
    }
    return true;
}

static Array *cell_as(Study *study, const Subject *cell, const Type *type, Open *open) {
    if (!cell || matlab_is_empty(study, cell))
        return MAKE(study, array_empty(type, &(Shape){1, {0}}));
    g_autoptr(CellReader) elements = shared_new(sizeof *elements, elements_clear);
    elements->cell = shared_ref(cell);
    elements->open = open;
    Array *references = matlab_references(study, cell);
    Array *array = MAKE(study, array_convert_with(references, type, read_elements, elements));
    if (array)
        array->is_resident = false;
    return array;
}

Array *matlab_cell_texts(Study *study, const Subject *cell, Open *open_element) {
    g_autoptr(Type) string = type_new_string();
    return cell_as(study, cell, string, open_element);
}

char **matlab_names(Study *study, const Subject *cell) {
    const Array *texts = matlab_cell_texts(study, cell, matlab_open_array);
    if (!texts)
        return NULL;
    g_auto(Values) names = {0};
    if (array_load_within(study->job, texts, MOST_NAME_BYTES, &names, study->error))
        return study_texts_of(study, &names);
    if (study->error->cause == CAUSE_TOO_LARGE)
        study_refuse(study, "its names are past the limit of %d MiB", (int)(MOST_NAME_BYTES / MIB));
    study->has_failed = true;
    return NULL;
}

Array *matlab_cell_numbers(Study *study, const Subject *cell, NumberKind kind) {
    g_autoptr(Type) number = type_new_number(kind);
    return cell_as(study, cell, number, matlab_open_array);
}
