/* Shares out the elements of an array among the pieces of a view, and reads them. */
#include "../content.h"

#define FIRST_PIECE_SHARE 32 /* The first piece is small, so that `head` reads little. */
#define SCARCE_RATIO 64      /* of the bytes that are decoded to those that are shown */
#define PIECE_COST_BYTES (32 * MIB)

Cutting cutting_choose(Content *content, const Array *array, uint64_t element_width,
                       uint64_t element_effort) {
    Cutting cutting = {.count = shape_elements(&array->shape)};
    uint64_t element_bytes = array->type->size + array->heap_guess;
    content->value_bytes = saturating_multiply(cutting.count, element_bytes);
    content->cost =
        saturating_add(array_whole_cost(array), saturating_multiply(cutting.count, element_effort));
    /* A series through many maps has few values, but a chunk to decode for each of them. */
    uint64_t element_cost = MAX(content->cost / MAX(cutting.count, 1), 1);
    cutting.in_each = MAX(
        MIN(PIECE_BYTES / MAX(element_width, element_bytes), PIECE_COST_BYTES / element_cost), 1);
    cutting.in_first = divide_up(cutting.in_each, FIRST_PIECE_SHARE);
    if (array->is_made_whole)
        cutting.in_first = cutting.in_each = MAX(cutting.count, 1);
    content->piece_count = cutting_piece_holding(&cutting, MAX(cutting.count, 1) - 1) + 1;
    content->is_scarce = content->cost / SCARCE_RATIO > content->value_bytes;
    content->reads_ahead = true;
    return cutting;
}

uint64_t cutting_start(const Cutting *cutting, uint64_t piece) {
    return piece == 0 ? 0 : MIN(cutting->in_first + (piece - 1) * cutting->in_each, cutting->count);
}

uint64_t cutting_piece_holding(const Cutting *cutting, uint64_t position) {
    return position < cutting->in_first ? 0 : 1 + (position - cutting->in_first) / cutting->in_each;
}

Range cutting_range(const Cutting *cutting, uint64_t piece) {
    uint64_t first = cutting_start(cutting, piece);
    return (Range){first, cutting_start(cutting, piece + 1) - first};
}

void loaded_clear(Loaded *loaded) {
    buffer_clear(&loaded->data);
    buffer_clear(&loaded->heap);
}

bool loaded_read(Job *job, const Array *array, Range range, Loaded *loaded, Error *error) {
    loaded->data.length = loaded->heap.length = 0;
    uint8_t *data = buffer_reserve(&loaded->data, range.count * array->type->size);
    return array_read_range(job, array, range.first, range.count, data, &loaded->heap, error);
}
