#include "describe.h"
#include "h5mount/sort.h"
#include "surveyed.h"

#include <errno.h>
#include <string.h>

static Cache name_lists = CACHE_INIT("name lists");
static Cache attributes = CACHE_INIT("attributes");

typedef struct {
    const Object *object;
    const char *name;
    bool by_address;
} AttributeLoad;

static bool ask(Job *job, const AttributeLoad *load, RequestKind kind, Reply *reply, Error *error) {
    Request request = {.kind = kind,
                       .address_count = 1,
                       .addresses = &load->object->description.address,
                       .name = load->name,
                       .by_address = load->by_address};
    return surveyed_ask(job, load->object->file, &request, reply, error);
}

static void *load_names(Job *job, void *object, Error *error) {
    g_auto(Reply) reply = {0};
    if (!ask(job, &(AttributeLoad){.object = object}, REQUEST_ATTRIBUTE_NAMES, &reply, error))
        return NULL;
    AttributeNames *names = attribute_names_decode(&reply.message, reply.body);
    return names || fail_on_reply(error) ? names : NULL;
}

AttributeNames *attribute_names_get(Job *job, const Object *object, Error *error) {
    if (object->description.kind == OBJECT_UNKNOWN && !object_check(object, error))
        return NULL;
    if (((const Described *)object)->names)
        return shared_ref(((const Described *)object)->names);
    if (object->lacks_attributes) {
        static const char *no_names[1];
        AttributeNames *none = shared_new(sizeof *none, NULL);
        none->names = no_names;
        return none;
    }
    Question question = {REQUEST_ATTRIBUTE_NAMES, object->description.address, "", false};
    return surveyed_get(job, object->file, question, &name_lists, object->key, load_names,
                        (void *)object, error);
}

static void attribute_clear(void *self) {
    values_clear(&((Attribute *)self)->values);
}

static void *load_attribute(Job *job, void *context, Error *error) {
    const AttributeLoad *load = context;
    g_auto(Reply) reply = {0};
    if (!ask(job, load, REQUEST_ATTRIBUTE, &reply, error))
        return NULL;
    g_autoptr(Attribute) attribute = shared_new(sizeof *attribute, attribute_clear);
    if (!values_decode(&reply.body, &attribute->values) && !fail_on_reply(error))
        return NULL;
    attribute->shared.bytes += reply.message.length + attribute->values.type->footprint;
    return g_steal_pointer(&attribute);
}

static Attribute *get(Job *job, AttributeLoad *load, Error *error) {
    const Object *object = load->object;
    g_autoptr(AttributeNames) names = attribute_names_get(job, object, error);
    if (!names)
        return NULL;
    if (!attribute_names_hold(names, load->name) &&
        !(load->by_address && attribute_names_imply(names, load->name)))
        return fail_null(error, ENODATA, "there is no attribute named %s", load->name);
    Key key = key_with_text(object->key, load->name);
    Question question = {REQUEST_ATTRIBUTE, object->description.address, load->name,
                         load->by_address};
    return surveyed_get(job, object->file, question, &attributes,
                        key_with_number(key, load->by_address), load_attribute, load, error);
}

bool attribute_names_hold(const AttributeNames *names, const char *name) {
    return bsearch(&name, names->names, names->count, sizeof name, compare_strings);
}

bool attribute_names_imply(const AttributeNames *names, const char *name) {
    return bsearch(&name, names->names + names->count, names->implied_count, sizeof name,
                   compare_strings);
}

Attribute *attribute_get(Job *job, const Object *object, const char *name, Error *error) {
    return get(job, &(AttributeLoad){object, name, false}, error);
}

Attribute *attribute_get_addresses(Job *job, const Object *object, const char *name, Error *error) {
    return get(job, &(AttributeLoad){object, name, true}, error);
}
