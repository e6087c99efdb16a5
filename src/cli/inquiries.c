/* The commands, such as --why, that ask a running mount through its extended attributes. */
#include "cli.h"
#include "h5mount/file_io.h"
#include "h5mount/log.h"
#include "h5mount/program.h"
#include "h5mount/settings.h"
#include "h5mount/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/xattr.h>

#define POLL_MICROSECONDS 50000
#define LOG_POLL_MICROSECONDS 300000
#define OPEN_DIRECTORIES 32

/* NULL, with errno, if the mount does not answer. */
static char *ask(const char *path, const char *report, const char *detail) {
    g_autofree char *name = g_strconcat("user.h5.", report, detail, NULL);
    g_autofree char *answer = g_malloc0(MAX_XATTR_BYTES + 1);
    return getxattr(path, name, answer, MAX_XATTR_BYTES) < 0 ? NULL : g_strdup(answer);
}

/* Opening a text measures it, which meets any error in it. Other views are read through. */
static int try_reading(const char *path) {
    g_auto(Descriptor) fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return errno;
    bool is_measured = g_str_has_suffix(path, ".csv") || g_str_has_suffix(path, ".tsv");
    g_autofree char *bytes = g_malloc(MIB);
    ssize_t length = 1;
    while (length > 0 && !is_measured)
        length = S_ISDIR(status.st_mode) ? getdents64(fd, bytes, MIB) : read(fd, bytes, MIB);
    return length < 0 ? errno : 0;
}

/* The deepest directory that exists is asked about the name that comes next. */
static char *why_missing(const char *path) {
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    if (!g_file_test(directory, G_FILE_TEST_IS_DIR) && strcmp(directory, path) != 0)
        return why_missing(directory);
    g_autofree char *why = ask(directory, "why.", name);
    if (!why)
        return errno == ERANGE ? g_strdup("its name is too long to ask about; see h5mount --log")
                               : NULL;
    g_autofree char *target = *why ? NULL : g_file_read_link(path, NULL);
    g_autofree char *followed = target ? g_build_filename(directory, target, NULL) : NULL;
    return followed ? why_missing(followed)
           : *why   ? g_steal_pointer(&why)
                    : g_strdup("a part of its path is not a directory");
}

static bool explain(const char *path, Error *error) {
    int code = try_reading(path);
    g_autofree char *why = ask(path, "error", NULL);
    if (code == 0) {
        output_line(TO_OUTPUT, "%s reads without an error", path);
        return true;
    }
    if (!why && code != ELOOP)
        why = why_missing(path);
    if (!why || code == EACCES)
        return fail(error, EXIT_OTHER, "%s: %s%s", path, g_strerror(code),
                    code == ENOTCONN ? "; its mount has died, and h5mount -u clears it"
                    : code == ENOENT ? ", and it is not in a mount of h5mount"
                                     : "");
    g_autofree char *line = g_strdup_printf("%s: %s", path, why);
    keep_to_one_line(line);
    output_item(TO_OUTPUT, line, '\n');
    return true;
}

bool inquire_why(char **paths, Error *error) {
    bool are_explained = true;
    for (; *paths; paths++)
        if (!explain(*paths, error)) {
            log_trace("%s", error->text);
            are_explained = false;
        }
    return are_explained || fail(error, EXIT_OTHER, "%s", "");
}

bool inquire_offers(char **paths, Error *error) {
    const char *name = strrchr(*paths, '/') ? strrchr(*paths, '/') + 1 : *paths;
    g_autofree char *prefix = g_strndup(*paths, (size_t)(name - *paths));
    g_autofree char *answer = ask(*prefix ? prefix : ".", "complete.", name);
    if (!answer)
        return fail(error, EXIT_OTHER, "%s is no name in a mount of h5mount", *paths);
    /* Each offer starts with the name, which may have line breaks of its own. */
    for (const char *offer = answer, *end; g_str_has_prefix(offer, name) && *offer;
         offer = end + (*end != '\0')) {
        end = strchrnul(offer + strlen(name), '\n');
        output_line(TO_OUTPUT, "%s%.*s", prefix, (int)(end - offer), offer);
    }
    return true;
}

static bool fail_to_ask(const char *mount_point, Error *error) {
    return fail(error, EXIT_MOUNT_POINT, "%s: %s", mount_point,
                errno == EACCES     ? "only the owner of a mount may ask it"
                : errno == ENOTCONN ? "its mount has died, and h5mount -u clears it"
                                    : "it is not a mount of h5mount; h5mount --status lists them");
}

static bool show_status(char *source, char *mount_point, Error *error) {
    g_autofree char *status = ask(mount_point, "status", NULL);
    bool is_told = status || fail_to_ask(mount_point, error);
    g_auto(GStrv) lines = g_strsplit(status ? g_strchomp(status) : error->text, "\n", -1);
    keep_to_one_line(source);
    keep_to_one_line(mount_point);
    output_line(TO_OUTPUT, "%s on %s", source, mount_point);
    for (char **line = lines; *line; line++)
        output_line(TO_OUTPUT, "  %s", *line);
    return is_told;
}

bool inquire_status(char **mount_points, Error *error) {
    g_autoptr(GPtrArray) mounts = mount_points_list();
    g_autofree char *wanted = *mount_points ? realpath(*mount_points, NULL) : NULL;
    for (unsigned i = 0; i < mounts->len; i += 2) {
        if (!*mount_points)
            show_status(mounts->pdata[i], mounts->pdata[i + 1], error);
        else if (g_strcmp0(wanted, mounts->pdata[i + 1]) == 0)
            return show_status(mounts->pdata[i], mounts->pdata[i + 1], error);
    }
    return !*mount_points || fail_to_ask(*mount_points, error);
}

bool inquire_log(char **mount_points, Error *error) {
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    g_autofree char *since = g_strdup("0");
    for (bool is_last = !settings.foreground, is_first = true;; is_first = false) {
        g_autofree char *answer = ask(*mount_points, "log.", since);
        if (!answer)
            return !is_first || fail_to_ask(*mount_points, error);
        g_auto(GStrv) lines = g_strsplit(answer, "\n", -1);
        for (char **line = *lines ? lines + 1 : lines; *line && **line; line++)
            output_line(TO_OUTPUT, "h5mount: %s", *line);
        if (is_last)
            return true;
        g_free(since);
        since = g_strdup(*lines);
        is_last = sigtimedwait(&endings, NULL,
                               &(struct timespec){.tv_nsec = LOG_POLL_MICROSECONDS * 1000L}) > 0;
    }
}

static GAsyncQueue *outcomes;

/* The outcome is one more than the errno, as a queue takes no NULL. */
static void *open_and_close(void *path) {
    g_auto(Descriptor) fd = open(path, O_RDONLY | O_CLOEXEC);
    g_async_queue_push(outcomes, GINT_TO_POINTER(fd < 0 ? errno + 1 : 1));
    return NULL;
}

static unsigned failure_count;

static int measure_one(const char *path, const struct stat *status G_GNUC_UNUSED, int kind,
                       struct FTW *place) {
    if (kind == FTW_D || (kind == FTW_SL && place->level > 0))
        return 0;
    GThread *thread = g_thread_new(MEASURING_THREAD, open_and_close, (void *)path);
    void *outcome = NULL;
    while (!(outcome = g_async_queue_timeout_pop(outcomes, POLL_MICROSECONDS))) {
        g_autofree char *progress =
            output_is_terminal(TO_ERRORS) ? ask(path, "progress", NULL) : NULL;
        if (progress)
            progress_show(path, (unsigned)g_ascii_strtoull(progress, NULL, 10));
    }
    g_thread_join(thread);
    progress_clear();
    int code = GPOINTER_TO_INT(outcome) - 1;
    g_autofree char *why = code ? ask(path, "error", NULL) : NULL;
    if (code)
        log_trace("%s: %s", path, why ? why : g_strerror(code));
    failure_count += code != 0;
    return 0;
}

bool inquire_measure(char **paths, Error *error) {
    outcomes = g_async_queue_new();
    for (; *paths; paths++)
        if (nftw(*paths, measure_one, OPEN_DIRECTORIES, FTW_PHYS) != 0)
            return fail(error, EXIT_OTHER, "%s: %s; h5mount --why tells more", *paths,
                        g_strerror(errno));
    return failure_count == 0 ||
           fail(error, EXIT_OTHER, "%u of the files could not be measured", failure_count);
}
