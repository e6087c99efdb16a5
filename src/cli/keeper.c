/* The process that owns `rclone mount` and its directory. It outlives the front, however that
 * ends, for just as long as it takes to remove both. */
#include "h5mount/file_io.h"
#include "remote.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define POLL_MICROSECONDS 2000
#define OPEN_DIRECTORIES 16

static pid_t keeper = -1;
static char *home, *files, *cache;

static int remove_one(const char *path, const struct stat *status G_GNUC_UNUSED,
                      int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    (void)remove(path);
    return 0;
}

static void clear_away(void) {
    Error ignored;
    if (rmdir(files) != 0 && errno != ENOENT && mount_point_detach(files, true, &ignored))
        rmdir(files);
    nftw(cache, remove_one, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    rmdir(home);
}

static pid_t start_rclone(const char *now, int log) {
    g_autofree char *limit = g_strdup_printf("%" PRIu64 "B", remote_cache_size);
    g_autofree char *condition =
        now ? g_strconcat("--header=If-Unmodified-Since: ", now, NULL) : NULL;
    /* rclone would fill the gaps in a cached file from its successor, so the server is asked to
     * refuse that. If it does not, rclone may still learn of the change from the answer, and show
     * it in `stat`, which the front asks after every read. That holds only while the kernel keeps
     * no attributes, and until a directory is listed again: open files would then go on with
     * records that `stat` does not show. So each directory is listed once. */
    return rclone_start((const char *[]){"mount",
                                         (RCLONE_SOURCE ":"),
                                         files,
                                         "--read-only",
                                         "--daemon=false",
                                         "--devname=h5mount-remote",
                                         "--vfs-cache-mode=full",
                                         "--cache-dir",
                                         cache,
                                         "--vfs-cache-max-size",
                                         limit,
                                         "--vfs-fast-fingerprint",
                                         "--attr-timeout=0",
                                         "--dir-cache-time=876000h",
                                         "--poll-interval=0",
                                         "--no-modtime=false",
                                         "--umask=022",
                                         "-vv",
                                         "--dump=headers",
                                         condition,
                                         NULL},
                        -1, log);
}

/* Whoever waits for the end of a pipe of the front's must not wait for us. */
static void drop_all_but(const int kept[2]) {
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fd != kept[0] && fd != kept[1])
            dup2(null, fd);
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int fd = (int)g_ascii_strtoll(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != kept[0] && fd != kept[1] && fd != dirfd(listing))
            close(fd);
    }
    closedir(listing);
}

/* Every signal is blocked here. We hold both ends of the log, so that no SIGPIPE ends rclone. */
static void keep(pid_t front, const char *now, const int log[2]) {
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGCHLD);
    /* A signal to the front's group, or to all of its name, must leave us to clear away. */
    setsid();
    prctl(PR_SET_NAME, "rclone-keeper");
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    drop_all_but(log);
    pid_t rclone = getppid() == front ? start_rclone(now, log[1]) : -1;
    while (rclone > 0 && waitpid(rclone, NULL, WNOHANG) == 0)
        if (sigwaitinfo(&endings, NULL) == SIGTERM) {
            /* It has nothing to save, and may be waiting for a server. Its group has fusermount3,
             * which must not mount after we have looked. */
            kill(-rclone, SIGKILL);
            waitpid(rclone, NULL, 0);
            break;
        }
    clear_away();
}

static bool fork_keeper(const char *now, const int log[2], Error *error) {
    g_autofree char *temporary = realpath(g_get_tmp_dir(), NULL);
    g_autofree char *made = temporary ? g_build_filename(temporary, "h5mount.XXXXXX", NULL) : NULL;
    if (!made || !g_mkdtemp(made))
        return fail(error, EXIT_OTHER, "cannot make a directory in %s: %s; set TMPDIR",
                    g_get_tmp_dir(), g_strerror(errno));
    home = g_steal_pointer(&made);
    files = g_build_filename(home, "files", NULL);
    cache = g_build_filename(home, "cache", NULL);
    pid_t front = getpid();
    if (mkdir(files, S_IRWXU) != 0 || (keeper = fork()) < 0)
        return fail(error, EXIT_OTHER, "cannot start rclone: %s", g_strerror(errno));
    if (keeper == 0) {
        keep(front, now, log);
        _exit(0);
    }
    return true;
}

static bool has_mounted(void) {
    struct stat outer;
    struct stat inner;
    return stat(home, &outer) == 0 && stat(files, &inner) == 0 && inner.st_dev != outer.st_dev;
}

char *keeper_start(const char *now, const char *listed, Error *error) {
    int log[2];
    if (pipe2(log, O_CLOEXEC) != 0 || fcntl(log[0], F_SETFL, O_NONBLOCK) != 0)
        return fail_null(error, EXIT_OTHER, "cannot start rclone: %s", g_strerror(errno));
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    bool has_started = fork_keeper(now, log, error);
    close(log[1]);
    if (has_started)
        rclone_log_watch(log[0], files, listed);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!has_started)
        return NULL;
    for (; !has_mounted(); g_usleep(POLL_MICROSECONDS))
        if (waitpid(keeper, NULL, WNOHANG) != 0) {
            g_autofree char *said = rclone_log_complaints();
            keeper = -1;
            rclone_fail(said, error);
            return NULL;
        }
    return g_strdup(files);
}

void keeper_stop(void) {
    if (keeper > 0 && kill(keeper, SIGTERM) == 0)
        TEMP_FAILURE_RETRY(waitpid(keeper, NULL, 0));
    if (home)
        clear_away(); /* in case the keeper was killed */
}
