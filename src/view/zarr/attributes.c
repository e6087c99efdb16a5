/* The attributes of a part. One that has been applied must go, or a reader would apply it again. */
#include "h5mount/convention.h"
#include "store.h"

#include <math.h>

#define MOST_ATTRIBUTE_BYTES MIB
#define JSON_BYTES_PER_BYTE 8

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

void attributes_put(Buffer *members, const char *name, const char *text) {
    buffer_put_char(members, ',');
    json_put_key(name, members);
    json_put_text(text, strlen(text), members);
}

bool attribute_text(Job *job, const Subject *subject, const char *name, char **text, Error *error) {
    g_autoptr(Attribute) attribute = subject ? subject_attribute(job, subject, name, error) : NULL;
    *text =
        attribute && type_is_string(attribute->values.type) && values_count(&attribute->values) == 1
            ? values_text_at(&attribute->values, 0)
            : NULL;
    return attribute || !subject || !is_transient(error);
}

bool find_neighbour(Job *job, const Subject *subject, const char *name, Subject **found,
                    Error *error) {
    *found = NULL;
    if (!subject || subject_is_made(subject) || !*name || strchr(name, '/'))
        return true;
    for (const Subject *group = subject->kind == OBJECT_GROUP || subject_is_spread(subject)
                                    ? subject
                                    : subject->parent;
         group && !*found; group = subject_has_cf_axes(subject) ? group->parent : NULL) {
        g_autoptr(Children) children = subject_open_links(job, group, CHILDREN_BY_NAME, error);
        g_auto(Child) child = {0};
        if (!children || !children->ops->find(job, children, name, &child, error))
            return !is_transient(error);
        if (child.subject && child.subject->kind == OBJECT_DATASET &&
            (!job->caller || path_permits(child.subject->file->path, job->caller)) &&
            !(*found = subject_interpreted(job, child.subject, error)))
            return false;
    }
    return true;
}

/* These tie netCDF's variables to their dimensions, or are the store's own to write. */
static bool is_structure(const char *name, const AttributeNames *names) {
    bool is_scale =
        attribute_names_hold(names, "CLASS") && (attribute_names_hold(names, "REFERENCE_LIST") ||
                                                 attribute_names_hold(names, "_Netcdf4Dimid"));
    return g_strv_contains(LIST("DIMENSION_LIST", "DIMENSION_LABELS", "REFERENCE_LIST",
                                "_Netcdf4Dimid", "_Netcdf4Coordinates", "_NCProperties",
                                "_nc3_strict", "_ARRAY_DIMENSIONS", "h5_omitted",
                                "h5_omitted_attributes"),
                           name) ||
           (is_scale && g_strv_contains(LIST("CLASS", "NAME"), name));
}

static bool says_how_to_unpack(const char *name) {
    return g_strv_contains(LIST("scale_factor", "add_offset", "_FillValue", "missing_value",
                                "valid_range", "valid_min", "valid_max", "_Unsigned", "ScaleFactor",
                                "Offset", "MissingValue"),
                           name);
}

static bool is_applied(const char *name, const Part *part, const Subject *subject) {
    if (!part->meant)
        return false;
    if (strcmp(name, "coordinates") == 0 ||
        (strcmp(name, "_Encoding") == 0 && part->encoded.dtype[1] != 'S') ||
        (part->encoded.time_units &&
         g_strv_contains(LIST("units", "calendar", "dtype", "actual_range"), name)))
        return true;
    if (g_strcmp0(subject->convention, "NWB") == 0 &&
        g_strv_contains(LIST("conversion", "offset"), name))
        return true;
    const Type *stored = subject_description(subject)->type;
    stored = stored ? type_unfold(stored, &(Shape){0}) : NULL;
    return says_how_to_unpack(name) && !(stored && type_equal(stored, part->meant->type));
}

static bool is_still_true(const char *name, Keeping keeping) {
    return keeping == KEEP_ALL || strcmp(name, "grid_mapping") == 0 ||
           (keeping == KEEP_BUT_UNITS && strcmp(name, "units") != 0) ||
           (keeping == KEEP_WITH_UNITS && g_strv_contains(LIST("units", "unit"), name));
}

/* netCDF has no scalar attributes, so a list of one stands for its item. */
static void put_value(const Values *values, Buffer *out) {
    g_auto(Buffer) characters = {0};
    if (values_count(values) == 1)
        json_put_element(values->type, values->data.data, values->heap.data, out);
    else if (values_count(values) == 0 && type_is_string(values->type))
        json_put_text("", 0, out);
    else if (text_put_characters(values, &characters))
        json_put_text(characters.length > 0 ? (char *)characters.data : "", characters.length, out);
    else
        json_put_values(values, out);
}

/* Neither the order of the attributes counts, nor how each is stored. */
static void note_decoding(Part *part, const char *name, const Values *values) {
    g_auto(Buffer) json = {0};
    put_value(values, &json);
    Key own = key_with_bytes(key_with_text((Key){0}, name), json.data, json.length);
    part->decoding = (Key){part->decoding.low ^ own.low, part->decoding.high ^ own.high};
}

/* Zarr has a place of its own for a _FillValue that has not been applied. */
static bool take_one(Job *job, Part *part, const Subject *subject, const char *name, Error *error) {
    if (part->is_joined && says_how_to_unpack(name))
        return fail(error, EIO,
                    "a reader would apply the first member's to all; @decoded applies "
                    "each member's own");
    g_autoptr(Attribute) attribute = subject_attribute(job, subject, name, error);
    if (!attribute)
        return false;
    uint64_t bytes = attribute->values.data.length + attribute->values.heap.length;
    if (bytes > MOST_ATTRIBUTE_BYTES)
        return fail(error, EIO, "it is past the limit of 1 MiB");
    if (!budget_buffer(job, &part->attributes, bytes * JSON_BYTES_PER_BYTE, error))
        return false;
    const Values *values = &attribute->values;
    if (says_how_to_unpack(name) || strcmp(name, "units") == 0)
        note_decoding(part, name, values);
    if (part->meant && strcmp(name, "_FillValue") == 0 && values_count(values) == 1 &&
        type_is_number(values->type) && values->type->number.kind != NUMBER_OTHER &&
        values->type->number.kind == part->encoded.values->type->number.kind) {
        double fill = datum_number((Datum){values->type, values->data.data, NULL});
        if (isfinite(fill))
            put_value(values, &part->fill_value);
        else if (isinf(fill))
            buffer_put_text(&part->fill_value, fill > 0 ? "\"Infinity\"" : "\"-Infinity\"");
        return true;
    }
    buffer_put_char(&part->attributes, ',');
    json_put_key(name, &part->attributes);
    put_value(&attribute->values, &part->attributes);
    part->marks_missing |= strcmp(name, "_FillValue") == 0;
    return true;
}

bool attributes_take(Job *job, Part *part, const Subject *subject, Keeping keeping, Error *error) {
    g_autoptr(AttributeNames) names = subject_attribute_names(job, subject, error);
    g_auto(Buffer) omitted = {0};
    if (!names && is_transient(error))
        return false;
    if (!names)
        attributes_put(&omitted, "*", error->text);
    for (size_t i = 0; names && i < names->count; i++) {
        const char *name = names->names[i];
        if (is_structure(name, names) || is_applied(name, part, subject) ||
            !is_still_true(name, keeping) || take_one(job, part, subject, name, error))
            continue;
        if (is_transient(error))
            return false;
        attributes_put(&omitted, name, error->text);
    }
    if (omitted.length > 0)
        buffer_printf(&part->attributes, ",\"h5_omitted_attributes\":{%.*s}",
                      (int)omitted.length - 1, (char *)omitted.data + 1);
    return true;
}
