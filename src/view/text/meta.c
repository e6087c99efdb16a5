/* The meta view. Each key and each attribute has a line of its own, for grep. */
#include "../content.h"
#include "h5mount/text.h"

#include <string.h>

typedef struct {
    Content content;
    Subject *subject;
    Type *type;
    Shape shape;
    bool is_selection;
} Meta;

static void meta_clear(void *self) {
    Meta *meta = self;
    content_clear(self);
    shared_unref(meta->subject);
    type_unref(meta->type);
}

static void put_text(const char *text, Buffer *out) {
    json_put_text(text, strlen(text), out);
}

static void begin(const char *key, Buffer *out) {
    buffer_printf(out, "%s\n  \"%s\": ", out->length > 1 ? "," : "", key);
}

static void put_dims(const char *key, const uint64_t *dims, unsigned rank, Buffer *out) {
    begin(key, out);
    buffer_put_text(out, dims ? "[" : "null");
    for (unsigned axis = 0; dims && axis < rank; axis++) {
        buffer_put_text(out, axis > 0 ? "," : "");
        if (dims[axis] == UNLIMITED)
            buffer_put_text(out, "null");
        else
            buffer_printf(out, "%" G_GUINT64_FORMAT, dims[axis]);
    }
    buffer_put_text(out, dims ? "]" : "");
}

static void put_type(const Type *type, Buffer *out) {
    g_auto(Buffer) name = {0};
    text_put_type(type, &name);
    begin("type", out);
    json_put_text(name.data, name.length, out);
}

static void put_filters(const Description *description, Buffer *out) {
    begin("filters", out);
    buffer_put_char(out, '[');
    for (size_t i = 0; i < description->filter_count; i++) {
        g_autofree char *name = filter_name(&description->filters[i]);
        buffer_put_text(out, i > 0 ? "," : "");
        put_text(name, out);
    }
    buffer_put_char(out, ']');
}

static void begin_source(size_t index, const char *file, Buffer *out) {
    buffer_printf(out, "%s\n    {\"file\":", index > 0 ? "," : "");
    put_text(file, out);
}

static void put_sources(const Description *description, Buffer *out) {
    begin("sources", out);
    buffer_put_char(out, '[');
    for (size_t i = 0; i < description->mapping_count; i++) {
        begin_source(i, description->mappings[i].file, out);
        buffer_put_text(out, ",\"dataset\":");
        put_text(description->mappings[i].dataset, out);
        buffer_put_char(out, '}');
    }
    for (size_t i = 0; i < description->external_count; i++) {
        const ExternalPart *part = &description->externals[i];
        begin_source(i, part->file, out);
        buffer_printf(out, ",\"offset\":%" G_GUINT64_FORMAT ",\"size\":", part->offset);
        if (part->size == UNLIMITED)
            buffer_put_text(out, "null}");
        else
            buffer_printf(out, "%" G_GUINT64_FORMAT "}", part->size);
    }
    buffer_put_text(out, description->mapping_count + description->external_count ? "\n  ]" : "]");
}

static void put_storage(const Description *description, Buffer *out) {
    begin("layout", out);
    put_text(layout_name(description), out);
    put_dims("chunks", description->layout == LAYOUT_CHUNKED ? description->chunk : NULL,
             description->shape.rank, out);
    put_filters(description, out);
    begin("fill", out);
    if (description->fill.length > 0)
        json_put_element(description->type, description->fill.data, description->fill_heap.data,
                         out);
    else
        buffer_put_text(out, "null");
    put_sources(description, out);
}

static bool put_attributes(Job *job, const Subject *subject, Buffer *out, Error *error) {
    g_autoptr(AttributeNames) names = subject_attribute_names(job, subject, error);
    if (!names)
        return false;
    begin("attributes", out);
    buffer_put_char(out, '{');
    for (size_t i = 0; i < names->count; i++) {
        g_autoptr(Attribute) attribute = subject_attribute(job, subject, names->names[i], error);
        if (!attribute && is_transient(error))
            return false;
        buffer_put_text(out, i > 0 ? ",\n    " : "\n    ");
        json_put_key(names->names[i], out);
        buffer_put_text(out, attribute ? " " : " {\"error\":");
        if (attribute)
            json_put_values(&attribute->values, out);
        else
            put_text(error->text, out);
        buffer_put_text(out, attribute ? "" : "}");
    }
    buffer_put_text(out, names->count > 0 ? "\n  }\n}\n" : "}\n}\n");
    return true;
}

static bool render(Job *job, const Content *content, uint64_t piece G_GNUC_UNUSED, Buffer *out,
                   Error *error) {
    const Meta *meta = (const Meta *)content;
    const Description *description = subject_description(meta->subject);
    buffer_put_char(out, '{');
    if (description->has_layout) {
        const uint64_t *most = meta->is_selection ? meta->shape.dims : description->max_dims;
        put_dims("shape", description->is_null ? NULL : meta->shape.dims, meta->shape.rank, out);
        put_dims("maxshape", description->is_null ? NULL : most, meta->shape.rank, out);
    }
    if (meta->type)
        put_type(meta->type, out);
    if (description->has_layout)
        put_storage(description, out);
    if (description->fault) {
        begin("error", out);
        put_text(description->fault, out);
    }
    return put_attributes(job, meta->subject, out, error);
}

static Content *meta_open(const Opening *opening, Error *error) {
    const Subject *subject = opening->subject;
    const Array *selection = opening->array;
    static const ContentOps ops = {.render = render, .is_lines = true};
    const Description *description = subject_description(subject);
    if (description->kind == OBJECT_UNKNOWN && !subject_check(subject, error))
        return NULL;
    Shape shape = selection ? selection->shape : description->shape;
    if (!selection && !subject_find_shape(opening->job, subject, opening->sources, &shape, error))
        return NULL;
    Meta *meta = content_new(sizeof *meta, meta_clear, &ops);
    const Type *type = selection ? selection->type : description->type;
    meta->subject = shared_ref(subject);
    meta->type = type ? type_ref(type) : NULL;
    meta->shape = shape;
    meta->is_selection = selection;
    meta->content.shared.bytes += subject->shared.bytes;
    content_set_whole(&meta->content, KIB);
    return &meta->content;
}

const View meta_view = {"meta", ".meta.json", meta_open, .describes = true};
