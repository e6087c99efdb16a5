/* Every float32, through every kernel, against the C++ library's std::to_chars (Ryu). */
#include "text/number/kernel.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK 4096
#define BLOCKS (1 << 20)
#define ROOM (BLOCK * 20 + NUMBER_SLACK)

typedef struct {
    char *end;
    int error;
} ToChars;

enum { SCIENTIFIC = 1 };
ToChars to_chars(char *first, char *last, float value,
                 int format) __asm__("_ZSt8to_charsPcS_fSt12chars_format");

static atomic_uint next_block;

/* Lays out the digits of -d.ddde+XX as h5mount(7) says. */
static char *write_expected(float value, char *out) {
    char text[32] = "";
    if (isnan(value))
        return stpcpy(out, "nan");
    const char *end = to_chars(text, text + sizeof text - 1, value, SCIENTIFIC).end;
    int exponent =
        isinf(value) ? 99 : (end[-3] == '-' ? -1 : 1) * (10 * (end[-2] - '0') + end[-1] - '0');
    if (exponent < -4 || exponent >= 16)
        return stpcpy(out, text);
    const char *digit = text;
    if (*digit == '-')
        *out++ = *digit++;
    for (int place = MAX(exponent, 0); place >= 0 || *digit != 'e'; place--) {
        digit += *digit == '.';
        if (place == -1)
            *out++ = '.';
        *out++ = place > exponent || *digit == 'e' ? '0' : *digit++;
    }
    return out;
}

static void *check_blocks(void *format) {
    g_autofree char *expected = g_malloc(ROOM);
    g_autofree char *actual = g_malloc(ROOM);
    for (uint32_t block; (block = next_block++) < BLOCKS;) {
        float values[BLOCK];
        char *end = expected;
        for (uint32_t i = 0; i < BLOCK; i++) {
            memcpy(&values[i], &(uint32_t){block * BLOCK + i}, sizeof(float));
            end = write_expected(values[i], end);
            *end++ = '\n';
        }
        size_t length = (size_t)(end - expected);
        const uint8_t *bytes = (const uint8_t *)values;
        for (const NumberKernel *const *kernel = number_kernels; *kernel; kernel++)
            if ((*kernel)->is_usable() &&
                (number_write_lines_with(*kernel, format, bytes, BLOCK, ',', 1, 0, actual) !=
                     actual + length ||
                 memcmp(actual, expected, length) != 0 ||
                 number_measure_with(*kernel, format, bytes, BLOCK) != length))
                g_error("%s is wrong in the block from 0x%08x", (*kernel)->name, block * BLOCK);
    }
    return NULL;
}

int main(void) {
    g_autoptr(Type) type = type_new_number(NUMBER_F32);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (unsigned i = 0; i < g_get_num_processors(); i++)
        g_ptr_array_add(threads, g_thread_new(NULL, check_blocks, &type->number));
    for (unsigned i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    for (const NumberKernel *const *kernel = number_kernels; *kernel; kernel++)
        printf("%s: %s\n", (*kernel)->name,
               (*kernel)->is_usable() ? "all 2^32 values are right" : "does not run here");
    return 0;
}
