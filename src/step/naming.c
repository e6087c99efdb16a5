#include "naming.h"

#include "h5mount/text.h"

#define NAMES_IN_HINT 20

static const char *const sense_names[] = {
    [SENSE_NONE] = "", [SENSE_LATITUDE] = "lat", [SENSE_LONGITUDE] = "lon", [SENSE_TIME] = "time"};

static bool answers_to(const Coordinate *coordinate, const char *name, Way way) {
    if (coordinate->role >= ROLE_PICK)
        return false;
    if (way == BY_OWN_NAME)
        return strcmp(coordinate->name, name) == 0;
    if (way == BY_SHORT_NAME)
        return coordinate->role == ROLE_ANNOTATION && strchr(coordinate->name, '.') &&
               strcmp(strchr(coordinate->name, '.') + 1, name) == 0;
    return strcmp(sense_names[coordinate->sense], name) == 0 &&
           coordinate->values->shape.rank > 0 &&
           (way == BY_SENSE || coordinate->role == ROLE_AXIS || coordinate->role == ROLE_KEY);
}

bool find_coordinate(const Array *array, const char *name, Way first, Way last,
                     const Coordinate **found, Error *error) {
    *found = NULL;
    for (Way way = first; array->labels && !*found && way <= last; way++)
        for (unsigned i = 0; i < array->labels->coordinates->len; i++) {
            const Coordinate *coordinate =
                &g_array_index(array->labels->coordinates, Coordinate, i);
            if (!answers_to(coordinate, name, way) || (*found && way == BY_OWN_NAME))
                continue;
            if (*found)
                return fail(error, ENOENT, "%s could mean %s or %s; write one of those", name,
                            (*found)->name, coordinate->name);
            *found = coordinate;
        }
    return true;
}

bool coordinate_named(const Array *array, const char *name, const Coordinate **found,
                      Error *error) {
    return find_coordinate(array, name, BY_OWN_NAME, BY_SENSE, found, error);
}

bool has_axis_or_column(const Array *array, const char *name) {
    const Coordinate *found = NULL;
    for (size_t i = 0; array->type->class == TYPE_COMPOUND && i < array->type->member_count; i++)
        if (strcmp(array->type->members[i].name, name) == 0)
            return true;
    return !find_coordinate(array, name, BY_OWN_NAME, BY_SHORT_NAME, &found, &(Error){0}) ||
           found || (array->labels && g_strcmp0(array->labels->value_name, name) == 0);
}

char *axis_names(const Array *array) {
    GString *names = g_string_new("");
    for (unsigned i = 0; array->labels && i < array->labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(array->labels->coordinates, Coordinate, i);
        if (coordinate->role < ROLE_PICK && coordinate->values->shape.rank > 0)
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", coordinate->name);
    }
    return g_string_free(names, false);
}

GPtrArray *names_in(const Array *array) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const Labels *labels = array->labels;
    for (unsigned i = 0; labels && i < labels->coordinates->len; i++) {
        const Coordinate *coordinate = &g_array_index(labels->coordinates, Coordinate, i);
        if (coordinate->role < ROLE_PICK && coordinate->values->shape.rank > 0)
            g_ptr_array_add(names, g_strdup(coordinate->name));
    }
    for (size_t i = 0; array->type->class == TYPE_COMPOUND && i < array->type->member_count; i++)
        g_ptr_array_add(names, g_strdup(array->type->members[i].name));
    return names;
}

void consider_names_in(const Array *array, Spelling *spelling) {
    g_autoptr(GPtrArray) names = names_in(array);
    for (unsigned i = 0; i < names->len; i++)
        spelling_consider(spelling, names->pdata[i]);
    const char *others = array->labels ? array->labels->other_names : NULL;
    g_auto(GStrv) annotations = g_strsplit(others ? others : "", ", ", -1);
    for (char **name = annotations; *name; name++)
        spelling_consider(spelling, *name);
}

Array *fail_on_name(const Array *array, const char *name, Error *error) {
    g_autofree char *axes = axis_names(array);
    g_autoptr(GString) names = g_string_new(axes);
    bool has_fields = array->type->class == TYPE_COMPOUND;
    for (size_t i = 0; i < (has_fields ? MIN(array->type->member_count, NAMES_IN_HINT) : 1); i++)
        g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "",
                               has_fields ? array->type->members[i].name : "value");
    if (array->labels && array->labels->other_names)
        g_string_append_printf(names, ", %s", array->labels->other_names);
    error_set(error, CAUSE_OTHER, ENOENT,
              "it has no axis or column named %s; it can be chosen by %s", name, names->str);
    Spelling spelling = {.typed = name};
    consider_names_in(array, &spelling);
    spelling_suggest(&spelling, "", "", error);
    return NULL;
}

Array *values_named(const StepInput *input, const Array *array, const char *name, Error *error) {
    const char *own_name =
        array->labels ? array->labels->value_name : input->selection->schema.name;
    *error = (Error){.code = ENOENT};
    if (array->type->class != TYPE_COMPOUND)
        return strcmp(name, "value") == 0 || g_strcmp0(name, own_name) == 0 ? shared_ref(array)
                                                                            : NULL;
    g_autoptr(GArray) leaves = leaves_of(array->type, "", SIZE_MAX, error);
    for (unsigned i = 0; leaves && i < leaves->len; i++) {
        const Leaf *leaf = &g_array_index(leaves, Leaf, i);
        if (strcmp(leaf->name, name) != 0)
            continue;
        size_t offset = leaf->offset;
        g_autoptr(Array) holder = array_holding(array, &offset, leaf->type->size);
        return array_member(holder, &(Member){leaf->name, offset, (Type *)leaf->type, NULL}, error);
    }
    return NULL;
}
