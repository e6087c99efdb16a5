/* No part names the others, so they are found by the names that libhdf5 and h5py give them. */
#include "parts.h"

#include "h5mount/file_io.h"
#include "h5mount/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>

#define MOST_PARTS 6

/* These drivers share the addresses out evenly among their parts. */
static const struct {
    unsigned count;
    const char *ends[MOST_PARTS];
} splits[] = {
    {2, {"-m.h5", "-r.h5"}},
    {2, {".meta", ".raw"}},
    {6, {"-s.h5", "-b.h5", "-r.h5", "-g.h5", "-l.h5", "-o.h5"}},
};

static size_t split_of(const char *path) {
    size_t split = 0;
    while (split < G_N_ELEMENTS(splits) && !g_str_has_suffix(path, splits[split].ends[0]))
        split++;
    return split;
}

/* A family counts in the last number of its name that is all zeros. NULL if there is none. */
static char *family_path(const char *first, uint64_t number) {
    const char *zeros = NULL;
    for (const char *at = strrchr(first, '/') + 1; *at; at += MAX(strspn(at, "0123456789"), 1))
        zeros = *at == '0' && strspn(at, "0") == strspn(at, "0123456789") ? at : zeros;
    return zeros ? g_strdup_printf("%.*s%0*" G_GUINT64_FORMAT "%s", (int)(zeros - first), first,
                                   (int)strspn(zeros, "0"), number, zeros + strspn(zeros, "0"))
                 : NULL;
}

static char *part_path(const char *first, uint64_t number) {
    size_t split = split_of(first);
    if (split == G_N_ELEMENTS(splits))
        return family_path(first, number);
    return number < splits[split].count
               ? g_strdup_printf("%.*s%s", (int)(strlen(first) - strlen(splits[split].ends[0])),
                                 first, splits[split].ends[number])
               : NULL;
}

/* The address at which the superblock says that the file ends. */
static uint64_t stated_end(const uint8_t *superblock) {
    enum { VERSION = 8, NEW_WIDTH = 9, NEW_ADDRESSES = 12, OLD_WIDTH = 13, OLD_ADDRESSES = 24 };
    unsigned version = superblock[VERSION];
    size_t width = MIN(superblock[version < 2 ? OLD_WIDTH : NEW_WIDTH], sizeof(uint64_t));
    uint64_t end = 0;
    memcpy(&end,
           superblock + (version < 2 ? OLD_ADDRESSES + 4 * version : NEW_ADDRESSES) + 2 * width,
           width);
    return GUINT64_FROM_LE(end);
}

/* Mixes what stat says of a part, or its absence, into `stamp`. Gives its size, or -1. */
static off_t stamp_part(const SourceFile *file, uint64_t number, Key *stamp) {
    g_autofree char *path = part_path(file->path, number);
    struct stat status;
    if (!path || !path_stat(path, &status, &(Error){0}) || !S_ISREG(status.st_mode))
        status = (struct stat){.st_size = -1};
    uint64_t facts[] = {stamp->low,     stamp->high,           status.st_ino,
                        status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    *stamp = lasting_key(facts, sizeof facts);
    return status.st_size;
}

static bool add_part(SourceFile *file, uint64_t number) {
    off_t size = stamp_part(file, number, &file->parts_stamp);
    file->later_parts = number;
    file->bytes += (uint64_t)MAX(size, 0);
    return size >= 0;
}

bool source_parts_are_current(const SourceFile *file) {
    Key stamp = {0};
    for (uint64_t number = 1; number <= file->later_parts; number++)
        stamp_part(file, number, &stamp);
    return key_equal(stamp, file->parts_stamp);
}

/* A truncated run0.h5 must not take its neighbour run1.h5 for the rest of itself. */
static bool starts_another_file(const SourceFile *file) {
    g_autofree char *path = part_path(file->path, 1);
    g_auto(Descriptor) fd = path ? path_open(path, O_RDONLY | O_NONBLOCK) : -1;
    char signature[sizeof HDF5_SIGNATURE] = "";
    return fd >= 0 && pread(fd, signature, sizeof signature - 1, 0) > 0 &&
           strcmp(signature, HDF5_SIGNATURE) == 0;
}

void source_find_parts(SourceFile *file, const uint8_t superblock[SUPERBLOCK_BYTES]) {
    size_t split = split_of(file->path);
    uint64_t own_bytes = file->bytes;
    if (split < G_N_ELEMENTS(splits) && !starts_another_file(file)) {
        for (unsigned number = 1; number < splits[split].count; number++)
            file->part_span =
                add_part(file, number) ? (UINT64_MAX - 1) / splits[split].count : file->part_span;
    } else if (!file->is_growing && stated_end(superblock) > own_bytes &&
               !starts_another_file(file)) {
        for (uint64_t number = 1; file->bytes < stated_end(superblock) && add_part(file, number);
             number++)
            file->part_span = own_bytes;
    }
}

static bool has_same_readers(const struct stat *a, const struct stat *b, int fd_of_b) {
    return fgetxattr(fd_of_b, "system.posix_acl_access", NULL, 0) < 0 && a->st_uid == b->st_uid &&
           a->st_gid == b->st_gid && (a->st_mode & ~b->st_mode & (S_IRGRP | S_IROTH)) == 0;
}

/* Callers are checked only against the first part, so no other may be more private than that. */
int source_open_part(const SourceFile *file, uint64_t number, Error *error) {
    g_autofree char *path = file->part_span ? part_path(file->path, number) : NULL;
    g_auto(Descriptor) fd = path ? path_open(path, O_RDONLY | O_NONBLOCK) : -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        error_set(error, CAUSE_OTHER, EIO, "cannot open its part %s: %s",
                  path ? strrchr(path, '/') + 1 : "after the last",
                  g_strerror(fd < 0 && path ? errno : ENOENT));
    else if (settings.allow_other && !has_same_readers(&file->status, &status, fd))
        error_set(error, CAUSE_OTHER, EIO,
                  "with allow_other, its part %s must have the owner and permissions of the first, "
                  "and no access list",
                  strrchr(path, '/') + 1);
    else
        return descriptor_steal(&fd);
    return -1;
}
