/* The filters whose arithmetic is ours, against their definitions. */
#include "reader/codec/codec.h"

#include <glib.h>

#define ROOM 300000

static uint8_t in[ROOM], out[ROOM];

/* Lengths on both sides of the vector code's 16 elements, with bytes left over. */
static void test_shuffle(void) {
    for (unsigned size = 1; size <= 17; size++)
        for (size_t length = 0; length < 50 * size; length++) {
            Decoding decoding = {&size, 1, in, length, out, length, 0};
            size_t count = length / size;
            g_assert_true(shuffle_decode(&decoding));
            for (size_t i = 0; i < length; i++)
                g_assert_cmpint(out[i], ==,
                                i < count * size ? in[i % size * count + i / size] : in[i]);
        }
}

static void test_bitshuffle(void) {
    for (unsigned size = 1; size <= 9; size++) {
        const unsigned count = 64;
        Decoding decoding = {(unsigned[]){0, 0, size, count}, 4, in, count * size, out, ROOM, 0};
        g_assert_true(bitshuffle_decode(&decoding));
        for (size_t bit = 0; bit < 8 * size * count; bit++) {
            size_t from = bit % (8 * size) * count + bit / (8 * size);
            g_assert_cmpint(out[bit / 8] >> bit % 8 & 1, ==, in[from / 8] >> from % 8 & 1);
        }
    }
}

static void test_fletcher32(void) {
    for (size_t length = 1; length < ROOM - 4; length = 3 * length + 1) {
        uint32_t low = 0;
        uint32_t high = 0;
        for (size_t i = 0; i < length; i += 2) {
            low += (uint32_t)in[i] << 8 | (i + 1 < length ? in[i + 1] : 0);
            low = (low & 0xffff) + (low >> 16);
            high += low;
            high = (high & 0xffff) + (high >> 16);
        }
        for (int i = 0; i < 4; i++)
            in[length + i] = (uint8_t)((high << 16 | low) >> 8 * i);
        g_assert_true(fletcher32_decode(&(Decoding){NULL, 0, in, length + 4, out, length, 0}));
        g_assert_cmpmem(out, length, in, length);
        in[length / 2] ^= 4;
        g_assert_false(fletcher32_decode(&(Decoding){NULL, 0, in, length + 4, out, length, 0}));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < ROOM; i++)
        in[i] = (uint8_t)g_rand_int(random);
    g_test_add_func("/codecs/shuffle", test_shuffle);
    g_test_add_func("/codecs/bitshuffle", test_bitshuffle);
    g_test_add_func("/codecs/fletcher32", test_fletcher32);
    return g_test_run();
}
