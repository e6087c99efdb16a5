#include "describe.h"
#include "surveyed.h"

#include <errno.h>

static Cache objects_by_address = CACHE_INIT("objects by address");

static void object_clear(void *self) {
    Object *object = self;
    description_clear(&object->description);
    shared_unref(object->file);
    shared_unref(((Described *)self)->names);
    g_clear_pointer(&((Described *)self)->note, g_bytes_unref);
}

static Object *object_new(const SourceFile *file) {
    Object *object = shared_new(sizeof(Described), object_clear);
    object->file = shared_ref(file);
    return object;
}

static bool take_attribute_names(Cursor *body, Object *object) {
    size_t length = 0;
    const uint8_t *answer = wire_bytes(body, &length);
    object->lacks_attributes = length == sizeof(uint64_t);
    if (body->failed || length == 0 || object->lacks_attributes)
        return !body->failed;
    g_auto(Buffer) own = {.data = g_memdup2(answer, length), .length = length, .capacity = length};
    AttributeNames *names = attribute_names_decode(&own, (Cursor){own.data, length, false});
    ((Described *)object)->names = names;
    object->shared.bytes += names ? names->shared.bytes : 0;
    return names;
}

static bool take_description(Cursor *body, bool is_converted, Object *object) {
    size_t before = body->left;
    Description *description = &object->description;
    if (!description_decode(body, is_converted, description) || !take_attribute_names(body, object))
        return false;
    object->key = object_key(object->file, description->address);
    object->shared.bytes += sizeof(SourceFile) + before - body->left +
                            (description->type ? description->type->footprint : 0);
    return true;
}

GBytes *object_note(const Object *object) {
    GBytes *note = ((const Described *)object)->note;
    return note ? g_bytes_ref(note) : NULL;
}

void object_recall(const SourceFile *file, GBytes *note) {
    size_t length = 0;
    const uint8_t *answer = g_bytes_get_data(note, &length);
    g_autoptr(Object) object = object_new(file);
    if (take_description(&(Cursor){answer, length, false}, false, object))
        cache_put(&objects_by_address, object->key, object);
}

bool objects_describe(Job *job, const SourceFile *file, const uint64_t *addresses, size_t count,
                      const Buffer *encoded_type, Object **objects, Error *error) {
    Request request = {.kind = REQUEST_DESCRIBE, .address_count = count, .addresses = addresses};
    if (encoded_type) {
        request.encoded_type = encoded_type->data;
        request.encoded_type_length = encoded_type->length;
    }
    g_auto(Reply) reply = {0};
    if (!surveyed_ask(job, file, &request, &reply, error))
        return false;
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        Cursor answer = reply.body;
        objects[i] = object_new(file);
        sound = sound && take_description(&reply.body, request.encoded_type_length > 0, objects[i]);
        size_t length = answer.left - reply.body.left;
        if (sound && count > 1 && length <= MOST_NOTE_BYTES) {
            ((Described *)objects[i])->note = g_bytes_new(answer.at, length);
            objects[i]->shared.bytes += length;
        }
    }
    for (size_t i = 0; i < count && !sound; i++)
        g_clear_pointer(&objects[i], shared_unref);
    return sound || fail_on_reply(error);
}

typedef struct {
    const SourceFile *file;
    uint64_t address;
    const Buffer *encoded_type;
} ObjectLoad;

static void *load_object(Job *job, void *context, Error *error) {
    const ObjectLoad *load = context;
    Object *object = NULL;
    if (objects_describe(job, load->file, &load->address, 1, load->encoded_type, &object, error) ||
        is_transient(error))
        return object;
    object = object_new(load->file);
    object->description =
        (Description){.address = load->address, .link_count = 1, .fault = g_strdup(error->text)};
    object->key = object_key(load->file, load->address);
    return object;
}

Key object_key(const SourceFile *file, uint64_t address) {
    return key_with_number(file->version, address);
}

Object *object_get(Job *job, const SourceFile *file, uint64_t address, Error *error) {
    Question question = {REQUEST_DESCRIBE, address, "", false};
    return surveyed_get(job, file, question, &objects_by_address, object_key(file, address),
                        load_object, &(ObjectLoad){file, address, NULL}, error);
}

Object *object_peek(const SourceFile *file, uint64_t address) {
    return cache_peek(&objects_by_address, object_key(file, address));
}

Object *object_get_as(Job *job, const Object *dataset, const Buffer *encoded_type, Error *error) {
    ObjectLoad load = {dataset->file, dataset->description.address, encoded_type};
    Key key = key_with_bytes(object_key(load.file, load.address), encoded_type->data,
                             encoded_type->length);
    return cache_get(job, &objects_by_address, key, load_object, &load, error);
}

bool object_check(const Object *object, Error *error) {
    return !object->description.fault || fail(error, EIO, "%s", object->description.fault);
}

Object *object_of_reference(Job *job, const SourceFile *file, const uint8_t *slot,
                            const uint8_t *heap, Error *error) {
    uint64_t length = 0;
    const char *bytes = (const char *)heap_items(heap, slot, &length);
    g_autofree char *text = length > 0 ? g_strndup(bytes, length) : NULL;
    uint64_t address = 0;
    if (!text || *text != '#' ||
        !g_ascii_string_to_unsigned(text + 1, 10, 1, UINT64_MAX, &address, NULL))
        return fail_null(error, EIO, "a reference leads to no object of this file");
    return object_get(job, file, address, error);
}

bool dataset_stored_bytes(Job *job, const Object *dataset, uint64_t *bytes, Error *error) {
    const Description *description = &dataset->description;
    *bytes = 0;
    if (description->data_offset != NO_OFFSET)
        *bytes = saturating_multiply(shape_elements(&description->shape), description->type->size);
    if (description->data_offset != NO_OFFSET || description->layout == LAYOUT_VIRTUAL)
        return true;
    Request request = {
        .kind = REQUEST_STORED_BYTES, .address_count = 1, .addresses = &description->address};
    g_auto(Reply) reply = {0};
    if (!surveyed_ask(job, dataset->file, &request, &reply, error))
        return false;
    *bytes = wire_number(&reply.body);
    return !reply.body.failed || fail_on_reply(error);
}
