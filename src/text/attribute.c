#include "h5mount/text.h"

#include <errno.h>
#include <string.h>

#define BATCH 64

bool text_put_attribute(const Values *values, size_t most, Buffer *out, Error *error) {
    Shape shape = values->shape;
    const Type *type = type_unfold(values->type, &shape);
    if (!type)
        return fail(error, EIO, "its axes and those of its type are past the limit of %d",
                    MAX_RANK);
    uint64_t count = values->is_null ? 0 : shape_elements(&shape);
    if (count == 1 && (type->class == TYPE_STRING || type->class == TYPE_VARSTRING)) {
        size_t length = 0;
        const uint8_t *text = text_of_string(type, values->data.data, values->heap.data, &length);
        buffer_put(out, text, MIN(length, most + 1));
        return true;
    }
    if (shape.rank == 1)
        shape = (Shape){2, {1, count}};
    g_auto(Lines) lines;
    if (!lines_init(&lines, (Dialect){0}, type, &shape, (Headings){0}, error))
        return false;
    for (uint64_t done = 0; done < count && out->length <= most + 1; done += BATCH)
        lines_put(&lines,
                  (Elements){done, MIN(count - done, BATCH), values->data.data + done * type->size,
                             values->heap.data},
                  out);
    out->length -= count > 0;
    return true;
}

bool values_start_with(const Values *values, const char *start) {
    const Type *type = values->type;
    if (values_count(values) != 1 || (type->class != TYPE_STRING && type->class != TYPE_VARSTRING))
        return false;
    size_t length = 0;
    const uint8_t *text = text_of_string(type, values->data.data, values->heap.data, &length);
    return length >= strlen(start) &&
           g_ascii_strncasecmp((const char *)text, start, strlen(start)) == 0;
}

bool text_put_characters(const Values *values, Buffer *out) {
    if (values->type->class != TYPE_STRING || values->type->size != 1 || values->shape.rank != 1 ||
        values->data.length == 0)
        return false;
    buffer_put(out, values->data.data,
               strnlen((const char *)values->data.data, values->data.length));
    return true;
}
