/* Paths on the host, walked by ourselves so that no symlink or race leads where it must not. */
#include "h5mount/settings.h"
#include "h5mount/source.h"
#include "h5mount/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>

#define MAX_SYMLINKS 40

static const char *mount_point;

bool path_is_within(const char *path, const char *directory) {
    size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 &&
           (length == 1 || path[length] == '/' || path[length] == '\0');
}

bool path_is_granted(const Mount *mount, const char *path) {
    for (unsigned i = 0; i < mount->settings->allowed_paths->len; i++)
        if (path_is_within(path, mount->settings->allowed_paths->pdata[i]))
            return true;
    return false;
}

bool path_is_allowed(const Mount *mount, const char *path) {
    return path_is_within(path, mount->directory) || path_is_granted(mount, path) ||
           (mount->link_directory && path_is_within(path, mount->link_directory));
}

void path_set_mount_point(const char *path) {
    mount_point = path;
}

static bool is_ours(const char *path) {
    return mount_point && path_is_within(path, mount_point);
}

static int open_name_by_name(const char *path, int flags) {
    g_autofree char *copy = g_strdup(path);
    g_auto(Descriptor) directory = open("/", O_PATH | O_CLOEXEC);
    char *name = copy + 1;
    for (char *slash; directory >= 0 && (slash = strchr(name, '/')); name = slash + 1) {
        *slash = '\0';
        g_auto(Descriptor) parent = directory;
        directory = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    if (directory < 0)
        return -1;
    return openat(directory, *name ? name : ".", flags);
}

int path_open(const char *path, int flags) {
    if (is_ours(path)) {
        errno = ENOENT;
        return -1;
    }
    flags |= O_NOFOLLOW | O_CLOEXEC | (flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY);
    struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    /* Some containers forbid that call, and it takes no path longer than PATH_MAX. */
    return fd < 0 && (errno == ENOSYS || errno == EPERM || errno == ENAMETOOLONG)
               ? open_name_by_name(path, flags)
               : fd;
}

static bool fail_with_errno(const char *path, Error *error) {
    int code = errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG ? ENOENT : errno;
    const char *reason = g_strerror(errno);
    return (code != ENOENT || witness_check_absence(path, error)) &&
           fail_as(error, code == ENOENT || code == EACCES ? CAUSE_OTHER : CAUSE_TRANSIENT, code,
                   "%s", reason);
}

bool path_stat(const char *path, struct stat *status, Error *error) {
    g_auto(Descriptor) fd = path_open(path, O_PATH);
    return (fd >= 0 && fstat(fd, status) == 0) || fail_with_errno(path, error);
}

/* Moves the first name of `rest` to `done`, or puts a symlink's target in its place. */
static bool resolve_step(GString *done, GString *rest, unsigned *symlinks) {
    size_t length = strcspn(rest->str, "/");
    g_autofree char *name = g_strndup(rest->str, length);
    g_string_erase(rest, 0, (gssize)MIN(length + 1, rest->len));
    size_t parent = done->len;
    if (strcmp(name, "..") == 0 && parent > 0)
        g_string_truncate(done, (size_t)(strrchr(done->str, '/') - done->str));
    if (length == 0 || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return true;
    g_string_append_printf(done, "/%s", name);
    char target[PATH_MAX];
    errno = ENOENT;
    ssize_t got = is_ours(done->str) ? -1 : readlink(done->str, target, sizeof target);
    if (got <= 0)
        return errno == EINVAL;
    g_string_truncate(done, target[0] == '/' ? 0 : parent);
    g_string_prepend_len(g_string_prepend_c(rest, '/'), target, got);
    errno = ELOOP;
    return ++*symlinks <= MAX_SYMLINKS;
}

char *path_resolve(const char *absolute, Error *error) {
    g_autoptr(GString) done = g_string_new("");
    g_autoptr(GString) rest = g_string_new(absolute);
    unsigned symlinks = 0;
    while (rest->len > 0)
        if (!resolve_step(done, rest, &symlinks)) {
            fail_with_errno(done->str, error);
            return NULL;
        }
    return g_strdup(done->len > 0 ? done->str : "/");
}
