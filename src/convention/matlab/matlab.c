/* Recognises MATLAB's variables, and shows its containers. A cell array is a dataset of references
 * to its elements. A struct array is a group with such a dataset, which has no class, for each
 * field. Subject.part says which element of a struct array a directory stands for. */
#include "matlab.h"

/* A name is settled by so many elements. If they are all simple and more follow, it is listed as a
 * CSV file, and opens as a directory too, for the case that a later one is not. */
#define GLANCED_ELEMENTS 256

static Array *open_references(Study *study, const Subject *dataset) {
    const Description *description = is_dataset(dataset) ? &dataset->object->description : NULL;
    if (!description || !description->type || description->type->class != TYPE_REFERENCE ||
        description->layout == LAYOUT_VIRTUAL)
        return study_refuse(study, "a cell or struct array does not hold references");
    return MAKE(study,
                dataset_open_addresses(study->job, dataset->object, study->sources, study->error));
}

static const Subject *element_at(Study *study, const Subject *dataset, uint64_t position) {
    const Array *references = open_references(study, dataset);
    if (!references || position >= shape_elements(&references->shape))
        return study_refuse(study, "the fields of a struct array differ in length");
    g_autofree uint8_t *slot = g_malloc(references->type->size);
    g_auto(Buffer) heap = {0};
    study->has_failed =
        !array_read_range(study->job, references, position, 1, slot, &heap, study->error);
    return study_target(study, dataset, slot, heap.data);
}

/* Whether it is a string or a lone number, which fits one cell of a CSV. */
static bool is_simple(Study *study, const Subject *element) {
    const char *class = is_dataset(element) && !study_has(study, element, "MATLAB_object_decode")
                            ? matlab_class(study, element)
                            : "";
    const Description *description = element ? &element->object->description : NULL;
    if (!*class || !description || !description->type)
        return false;
    const Shape *shape = &description->shape;
    if (strcmp(class, "char") == 0)
        return matlab_is_empty(study, element) ||
               (shape->rank <= 2 && shape_elements(shape) == shape->dims[0]);
    return matlab_is_numeric(class) && type_is_number(description->type) &&
           shape_elements(shape) == 1 && !matlab_is_empty(study, element);
}

typedef enum { ALL_SIMPLE, SIMPLE_SO_FAR, NOT_SIMPLE } Verdict;

/* It studies no more elements than are `left`, and counts them off. */
static Verdict judge_elements(Study *study, const Subject *dataset, uint64_t *left) {
    const Array *references = open_references(study, dataset);
    bool all = references;
    for (uint64_t i = 0; all && i < shape_elements(&references->shape); i++, --*left) {
        if (*left == 0)
            return SIMPLE_SO_FAR;
        g_auto(Study) own = {.job = study->job, .sources = study->sources, .error = study->error};
        own.has_failed = !job_check(own.job, own.error);
        const Subject *element = element_at(&own, dataset, i);
        all = is_simple(&own, element) && !own.has_failed;
        study->has_failed = own.has_failed && is_transient(own.error);
    }
    return all ? ALL_SIMPLE : NOT_SIMPLE;
}

static Meaning container_meaning(Verdict verdict, Open *open, Meaning as_directory) {
    as_directory.open = verdict == SIMPLE_SO_FAR ? open : NULL;
    return verdict == ALL_SIMPLE ? (Meaning){.open = open} : as_directory;
}

static bool elements_to_text(const void *dataset, const Batch *batch, Error *error) {
    g_auto(SourceSet) sources = {0};
    g_auto(Buffer) text = {0};
    for (size_t i = 0; i < batch->count; i++, text.length = 0) {
        g_auto(Study) study = {.job = batch->job,
                               .sources = &sources,
                               .error = error,
                               .has_failed = !job_check(batch->job, error)};
        const Subject *element =
            study_target(&study, dataset, batch->in + i * batch->from->size, batch->heap->data);
        const Values *values =
            study_load(&study, element ? matlab_open_array(&study, element) : NULL);
        if (!values)
            return false;
        if (values_count(values) > 0)
            datum_put_plain((Datum){values->type, values->data.data, values->heap.data}, &text);
        memcpy(batch->out + i * SLOT_BYTES,
               &(uint64_t){heap_add(batch->heap, text.data, text.length, 1)}, SLOT_BYTES);
    }
    return true;
}

/* A lookup studies no more elements than a listing does, and leaves the rest for `open`. */
static uint64_t elements_allowed(const Study *study) {
    return study->job->allowance ? GLANCED_ELEMENTS : UINT64_MAX;
}

static Array *open_texts(Study *study, const Subject *dataset, uint64_t *left) {
    Verdict verdict = judge_elements(study, dataset, left);
    if (verdict == SIMPLE_SO_FAR)
        study->has_failed = !postpone(study->error);
    if (verdict != ALL_SIMPLE)
        return study_refuse(study, "an element is neither a string nor a number; open it as a "
                                   "directory, by its name without a suffix");
    g_autoptr(Type) string = type_new_string();
    Array *references = open_references(study, dataset);
    Array *texts = MAKE(study, array_convert_with(references, string, elements_to_text, dataset));
    if (texts)
        texts->is_resident = false;
    return texts;
}

static Array *open_cell(Study *study, const Subject *dataset) {
    Array *texts = open_texts(study, dataset, &(uint64_t){elements_allowed(study)});
    Array *turned = MAKE(study, array_transpose(texts));
    return MAKE(study, array_renumbered(turned));
}

/* MATLAB_fields has the names in their order, each as a sequence of characters. */
static char **field_names(Study *study, const Subject *group) {
    const Values *listed = study_values(study, group, "MATLAB_fields");
    const Listing *listing = study_listing(study, group);
    bool is_listed = listing && listed && listed->type->class == TYPE_SEQUENCE &&
                     listed->type->base->size == 1 && values_count(listed) == listing->count;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; listing && i < listing->count; i++) {
        uint64_t length = 0;
        const uint8_t *bytes =
            is_listed
                ? heap_items(listed->heap.data, listed->data.data + i * listed->type->size, &length)
                : NULL;
        const Link *link =
            length > 0
                ? listing_find(listing,
                               study_own(study, g_strndup((const char *)bytes, length), g_free))
                : NULL;
        g_strv_builder_add(names, (link ? link : &listing->links[i])->name);
    }
    return study_own(study, g_strv_builder_end(names), (GDestroyNotify)g_strfreev);
}

static Array *open_records(Study *study, const Subject *group) {
    g_auto(Columns) columns = {0};
    Array *column = NULL;
    uint64_t left = elements_allowed(study);
    for (char **name = field_names(study, group); *name && !study->has_failed; name++)
        if (study_wants(study, *name)) {
            Array *texts = open_texts(study, study_need(study, group, *name), &left);
            column = MAKE(study, array_flatten(texts));
            study_add_column(study, &columns, *name, column);
        }
    return study_join(study, &columns, column ? column->shape.dims[0] : 0);
}

static const Subject *record_at(Study *study, const Subject *group, uint64_t position) {
    Subject *record = study_take(study, subject_of_member(group->object, NULL, NULL));
    record->part = position + 1;
    return record;
}

static const Subject *field_at(Study *study, const Subject *record,
                               uint64_t position G_GNUC_UNUSED) {
    return element_at(study, study_need(study, record, study->member_name), record->part - 1);
}

static void claim_struct(Study *study, const Subject *group, Meaning *meaning) {
    char **names = field_names(study, group);
    const Subject *first = study_child(study, group, names[0]);
    if (group->part > 0) {
        *meaning = (Meaning){
            .member = field_at, .member_count = g_strv_length(names), .member_names = names};
    } else if (is_dataset(first) && !*matlab_class(study, first) &&
               first->object->description.type &&
               first->object->description.type->class == TYPE_REFERENCE) {
        Verdict verdict = ALL_SIMPLE;
        uint64_t left = GLANCED_ELEMENTS;
        for (char **name = names; verdict == ALL_SIMPLE && *name; name++)
            verdict = judge_elements(study, study_need(study, group, *name), &left);
        *meaning = container_meaning(
            verdict, open_records,
            (Meaning){.member = record_at,
                      .member_count = shape_elements(&first->object->description.shape)});
    }
}

static bool holds_itself(const Subject *subject) {
    for (const Subject *above = subject->parent; above; above = above->parent)
        if (above->part == subject->part &&
            above->object->description.address == subject->object->description.address &&
            key_equal(above->file->version, subject->file->version))
            return true;
    return false;
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    if (is_group(subject) && !parent_of(subject->parent) &&
        (is_named(subject, "#refs#") || is_named(subject, "#subsystem#"))) {
        meaning->is_hidden = true;
        return true;
    }
    const char *class = matlab_class(study, subject);
    if (!*class)
        return false;
    bool is_object = study_has(study, subject, "MATLAB_object_decode");
    if (holds_itself(subject))
        study_refuse(study, "its references lead in a circle");
    else if (is_group(subject) && study_has(study, subject, "MATLAB_sparse"))
        meaning->open = matlab_open_sparse;
    else if (!is_object && is_group(subject) && strcmp(class, "struct") == 0)
        claim_struct(study, subject, meaning);
    else if (!is_object && is_dataset(subject) &&
             (matlab_is_numeric(class) || strcmp(class, "char") == 0 ||
              matlab_is_empty(study, subject)))
        meaning->open = matlab_open_array;
    else if (is_object || strcmp(class, "cell") != 0)
        study_refuse(study, "it is a MATLAB object of class %s, which only MATLAB can read", class);
    else
        *meaning = container_meaning(
            judge_elements(study, subject, &(uint64_t){GLANCED_ELEMENTS}), open_cell,
            (Meaning){.member = element_at,
                      .member_count = shape_elements(&subject->object->description.shape)});
    meaning->has_other_axes = true;
    return true;
}

const Convention matlab_convention = {"MATLAB", .claim = claim};
