#include "h5mount/description.h"

#include "shape_wire.h"

#include <string.h>

void description_clear(Description *description) {
    for (size_t i = 0; i < description->filter_count; i++)
        g_free(description->filters[i].name);
    for (size_t i = 0; i < description->external_count; i++)
        g_free(description->externals[i].file);
    for (size_t i = 0; i < description->mapping_count; i++) {
        Mapping *mapping = &description->mappings[i];
        g_free(mapping->file);
        g_free(mapping->dataset);
        g_free(mapping->target.patterns);
        g_free(mapping->source.patterns);
    }
    g_free(description->filters);
    g_free(description->externals);
    g_free(description->mappings);
    g_free(description->fault);
    type_unref(description->type);
    buffer_clear(&description->fill);
    buffer_clear(&description->fill_heap);
    buffer_clear(&description->inline_data);
    buffer_clear(&description->inline_heap);
    buffer_clear(&description->encoded_type);
    *description = (Description){0};
}

static void region_encode(const Region *region, Buffer *out) {
    wire_put_number(out, region->all);
    wire_put_number(out, region->rank);
    wire_put_bytes(out, region->patterns, region->box_count * region->rank * sizeof(Pattern));
}

/* Bounded so that arithmetic on a pattern's indices cannot overflow. */
static bool pattern_is_sound(Pattern pattern, bool alone) {
    if (pattern.count == 0 || pattern.block == 0 || pattern.stride == 0)
        return false;
    if (!alone && (pattern.count != 1 || pattern.block == UNLIMITED))
        return false;
    if (pattern.count > 1 && (pattern.stride < pattern.block || pattern.stride > MAX_ELEMENTS))
        return false;
    uint64_t count = pattern.count == UNLIMITED ? 1 : pattern.count;
    uint64_t block = pattern.block == UNLIMITED ? 1 : pattern.block;
    uint64_t reach = saturating_add(saturating_multiply(count - 1, pattern.stride), block);
    return saturating_add(pattern.start, reach) <= MAX_ELEMENTS;
}

static void region_decode(Cursor *cursor, Region *region) {
    size_t length = 0;
    region->all = wire_number(cursor);
    region->rank = (unsigned)wire_number_upto(cursor, MAX_RANK);
    const uint8_t *patterns = wire_bytes(cursor, &length);
    region->box_count = region->rank > 0 ? length / (region->rank * sizeof(Pattern)) : 0;
    region->patterns = g_memdup2(patterns, length);
    for (size_t i = 0; i < region->box_count * region->rank; i++)
        cursor->failed |= !pattern_is_sound(region->patterns[i], region->box_count == 1);
}

static void sources_encode(const Description *description, Buffer *out) {
    wire_put_number(out, description->external_count);
    for (size_t i = 0; i < description->external_count; i++) {
        wire_put_string(out, description->externals[i].file);
        wire_put_number(out, description->externals[i].offset);
        wire_put_number(out, description->externals[i].size);
    }
    wire_put_number(out, description->mapping_count);
    for (size_t i = 0; i < description->mapping_count; i++) {
        wire_put_string(out, description->mappings[i].file);
        wire_put_string(out, description->mappings[i].dataset);
        region_encode(&description->mappings[i].target, out);
        region_encode(&description->mappings[i].source, out);
    }
    wire_put_bytes(out, description->encoded_type.data, description->encoded_type.length);
}

static void sources_decode(Cursor *cursor, Description *description) {
    description->external_count = wire_count(cursor, 3 * sizeof(uint64_t));
    description->externals = g_new0(ExternalPart, description->external_count);
    for (size_t i = 0; i < description->external_count; i++) {
        description->externals[i].file = g_strdup(wire_string(cursor));
        description->externals[i].offset = wire_number_upto(cursor, INT64_MAX);
        description->externals[i].size = wire_number(cursor);
    }
    description->mapping_count = wire_count(cursor, 8 * sizeof(uint64_t));
    description->mappings = g_new0(Mapping, description->mapping_count);
    for (size_t i = 0; i < description->mapping_count; i++) {
        description->mappings[i].file = g_strdup(wire_string(cursor));
        description->mappings[i].dataset = g_strdup(wire_string(cursor));
        region_decode(cursor, &description->mappings[i].target);
        region_decode(cursor, &description->mappings[i].source);
    }
    wire_copy_bytes(cursor, &description->encoded_type);
}

static void layout_encode(const Description *description, Buffer *out) {
    wire_put_number(out, description->is_null);
    wire_put_number(out, description->layout);
    shape_encode(&description->shape, out);
    for (unsigned axis = 0; axis < description->shape.rank; axis++) {
        wire_put_number(out, description->max_dims[axis]);
        wire_put_number(out, description->chunk[axis]);
    }
    wire_put_number(out, description->filter_count);
    for (size_t i = 0; i < description->filter_count; i++) {
        wire_put_number(out, description->filters[i].id);
        wire_put_string(out, description->filters[i].name);
    }
    wire_put_bytes(out, description->fill.data, description->fill.length);
    wire_put_bytes(out, description->fill_heap.data, description->fill_heap.length);
    wire_put_number(out, description->data_offset);
    wire_put_number(out, description->record_stride);
    wire_put_number(out, description->is_swapped);
    wire_put_bytes(out, description->inline_data.data, description->inline_data.length);
    wire_put_bytes(out, description->inline_heap.data, description->inline_heap.length);
    wire_put_number(out, description->heap_guess);
    sources_encode(description, out);
}

static void layout_decode(Cursor *cursor, Description *description) {
    description->is_null = wire_number(cursor);
    description->layout = (Layout)wire_number_upto(cursor, LAYOUT_VIRTUAL);
    shape_decode(cursor, &description->shape);
    for (unsigned axis = 0; axis < description->shape.rank; axis++) {
        description->max_dims[axis] = wire_number(cursor);
        description->chunk[axis] = wire_number(cursor);
        cursor->failed |= description->layout == LAYOUT_CHUNKED && description->chunk[axis] == 0;
    }
    description->filter_count = wire_number_upto(cursor, MAX_FILTERS);
    description->filters = g_new0(Filter, description->filter_count);
    for (size_t i = 0; i < description->filter_count; i++) {
        description->filters[i].id = (unsigned)wire_number_upto(cursor, UINT32_MAX);
        description->filters[i].name = g_strdup(wire_string(cursor));
    }
    wire_copy_bytes(cursor, &description->fill);
    wire_copy_bytes(cursor, &description->fill_heap);
    description->data_offset = wire_number(cursor);
    description->record_stride = wire_number(cursor);
    description->is_swapped = wire_number(cursor);
    wire_copy_bytes(cursor, &description->inline_data);
    wire_copy_bytes(cursor, &description->inline_heap);
    description->heap_guess = wire_number(cursor);
    sources_decode(cursor, description);
}

void description_encode(const Description *description, Buffer *out) {
    wire_put_number(out, description->kind);
    wire_put_number(out, description->address);
    wire_put_number(out, description->link_count);
    wire_put_number(out, (uint64_t)description->mtime);
    wire_put_string(out, description->fault);
    wire_put_number(out, description->type != NULL);
    if (description->type)
        type_encode(description->type, out);
    wire_put_number(out, description->has_layout);
    if (description->has_layout)
        layout_encode(description, out);
}

static bool values_fit_type(const Description *description) {
    const Type *type = description->type;
    const Buffer *fill = &description->fill;
    size_t inlined = description->inline_data.length;
    if (!type)
        return fill->length == 0 && inlined == 0;
    if (fill->length > 0 &&
        (fill->length != type->size || !values_check(type, fill->data, 1, &description->fill_heap)))
        return false;
    if (type->variable && description->has_layout && description->data_offset != NO_OFFSET)
        return false;
    uint64_t count = shape_elements(&description->shape);
    return inlined == 0 ||
           (inlined == saturating_multiply(count, type->size) &&
            values_check(type, description->inline_data.data, count, &description->inline_heap));
}

static unsigned array_axes(const Type *type) {
    return type->class == TYPE_ARRAY ? type->rank + array_axes(type->base) : 0;
}

static uint64_t most_bytes(const Description *description) {
    uint64_t bytes = description->type->size;
    for (unsigned axis = 0; axis < description->shape.rank; axis++)
        bytes = saturating_multiply(bytes, MAX(description->shape.dims[axis], 1));
    return bytes;
}

/* A chunk without filters is never held whole, so it may be of any size. */
static bool chunk_is_within_limit(const Description *description, bool is_converted) {
    if (description->layout != LAYOUT_CHUNKED || description->filter_count == 0)
        return true;
    /* A variable or converted element has another size in the file, of at least one byte. */
    uint64_t bytes = description->type->variable || is_converted ? 1 : description->type->size;
    for (unsigned axis = 0; axis < description->shape.rank; axis++)
        bytes = saturating_multiply(bytes, description->chunk[axis]);
    return bytes <= MAX_CHUNK_BYTES;
}

/* Records lie in one stretch of the file, and neither overlap nor reach so far that an offset could
 * overflow. */
static bool records_are_sound(const Description *description) {
    uint64_t stride = description->record_stride;
    if (stride == 0)
        return true;
    uint64_t count = description->shape.rank > 0 ? description->shape.dims[0] : 0;
    uint64_t bytes = saturating_multiply(count, stride);
    return description->layout != LAYOUT_CHUNKED && description->external_count == 0 &&
           bytes >= most_bytes(description) && bytes <= MAX_ELEMENTS;
}

static bool is_complete(const Description *description, bool is_converted) {
    switch (description->kind) {
    case OBJECT_GROUP:
        return !description->has_layout;
    case OBJECT_DATASET:
        return description->type && description->has_layout &&
               description->shape.rank + array_axes(description->type) <= MAX_RANK &&
               most_bytes(description) <= MAX_ELEMENTS && records_are_sound(description) &&
               chunk_is_within_limit(description, is_converted);
    case OBJECT_DATATYPE:
        return description->type != NULL;
    default:
        return false;
    }
}

bool description_decode(Cursor *cursor, bool is_converted, Description *description) {
    *description = (Description){.kind = (ObjectKind)wire_number_upto(cursor, OBJECT_DATATYPE)};
    description->address = wire_number(cursor);
    description->link_count = wire_number(cursor);
    description->mtime = (int64_t)wire_number(cursor);
    const char *fault = wire_string(cursor);
    description->fault = *fault ? g_strdup(fault) : NULL;
    if (wire_number(cursor))
        description->type = type_decode(cursor);
    description->has_layout = wire_number(cursor);
    if (description->has_layout)
        layout_decode(cursor, description);
    return !cursor->failed && values_fit_type(description) &&
           (description->fault || is_complete(description, is_converted));
}

void link_encode(const Link *link, Buffer *out) {
    wire_put_number(out, link->kind);
    wire_put_number(out, (uint64_t)link->order);
    wire_put_string(out, link->name);
    if (link->kind == LINK_HARD)
        wire_put_number(out, link->address);
    if (link->kind == LINK_SOFT || link->kind == LINK_EXTERNAL)
        wire_put_string(out, link->path);
    if (link->kind == LINK_EXTERNAL)
        wire_put_string(out, link->file);
}

bool link_decode(Cursor *cursor, Link *link) {
    *link = (Link){.kind = (LinkKind)wire_number_upto(cursor, LINK_USER_DEFINED)};
    link->order = (int64_t)wire_number(cursor);
    link->name = wire_string(cursor);
    if (link->kind == LINK_HARD)
        link->address = wire_number(cursor);
    if (link->kind == LINK_SOFT || link->kind == LINK_EXTERNAL)
        link->path = wire_string(cursor);
    if (link->kind == LINK_EXTERNAL)
        link->file = wire_string(cursor);
    return !cursor->failed;
}
