/* Seeded properties of the arithmetic on shapes, blocks and mappings, against plain loops. */
#include "array/storage/picks.h"
#include "array/storage/tiling.h"

#include <string.h>

#define CASES 3000

static GRand *dice;

static uint64_t between(uint64_t least, uint64_t most) {
    return least + g_rand_int(dice) % (most - least + 1);
}

static Span random_span(uint64_t length) {
    uint64_t start = between(0, length - 1) * between(0, 1);
    uint64_t step = between(0, 2) ? 1 : between(1, length);
    uint64_t most = divide_up(length - start, step);
    return (Span){start, step, between(0, 1) ? most : between(1, most)};
}

static bool holds(Span span, uint64_t index) {
    return index >= span.start && index <= span_last(span) && (index - span.start) % span.step == 0;
}

static void test_clip(void) {
    for (int i = 0; i < CASES; i++) {
        Span span = random_span(40);
        uint64_t low = between(0, 45);
        uint64_t high = between(low, 45);
        Span clipped = span_clip(span, low, high, NULL);
        for (uint64_t index = 0; index < 50; index++)
            g_assert_cmpint(clipped.count > 0 && holds(clipped, index), ==,
                            holds(span, index) && index >= low && index < high);
    }
}

static void test_transposing_copy(void) {
    static uint8_t from[70 * 70 * 9], to[sizeof from];
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (uint8_t)between(0, 255);
    for (int i = 0; i < CASES / 10; i++) {
        size_t size = between(1, 9);
        uint64_t counts[] = {between(1, 70), between(1, 70)};
        size_t by_rows[] = {counts[1] * size, size};
        size_t by_columns[] = {size, counts[0] * size};
        strided_copy(to, by_rows, from, by_columns, counts, 2, size);
        uint64_t at[2] = {0};
        do
            g_assert_cmpmem(to + at[0] * by_rows[0] + at[1] * size, size,
                            from + at[0] * size + at[1] * by_columns[1], size);
        while (position_next(at, counts, 2));
    }
}

/* Every wanted index lies in exactly one block, and no block outgrows a chunk or the cache. */
static void test_blocks_partition_the_scope(void) {
    for (int i = 0; i < CASES; i++) {
        Storage storage = {.shape.rank = (unsigned)between(1, 4),
                           .element_bytes = between(1, 16),
                           .is_filtered = between(0, 1)};
        Access access = {.scope.rank = storage.shape.rank, .budget = MIB};
        uint64_t chunk_bytes = storage.element_bytes;
        bool reversed = between(0, 1);
        storage.is_divisible = !storage.is_filtered;
        for (unsigned axis = 0; axis < storage.shape.rank; axis++) {
            storage.shape.dims[axis] = between(1, 600);
            chunk_bytes *= storage.chunk[axis] = between(1, 1U << between(1, 9));
            access.scope.axes[axis] = random_span(storage.shape.dims[axis]);
            access.order[axis] = (uint8_t)(reversed ? storage.shape.rank - 1 - axis : axis);
        }
        Cut cuts[MAX_RANK];
        storage_choose_tile(&storage, MIB);
        tiling_plan(&storage, &access, cuts);
        uint64_t bytes = storage.element_bytes;
        for (unsigned axis = 0; axis < storage.shape.rank; axis++) {
            Span scope = access.scope.axes[axis];
            uint64_t largest = 0;
            for (uint64_t index = scope.start; index <= span_last(scope); index += scope.step) {
                Span block = cut_block(cuts[axis], index);
                g_assert_true(holds(block, index) && span_last(block) < storage.shape.dims[axis]);
                g_assert_cmpuint(cut_block(cuts[axis], span_last(block)).start, ==, block.start);
                largest = MAX(largest, block.count);
            }
            bytes *= largest;
        }
        g_assert_cmpuint(bytes, <=, storage.is_filtered ? MAX(chunk_bytes, MIB / 4) : MIB / 4);
    }
}

static void test_picks_number_in_c_order(void) {
    for (int i = 0; i < CASES / 10; i++) {
        Pattern patterns[4];
        Region region = {.rank = 2, .box_count = between(1, 2), .patterns = patterns};
        for (int p = 0; p < 4; p++) {
            uint64_t block = between(1, 3);
            patterns[p] = (Pattern){between(0, 3) + (p == 3 ? 6 : 0), block + between(0, 2),
                                    region.box_count == 1 ? between(1, 3) : 1, block};
        }
        g_auto(Picks) picks;
        g_assert_true(picks_init(&picks, &region, NULL, &(Error){0}));
        uint64_t at[2] = {0};
        uint64_t found = 0;
        do {
            bool expected = false;
            for (const Pattern *box = patterns; box < patterns + 2 * region.box_count; box += 2) {
                bool inside = true;
                for (int axis = 0; axis < 2; axis++)
                    inside &= (at[axis] - box[axis].start) / box[axis].stride < box[axis].count &&
                              (at[axis] - box[axis].start) % box[axis].stride < box[axis].block;
                expected |= inside;
            }
            uint64_t number = 0, same = 0, back[2];
            g_assert_cmpint(picks_number(&picks, at, &number, &same), ==, expected);
            if (expected) {
                g_assert_cmpuint(number, ==, found++);
                picks_indices(&picks, number, back);
                g_assert_cmpmem(back, sizeof back, at, sizeof at);
            }
        } while (position_next(at, (uint64_t[]){20, 20}, 2));
        g_assert_cmpuint(found, ==, picks_count(&picks));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    dice = g_rand_new_with_seed(1);
    g_test_add_func("/geometry/clip", test_clip);
    g_test_add_func("/geometry/transposing-copy", test_transposing_copy);
    g_test_add_func("/geometry/blocks-partition-the-scope", test_blocks_partition_the_scope);
    g_test_add_func("/geometry/picks-number-in-c-order", test_picks_number_in_c_order);
    return g_test_run();
}
