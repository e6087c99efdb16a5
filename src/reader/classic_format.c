/* Serves requests about a classic netCDF file, from its header. */
#include "classic/objects.h"
#include "driver.h"
#include "files.h"

#define FIRST_READ_BYTES (8 * KIB)
#define READ_GROWTH 4

/* Nothing tells how long a header is, so ever more of the file is tried. */
static bool open_classic(OpenFile *file, const Request *request, Error *error) {
    g_auto(Buffer) start = {0};
    ClassicInput input = {.file_bytes = request->files[0].bytes,
                          .is_salvaged = request->files[0].is_salvaged};
    do {
        input.length = MIN(MAX(READ_GROWTH * start.length, FIRST_READ_BYTES),
                           MIN(input.file_bytes, MAX_CLASSIC_HEADER_BYTES));
        size_t more = input.length - start.length;
        if (!driver_read(start.length, more, buffer_reserve(&start, more), error))
            return false;
        start.length = input.length;
        input.start = start.data;
        file->classic = classic_header_parse(&input, error);
    } while (input.needs_more);
    if (start.length > MIB)
        files_release_soon();
    return file->classic;
}

static bool links(OpenFile *file, const Request *request G_GNUC_UNUSED, Buffer *body,
                  Error *error G_GNUC_UNUSED) {
    wire_put_number(body, LINKS_ALL);
    for (uint64_t i = 0; i < file->classic->variable_count; i++) {
        const ClassicVariable *variable = &file->classic->variables[i];
        link_encode(&(Link){.name = variable->name,
                            .address = classic_variable_address(variable),
                            .order = (int64_t)i},
                    body);
    }
    return true;
}

static bool inline_if_tiny(Description *description, uint64_t file_bytes, Error *error) {
    if (!description->has_layout || description->data_offset == NO_OFFSET)
        return true;
    uint64_t count = shape_elements(&description->shape);
    uint64_t bytes = count * description->type->size;
    bool is_scattered = description->record_stride > 0 && description->shape.dims[0] > 1;
    if (is_scattered || bytes > MAX_INLINE_BYTES || description->data_offset + bytes > file_bytes)
        return true;
    uint8_t *out = buffer_reserve(&description->inline_data, bytes);
    if (!driver_read(description->data_offset, bytes, out, error))
        return false;
    if (description->is_swapped)
        swap_bytes(out, count, description->type->size);
    description->inline_data.length = bytes;
    return true;
}

static bool describe(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    if (request->encoded_type_length > 0)
        return fail(error, EIO, "a classic netCDF file cannot be a source of a virtual dataset");
    for (size_t i = 0; i < request->address_count; i++) {
        ClassicObject object;
        Description description;
        if (!classic_object_at(file->classic, request->addresses[i], &object, error))
            return false;
        classic_describe(&object, &description);
        bool done = inline_if_tiny(&description, request->files[0].bytes, error);
        description_encode(&description, body);
        wire_put_number(body, false);
        description_clear(&description);
        if (!done)
            return false;
    }
    return true;
}

static bool attribute_names(OpenFile *file, const Request *request, Buffer *body, Error *error) {
    ClassicObject object;
    if (!classic_object_at(file->classic, request->addresses[0], &object, error))
        return false;
    classic_put_attribute_names(&object, body);
    return true;
}

/* A file that was converted from netCDF-4 may store an attribute with the name of an implied one.
 * Conventions, which ask by address, get the implied one, and all others get what is stored. */
static bool attribute_within(OpenFile *file, const Request *request, uint64_t most_bytes,
                             Buffer *body, Error *error) {
    ClassicObject object;
    if (!classic_object_at(file->classic, request->addresses[0], &object, error))
        return false;
    g_auto(Values) values = {0};
    if (file->by_address && classic_implied_attribute(&object, request->name, &values))
        file->references_read++;
    else if (!classic_stored_attribute(&object, request->name, &values))
        return fail(error, EIO, "there is no attribute named %s", request->name);
    if (values.data.length > most_bytes)
        return fail_as(error, CAUSE_TOO_LARGE, EIO, "the attribute is too large");
    values_encode(&values, body);
    return true;
}

/* The front asks only about a dataset that has no place in the file. */
static bool stored_bytes(OpenFile *file G_GNUC_UNUSED, const Request *request G_GNUC_UNUSED,
                         Buffer *body, Error *error G_GNUC_UNUSED) {
    wire_put_number(body, 0);
    return true;
}

static void list_unlinked(const OpenFile *file, GArray *addresses) {
    for (uint64_t i = 0; i < file->classic->dimension_count; i++) {
        uint64_t address = classic_dimension_address(file->classic, &file->classic->dimensions[i]);
        g_array_append_val(addresses, address);
    }
}

const Format classic_format = {.open = open_classic,
                               .links = links,
                               .few_links = links,
                               .describe = describe,
                               .attribute_names = attribute_names,
                               .attribute_within = attribute_within,
                               .stored_bytes = stored_bytes,
                               .list_unlinked = list_unlinked};
