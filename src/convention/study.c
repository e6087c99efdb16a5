/* What a study owns, and how it finds objects and attributes. */
#include "study.h"

#include <math.h>

#define MOST_TEXTS (4 * MIB) /* Each is allocated apart, however short it is. */
#define USUALLY_OWNED 32

typedef struct {
    void *thing;
    GDestroyNotify release;
} Owned;

void study_clear(Study *study) {
    for (unsigned i = study->owned ? study->owned->len : 0; i-- > 0;) {
        Owned owned = g_array_index(study->owned, Owned, i);
        owned.release(owned.thing);
    }
    g_clear_pointer(&study->owned, g_array_unref);
}

void *study_own(Study *study, void *thing, GDestroyNotify release) {
    if (!study->owned)
        study->owned = g_array_sized_new(false, false, sizeof(Owned), USUALLY_OWNED);
    if (thing)
        g_array_append_val(study->owned, ((Owned){thing, release}));
    return thing;
}

void *study_take(Study *study, void *shared) {
    study->has_failed |= !shared;
    return study_own(study, shared, shared_unref);
}

void *study_refuse(Study *study, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!study->has_failed)
        study->has_failed = !fail_on_lie(study->error, "%.800s", text);
    return NULL;
}

const char *study_format(Study *study, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return study_own(study, text, g_free);
}

bool is_named(const Subject *subject, const char *name) {
    return subject && g_strcmp0(subject->name, name) == 0;
}

const Subject *parent_of(const Subject *subject) {
    return subject ? subject->parent : NULL;
}

const Subject *study_root(Study *study, const Subject *subject) {
    const Subject *root = subject;
    while (root && root->parent)
        root = root->parent;
    if (!root || (key_equal(root->file->version, subject->file->version) && is_group(root)))
        return root;
    return MAKE(study, subject_of_file(study->job, subject->file, study->error));
}

static const Subject *child_named(Study *study, const Subject *group, const char *name) {
    if (!is_group(group))
        return NULL;
    const Listing *listing =
        MAKE(study, listing_for_name(study->job, group->object, name, study->error));
    const Link *link = listing ? listing_find(listing, name) : NULL;
    if (!link)
        return NULL;
    g_autoptr(Object) object = link_follow(study->job, listing, link, study->sources, study->error);
    if (object)
        return study_take(study, subject_of_member(object, group, name));
    study->sources->has_gaps = true;
    if (!is_transient(study->error))
        study->error->code = EIO;
    study->has_failed = !fail_within(study->error, "%s", name);
    return NULL;
}

const Subject *study_child(Study *study, const Subject *group, const char *path) {
    if (!path)
        return NULL;
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    const Subject *found = *path == '/' ? study_root(study, group) : group;
    for (char **name = names; *name; name++)
        if (**name)
            found = strcmp(*name, "..") == 0 ? parent_of(found) : child_named(study, found, *name);
    return *path ? found : NULL;
}

const Subject *study_need(Study *study, const Subject *group, const char *path) {
    const Subject *child = study_child(study, group, path);
    return child ? child : study_refuse(study, "its part %s is missing", path ? path : "");
}

bool study_has_child(Study *study, const Subject *group, const char *name) {
    const Listing *listing =
        is_group(group)
            ? MAKE(study, listing_for_name(study->job, group->object, name, study->error))
            : NULL;
    return listing && listing_find(listing, name);
}

const Listing *study_listing(Study *study, const Subject *group) {
    return is_group(group) ? MAKE(study, listing_get(study->job, group->object, study->error))
                           : NULL;
}

bool study_has_others(Study *study, const Subject *group, const char *const *known) {
    const Listing *listing = study_listing(study, group);
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    for (; listing && *known; known++)
        if (listing_find(listing, *known))
            g_hash_table_add(found, (void *)listing_find(listing, *known));
    return listing && g_hash_table_size(found) < listing->count;
}

const Subject *study_target(Study *study, const Subject *holder, const uint8_t *slot,
                            const uint8_t *heap) {
    const Object *object =
        MAKE(study, object_of_reference(study->job, holder->file, slot, heap, study->error));
    return object ? study_take(study, subject_of_member(object, holder, NULL)) : NULL;
}

bool study_has(Study *study, const Subject *subject, const char *name) {
    g_autoptr(AttributeNames) names =
        subject && !study->has_failed ? subject_attribute_names(study->job, subject, study->error)
                                      : NULL;
    study->has_failed |= subject && !names;
    return names && (attribute_names_hold(names, name) || attribute_names_imply(names, name));
}

const Values *study_values(Study *study, const Subject *subject, const char *name) {
    if (!study_has(study, subject, name))
        return NULL;
    const Attribute *attribute =
        MAKE(study, attribute_get_addresses(study->job, subject->object, name, study->error));
    if (!attribute)
        error_prefix(study->error, "attribute %s", name);
    return attribute ? &attribute->values : NULL;
}

char **study_texts_of(Study *study, const Values *values) {
    if (!values)
        return NULL;
    if (values_count(values) > MOST_TEXTS)
        study_refuse(study, "its names are past the limit of %d", (int)MOST_TEXTS);
    uint64_t count = values_count(values) > MOST_TEXTS ? 0 : values_count(values);
    /* Bounded by MOST_TEXTS. */
    char **texts = g_new0(char *, count + 1);
    for (uint64_t i = 0; i < count; i++)
        texts[i] = values_text_at(values, i);
    return study_own(study, texts, (GDestroyNotify)g_strfreev);
}

char **study_texts(Study *study, const Subject *subject, const char *name) {
    return study_texts_of(study, study_values(study, subject, name));
}

const char *study_text(Study *study, const Subject *subject, const char *name) {
    const Values *values = study_values(study, subject, name);
    if (!values || !type_is_string(values->type) ||
        (values_count(values) > 1 && values->type->size > 1))
        return NULL;
    return study_own(study, g_strjoinv("", study_texts_of(study, values)), g_free);
}

bool study_says(Study *study, const Subject *subject, const char *name, const char *text) {
    return g_strcmp0(study_text(study, subject, name), text) == 0;
}

double values_number(const Values *values, uint64_t position) {
    if (!values || position >= values_count(values))
        return NAN;
    return datum_number(datum_resolve(
        values->type, values->data.data + position * values->type->size, values->heap.data));
}

double study_number(Study *study, const Subject *subject, const char *name, double fallback) {
    const char *text = study_text(study, subject, name);
    char *end = NULL;
    double number =
        text ? g_ascii_strtod(text, &end) : values_number(study_values(study, subject, name), 0);
    return isnan(number) || (text && end == text) ? fallback : number;
}

const Subject *study_referred(Study *study, const Subject *subject, const char *name) {
    const Values *values = study_values(study, subject, name);
    if (!values || values->type->class != TYPE_REFERENCE || values_count(values) == 0)
        return NULL;
    return study_target(study, subject, values->data.data, values->heap.data);
}
