/* Only the superblock tells that a file has parts, and which addresses each holds. They are then
 * found by the names that libhdf5 and h5py give them. */
#include "split_file.h"

#include "h5mount/file_io.h"
#include "h5mount/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>

#define MOST_ABSENT_IN_A_ROW 64
/* A split file's parts lie so far apart that none can reach the next. */
#define LEAST_SPLIT_SPAN (UINT64_MAX / 16)

static const struct {
    unsigned count;
    const char *ends[MOST_SPLIT_PARTS];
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

static off_t add_part(SourceFile *file, uint64_t number) {
    file->later_parts = number;
    return stamp_part(file, number, &file->parts_stamp);
}

bool source_parts_are_current(const SourceFile *file) {
    Key stamp = {0};
    for (uint64_t number = 1; number <= file->later_parts; number++)
        stamp_part(file, number, &stamp);
    return key_equal(stamp, file->parts_stamp);
}

/* Another HDF5 file may have taken the name of a part. */
static bool starts_another_file(int fd) {
    char signature[sizeof HDF5_SIGNATURE] = "";
    return pread(fd, signature, sizeof signature - 1, 0) > 0 &&
           strcmp(signature, HDF5_SIGNATURE) == 0;
}

static void find_split(SourceFile *file, StatedParts stated) {
    for (unsigned number = 1; number < stated.split_count; number++) {
        off_t size = add_part(file, number);
        file->bytes += (uint64_t)MAX(size, 0);
        file->part_span = size >= 0 ? stated.span : file->part_span;
    }
}

/* The file ends with the first member that is short or absent. Salvage looks further, since each
 * member keeps its addresses whatever has become of those before it. */
static void find_family(SourceFile *file, StatedParts stated) {
    uint64_t last_found = 0;
    for (uint64_t number = 1; number <= (stated.end - 1) / stated.span; number++) {
        if (file->mount->settings->salvage ? number - last_found > MOST_ABSENT_IN_A_ROW
                                           : file->bytes < number * stated.span)
            return;
        off_t size = add_part(file, number);
        if (size >= 0 && (uint64_t)size <= stated.span) {
            last_found = number;
            file->part_span = stated.span;
            file->bytes = number * stated.span + (uint64_t)size;
        }
    }
}

void source_find_parts(SourceFile *file, int fd, uint64_t base) {
    StatedParts stated = superblock_parts(fd, base);
    size_t split = split_of(file->path);
    if (split < G_N_ELEMENTS(splits)) {
        if (stated.split_count == splits[split].count && stated.span >= LEAST_SPLIT_SPAN)
            find_split(file, stated);
    } else if (stated.split_count == 0 && !file->is_growing && file->bytes <= stated.span &&
               file->bytes < stated.end) {
        find_family(file, stated);
    }
}

static bool has_same_readers(const struct stat *a, const struct stat *b, int fd_of_b) {
    return fgetxattr(fd_of_b, "system.posix_acl_access", NULL, 0) < 0 && a->st_uid == b->st_uid &&
           a->st_gid == b->st_gid && (a->st_mode & ~b->st_mode & (S_IRGRP | S_IROTH)) == 0;
}

/* Callers are checked only against the first part, so no other may be more private than that. */
int source_open_part(const SourceFile *file, uint64_t number, Error *error) {
    g_autofree char *path =
        file->part_span && number <= file->later_parts ? part_path(file->path, number) : NULL;
    g_auto(Descriptor) fd = path ? path_open(path, O_RDONLY | O_NONBLOCK) : -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        error_set(error, CAUSE_OTHER, EIO, "cannot open its part %s: %s",
                  path ? strrchr(path, '/') + 1 : "after the last",
                  g_strerror(fd < 0 && path ? errno : ENOENT));
    else if ((uint64_t)status.st_size > file->part_span || starts_another_file(fd))
        error_set(error, CAUSE_OTHER, EIO, "it lacks a later part: %s is some other file",
                  strrchr(path, '/') + 1);
    else if (file->mount->settings->allow_other && !has_same_readers(&file->status, &status, fd))
        error_set(error, CAUSE_OTHER, EIO,
                  "with allow_other, its part %s must have the owner and permissions of the first, "
                  "and no access list",
                  strrchr(path, '/') + 1);
    else
        return descriptor_steal(&fd);
    return -1;
}
