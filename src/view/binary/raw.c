/* The raw and bare views, and the body of the npy view. */
#include "../content.h"
#include "h5mount/text.h"

#include <string.h>

#define LARGE_ELEMENT_BYTES (64 * KIB)

typedef struct {
    Content content;
    Array *array;
    Buffer prefix;
} Packed;

static void packed_clear(void *self) {
    Packed *packed = self;
    content_clear(self);
    shared_unref(packed->array);
    buffer_clear(&packed->prefix);
}

static bool render_element(Job *job, const Content *content, uint64_t position, Buffer *out,
                           Error *error) {
    const Array *array = ((const Packed *)content)->array;
    g_auto(Buffer) heap = {0};
    if (!array_read_range(job, array, position, 1, buffer_reserve(out, array->type->size), &heap,
                          error))
        return false;
    out->length = array->type->size;
    if (array->type->class == TYPE_VARSTRING) {
        size_t length = 0;
        const uint8_t *text = text_of_string(array->type, out->data, heap.data, &length);
        out->length = 0;
        buffer_put(out, text, length);
    } else if (array->type->class == TYPE_SEQUENCE) {
        uint64_t count = 0;
        const uint8_t *items = heap_items(heap.data, out->data, &count);
        out->length = 0;
        buffer_put(out, items, count * array->type->base->size);
    }
    return true;
}

/* A whole file may be stored as one element, which is then kept between reads. */
static bool copy_part(Job *job, const Content *content, uint64_t position, size_t offset,
                      size_t length, uint8_t *out, HeldPiece *held, Error *error) {
    g_autoptr(Piece) element = piece_take(job, content, position, held, error);
    if (!element)
        return false;
    memcpy(out, element->bytes.data + offset, length);
    if (element->bytes.length < LARGE_ELEMENT_BYTES)
        piece_drop(content, position);
    return true;
}

static bool copy(Job *job, const Content *content, uint64_t offset, size_t length, uint8_t *out,
                 HeldPiece *held, Error *error) {
    const Packed *packed = (const Packed *)content;
    size_t size = packed->array->type->size;
    for (size_t done = 0, step = 0; done < length; done += step) {
        uint64_t at = offset + done;
        uint8_t *to = out ? out + done : NULL;
        uint64_t position = (at - packed->prefix.length) / size;
        size_t within = (at - packed->prefix.length) % size;
        if (at < packed->prefix.length) {
            step = MIN(length - done, packed->prefix.length - at);
            if (to)
                memcpy(to, packed->prefix.data + at, step);
        } else if (within > 0 || length - done < size) {
            step = MIN(length - done, size - within);
            if (to && !copy_part(job, content, position, within, step, to, held, error))
                return false;
        } else {
            step = (length - done) / size * size;
            if (!array_read_range(job, packed->array, position, step / size, to, NULL, error))
                return false;
        }
    }
    return true;
}

Content *packed_new(const Array *array, Buffer *prefix) {
    static const ContentOps ops = {.copy = copy, .render = render_element};
    Packed *packed = content_new(sizeof *packed, packed_clear, &ops);
    packed->array = shared_ref(array);
    packed->prefix = *prefix;
    *prefix = (Buffer){0};
    packed->content.size =
        saturating_add(packed->prefix.length,
                       saturating_multiply(shape_elements(&array->shape), array->type->size));
    packed->content.reads_ahead = array->is_cached;
    return &packed->content;
}

static Content *raw_open(const Opening *opening, Error *error) {
    const Array *array = opening->array;
    static const ContentOps lone_string = {.render = render_element};
    if (!array->type->variable)
        return packed_new(array, &(Buffer){0});
    bool holds_numbers = array->type->class == TYPE_SEQUENCE && type_is_number(array->type->base);
    if ((array->type->class != TYPE_VARSTRING && !holds_numbers) ||
        shape_elements(&array->shape) != 1)
        return fail_null(error, ENOENT,
                         "variable-length data has no raw form, but for one string or one list of "
                         "numbers; pick one with a step like @0");
    Packed *packed = content_new(sizeof *packed, packed_clear, &lone_string);
    packed->array = shared_ref(array);
    content_set_whole(&packed->content, array->heap_guess);
    packed->content.value_bytes = array->heap_guess;
    return &packed->content;
}

const View raw_view = {"raw", ".raw", raw_open, .form = FORM_STORED, .is_binary = true};
const View bare_view = {"bare", "", raw_open, .form = FORM_STORED, .is_binary = true};
