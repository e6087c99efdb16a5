/* Recognises MATLAB's variables, and shows its containers. A struct array is a group with a dataset
 * of references, which has no class, for each field. Subject.part says which element of a struct
 * array a directory stands for. */
#include "matlab.h"

/* A name is settled by so many elements. If they are all simple and more follow, it is listed as a
 * CSV file, and opens as a directory too, for the case that a later one is not. */
#define GLANCED_ELEMENTS 256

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
    return matlab_number_kind(class) != NUMBER_OTHER && type_is_number(description->type) &&
           shape_elements(shape) == 1 && !matlab_is_empty(study, element);
}

typedef enum { ALL_SIMPLE, SIMPLE_SO_FAR, NOT_SIMPLE } Verdict;

/* NUMBER_OTHER unless a simple element is a number that is stored as this machine has it. */
static NumberKind kind_of(Study *study, const Subject *element) {
    NumberKind kind = matlab_number_kind(matlab_class(study, element));
    g_autoptr(Type) native = kind != NUMBER_OTHER ? type_new_number(kind) : NULL;
    return native && type_equal(native, element->object->description.type) ? kind : NUMBER_OTHER;
}

/* It studies no more elements than are `left`, and counts them off. `kind`, unless it is NULL, gets
 * that of numbers which are all alike. */
static Verdict judge_elements(Study *study, const Subject *dataset, uint64_t *left,
                              NumberKind *kind) {
    const Array *references = matlab_references(study, dataset);
    bool all = references;
    for (uint64_t i = 0; all && i < shape_elements(&references->shape); i++, --*left) {
        if (*left == 0)
            return SIMPLE_SO_FAR;
        g_auto(Study) own = {.job = study->job, .sources = study->sources, .error = study->error};
        own.has_failed = !job_check(own.job, own.error);
        const Subject *element = matlab_element(&own, dataset, i);
        all = is_simple(&own, element) && !own.has_failed;
        if (all && kind)
            *kind =
                i == 0 || *kind == kind_of(&own, element) ? kind_of(&own, element) : NUMBER_OTHER;
        study->has_failed = own.has_failed && is_transient(own.error);
    }
    return all ? ALL_SIMPLE : NOT_SIMPLE;
}

static Meaning container_meaning(Verdict verdict, Open *open, Meaning as_directory) {
    as_directory.open = verdict == SIMPLE_SO_FAR ? open : NULL;
    return verdict == ALL_SIMPLE ? (Meaning){.open = open} : as_directory;
}

/* A lookup studies no more elements than a listing does, and leaves the rest for `open`. */
static uint64_t elements_allowed(const Study *study) {
    return study->job->allowance ? GLANCED_ELEMENTS : UINT64_MAX;
}

static Array *open_elements(Study *study, const Subject *dataset, uint64_t *left) {
    NumberKind kind = NUMBER_OTHER;
    Verdict verdict = judge_elements(study, dataset, left, &kind);
    if (verdict == SIMPLE_SO_FAR)
        study->has_failed = !postpone(study->error);
    if (verdict != ALL_SIMPLE)
        return study_refuse(study, "an element is neither a string nor a number; open it as a "
                                   "directory, by its name without a suffix");
    return kind == NUMBER_OTHER ? matlab_cell_texts(study, dataset, matlab_open_array)
                                : matlab_cell_numbers(study, dataset, kind);
}

static Array *open_cell(Study *study, const Subject *dataset) {
    Array *elements = open_elements(study, dataset, &(uint64_t){elements_allowed(study)});
    Array *turned = MAKE(study, array_transpose(elements));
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
            Array *elements = open_elements(study, study_need(study, group, *name), &left);
            column = MAKE(study, array_flatten(elements));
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
    return matlab_element(study, study_need(study, record, study->member_name), record->part - 1);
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
            verdict = judge_elements(study, study_need(study, group, *name), &left, NULL);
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

static Array *open_object(Study *study, const Subject *subject) {
    return study_has(study, subject, "MATLAB_object_decode")
               ? matlab_open_object(study, subject)
               : study_refuse(study, "it is a MATLAB object of class %s, which is not supported",
                              matlab_class(study, subject));
}

/* The variables of a file are as the fields of a struct, but nothing marks its root. */
static bool has_table(Study *study, const Subject *group) {
    const Listing *listing = group->parent ? NULL : study_listing(study, group);
    const Link *last =
        listing && listing->count > 0 ? listing_by_name(listing, listing->count - 1) : NULL;
    return last ? last->kind == LINK_HARD &&
                      *matlab_class(study, study_child(study, group, last->name))
                : strcmp(matlab_class(study, group), "struct") == 0;
}

static Array *open_table(Study *study, const Subject *group) {
    return matlab_join_vectors(study, group, field_names(study, group));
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
             (matlab_number_kind(class) != NUMBER_OTHER || strcmp(class, "char") == 0 ||
              matlab_is_empty(study, subject)))
        meaning->open = matlab_open_array;
    else if (is_object || strcmp(class, "cell") != 0)
        meaning->open = open_object;
    else
        *meaning = container_meaning(
            judge_elements(study, subject, &(uint64_t){GLANCED_ELEMENTS}, NULL), open_cell,
            (Meaning){.member = matlab_element,
                      .member_count = shape_elements(&subject->object->description.shape)});
    meaning->has_other_axes = true;
    return true;
}

const Convention matlab_convention = {"MATLAB", .claim = claim, .open_table = open_table,
                                      .has_table = has_table};
