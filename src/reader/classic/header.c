#include "header.h"

#include "h5mount/file_format.h"

#include <errno.h>
#include <inttypes.h>

#define DAMAGED "the file is damaged: "
#define WORD_BYTES 4

enum { TAG_DIMENSIONS = 10, TAG_VARIABLES = 11, TAG_ATTRIBUTES = 12 };
enum { LAST_TYPE_BEFORE_CDF5 = 6 };

/* After the first failure, which `error` holds, every read gives zero. */
typedef struct {
    ClassicInput *input;
    ClassicHeader *header;
    uint64_t at;
    unsigned count_bytes, offset_bytes;
    bool failed;
    Error *error;
} Parser;

#define refuse(parser, ...)                                                                        \
    ((void)((parser)->failed || fail((parser)->error, EIO, __VA_ARGS__)), (parser)->failed = true)

static uint64_t padded(uint64_t bytes) {
    return saturating_add(bytes, -bytes % WORD_BYTES);
}

/* Whether so many more bytes are at hand. */
static bool has(Parser *parser, uint64_t bytes) {
    uint64_t end = saturating_add(parser->at, bytes);
    if (parser->failed || end <= parser->input->length)
        return !parser->failed;
    if (end > parser->input->file_bytes) {
        refuse(parser, "the file is truncated or damaged: its netCDF header runs past its end");
    } else {
        parser->input->needs_more = end <= MAX_CLASSIC_HEADER_BYTES;
        refuse(parser, "the netCDF header is past the limit of %d MiB",
               (int)(MAX_CLASSIC_HEADER_BYTES / MIB));
    }
    return false;
}

static const uint8_t *take(Parser *parser, uint64_t bytes) {
    if (!has(parser, padded(bytes)))
        return NULL;
    const uint8_t *start = parser->input->start + parser->at;
    parser->at += padded(bytes);
    return start;
}

static uint64_t take_number(Parser *parser, unsigned bytes) {
    const uint8_t *digits = take(parser, bytes);
    uint64_t number = 0;
    for (unsigned i = 0; digits && i < bytes; i++)
        number = number << 8 | digits[i];
    return number;
}

static uint64_t take_count(Parser *parser) {
    return take_number(parser, parser->count_bytes);
}

static const char *take_kept(Parser *parser, uint64_t bytes) {
    const char *start = (const char *)take(parser, bytes);
    return start ? g_string_chunk_insert_len(parser->header->strings, start, (gssize)bytes) : "";
}

static const char *take_name(Parser *parser) {
    uint64_t length = take_count(parser);
    if (length > MAX_CLASSIC_NAME_BYTES)
        refuse(parser, DAMAGED "a name is past the limit of %d bytes", MAX_CLASSIC_NAME_BYTES);
    const char *name = take_kept(parser, length);
    if (!*name)
        refuse(parser, DAMAGED "its netCDF header has an empty name");
    return name;
}

static ClassicType take_type(Parser *parser) {
    static const ClassicType types[] = {{NUMBER_I8, 1},  {NUMBER_OTHER, 1}, {NUMBER_I16, 2},
                                        {NUMBER_I32, 4}, {NUMBER_F32, 4},   {NUMBER_F64, 8},
                                        {NUMBER_U8, 1},  {NUMBER_U16, 2},   {NUMBER_U32, 4},
                                        {NUMBER_I64, 8}, {NUMBER_U64, 8}};
    uint64_t number = take_number(parser, WORD_BYTES);
    uint64_t last = parser->count_bytes > WORD_BYTES ? G_N_ELEMENTS(types) : LAST_TYPE_BEFORE_CDF5;
    if (number >= 1 && number <= last)
        return types[number - 1];
    refuse(parser, DAMAGED "its netCDF header has the unknown type %" PRIu64, number);
    return types[0];
}

/* The length of the list that starts here. */
static uint64_t take_list(Parser *parser, unsigned tag, const char *items) {
    uint64_t found = take_number(parser, WORD_BYTES);
    uint64_t count = take_count(parser);
    if (found != tag && (found != 0 || count != 0))
        refuse(parser, DAMAGED "its netCDF header lacks a list of %s", items);
    if (count > MAX_CLASSIC_ITEMS)
        refuse(parser, "%" PRIu64 " %s are past the limit of %d", count, items, MAX_CLASSIC_ITEMS);
    return has(parser, saturating_multiply(count, WORD_BYTES)) ? count : 0;
}

/* Of two with one name the first counts, as in libnetcdf. */
static GHashTable *take_attributes(Parser *parser) {
    uint64_t count = take_list(parser, TAG_ATTRIBUTES, "attributes");
    GHashTable *table = count ? g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free) : NULL;
    for (uint64_t i = 0; i < count && !parser->failed; i++) {
        ClassicAttribute attribute = {.name = take_name(parser)};
        attribute.type = take_type(parser);
        attribute.count = take_count(parser);
        attribute.values = (const uint8_t *)take_kept(
            parser, saturating_multiply(attribute.count, attribute.type.size));
        if (!g_hash_table_contains(table, attribute.name))
            g_hash_table_insert(table, (char *)attribute.name,
                                g_memdup2(&attribute, sizeof attribute));
    }
    return table;
}

static void take_dimensions(Parser *parser) {
    ClassicHeader *header = parser->header;
    uint64_t count = take_list(parser, TAG_DIMENSIONS, "dimensions");
    header->dimensions = g_new0(ClassicDimension, count);
    bool has_records = false;
    for (uint64_t i = 0; i < count && !parser->failed; i++) {
        ClassicDimension *dimension = &header->dimensions[header->dimension_count++];
        dimension->number = i;
        dimension->uses = g_array_new(false, false, sizeof(ClassicUse));
        dimension->name = take_name(parser);
        dimension->length = take_count(parser);
        dimension->is_record = dimension->length == 0;
        if (dimension->is_record && has_records)
            refuse(parser, DAMAGED "it has two record dimensions");
        if (dimension->length > MAX_ELEMENTS / WORD_BYTES)
            refuse(parser, DAMAGED "dimension %s is past the limit of 2^60", dimension->name);
        has_records |= dimension->is_record;
    }
}

static void take_axes(Parser *parser, ClassicVariable *variable) {
    uint64_t rank = take_count(parser);
    if (!has(parser, saturating_multiply(rank, parser->count_bytes)))
        return;
    variable->dimensions = g_new(ClassicDimension *, rank);
    for (unsigned axis = 0; axis < rank; axis++) {
        uint64_t number = take_count(parser);
        if (number >= parser->header->dimension_count) {
            refuse(parser, DAMAGED "a dimension of %s does not exist", variable->name);
            return;
        }
        ClassicDimension *dimension = &parser->header->dimensions[number];
        variable->dimensions[variable->rank++] = dimension;
        if (dimension->is_record && axis > 0)
            refuse(parser, DAMAGED "the record dimension of %s is not its first", variable->name);
        variable->is_record |= dimension->is_record;
        variable->bytes = saturating_multiply(variable->bytes, MAX(dimension->length, 1));
        if (axis == 0 && strcmp(dimension->name, variable->name) == 0)
            dimension->variable = variable;
        else if (rank <= MAX_RANK)
            g_array_append_vals(dimension->uses, &(ClassicUse){variable, axis}, 1);
    }
}

static void take_variables(Parser *parser) {
    ClassicHeader *header = parser->header;
    uint64_t count = take_list(parser, TAG_VARIABLES, "variables");
    header->variables = g_new0(ClassicVariable, count);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint64_t i = 0; i < count && !parser->failed; i++) {
        ClassicVariable *variable = &header->variables[header->variable_count++];
        *variable = (ClassicVariable){.name = take_name(parser), .number = i, .bytes = 1};
        if (!g_hash_table_add(names, (char *)variable->name))
            refuse(parser, DAMAGED "it has two variables named %s", variable->name);
        take_axes(parser, variable);
        variable->attributes = take_attributes(parser);
        variable->type = take_type(parser);
        variable->bytes = saturating_multiply(variable->bytes, variable->type.size);
        variable->stated_bytes = take_count(parser);
        variable->begin = take_number(parser, parser->offset_bytes);
        if (saturating_add(variable->begin, variable->bytes) > MAX_ELEMENTS)
            refuse(parser, DAMAGED "%s ends past the limit of 2^62 bytes", variable->name);
    }
}

/* What the fixed variables take, or the first record. */
typedef struct {
    uint64_t start, end;
    uint64_t count, padded_bytes;
} Section;

/* The stated size repeats what the shape says, unless it is too large for its field. */
static bool states_its_size(const Parser *parser, const ClassicVariable *variable) {
    return variable->stated_bytes == padded(variable->bytes) ||
           variable->stated_bytes == variable->bytes ||
           (parser->count_bytes == WORD_BYTES && padded(variable->bytes) > UINT32_MAX);
}

static Section check_section(Parser *parser, bool of_records, uint64_t earliest) {
    Section section = {.start = earliest, .end = earliest};
    for (uint64_t i = 0; i < parser->header->variable_count; i++) {
        const ClassicVariable *variable = &parser->header->variables[i];
        if (variable->is_record != of_records)
            continue;
        if (!states_its_size(parser, variable))
            refuse(parser, DAMAGED "the size of %s is not that of its shape", variable->name);
        if (variable->begin < section.end)
            refuse(parser, DAMAGED "%s overlaps what comes before it", variable->name);
        if (section.count++ == 0)
            section.start = variable->begin;
        section.end = variable->begin + variable->bytes;
        section.padded_bytes = saturating_add(section.padded_bytes, padded(variable->bytes));
    }
    return section;
}

static void refuse_if_cut(Parser *parser, bool is_cut) {
    if (is_cut && !parser->input->is_salvaged)
        refuse(parser, "the file is truncated: its netCDF header tells of data past its end; fetch "
                       "a whole copy, or read what is there with -o salvage");
}

/* The padding after the last value may be missing, since nothing is lost with it. */
static void count_records(Parser *parser, uint64_t earliest) {
    ClassicHeader *header = parser->header;
    bool is_streamed = header->record_count == UINT64_MAX >> (64 - 8 * parser->count_bytes);
    Section first = check_section(parser, true, earliest);
    if (first.count == 0) {
        header->record_count = 0;
        return;
    }
    /* A lone record variable is not padded. */
    header->record_bytes = first.count == 1 ? first.end - first.start : first.padded_bytes;
    if (first.end - first.start > header->record_bytes || header->record_bytes > MAX_ELEMENTS)
        refuse(parser, DAMAGED "its record variables do not fit in a record");
    if (parser->failed)
        return;
    uint64_t size = MIN(parser->input->file_bytes, MAX_ELEMENTS);
    uint64_t whole = size < first.end ? 0 : (size - first.end) / header->record_bytes + 1;
    refuse_if_cut(parser, is_streamed ? size > padded(first.start + whole * header->record_bytes)
                                      : whole < header->record_count);
    header->record_count = MIN(header->record_count, whole);
}

static void check_layout(Parser *parser) {
    ClassicHeader *header = parser->header;
    Section fixed = check_section(parser, false, parser->at);
    /* Until it has a record, SciPy gives record variables neither a size nor a place. */
    if (header->record_count > 0)
        count_records(parser, fixed.end);
    refuse_if_cut(parser, fixed.end > parser->input->file_bytes);
    for (uint64_t i = 0; i < header->dimension_count; i++)
        if (header->dimensions[i].is_record)
            header->dimensions[i].length = header->record_count;
}

ClassicHeader *classic_header_parse(ClassicInput *input, Error *error) {
    g_autoptr(ClassicHeader) header = g_new0(ClassicHeader, 1);
    header->strings = g_string_chunk_new(4 * KIB);
    input->needs_more = false;
    Parser parser = {.input = input, .header = header, .error = error};
    const uint8_t *magic = take(&parser, WORD_BYTES);
    if (!magic)
        return NULL;
    if (!is_classic_signature(magic))
        return fail_null(error, EIO, "it has no signature of classic netCDF");
    parser.count_bytes = magic[3] == 5 ? 2 * WORD_BYTES : WORD_BYTES;
    parser.offset_bytes = magic[3] == 1 ? WORD_BYTES : 2 * WORD_BYTES;
    header->record_count = take_count(&parser);
    take_dimensions(&parser);
    header->attributes = take_attributes(&parser);
    take_variables(&parser);
    if (!parser.failed)
        check_layout(&parser);
    return parser.failed ? NULL : g_steal_pointer(&header);
}

void classic_header_free(ClassicHeader *header) {
    for (uint64_t i = 0; i < header->dimension_count; i++)
        g_array_unref(header->dimensions[i].uses);
    for (uint64_t i = 0; i < header->variable_count; i++) {
        g_free(header->variables[i].dimensions);
        g_clear_pointer(&header->variables[i].attributes, g_hash_table_unref);
    }
    g_clear_pointer(&header->attributes, g_hash_table_unref);
    g_free(header->dimensions);
    g_free(header->variables);
    g_string_chunk_free(header->strings);
    g_free(header);
}
