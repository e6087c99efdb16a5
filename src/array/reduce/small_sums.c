#include "totals.h"

#define GROUP 32 /* Compilers vectorise a loop whose length they know. */

#define DEFINE_ADDER(name, Number, Sum)                                                            \
    __attribute__((noinline)) static void name(Sum sums[restrict], const uint8_t *restrict at,     \
                                               Run run) {                                          \
        typedef Number Unaligned __attribute__((aligned(1), may_alias));                           \
        const Unaligned *numbers = (const Unaligned *)at;                                          \
        size_t grouped = run.stride == sizeof(Number) ? run.count / GROUP * GROUP : 0;             \
        Sum own = 0;                                                                               \
        for (size_t first = 0; run.step && first < grouped; first += GROUP)                        \
            for (size_t i = 0; i < GROUP; i++)                                                     \
                sums[first + i] += numbers[first + i];                                             \
        for (size_t first = 0; !run.step && first < grouped; first += GROUP)                       \
            for (size_t i = 0; i < GROUP; i++)                                                     \
                own += numbers[first + i];                                                         \
        for (size_t i = grouped; i < run.count; i++)                                               \
            *(run.step ? &sums[i] : &own) += *(const Unaligned *)(at + i * run.stride);            \
        *sums += own;                                                                              \
    }
#define SMALL_KINDS(ROW)                                                                           \
    ROW(I8, int8_t)                                                                                \
    ROW(U8, uint8_t) ROW(I16, int16_t) ROW(U16, uint16_t) ROW(I32, int32_t) ROW(U32, uint32_t)
#define DEFINE_ADDERS(KIND, Number)                                                                \
    DEFINE_ADDER(add_##KIND##_to_32, Number, int32_t)                                              \
    DEFINE_ADDER(add_##KIND##_to_64, Number, int64_t)
SMALL_KINDS(DEFINE_ADDERS)

#define CALL_ADDER(KIND, Number)                                                                   \
    if (kind == NUMBER_##KIND && totals->small_size == sizeof(int32_t))                            \
        add_##KIND##_to_32((int32_t *)totals->small_sums + run->place, at, *run);                  \
    else if (kind == NUMBER_##KIND)                                                                \
        add_##KIND##_to_64((int64_t *)totals->small_sums + run->place, at, *run);

void small_sums_add(Totals *totals, const Run *run) {
    NumberKind kind = totals->leaf->type->number.kind;
    const uint8_t *at = run->elements + totals->leaf->offset;
    SMALL_KINDS(CALL_ADDER)
}

int64_t small_sum_at(const Totals *totals, uint64_t place) {
    return totals->small_size == sizeof(int32_t) ? ((const int32_t *)totals->small_sums)[place]
                                                 : ((const int64_t *)totals->small_sums)[place];
}
