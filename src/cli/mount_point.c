#include "cli.h"
#include "h5mount/settings.h"
#include "h5mount/source.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>

#define REMOVAL_POLLS 5000 /* of a millisecond */

/* A directory that we made. Its lock tells `h5mount -u` that the removal is yet to come. */
static int made = -1;

static bool is_mounted_here(const char *path) {
    FILE *table = setmntent("/proc/self/mounts", "r");
    bool found = false;
    for (const struct mntent *entry; table && (entry = getmntent(table));)
        if (strcmp(entry->mnt_dir, path) == 0)
            found = strcmp(entry->mnt_type, "fuse.h5mount") == 0 ||
                    (found && strcmp(entry->mnt_type, "fuse") == 0);
    if (table)
        endmntent(table);
    return found;
}

/* Unlike realpath(), this works on a mount whose process is gone. */
static char *resolve(const char *given, Error *error) {
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute =
        g_build_filename(g_path_is_absolute(given) ? "/" : here, given, NULL);
    return path_resolve(absolute, error);
}

static bool refuse(const char *given, const char *cause, Error *error) {
    return fail(error, EXIT_MOUNT_POINT, "cannot mount on %s: %s", given, cause);
}

static bool check(const Mount *mount, const char *given, Error *error) {
    g_autofree char *path = resolve(given, error);
    struct stat status;
    if (!path && error->code == ENOENT)
        return refuse(given, "there is no such directory, and it cannot be made", error);
    if (!path)
        return refuse(given, error->text, error);
    if (is_mounted_here(path))
        return refuse(given, "it is mounted already; unmount it with h5mount -u", error);
    if (stat(path, &status) != 0)
        return refuse(given, g_strerror(errno), error);
    if (!S_ISDIR(status.st_mode))
        return refuse(given, "it is not a directory; name one", error);
    if (geteuid() != 0 && access(path, W_OK) != 0)
        return refuse(given, "you may not write to it; name a directory of your own", error);
    if (path_is_within(mount->source, path))
        return refuse(given, "that would hide the source; name another directory", error);
    settings.mount_point = g_steal_pointer(&path);
    return true;
}

static bool is_empty_directory(const char *path) {
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    return directory && !g_dir_read_name(directory);
}

static bool make(const char *path) {
    if (mkdir(path, ACCESSPERMS) != 0)
        return false;
    made = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(made, LOCK_SH);
    return true;
}

bool drop_extension(char *name) {
    char *dot = strrchr(name, '.');
    if (!dot || strspn(name, ".") >= (size_t)(dot - name))
        return false;
    *dot = '\0';
    return true;
}

bool mount_point_make(const char *name, const Mount *mount, Error *error) {
    if (make(name))
        return check(mount, name, error);
    if (errno != EEXIST)
        return fail(error, EXIT_MOUNT_POINT, "cannot make %s: %s; name a mount point", name,
                    g_strerror(errno));
    return check(mount, name, error) &&
           (is_empty_directory(name) ||
            refuse(name, "it exists and is not empty; name a mount point", error));
}

static bool make_after(const Mount *mount, const char *source, Error *error) {
    g_autofree char *name = g_path_get_basename(source);
    if (!drop_extension(name) || g_file_test(source, G_FILE_TEST_IS_DIR))
        return fail(error, EXIT_USAGE,
                    "%s is a directory or has no extension, so name a mount point after it",
                    source);
    return mount_point_make(name, mount, error);
}

bool mount_point_prepare(const char *given, const char *source, const Mount *mount, Error *error) {
    /* mount.fuse3 has mounted already, and passes the connection. */
    if (given && g_str_has_prefix(given, "/dev/fd/")) {
        settings.mount_point = g_strdup(given);
        return true;
    }
    if (given)
        make(given); /* If it is there already, or cannot be made, the check tells. */
    return given ? check(mount, given, error) : make_after(mount, source, error);
}

void mount_point_release(void) {
    if (made >= 0 && settings.mount_point)
        rmdir(settings.mount_point);
    descriptor_clear(&made);
}

bool mount_point_detach(const char *path, bool even_if_busy, Error *error) {
    if (umount2(path, UMOUNT_NOFOLLOW | (even_if_busy ? MNT_DETACH : 0)) == 0)
        return true;
    if (errno != EPERM)
        return fail(error, EXIT_MOUNT_POINT, "%s", g_strerror(errno));
    char *command[] = {"fusermount3", even_if_busy ? "-uz" : "-u", "--", (char *)path, NULL};
    g_autofree char *said = NULL;
    g_autoptr(GError) failure = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &said, &status,
                      &failure))
        return fail(error, EXIT_NO_FUSE, "%s; install fuse3", failure->message);
    return status == 0 || fail(error, EXIT_MOUNT_POINT, "%s", g_strchomp(said));
}

GPtrArray *mount_points_list(void) {
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    FILE *table = setmntent("/proc/self/mounts", "r");
    for (const struct mntent *entry; table && (entry = getmntent(table));)
        if (strcmp(entry->mnt_type, "fuse.h5mount") == 0) {
            g_ptr_array_add(list, g_strdup(entry->mnt_fsname));
            g_ptr_array_add(list, g_strdup(entry->mnt_dir));
        }
    if (table)
        endmntent(table);
    return list;
}

/* Replaces the path of a source by that of its mount. It fails if there are several. */
static bool find_mount_of(const char *given, char **path, Error *error) {
    g_autofree char *source = realpath(given, NULL);
    g_autoptr(GPtrArray) mounts = mount_points_list();
    bool is_found = false;
    for (unsigned i = 0; i < mounts->len; i += 2) {
        if (strcmp(mounts->pdata[i], source ? source : given) != 0)
            continue;
        if (is_found)
            return fail(error, EXIT_MOUNT_POINT,
                        "%s is mounted on %s and on %s; name the one to unmount", given, *path,
                        (char *)mounts->pdata[i + 1]);
        is_found = true;
        g_free(*path);
        *path = g_strdup(mounts->pdata[i + 1]);
    }
    return true;
}

bool mount_point_unmount(const char *given, Error *error) {
    g_autofree char *path = resolve(given, error);
    if (!(path && is_mounted_here(path)) && !find_mount_of(given, &path, error))
        return false;
    if (!path || !is_mounted_here(path))
        return fail(error, EXIT_MOUNT_POINT,
                    "%s is not a mount of h5mount; 'findmnt -t fuse.h5mount' lists them", given);
    if (!mount_point_detach(path, false, error))
        return fail(error, error->code, "cannot unmount %s: %s%s", given, error->text,
                    strstr(error->text, "busy") ? "; close what is open in it, and leave it" : "");
    g_auto(Descriptor) directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0;
         i < REMOVAL_POLLS && flock(directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        g_usleep(1000);
    return true;
}
