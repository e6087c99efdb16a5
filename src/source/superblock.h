/* What a superblock says about the parts in which its file is stored. */
#pragma once

#include <stdint.h>

#define HDF5_SIGNATURE "\211HDF\r\n\032\n"
#define MOST_SPLIT_PARTS 6

typedef struct {
    uint64_t end; /* the address at which the file ends */
    /* Part N has the addresses from N * span on. It is 0 if the file is in one part, if its parts
     * are laid out otherwise, or if what would tell is damaged. */
    uint64_t span;
    unsigned split_count; /* the parts of a split or multi file; 0 for a family */
} StatedParts;

/* `base` is where the superblock starts. */
StatedParts superblock_parts(int fd, uint64_t base);
