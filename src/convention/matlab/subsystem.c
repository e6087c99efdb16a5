#include "subsystem.h"

#include <errno.h>
#include <string.h>

enum {
    VERSION,
    NAME_COUNT,
    FIRST_REGION,
    HEADER_WORDS = SUBSYSTEM_HEADER_BYTES / sizeof(uint32_t)
};
enum { CLASSES, SAVED_LISTS, OBJECTS, PLAIN_LISTS, USED_REGIONS };
enum { CLASS_WORDS = 4, OBJECT_WORDS = 6, PROPERTY_WORDS = 3 };
enum { OBJECT_SAVED_LIST = 3, OBJECT_PLAIN_LIST };
enum { FIRST_VERSION = 2, LAST_VERSION = 4, IN_CELL = 1, FIRST_VALUE_CELL = 2 };

struct Subsystem {
    Shared shared;
    Buffer bytes;
    size_t starts[USED_REGIONS + 1]; /* in words */
    GPtrArray *names;
    GArray *lists[2]; /* the word at which each starts: the saved ones, and the plain ones */
};

static void subsystem_clear(void *self) {
    Subsystem *subsystem = self;
    buffer_clear(&subsystem->bytes);
    g_ptr_array_unref(subsystem->names);
    g_array_unref(subsystem->lists[0]);
    g_array_unref(subsystem->lists[1]);
}

static uint32_t word_at(const Subsystem *subsystem, size_t position) {
    uint32_t word = 0;
    memcpy(&word, subsystem->bytes.data + position * sizeof word, sizeof word);
    return GUINT32_FROM_LE(word);
}

static size_t entries_in(const Subsystem *subsystem, unsigned region, size_t words) {
    return (subsystem->starts[region + 1] - subsystem->starts[region]) / words;
}

static bool find_regions(Subsystem *subsystem, size_t length) {
    size_t least = HEADER_WORDS;
    for (unsigned region = 0; region <= USED_REGIONS; region++) {
        size_t start = word_at(subsystem, FIRST_REGION + region);
        if (start % sizeof(uint32_t) != 0 || start > length || start / sizeof(uint32_t) < least)
            return false;
        least = subsystem->starts[region] = start / sizeof(uint32_t);
    }
    return true;
}

static bool find_names(Subsystem *subsystem) {
    char *at = (char *)subsystem->bytes.data + HEADER_WORDS * sizeof(uint32_t);
    const char *end = (char *)subsystem->bytes.data + subsystem->starts[CLASSES] * sizeof(uint32_t);
    g_ptr_array_add(subsystem->names, NULL);
    for (uint32_t left = word_at(subsystem, NAME_COUNT); left > 0; left--) {
        g_ptr_array_add(subsystem->names, at);
        if (!(at = memchr(at, '\0', (size_t)(end - at))))
            return false;
        at++;
    }
    return true;
}

/* Each list is padded to an even number of words. */
static bool find_lists(Subsystem *subsystem, unsigned region, GArray *lists) {
    size_t end = subsystem->starts[region + 1];
    for (size_t at = subsystem->starts[region]; at < end;) {
        size_t count = word_at(subsystem, at);
        if (count > (end - at - 1) / PROPERTY_WORDS)
            return false;
        g_array_append_val(lists, (uint32_t){at});
        for (size_t i = 0; i < count; i++)
            if (!subsystem_name(subsystem, word_at(subsystem, at + 1 + i * PROPERTY_WORDS)))
                return false;
        at += (count * PROPERTY_WORDS + 2) / 2 * 2;
    }
    return true;
}

static bool check_classes_and_objects(const Subsystem *subsystem) {
    size_t class_count = entries_in(subsystem, CLASSES, CLASS_WORDS);
    for (size_t class = 1; class < class_count; class ++) {
        size_t at = subsystem->starts[CLASSES] + class * CLASS_WORDS;
        if (word_at(subsystem, at) >= subsystem->names->len ||
            !subsystem_name(subsystem, word_at(subsystem, at + 1)))
            return false;
    }
    for (size_t object = 1; object < entries_in(subsystem, OBJECTS, OBJECT_WORDS); object++) {
        size_t at = subsystem->starts[OBJECTS] + object * OBJECT_WORDS;
        if (word_at(subsystem, at) >= class_count ||
            word_at(subsystem, at + OBJECT_SAVED_LIST) >= MAX(subsystem->lists[0]->len, 1) ||
            word_at(subsystem, at + OBJECT_PLAIN_LIST) >= MAX(subsystem->lists[1]->len, 1))
            return false;
    }
    return true;
}

/* A list has at least two words, and the index of the lists takes one for each. */
SubsystemSize subsystem_size(const uint8_t *header, uint64_t length) {
    Subsystem start = {.bytes.data = (uint8_t *)header};
    if (length < SUBSYSTEM_HEADER_BYTES || !find_regions(&start, length))
        return (SubsystemSize){SUBSYSTEM_HEADER_BYTES, SUBSYSTEM_HEADER_BYTES};
    uint64_t used = start.starts[USED_REGIONS] * sizeof(uint32_t);
    uint64_t names = MIN(word_at(&start, NAME_COUNT), start.starts[CLASSES] * sizeof(uint32_t));
    uint64_t lists = entries_in(&start, SAVED_LISTS, 2) + entries_in(&start, PLAIN_LISTS, 2);
    return (SubsystemSize){used, used + names * sizeof(char *) + lists * sizeof(uint32_t)};
}

Subsystem *subsystem_parse(Buffer *bytes, Error *error) {
    size_t length = bytes->length;
    g_autoptr(Subsystem) subsystem = shared_new(sizeof *subsystem, subsystem_clear);
    subsystem->bytes = *bytes;
    *bytes = (Buffer){0};
    subsystem->names = g_ptr_array_new();
    for (unsigned i = 0; i < G_N_ELEMENTS(subsystem->lists); i++)
        subsystem->lists[i] = g_array_new(false, false, sizeof(uint32_t));
    bool has_header = length >= HEADER_WORDS * sizeof(uint32_t);
    uint32_t version = has_header ? word_at(subsystem, VERSION) : FIRST_VERSION;
    if (version < FIRST_VERSION || version > LAST_VERSION)
        return fail_null(error, EIO, "its table of objects has the unknown version %u", version);
    if (!has_header || !find_regions(subsystem, length) || !find_names(subsystem) ||
        !find_lists(subsystem, SAVED_LISTS, subsystem->lists[0]) ||
        !find_lists(subsystem, PLAIN_LISTS, subsystem->lists[1]) ||
        !check_classes_and_objects(subsystem))
        return fail_null(error, EIO, "its table of objects has an index that is out of range");
    subsystem->shared.bytes += subsystem_size(subsystem->bytes.data, length).held;
    return g_steal_pointer(&subsystem);
}

const char *subsystem_name(const Subsystem *subsystem, uint64_t number) {
    return number < subsystem->names->len ? subsystem->names->pdata[number] : NULL;
}

uint32_t subsystem_class_of(const Subsystem *subsystem, uint64_t object) {
    return object > 0 && object < entries_in(subsystem, OBJECTS, OBJECT_WORDS)
               ? word_at(subsystem, subsystem->starts[OBJECTS] + object * OBJECT_WORDS)
               : 0;
}

char *subsystem_class_name(const Subsystem *subsystem, uint32_t class) {
    size_t at = subsystem->starts[CLASSES] + (size_t) class * CLASS_WORDS;
    const char *package = subsystem_name(subsystem, word_at(subsystem, at));
    return g_strconcat(package ? package : "", package ? "." : "",
                       subsystem_name(subsystem, word_at(subsystem, at + 1)), NULL);
}

uint64_t subsystem_property(const Subsystem *subsystem, uint64_t object, const char *name) {
    size_t entry = subsystem->starts[OBJECTS] + object * OBJECT_WORDS;
    bool is_plain = word_at(subsystem, entry + OBJECT_SAVED_LIST) == 0;
    uint32_t list = word_at(subsystem, entry + (is_plain ? OBJECT_PLAIN_LIST : OBJECT_SAVED_LIST));
    if (list == 0)
        return 0;
    size_t at = g_array_index(subsystem->lists[is_plain], uint32_t, list);
    for (size_t left = word_at(subsystem, at++); left > 0; left--, at += PROPERTY_WORDS)
        if (word_at(subsystem, at + 1) == IN_CELL &&
            strcmp(subsystem_name(subsystem, word_at(subsystem, at)), name) == 0)
            return (uint64_t)word_at(subsystem, at + 2) + FIRST_VALUE_CELL;
    return 0;
}
