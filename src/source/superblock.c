/* Finds the driver information, which libhdf5 keeps to itself. In the HDF5 File Format
 * Specification it is a block that superblocks 0 and 1 point to, and for later ones a message in
 * the object header that is called the superblock extension.
 *
 * This runs in the front, so every number is read by itself and no length is trusted. */
#include "superblock.h"

#include "h5mount/file_io.h"

#include <string.h>

#define MOST_MESSAGES 64 /* An extension has a handful, but a damaged one may lead in a circle. */
#define MULTI_SPAN ((UINT64_MAX - 1) / MOST_SPLIT_PARTS) /* libhdf5's default */
#define DRIVER_NAME_BYTES 8
#define CHECKSUM_BYTES 4
#define SIGNATURE_BYTES 4

enum { MESSAGE_CONTINUATION = 0x10, MESSAGE_DRIVER = 0x14 };

typedef struct {
    int fd;
    uint64_t base;
    unsigned address_bytes, length_bytes;
    bool has_failed;
} Superblock;

static uint64_t number_at(Superblock *block, uint64_t address, unsigned bytes) {
    uint64_t number = 0;
    block->has_failed |=
        address > INT64_MAX || !file_read_exactly(block->fd, block->base + address,
                                                  MIN(bytes, sizeof number), &number, &(Error){0});
    return GUINT64_FROM_LE(number);
}

static bool has_text_at(Superblock *block, uint64_t address, const char *text) {
    uint64_t found = GUINT64_TO_LE(number_at(block, address, (unsigned)strlen(text)));
    return memcmp(&found, text, strlen(text)) == 0;
}

/* A map from each kind of data to its part is followed by the start and the length of each part. */
static void read_split(Superblock *block, uint64_t info, StatedParts *parts) {
    enum { MAP_BYTES = 8, PART_BYTES = 16 };
    unsigned used = 0;
    for (unsigned kind = 1; kind <= MOST_SPLIT_PARTS; kind++) {
        uint64_t part = number_at(block, info + kind - 1, 1);
        used |= 1U << (part > 0 && part <= MOST_SPLIT_PARTS ? part : kind);
    }
    parts->split_count = (unsigned)__builtin_popcount(used);
    parts->span = number_at(block, info + MAP_BYTES + PART_BYTES, sizeof(uint64_t));
    for (uint64_t i = 0; i < parts->split_count; i++)
        block->has_failed |= number_at(block, info + MAP_BYTES + i * PART_BYTES,
                                       sizeof(uint64_t)) != i * parts->span;
}

static void read_driver(Superblock *block, uint64_t name, uint64_t info, StatedParts *parts) {
    if (has_text_at(block, name, "NCSAfami"))
        parts->span = number_at(block, info, sizeof(uint64_t));
    else if (has_text_at(block, name, "NCSAmult"))
        read_split(block, info, parts);
}

/* Messages that lie one after another. */
typedef struct {
    uint64_t start, end;
} Stretch;

typedef struct {
    bool is_old;
    unsigned type_bytes, head_bytes; /* of each message */
    Stretch stretches[MOST_MESSAGES + 1];
    unsigned stretch_count;
} Header;

static Header header_at(Superblock *block, uint64_t address) {
    enum { OLD_LENGTH = 8, OLD_MESSAGES = 16, FLAGS = 5 };
    enum { WIDTH_MASK = 3, HAS_ORDER = 4, HAS_LIMITS = 16, HAS_TIMES = 32 };
    if (!has_text_at(block, address, "OHDR")) {
        uint64_t start = address + OLD_MESSAGES;
        return (Header){
            true, 2, 8, {{start, start + number_at(block, address + OLD_LENGTH, 4)}}, 1};
    }
    uint64_t flags = number_at(block, address + FLAGS, 1);
    uint64_t length =
        address + FLAGS + 1 + (flags & HAS_TIMES ? 16 : 0) + (flags & HAS_LIMITS ? 4 : 0);
    unsigned width = 1U << (flags & WIDTH_MASK);
    uint64_t start = length + width;
    return (Header){
        false, 1, flags & HAS_ORDER ? 6 : 4, {{start, start + number_at(block, length, width)}}, 1};
}

static Stretch continuation_at(Superblock *block, const Header *header, uint64_t body) {
    uint64_t start = number_at(block, body, block->address_bytes);
    uint64_t end = start + number_at(block, body + block->address_bytes, block->length_bytes);
    return header->is_old ? (Stretch){start, end}
                          : (Stretch){start + SIGNATURE_BYTES, end - CHECKSUM_BYTES};
}

static void read_extension(Superblock *block, uint64_t address, StatedParts *parts) {
    Header header = header_at(block, address);
    unsigned seen = 0;
    for (unsigned i = 0; i < header.stretch_count && !block->has_failed; i++)
        for (Stretch rest = header.stretches[i];
             rest.start + header.head_bytes <= rest.end && seen < MOST_MESSAGES; seen++) {
            uint64_t type = number_at(block, rest.start, header.type_bytes);
            uint64_t body = rest.start + header.head_bytes;
            if (type == MESSAGE_DRIVER) {
                /* A version comes before the name, and a length after it. */
                read_driver(block, body + 1, body + 1 + DRIVER_NAME_BYTES + 2, parts);
                return;
            }
            if (type == MESSAGE_CONTINUATION)
                header.stretches[header.stretch_count++] = continuation_at(block, &header, body);
            rest.start = body + number_at(block, rest.start + header.type_bytes, 2);
        }
}

StatedParts superblock_parts(int fd, uint64_t base) {
    enum { VERSION = 8, NEW_WIDTHS = 9, NEW_ADDRESSES = 12, OLD_WIDTHS = 13, OLD_ADDRESSES = 24 };
    enum { EXTENSION = 1, END = 2, DRIVER_BLOCK = 3 }; /* among the addresses */
    enum { BLOCK_NAME = 8 };
    Superblock block = {.fd = fd, .base = base};
    uint64_t version = number_at(&block, VERSION, 1);
    bool is_old = version < 2;
    uint64_t widths = is_old ? OLD_WIDTHS : NEW_WIDTHS;
    uint64_t addresses = is_old ? OLD_ADDRESSES + 4 * version : NEW_ADDRESSES;
    uint64_t width = block.address_bytes = (unsigned)number_at(&block, widths, 1);
    block.length_bytes = (unsigned)number_at(&block, widths + 1, 1);
    StatedParts parts = {.end = number_at(&block, addresses + END * width, block.address_bytes)};
    uint64_t info = number_at(&block, addresses + (is_old ? DRIVER_BLOCK : EXTENSION) * width,
                              block.address_bytes);
    /* A multi file keeps its extension with the other object headers, in its last part. An address
     * so high tells as much as the extension would. */
    if (!is_old && info / MULTI_SPAN == MOST_SPLIT_PARTS - 1)
        return (StatedParts){parts.end, MULTI_SPAN, MOST_SPLIT_PARTS};
    if (info > INT64_MAX) /* It is not set. */
        return parts;
    if (is_old)
        read_driver(&block, info + BLOCK_NAME, info + BLOCK_NAME + DRIVER_NAME_BYTES, &parts);
    else
        read_extension(&block, info, &parts);
    return block.has_failed ? (StatedParts){0} : parts;
}
