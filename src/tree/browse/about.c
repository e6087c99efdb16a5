#include "about.h"

#include "h5mount/text.h"

/* Each attribute may take a request, and the text is made when its folder is listed. */
#define MOST_ATTRIBUTES 2000
#define MOST_MEMBERS 300
#define MOST_COLUMNS 50
#define LONGEST_VALUE 2000

typedef struct {
    Job *job;
    GString *text;
    unsigned attributes_left;
    Error *error;
} Writer;

/* No line of a value can pass for one of ours, since all but its first are indented further. */
static void put_fact(const Writer *writer, const char *name, const char *value) {
    g_autofree char *label = g_strdup(name);
    g_auto(GStrv) lines = g_strsplit(value, "\n", -1);
    keep_to_one_line(label);
    g_string_append_printf(writer->text, "  %s: ", label);
    for (char **line = lines; *line; line++) {
        keep_to_one_line(*line);
        g_string_append_printf(writer->text, "%s%s", line > lines ? "\n      " : "", *line);
    }
    g_string_append_c(writer->text, '\n');
}

static void put_title(const Writer *writer, const char *name) {
    g_autofree char *title = g_strdup(name);
    keep_to_one_line(title);
    g_string_append_printf(writer->text, "%s%s\n", writer->text->len > 0 ? "\n" : "", title);
}

/* These tie netCDF's variables to their axes, which the shape tells already. */
static bool is_bookkeeping(const AttributeNames *all, const char *name) {
    static const char *const names[] = {"DIMENSION_LIST",      "REFERENCE_LIST", "_Netcdf4Dimid",
                                        "_Netcdf4Coordinates", "_nc3_strict",    NULL};
    bool is_scale = attribute_names_hold(all, "CLASS") && attribute_names_hold(all, "NAME") &&
                    attribute_names_hold(all, "REFERENCE_LIST");
    return g_strv_contains(names, name) ||
           (is_scale && (strcmp(name, "CLASS") == 0 || strcmp(name, "NAME") == 0));
}

static bool put_attribute(const Writer *writer, const Subject *subject, const char *name) {
    Error *error = writer->error;
    g_autoptr(Attribute) attribute = subject_attribute(writer->job, subject, name, error);
    g_auto(Buffer) value = {0};
    if (!attribute && is_transient(error))
        return false;
    if (!attribute || !(text_put_characters(&attribute->values, &value) ||
                        text_put_attribute(&attribute->values, LONGEST_VALUE, &value, error)))
        buffer_printf(&value, "(%s)", error->text);
    if (value.length > LONGEST_VALUE) {
        value.length = LONGEST_VALUE;
        buffer_put_text(&value, " (and more)");
    }
    for (size_t i = 0; i < value.length; i++)
        value.data[i] = value.data[i] ?: '?';
    buffer_put_char(&value, '\0');
    put_fact(writer, name, (const char *)value.data);
    return true;
}

static bool put_attributes(Writer *writer, const Subject *subject) {
    g_autoptr(AttributeNames) names = subject_attribute_names(writer->job, subject, writer->error);
    if (!names) {
        put_fact(writer, "attributes", writer->error->text);
        return !is_transient(writer->error);
    }
    size_t count = MIN(names->count, writer->attributes_left);
    writer->attributes_left -= (unsigned)count;
    for (size_t i = 0; i < count; i++)
        if (!is_bookkeeping(names, names->names[i]) &&
            !put_attribute(writer, subject, names->names[i]))
            return false;
    if (count < names->count)
        g_string_append_printf(writer->text, "  (and %zu more attributes)\n", names->count - count);
    return true;
}

static void put_shape(const Array *array, GString *out) {
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        g_string_append_printf(out, "%s%" G_GUINT64_FORMAT, axis > 0 ? " x " : "",
                               array->shape.dims[axis]);
        EACH_COORDINATE (coordinate, array->labels) {
            if (coordinate->role != ROLE_AXIS || coordinate_axes(coordinate) != 1ULL << axis)
                continue;
            bool has_units = coordinate->units && !type_has_ticks(coordinate->values->type);
            g_string_append_printf(out, " (%s%s%s)", coordinate->name, has_units ? ", " : "",
                                   has_units ? coordinate->units : "");
        }
    }
    g_string_append(out, array->shape.rank == 0 ? "one value" : "");
}

static void put_columns(const Type *type, GString *out) {
    for (size_t i = 0; i < MIN(type->member_count, MOST_COLUMNS); i++)
        g_string_append_printf(out, "%s%s", i > 0 ? ", " : "", type->members[i].name);
    g_string_append(out, type->member_count > MOST_COLUMNS ? " (and more)" : "");
}

/* What rests on other files is not told, since a reader of this one may have no right to those. */
static bool is_same_file(SourceFile *file, void *own) {
    return strcmp(file->path, ((const SourceFile *)own)->path) == 0;
}

static bool put_values(const Writer *writer, const Subject *subject, const SourceFile *only) {
    g_auto(SourceSet) sources = {0};
    g_autoptr(Array) array =
        steps_apply(writer->job, subject, NULL, FORM_SHOWN, &sources, writer->error);
    if (!array || (only && !source_set_all(&sources, is_same_file, (void *)only)))
        return array || !is_transient(writer->error);
    g_autoptr(GString) words = g_string_new("");
    put_shape(array, words);
    put_fact(writer, "shape", words->str);
    const Type *stored = subject_description(subject)->type;
    if (array->type->class == TYPE_COMPOUND) {
        put_columns(array->type, g_string_truncate(words, 0));
        put_fact(writer, "columns", words->str);
    } else if (stored) {
        g_auto(Buffer) name = {0};
        text_put_type(stored, &name);
        buffer_put_char(&name, '\0');
        put_fact(writer, "stored as", (const char *)name.data);
    }
    return true;
}

static bool put_members(Writer *writer, const Shelf *shelf) {
    const SourceFile *file = shelf->subject->file;
    g_autoptr(Children) children =
        subject_open_children(writer->job, shelf->subject, CHILDREN_BY_NAME, writer->error);
    unsigned count = 0;
    for (unsigned i = 0; children && i < shelf->items->len; i++) {
        const Item *item = shelf_at(shelf, i);
        g_auto(Child) child = {0};
        if (!item->child || item->view != VIEW_CSV || count++ >= MOST_MEMBERS)
            continue;
        if (!children->ops->find(writer->job, children, item->child, &child, writer->error))
            return false;
        if (!child.subject || !is_same_file(child.subject->file, (void *)file))
            continue;
        put_title(writer, item->name);
        if (!put_values(writer, child.subject, file) || !put_attributes(writer, child.subject))
            return false;
    }
    if (count > MOST_MEMBERS)
        g_string_append_printf(writer->text, "\n(and %u more datasets)\n", count - MOST_MEMBERS);
    return children;
}

char *about_text(Job *job, const Shelf *shelf, bool is_group, Error *error) {
    const Subject *subject = shelf->subject;
    g_autoptr(GString) text = g_string_new("");
    Writer writer = {job, text, MOST_ATTRIBUTES, error};
    g_autofree char *file = g_path_get_basename(subject->file->path);
    g_autofree char *title =
        subject->name ? g_strdup_printf("%s, in %s", subject->name, file) : g_strdup(file);
    put_title(&writer, title);
    if ((!is_group && !put_values(&writer, subject, NULL)) || !put_attributes(&writer, subject))
        return NULL;
    if (shelf->remarks->len > 0)
        g_string_append_printf(text, "\n%s", shelf->remarks->str);
    return !is_group || put_members(&writer, shelf) ? g_utf8_make_valid(text->str, -1) : NULL;
}
