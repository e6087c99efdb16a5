/* The distinct values of a key that one thread has met lately, by their bits. */
#pragma once

#include "h5mount/text.h"

#include <string.h>

#define MEMO_BITS 11

/* A distinct value. It sorts by whether it is missing, then by its number, and then by its text. */
typedef struct {
    long double number;
    const uint8_t *text;
    uint64_t first, last; /* Its first index, and one that no other is past. */
    uint32_t length;
    int32_t code;
    bool is_missing;
    uint8_t *element; /* as it is at `first`, and then the text */
} Distinct;

typedef struct {
    uint64_t bits;
    const Distinct *value;
} Memo;

/* Elements of that size can be remembered by their bits. It is 0 if they cannot. */
static inline size_t memo_size_of(const Type *type) {
    return !type->variable && type->size <= sizeof(uint64_t) ? type->size : 0;
}

/* The slot for an element, whose value is NULL unless it is that element's. */
static inline Memo *recall(Memo *memos, size_t size, const uint8_t *element) {
    uint64_t bits = 0;
    uint32_t half = 0;
    if (size == sizeof half)
        bits = *(uint32_t *)memcpy(&half, element, sizeof half);
    else if (size == sizeof bits)
        memcpy(&bits, element, sizeof bits);
    else
        for (size_t i = 0; i < size; i++)
            bits = bits << 8 | element[i];
    Memo *memo = &memos[bits * UINT64_C(0x9e3779b97f4a7c15) >> (64 - MEMO_BITS)];
    if (G_UNLIKELY(size == 0 || memo->bits != bits))
        *memo = (Memo){bits, NULL};
    return memo;
}

/* Passes over the keys that the memo knows, from `first` on, and gives the number of the next that
 * it does not. Unless `codes` is NULL it gets theirs. */
static inline __attribute__((always_inline)) size_t pass_known_of(Memo *memos, size_t size,
                                                                  Elements keys, size_t stride,
                                                                  size_t first, uint8_t *codes) {
    for (const Memo *memo;
         first < keys.count && (memo = recall(memos, size, keys.data + first * stride))->value;
         first++)
        if (codes)
            memcpy(codes + first * sizeof(int32_t), &memo->value->code, sizeof(int32_t));
    return first;
}

/* The loop is twice as quick for a size that the compiler knows. */
static inline __attribute__((always_inline)) size_t
pass_known(Memo *memos, size_t size, Elements keys, size_t stride, size_t first, uint8_t *codes) {
    switch (size) {
    case 1:
        return pass_known_of(memos, 1, keys, stride, first, codes);
    case 2:
        return pass_known_of(memos, 2, keys, stride, first, codes);
    case 4:
        return pass_known_of(memos, 4, keys, stride, first, codes);
    case 8:
        return pass_known_of(memos, 8, keys, stride, first, codes);
    default:
        return pass_known_of(memos, size, keys, stride, first, codes);
    }
}
