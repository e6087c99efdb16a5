/* Decodes the names of attributes, which come by themselves or with a description. */
#include "describe.h"
#include "h5mount/sort.h"

static void names_clear(void *self) {
    AttributeNames *names = self;
    buffer_clear(&names->strings);
    g_free(names->names);
}

AttributeNames *attribute_names_decode(Buffer *message, Cursor body) {
    g_autoptr(AttributeNames) names = shared_new(sizeof *names, names_clear);
    names->names = g_new(const char *, body.left / sizeof(uint64_t) + 1);
    uint64_t implied = wire_number(&body);
    while (body.left > 0 && !body.failed)
        names->names[names->count++] = wire_string(&body);
    names->implied_count = MIN(implied, names->count);
    names->count -= names->implied_count;
    qsort(names->names, names->count, sizeof *names->names, compare_strings);
    qsort(names->names + names->count, names->implied_count, sizeof *names->names, compare_strings);
    names->strings = *message;
    *message = (Buffer){0};
    names->shared.bytes += 2 * names->strings.capacity;
    return body.failed ? NULL : g_steal_pointer(&names);
}
