#include "h5mount/shape.h"

#include <string.h>

#define SWAP_ALL(bits)                                                                             \
    for (uint64_t i = 0; i < count; i++) {                                                         \
        uint##bits##_t word;                                                                       \
        memcpy(&word, elements + i * sizeof word, sizeof word);                                    \
        word = __builtin_bswap##bits(word);                                                        \
        memcpy(elements + i * sizeof word, &word, sizeof word);                                    \
    }

void swap_bytes(uint8_t *elements, uint64_t count, size_t element_size) {
    if (element_size == sizeof(uint16_t)) {
        SWAP_ALL(16)
    } else if (element_size == sizeof(uint32_t)) {
        SWAP_ALL(32)
    } else if (element_size == sizeof(uint64_t)) {
        SWAP_ALL(64)
    }
}
