#include "archive.h"

#include "h5mount/shape.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

#define TAR_BLOCK 512
#define NO_MEMBER 0
#define UNSTATED UINT64_MAX /* It may go on to any length. */

/* What lies past the end of the file is zero. */
typedef uint8_t Head[TAR_BLOCK];

static bool starts_with(const uint8_t *bytes, const char *text) {
    return memcmp(bytes, text, strlen(text)) == 0;
}

static uint64_t written_number(const uint8_t *field, size_t width, unsigned base) {
    g_autofree char *text = g_strndup((const char *)field, width);
    return g_ascii_strtoull(text, NULL, base);
}

static uint64_t pair_at(const uint8_t *bytes, bool is_big) {
    return (uint64_t)bytes[!is_big] << 8 | bytes[is_big];
}

static uint64_t padded(uint64_t length, uint64_t unit) {
    return saturating_add(length, -length % unit);
}

/* The oldest tars have no signature, but all have a checksum, in which its own field is blank. */
static uint64_t tar_member(const Head head) {
    enum { SIZE = 124, SIZE_DIGITS = 12, SUM = 148, SUM_DIGITS = 8, KIND = 156, IS_BINARY = 0x80 };
    uint64_t sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += i >= SUM && i < SUM + SUM_DIGITS ? ' ' : head[i];
    if (sum != written_number(head + SUM, SUM_DIGITS, 8))
        return NO_MEMBER;
    /* A sparse member may have more headers, and only one of over 8 GiB has a binary size. */
    if (head[KIND] == 'S' || head[SIZE] & IS_BINARY)
        return UNSTATED;
    return TAR_BLOCK + padded(written_number(head + SIZE, SIZE_DIGITS, 8), TAR_BLOCK);
}

static uint64_t ar_member(const Head head) {
    enum { SIZE = 48, SIZE_DIGITS = 10, END = 58, HEAD = 60 };
    return starts_with(head + END, "`\n")
               ? HEAD + padded(written_number(head + SIZE, SIZE_DIGITS, 10), 2)
               : NO_MEMBER;
}

/* The header is hexadecimal, octal or binary. A name and then the data follow it. */
static uint64_t cpio_member(const Head head) {
    enum { HEX_SIZE = 54, HEX_NAME = 94, HEX_HEAD = 110 };
    enum { OCTAL_NAME = 59, OCTAL_SIZE = 65, OCTAL_HEAD = 76 };
    enum { BINARY_MAGIC = 070707, BINARY_NAME = 20, BINARY_SIZE = 22, BINARY_HEAD = 26 };
    if (starts_with(head, "070701") || starts_with(head, "070702"))
        return padded(HEX_HEAD + written_number(head + HEX_NAME, 8, 16), 4) +
               padded(written_number(head + HEX_SIZE, 8, 16), 4);
    if (starts_with(head, "070707"))
        return OCTAL_HEAD + written_number(head + OCTAL_NAME, 6, 8) +
               written_number(head + OCTAL_SIZE, 11, 8);
    bool is_big = pair_at(head, true) == BINARY_MAGIC;
    if (pair_at(head, is_big) != BINARY_MAGIC)
        return NO_MEMBER;
    uint64_t size =
        pair_at(head + BINARY_SIZE, is_big) << 16 | pair_at(head + BINARY_SIZE + 2, is_big);
    return BINARY_HEAD + padded(pair_at(head + BINARY_NAME, is_big), 2) + padded(size, 2);
}

static uint64_t zip_member(const Head head) {
    enum { FLAGS = 6, SIZE = 18, NAME = 26, EXTRA = 28, HEAD = 30, SIZE_FOLLOWS = 8 };
    if (!starts_with(head, "PK\003\004"))
        return NO_MEMBER;
    uint64_t size = pair_at(head + SIZE + 2, false) << 16 | pair_at(head + SIZE, false);
    if (head[FLAGS] & SIZE_FOLLOWS || size == UINT32_MAX)
        return UNSTATED;
    return HEAD + pair_at(head + NAME, false) + pair_at(head + EXTRA, false) + size;
}

typedef struct {
    const char *signature;                     /* that comes before the first member */
    uint64_t (*member_bytes)(const Head head); /* with its header and padding */
    ForeignFormat foreign;
} Format;

static const Format formats[] = {
    {"", tar_member, ARCHIVE("a", "tar", "tar xf IN")},
    {"!<arch>\n", ar_member, ARCHIVE("an", "ar", "ar x IN")},
    {"", cpio_member, ARCHIVE("a", "cpio", "cpio -id < IN")},
    {"", zip_member, ARCHIVE("a", "zip", "unzip IN")},
};

static uint64_t member_at(int fd, const Format *format, uint64_t place) {
    Head head = {0};
    return pread(fd, head, sizeof head, (off_t)place) > 0 ? format->member_bytes(head) : NO_MEMBER;
}

static const Format *format_of(int fd) {
    Head start = {0};
    if (pread(fd, start, sizeof start, 0) <= 0)
        return NULL;
    for (const Format *format = formats; format < formats + G_N_ELEMENTS(formats); format++)
        if (starts_with(start, format->signature) &&
            member_at(fd, format, strlen(format->signature)) != NO_MEMBER)
            return format;
    return NULL;
}

bool archive_reaches(int fd, uint64_t place) {
    const Format *format = format_of(fd);
    if (!format)
        return false;
    for (uint64_t at = strlen(format->signature); at < place;) {
        uint64_t bytes = member_at(fd, format, at);
        if (bytes == NO_MEMBER)
            return false;
        at = saturating_add(at, bytes);
    }
    return true;
}

const ForeignFormat *archive_format(int fd) {
    const Format *format = format_of(fd);
    return format ? &format->foreign : NULL;
}
