/* Makes the type of a category, and prints its labels once. */
#include "cell.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#define MOST_PRINTED_LABELS (256 * KIB) /* which take 8 MiB */

static uint8_t *new_room(Categories *categories) {
    size_t bytes = categories->count * SHORT_LABEL_BYTES;
    buffer_count_in(&categories->room, categories->labels.data.account);
    return memset(buffer_reserve(&categories->room, bytes), 0, bytes);
}

/* Quotes, escapes and guards only ever add to a text, and each in its own way, so a label that is
 * the same in the plain and the guarded dialect needs none. */
static void print_labels(Categories *categories) {
    static const Dialect plain = {.is_tsv = true};
    static const Dialect guarded = {.guards_formulas = true};
    static const Dialect aligned = {.is_aligned = true};
    const Values *labels = &categories->labels;
    g_auto(Buffer) cell = {0};
    g_auto(Buffer) escaped = {0};
    if (categories->count <= MOST_PRINTED_LABELS)
        categories->printed = new_room(categories);
    for (uint64_t i = 0; i < categories->count; i++) {
        const uint8_t *label = labels->data.data + i * labels->type->size;
        cell.length = 0;
        cell_put(aligned, labels->type, label, labels->heap.data, false, &cell);
        categories->width = MAX(categories->width, cell.length);
        cell.length = escaped.length = 0;
        cell_put(guarded, labels->type, label, labels->heap.data, false, &cell);
        cell_put(plain, labels->type, label, labels->heap.data, false, &escaped);
        categories->width = MAX(categories->width, MAX(cell.length, escaped.length + 1));
        if (cell.length >= SHORT_LABEL_BYTES || cell.length != escaped.length ||
            (cell.length > 0 && memcmp(cell.data, escaped.data, cell.length) != 0))
            categories->printed = NULL;
        if (categories->printed && cell.length > 0) {
            uint8_t *printed = categories->printed + i * SHORT_LABEL_BYTES;
            memcpy(printed, cell.data, cell.length);
            printed[SHORT_LABEL_BYTES - 1] = (uint8_t)cell.length;
        }
    }
    if (!categories->printed)
        buffer_clear(&categories->room);
}

Type *type_new_category(Values *labels, Error *error) {
    assert(labels->type->class != TYPE_COMPOUND && labels->type->class != TYPE_ARRAY);
    g_autoptr(Type) type = type_new(TYPE_CATEGORY, sizeof(int32_t));
    Categories *categories = type->categories = g_new0(Categories, 1);
    categories->labels = *labels;
    categories->count = values_count(labels);
    *labels = (Values){0};
    if (categories->count > INT32_MAX)
        return fail_null(error, EIO, "its categories are past the limit of %d", INT32_MAX);
    print_labels(categories);
    return type_finish(type, error) ? g_steal_pointer(&type) : NULL;
}
