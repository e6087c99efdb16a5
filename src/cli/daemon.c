#include "cli.h"
#include "h5mount/file_io.h"
#include "h5mount/log.h"
#include "h5mount/session.h"
#include "h5mount/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define UNMOUNTED_SIGNAL SIGRTMIN
#define IDLE_CHECK_NANOSECONDS 250000000

static int ready_pipe = -1;
static atomic_bool served_well;

bool daemon_start(Error *error) {
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return fail(error, EXIT_OTHER, "cannot start: %s", g_strerror(errno));
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0) {
        ready_pipe = ends[1];
        return true;
    }
    char byte = 0;
    int status = 0;
    if (TEMP_FAILURE_RETRY(read(ends[0], &byte, 1)) == 1)
        _exit(0);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_OTHER);
}

/* Whoever waits for the end of a pipe that we inherited would wait as long as the mount lasts. */
static void drop_inherited(void) {
    g_auto(Descriptor) null = open("/dev/null", O_RDWR | O_CLOEXEC);
    g_autoptr(GDir) directory = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        int fd = (int)g_ascii_strtoll(name, NULL, 10);
        struct stat status;
        /* libfuse has a device and a socket, and does not always mark them close-on-exec. */
        if (fd <= STDERR_FILENO || (fcntl(fd, F_GETFD) == 0 && fstat(fd, &status) == 0 &&
                                    !S_ISCHR(status.st_mode) && !S_ISSOCK(status.st_mode)))
            dup2(null, fd);
    }
}

void daemon_report_ready(void) {
    if (chdir("/") != 0 || ready_pipe < 0)
        return;
    setsid();
    log_to_syslog();
    drop_inherited();
    if (write(ready_pipe, "", 1) != 1)
        log_line("the command that started this mount is gone");
    descriptor_clear(&ready_pipe);
}

static sigset_t awaited_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, UNMOUNTED_SIGNAL);
    return signals;
}

void daemon_block_signals(void) {
    sigset_t signals = awaited_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

static void *serve(void *unused) {
    served_well = session_serve();
    kill(getpid(), UNMOUNTED_SIGNAL);
    return unused;
}

static bool is_idle(void) {
    return settings.idle_timeout > 0 &&
           session_idle_microseconds() >= (int64_t)settings.idle_timeout * G_USEC_PER_SEC;
}

/* Handlers may be waiting on storage that never answers, so the process ends around them. */
bool daemon_serve(void) {
    pthread_t thread;
    sigset_t signals = awaited_signals();
    const struct timespec period = {.tv_nsec = IDLE_CHECK_NANOSECONDS};
    Error error;
    int caught = -1;
    bool started = pthread_create(&thread, NULL, serve, NULL) == 0 && pthread_detach(thread) == 0;
    while (started &&
           (caught = sigtimedwait(&signals, NULL, settings.idle_timeout ? &period : NULL)) < 0)
        if (is_idle() && session_is_attached())
            mount_point_detach(settings.mount_point, false, &error); /* busy: try again later */
    if (session_is_attached() && !mount_point_detach(settings.mount_point, true, &error))
        log_line("cannot unmount: %s", error.text);
    return started && (caught != UNMOUNTED_SIGNAL || served_well);
}
