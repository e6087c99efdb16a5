/* Runs rclone, with no shell between, and keeps what it says to ourselves. */
#include "h5mount/file_io.h"
#include "remote.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define LOG_BYTES (1 << 18)
/* We read its log, so the user has no say in where that goes or how it looks. */
#define LOG_SETTINGS "^RCLONE_(LOG_|DUMP|VERBOSE|QUIET|PROGRESS|SYSLOG|USE_JSON_LOG)"
#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

static const char *const tuning[][2] = {
    /* We know better than rclone what will be read next. */
    {"RCLONE_BUFFER_SIZE", "0"},
    {"RCLONE_VFS_READ_CHUNK_SIZE_LIMIT", "16M"},
    /* A listing over HTTP asks for the size of each file. */
    {"RCLONE_CHECKERS", "32"},
    {"RCLONE_VFS_CACHE_POLL_INTERVAL", "5s"},
    /* rclone's cache makes ten more attempts of its own, and each of them takes these. */
    {"RCLONE_CONTIMEOUT", "15s"},
    {"RCLONE_TIMEOUT", "15s"},
    {"RCLONE_LOW_LEVEL_RETRIES", "2"},
};

/* rclone's messages quote URLs and keys in many forms, so only these words of them are passed on.
 */
static const char *const causes[][2] = {
    {"didn't find section in config",
     "there is no such file, nor such a remote in 'rclone config'"},
    {"didn't find backend", "rclone has no such backend"},
    {"x509:", "the server's certificate is not trusted"},
    {"connection refused", "the server refuses the connection"},
    {"no such host|server misbehaving", "the server's name cannot be resolved"},
    {"(HTTP/\\S+|Error:?|[Ss]tatus ?[Cc]ode:) 40[13]\\b", "the server denies access"},
    {"(HTTP/\\S+|Error:?|[Ss]tatus ?[Cc]ode:) 5\\d\\d\\b",
     "the server reports an error of its own"},
    {"(HTTP/\\S+|Error:?) 404\\b|(directory|object) not found", "the server has no such name"},
    {"(HTTP/\\S+|Error:?) 412\\b", "it had changed since the mount began"},
    {"(HTTP/\\S+|Error:?) 416\\b", "it is empty"},
    {"can't parse content type", "the server gives no listing of that directory"},
    {"timeout awaiting|i/o timeout|deadline exceeded", "the server does not answer"},
    {"decrypt configuration", "rclone's configuration is encrypted; set RCLONE_CONFIG_PASS"},
};

static char *program;
static char **environment;

void rclone_tune(const char *variable, const char *value) {
    environment = g_environ_setenv(environment, variable, value, false);
}

bool rclone_find(Error *error) {
    /* mount(8) may give us no PATH, and a conda environment need not be on it. */
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *beside = g_path_get_dirname(self ? self : "/");
    const char *given = g_getenv("PATH");
    g_autofree char *path = g_strjoin(":", given ? given : USUAL_PATH, beside, NULL);
    g_setenv("PATH", path, true);
    environment = g_get_environ();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_regex_match_simple(LOG_SETTINGS, *name, G_REGEX_RAW, 0))
            environment = g_environ_unsetenv(environment, *name);
    for (size_t i = 0; i < G_N_ELEMENTS(tuning); i++)
        rclone_tune(tuning[i][0], tuning[i][1]);
    return (program = g_find_program_in_path("rclone")) ||
           fail(error, EXIT_UNREADABLE,
                "it is no file here, and a URL or a remote needs rclone; get it with 'apt install "
                "rclone' or 'conda install -c conda-forge rclone'");
}

void rclone_define(const char *remote, const char *key, const char *value) {
    g_autofree char *name = g_strjoin("_", "rclone_config", remote, key, NULL);
    g_autofree char *variable = g_ascii_strup(name, -1);
    environment = g_environ_setenv(environment, variable, value, true);
}

/* A file in memory for what a command says. It takes no more than a fixed amount. */
static int log_new(void) {
    int log = memfd_create("rclone", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (ftruncate(log, LOG_BYTES) != 0 || fcntl(log, F_ADD_SEALS, F_SEAL_GROW) != 0)
        descriptor_clear(&log);
    return log;
}

static char *log_text(int log) {
    char *text = g_malloc0(LOG_BYTES + 1);
    if (pread(log, text, LOG_BYTES, 0) < 0)
        *text = '\0';
    return text;
}

static void tie_to_parent(void *parent) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != *(pid_t *)parent)
        _exit(EXIT_OTHER);
}

pid_t rclone_start(const char *const *arguments, int input, int log) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder,
                        (const char *[]){"--ask-password=false", "--use-server-modtime", NULL});
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    pid_t parent = getpid();
    GPid child = -1;
    return log >= 0 && g_spawn_async_with_fds(NULL, command, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                              tie_to_parent, &parent, &child, input, log, log, NULL)
               ? child
               : -1;
}

char *rclone_run(const char *const *arguments, const char *input, Error *error) {
    g_auto(Descriptor) given = memfd_create("input", MFD_CLOEXEC);
    g_auto(Descriptor) log = log_new();
    pid_t child = pwrite(given, input, strlen(input), 0) == (ssize_t)strlen(input)
                      ? rclone_start(arguments, given, log)
                      : -1;
    int status = 0;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
        return fail_null(error, EXIT_OTHER, "cannot run %s", program);
    g_autofree char *said = log_text(log);
    return status == 0 || rclone_fail(said, error) ? g_steal_pointer(&said) : NULL;
}

const char *rclone_cause(const char *said) {
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
        if (g_regex_match_simple(causes[i][0], said, G_REGEX_RAW, 0))
            return causes[i][1];
    return NULL;
}

bool rclone_fail(const char *said, Error *error) {
    if (strstr(said, "fusermount") || strstr(said, "/dev/fuse"))
        return fail(error, EXIT_NO_FUSE, "rclone cannot mount; it needs /dev/fuse and fusermount3");
    const char *cause = rclone_cause(said);
    return fail(error, EXIT_UNREADABLE, "%s",
                cause ? cause : "rclone fails on it; run rclone by itself to see why");
}
