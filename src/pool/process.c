#include "process.h"

#include "h5mount/log.h"
#include "h5mount/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define PROGRAM_NAME "h5mount-reader"
#define PROGRAM_FD 6
#define FIRST_FREE_FD 7
#define STALL_MILLISECONDS 200

const Settings *pool_settings;
size_t pool_window_bytes;

/* Kept open, so that an upgrade under a running mount cannot change the protocol. */
static int program = -1;
static char **environment;

/* The reader runs in the root directory. */
static void pass_search_path(const char *name) {
    const char *value = g_getenv(name);
    if (!value)
        return;
    g_auto(GStrv) folders = g_strsplit(value, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *given = *folder;
        *folder = *given ? g_canonicalize_filename(given, NULL) : g_strdup("");
    }
    g_autofree char *absolute = g_strjoinv(":", folders);
    environment = g_environ_setenv(environment, name, absolute, true);
}

bool process_find_program(Error *error) {
    static const char *const passed[] = {"ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"};
    environment = g_new0(char *, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++)
        if (g_getenv(passed[i]))
            environment = g_environ_setenv(environment, passed[i], g_getenv(passed[i]), true);
    pass_search_path("HDF5_PLUGIN_PATH");
    pass_search_path("LD_LIBRARY_PATH");

    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "");
    g_autofree char *beside = g_build_filename(folder, PROGRAM_NAME, NULL);
    g_autofree char *installed = g_build_filename(folder, "../libexec/h5mount", PROGRAM_NAME, NULL);
    program = open(access(beside, X_OK) == 0 ? beside : installed, O_PATH | O_CLOEXEC);
    return program >= 0 || fail(error, EIO, "cannot find %s; install h5mount again", installed);
}

static bool fail_to_start(Error *error, int code) {
    return fail_as(error, CAUSE_TRANSIENT, EIO, "cannot start a reader: %s", g_strerror(code));
}

int process_new_memory(size_t bytes, Error *error) {
    g_auto(Descriptor) fd = memfd_create("h5mount", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && ftruncate(fd, (off_t)bytes) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0)
        return descriptor_steal(&fd);
    error_set(error, CAUSE_TRANSIENT, EIO, "cannot share memory: %s", g_strerror(errno));
    return -1;
}

/* The child gets `fds` as its descriptors from READER_SOCKET_FD on. Returns an errno. */
static int spawn(const int *fds, pid_t *pid) {
    enum { COUNT = FIRST_FREE_FD - READER_SOCKET_FD };
    int moved[COUNT]; /* out of the way of the numbers that they are to take */
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < COUNT; i++) {
        moved[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, FIRST_FREE_FD);
        posix_spawn_file_actions_adddup2(&actions, moved[i], READER_SOCKET_FD + i);
    }
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);
    /* A reader that a file has taken over must not be able to write in the log. */
    if (!pool_settings->foreground || !pool_settings->debug)
        posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO);

    /* A group of its own keeps a terminal's Ctrl-C for the front. */
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    g_autofree char *seconds = g_strdup_printf("%" G_GUINT64_FORMAT, pool_settings->reader_timeout);
    int code = posix_spawn(pid, "/proc/self/fd/" G_STRINGIFY(PROGRAM_FD), &actions, &attributes,
                           (char *[]){PROGRAM_NAME, seconds, NULL}, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < COUNT; i++)
        descriptor_clear(&moved[i]);
    return code;
}

bool process_await(Process *process, Error *error) {
    static atomic_flag logged = ATOMIC_FLAG_INIT;
    g_auto(Buffer) greeting = {0};
    if (!message_receive(process->socket, &greeting, NULL, NULL))
        return fail_as(error, CAUSE_TRANSIENT, EIO, "a reader ended as it started (status %d)",
                       process_end(process));
    const char *lacking = wire_string(&(Cursor){greeting.data, greeting.length, false});
    if (*lacking && !atomic_flag_test_and_set(&logged))
        log_line("readers run without this part of their sandbox: %s", lacking);
    return true;
}

bool process_await_reply(const Process *process) {
    struct pollfd reply = {.fd = process->socket, .events = POLLIN};
    struct timespec before = {0};
    while (poll(&reply, 1, STALL_MILLISECONDS) <= 0) {
        clockid_t clock = 0;
        struct timespec used = before;
        if (clock_getcpuclockid(process->pid, &clock) == 0)
            clock_gettime(clock, &used);
        if (used.tv_sec == before.tv_sec && used.tv_nsec == before.tv_nsec)
            return false;
        before = used;
    }
    return true;
}

static bool launch(Process *process, int memory, Error *error) {
    int sockets[2];
    int lifeline[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return fail_to_start(error, errno);
    pid_t pid = 0;
    int code = pipe2(lifeline, O_CLOEXEC) != 0
                   ? errno
                   : spawn((int[]){sockets[1], memory, lifeline[0], program}, &pid);
    descriptor_clear(&sockets[1]);
    descriptor_clear(&lifeline[0]);
    process->socket = sockets[0];
    process->lifeline = lifeline[1];
    process->pid = code == 0 ? pid : 0;
    return code == 0 || fail_to_start(error, code);
}

bool process_start(Process *process, Error *error) {
    g_auto(Descriptor) memory = process_new_memory(pool_window_bytes, error);
    if (memory < 0)
        return false;
    void *window = mmap(NULL, pool_window_bytes, PROT_READ, MAP_SHARED, memory, 0);
    if (window == MAP_FAILED)
        return fail_to_start(error, errno);
    process->window = window;
    process->socket = process->lifeline = -1;
    if (launch(process, memory, error))
        return true;
    process_end(process);
    return false;
}

int process_end(Process *process) {
    int status = 0;
    pid_t pid = atomic_exchange(&process->pid, 0);
    if (pid > 0) {
        kill(pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    }
    descriptor_clear(&process->socket);
    descriptor_clear(&process->lifeline);
    munmap((void *)process->window, pool_window_bytes);
    return status;
}
