/* Some fields of a compound, packed in the order in which they are named. */
#include "../internal.h"
#include "h5mount/spelling.h"

/* By its name in a header, which for a nested field is like `a.b`. */
static const Type *find_field(const Type *type, const char *name, size_t *offset) {
    if (type->class != TYPE_COMPOUND)
        return NULL;
    for (size_t i = 0; i < type->member_count; i++)
        if (strcmp(type->members[i].name, name) == 0) {
            *offset = type->members[i].offset;
            return type->members[i].type;
        }
    for (size_t i = 0; i < type->member_count; i++) {
        const Member *member = &type->members[i];
        size_t length = strlen(member->name);
        const Type *found = g_str_has_prefix(name, member->name) && name[length] == '.'
                                ? find_field(member->type, name + length + 1, offset)
                                : NULL;
        if (found) {
            *offset += member->offset;
            return found;
        }
    }
    return NULL;
}

Type *record_of(const Member *members, size_t count, Error *error) {
    g_autoptr(Type) record = type_new(TYPE_COMPOUND, 0);
    for (size_t i = 0; i < count; i++)
        type_append_member(record, members[i].name, members[i].type);
    return type_finish(record, error) ? g_steal_pointer(&record) : NULL;
}

static bool pick_fields(const void *offsets, const Batch *batch, Error *error G_GNUC_UNUSED) {
    const Type *to = batch->to;
    for (size_t i = 0; i < to->member_count; i++)
        strided_copy(batch->out + to->members[i].offset, &to->size,
                     batch->in + ((const size_t *)offsets)[i], &batch->from->size,
                     &(uint64_t){batch->count}, 1, to->members[i].type->size);
    return true;
}

static Array *fail_on_field(const Type *type, const char *name, Error *error) {
    Spelling spelling = {.typed = name};
    for (size_t i = 0; type->class == TYPE_COMPOUND && i < type->member_count; i++)
        spelling_consider(&spelling, type->members[i].name);
    error_set(error, CAUSE_OTHER, ENOENT, "there is no field named %s", name);
    spelling_suggest(&spelling, "", "", error);
    return NULL;
}

Array *array_fields(const Array *array, char *const *names, Error *error) {
    size_t count = g_strv_length((char **)names);
    g_autoptr(Type) type = type_new(TYPE_COMPOUND, 0);
    g_autofree size_t *offsets = g_new(size_t, count);
    for (size_t i = 0; i < count; i++) {
        const Type *field = find_field(array->type, names[i], &offsets[i]);
        if (!field)
            return fail_on_field(array->type, names[i], error);
        type_append_member(type, names[i], field);
    }
    if (!type_finish(type, error))
        return NULL;
    return array_convert(array, type, pick_fields, g_steal_pointer(&offsets));
}
