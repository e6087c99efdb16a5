/* The text is parsed once for a file, a part at a time, and only what we use is kept. */
#include "metadata.h"

#include "h5mount/budget.h"
#include "h5mount/cache.h"

#define MOST_TEXT_BYTES (16 * MIB)
#define MOST_KEPT_BYTES (4 * MIB)
#define MOST_LINE_BYTES (16 * KIB)
#define MOST_FIELDS 2000 /* of one swath or grid */
/* The library writes parts of 32,000 bytes, and few files have a second. */
#define USUAL_TEXT_BYTES (256 * KIB)

static const char *const setting_keys[SETTING_COUNT] = {
    [SETTING_PROJECTION] = "Projection",
    [SETTING_ORIGIN] = "GridOrigin",
    [SETTING_REGISTRATION] = "PixelRegistration",
    [SETTING_UPPER_LEFT] = "UpperLeftPointMtrs",
    [SETTING_LOWER_RIGHT] = "LowerRightMtrs",
    [SETTING_COLUMNS] = "XDim",
    [SETTING_ROWS] = "YDim",
};

typedef struct {
    Shared shared;
    GHashTable *declarations; /* by a path like `GRIDS/map` */
    SourceSet sources;
    Key version;
} Metadata;
DEFINE_SHARED(Metadata)

static void declared_field_clear(void *self) {
    g_free(((DeclaredField *)self)->path);
    g_free(((DeclaredField *)self)->dimensions);
}

static void declaration_free(void *self) {
    Declaration *declaration = self;
    for (Setting setting = 0; setting < SETTING_COUNT; setting++)
        g_free(declaration->settings[setting]);
    g_array_unref(declaration->fields);
    g_free(declaration);
}

static void metadata_clear(void *self) {
    g_hash_table_unref(((Metadata *)self)->declarations);
    source_set_clear(&((Metadata *)self)->sources);
}

typedef struct {
    Metadata *metadata;
    Declaration *declaration; /* the one that is open, if `depth` is not 0 */
    int depth;
    char *path; /* of the field that was named last, or NULL */
    uint64_t bytes_read;
    Room room;   /* for a text that is longer than usual, as a small file can hold */
    bool is_cut; /* The line has more than fits. */
    size_t length;
    char line[MOST_LINE_BYTES + 1];
} Parser;

static void parser_free(void *self) {
    Parser *parser = self;
    room_clear(&parser->room);
    g_free(parser->path);
    g_free(parser);
}

/* Copies a text of the present line, and charges for it. */
static char *keep(Study *study, Parser *parser, const char *text) {
    parser->metadata->shared.bytes += strlen(text) + BYTES_IN_ENTRY;
    if (parser->is_cut)
        study_refuse(study, "a line of StructMetadata is past the limit of 16 KiB");
    if (parser->metadata->shared.bytes > MOST_KEPT_BYTES)
        study_refuse(study, "the names in StructMetadata are past the limit of 4 MiB");
    return g_strdup(text);
}

static void open_declaration(Study *study, Parser *parser, const char *kind, const char *name) {
    g_autofree char *path = g_strconcat(kind, "/", name, NULL);
    parser->depth = 1;
    parser->declaration = g_hash_table_lookup(parser->metadata->declarations, path);
    if (parser->declaration)
        return;
    parser->declaration = g_new0(Declaration, 1);
    parser->declaration->fields = g_array_new(false, false, sizeof(DeclaredField));
    g_array_set_clear_func(parser->declaration->fields, declared_field_clear);
    parser->metadata->shared.bytes += sizeof(Declaration) + BYTES_IN_ENTRY;
    g_hash_table_insert(parser->metadata->declarations, keep(study, parser, path),
                        parser->declaration);
}

/* One field more than the limit is kept, so that only its own swath or grid is refused. */
static void add_field(Study *study, Parser *parser, const char *dimensions) {
    GArray *fields = parser->declaration->fields;
    if (!parser->path || fields->len > MOST_FIELDS)
        return;
    DeclaredField field = {keep(study, parser, parser->path), keep(study, parser, dimensions)};
    g_array_append_val(fields, field);
}

static void set(Study *study, Parser *parser, const char *key, const char *value) {
    for (Setting setting = 0; setting < SETTING_COUNT; setting++)
        if (strcmp(key, setting_keys[setting]) == 0) {
            g_free(parser->declaration->settings[setting]);
            parser->declaration->settings[setting] = keep(study, parser, value);
        }
}

/* The lines are KEY=VALUE. Those of a swath or grid go from its name to the end of its GROUP. */
static void parse_line(Study *study, Parser *parser) {
    char *value = strchr(parser->line, '=');
    if (!value)
        return;
    *value++ = '\0';
    const char *key = g_strchomp(parser->line);
    g_strstrip(g_strdelimit(value, "\"", ' '));
    if (parser->depth == 0) {
        if (strcmp(key, "GridName") == 0 || strcmp(key, "SwathName") == 0)
            open_declaration(study, parser, *key == 'G' ? "GRIDS" : "SWATHS", value);
    } else if (strcmp(key, "GROUP") == 0 || strcmp(key, "END_GROUP") == 0) {
        parser->depth += *key == 'G' ? 1 : -1;
        g_clear_pointer(&parser->path, g_free);
    } else if (strcmp(key, "GeoFieldName") == 0 || strcmp(key, "DataFieldName") == 0) {
        g_free(parser->path);
        parser->path = g_strconcat(*key == 'G' ? "Geolocation" : "Data", " Fields/", value, NULL);
    } else if (strcmp(key, "DimList") == 0) {
        add_field(study, parser, value);
    } else if (parser->depth == 1) {
        set(study, parser, key, value);
    }
}

/* A line may go on in the next part. Blanks around it do not count towards its limit. */
static void parse_text(Study *study, Parser *parser, const char *text, size_t length) {
    for (size_t i = 0; i < length && text[i] && !study->has_failed; i++) {
        if (text[i] == '\n' && parser->length > 0) {
            parser->line[parser->length] = '\0';
            parse_line(study, parser);
            parser->length = 0;
            parser->is_cut = false;
        } else if (parser->length == MOST_LINE_BYTES) {
            parser->is_cut |= !g_ascii_isspace(text[i]);
        } else if (parser->length > 0 || !g_ascii_isspace(text[i])) {
            parser->line[parser->length++] = text[i];
        }
    }
}

static bool load_part(Job *job, Parser *parser, const Array *part, Values *values, Error *error) {
    uint64_t most = parser->room.bytes > 0 ? MOST_TEXT_BYTES : USUAL_TEXT_BYTES;
    if (array_load_within(job, part, most - parser->bytes_read, values, error))
        return true;
    if (error->cause != CAUSE_TOO_LARGE)
        return false;
    if (parser->room.bytes > 0)
        return fail_on_lie(error, "StructMetadata is past the limit of 16 MiB");
    values_clear(values);
    *values = (Values){0};
    return job_afford(job, MOST_TEXT_BYTES, error) &&
           room_take(job, &parser->room, MOST_TEXT_BYTES + MOST_KEPT_BYTES, error) &&
           load_part(job, parser, part, values, error);
}

/* A long text goes on in StructMetadata.1 and so on. False if there is no such part. */
static bool parse_part(Study *whole, Parser *parser, const Subject *group, unsigned number) {
    g_auto(Study) study = {.job = whole->job, .sources = whole->sources, .error = whole->error};
    const Subject *part =
        study_child(&study, group, study_format(&study, "StructMetadata.%u", number));
    const Array *array = part ? study_open(&study, part) : NULL;
    if (array && (!type_is_string(array->type) || shape_elements(&array->shape) != 1))
        study_refuse(&study, "%s is not one text", part->name);
    g_auto(Values) values = {0};
    if (array && !study.has_failed)
        study.has_failed = !load_part(study.job, parser, array, &values, study.error);
    if (array && !study.has_failed) {
        uint64_t length = values.type->size;
        const uint8_t *text = values.type->variable
                                  ? heap_items(values.heap.data, values.data.data, &length)
                                  : values.data.data;
        parser->bytes_read += values.data.length + values.heap.length;
        parse_text(&study, parser, (const char *)text, length);
    }
    whole->has_failed = study.has_failed;
    return array && !study.has_failed;
}

static void *parse_metadata(Job *job, void *context, Error *error) {
    const Subject *group = context;
    g_autoptr(Metadata) metadata = shared_new(sizeof *metadata, metadata_clear);
    metadata->declarations =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, declaration_free);
    g_auto(Study) study = {.job = job, .sources = &metadata->sources, .error = error};
    Parser *parser = study_own(&study, g_new0(Parser, 1), parser_free);
    parser->metadata = metadata;
    source_set_add(study.sources, group->file);
    for (unsigned number = 0; parse_part(&study, parser, group, number); number++)
        ;
    parse_text(&study, parser, "\n", 1);
    metadata->version = source_set_finish(study.sources);
    return study.has_failed ? NULL : g_steal_pointer(&metadata);
}

static const Metadata *metadata_of(Study *study, const Subject *subject) {
    static Cache cache = CACHE_INIT_AS("StructMetadata", CACHE_COSTLY);
    const Subject *group = study_need(study, subject, "/HDFEOS INFORMATION");
    if (!group)
        return NULL;
    Key key = object_key(group->file, group->object->description.address);
    /* A part may be stored in another file, which the key knows nothing of. */
    g_autoptr(Metadata) known = cache_peek(&cache, key);
    if (known && !source_set_is_current(&known->sources, true))
        cache_drop(&cache, key);
    const Metadata *metadata = MAKE(
        study, cache_get(study->job, &cache, key, parse_metadata, (void *)group, study->error));
    if (metadata)
        source_set_add_all(study->sources, &metadata->sources);
    return metadata;
}

const Declaration *declaration_of(Study *study, const Subject *group, Key *version) {
    const Metadata *metadata = metadata_of(study, group);
    if (!metadata)
        return NULL;
    *version = metadata->version;
    const char *path = study_format(study, "%s/%s", group->parent->name, group->name);
    const Declaration *declaration = g_hash_table_lookup(metadata->declarations, path);
    if (declaration && declaration->fields->len > MOST_FIELDS)
        return study_refuse(study, "its fields are past the limit of %d", MOST_FIELDS);
    return declaration;
}
