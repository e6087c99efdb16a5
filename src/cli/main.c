#include "cli.h"
#include "h5mount/log.h"
#include "h5mount/pool.h"
#include "h5mount/session.h"
#include "h5mount/settings.h"
#include "h5mount/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>

#define USAGE "h5mount [-fi] [-o OPT,...] SOURCE [MOUNTPOINT]"

typedef enum { DO_MOUNT, DO_UNMOUNT, DO_HELP, DO_VERSION } Action;

typedef struct {
    Action action;
    GPtrArray *for_libfuse;
    char **operands;
    int operand_count;
} Command;

static void print_help(void) {
    puts("Usage: " USAGE "\n"
         "       h5mount -u MOUNTPOINT\n\n"
         "Mounts an HDF5 file, or a directory of them, read-only: groups are directories,\n"
         "datasets are CSV files, and attributes are extended attributes.\n"
         "With no MOUNTPOINT, run.h5 is mounted on ./run.\n\n"
         "  -i, --interpret         show pandas, netCDF, MATLAB and other files as their writers "
         "mean them\n"
         "  -f, --foreground        stay in the foreground, and log to stderr\n"
         "  -u, --unmount           unmount\n"
         "  -h, --help              print this\n"
         "  -V, --version           print the version\n\n"
         "Options for -o:");
    options_describe(stdout);
    puts("\nSee h5mount(1), and h5mount(7) for views and selections such as x@0:10.csv.");
}

static bool parse_command(int argc, char **argv, Command *command, Error *error) {
    static const struct option long_options[] = {
        {"foreground", no_argument, NULL, 'f'}, {"interpret", no_argument, NULL, 'i'},
        {"unmount", no_argument, NULL, 'u'},    {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},    {0}};
    for (int flag; (flag = getopt_long(argc, argv, ":fio:uhV", long_options, NULL)) != -1;) {
        if (flag == '?' || flag == ':')
            return fail(error, EXIT_USAGE, "%s '%s'; usage: " USAGE,
                        flag == '?' ? "unknown flag" : "no value after",
                        optopt ? (char[]){'-', (char)optopt, 0} : argv[optind - 1]);
        if (flag == 'o' && !options_parse(optarg, command->for_libfuse, error))
            return false;
        settings.foreground |= flag == 'f';
        settings.interpret |= flag == 'i';
        Action action = flag == 'u'   ? DO_UNMOUNT
                        : flag == 'h' ? DO_HELP
                        : flag == 'V' ? DO_VERSION
                                      : DO_MOUNT;
        command->action = MAX(command->action, action);
    }
    command->operands = argv + optind;
    command->operand_count = argc - optind;
    if (command->action == DO_UNMOUNT && command->operand_count != 1)
        return fail(error, EXIT_USAGE, "usage: h5mount -u MOUNTPOINT");
    if (command->action == DO_MOUNT && (command->operand_count < 1 || command->operand_count > 2))
        return fail(error, EXIT_USAGE, "usage: " USAGE "; see h5mount --help");
    return true;
}

static bool resolve_paths(const char *source, Error *error) {
    GPtrArray *allowed = settings.allowed_paths;
    for (unsigned i = 0; i < allowed->len; i++) {
        g_autofree char *given = allowed->pdata[i];
        if (!(allowed->pdata[i] = realpath(given, NULL)))
            return fail(error, EXIT_USAGE, "allow_path=%s: %s", given, g_strerror(errno));
    }
    struct stat status;
    if (!(settings.source = realpath(source, NULL)) || stat(settings.source, &status) != 0 ||
        access(settings.source, S_ISDIR(status.st_mode) ? R_OK | X_OK : R_OK) != 0)
        return fail(error, EXIT_UNREADABLE, "cannot read %s: %s; check its name and permissions",
                    source, g_strerror(errno));
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return fail(error, EXIT_UNREADABLE, "cannot read %s: it must be a file or a directory",
                    source);
    g_ptr_array_insert(allowed, 0,
                       S_ISDIR(status.st_mode) ? g_strdup(settings.source)
                                               : g_path_get_dirname(settings.source));
    g_autofree char *named_in = g_path_get_dirname(source);
    if (S_ISREG(status.st_mode) && g_file_test(source, G_FILE_TEST_IS_SYMLINK) &&
        (settings.link_directory = realpath(named_in, NULL)))
        g_ptr_array_add(allowed, g_strdup(settings.link_directory));
    return true;
}

static bool open_source(const char *source, Error *error) {
    if (!pool_start(error))
        return fail(error, EXIT_OTHER, "%s", error->text);
    if (tree_start(&(Job){0}, error))
        return true;
    ExitCode code = error->cause == CAUSE_NOT_HDF5    ? EXIT_NOT_HDF5
                    : error->cause == CAUSE_WRITER    ? EXIT_WRITER
                    : error->cause == CAUSE_TRANSIENT ? EXIT_OTHER
                    : error->code == EIO              ? EXIT_DAMAGED
                                                      : EXIT_UNREADABLE;
    return fail(error, code, "%s: %s%s", source, error->text,
                code == EXIT_NOT_HDF5 ? "; name an HDF5 file, or a directory" : "");
}

static void hint_at_interpreting(const char *source) {
    const char *convention =
        !settings.interpret && isatty(STDERR_FILENO) ? tree_convention(&(Job){0}) : NULL;
    if (convention)
        log_line("%s holds %s data; mount it with -i to see that as it is meant", source,
                 strcmp(convention, "single types") == 0 ? "encoded" : convention);
}

static bool attach(const GPtrArray *for_libfuse, Error *error) {
    if (!g_str_has_prefix(settings.mount_point, "/dev/fd/") &&
        access("/dev/fuse", R_OK | W_OK) != 0)
        return fail(error, EXIT_NO_FUSE, "cannot use /dev/fuse: %s; %s", g_strerror(errno),
                    errno == ENOENT ? "run 'modprobe fuse', or pass the device to the container"
                                    : "ask for read and write access to it");
    return session_mount(for_libfuse, error) ||
           fail(error, EXIT_NO_FUSE,
                "cannot mount (is fuse3 installed, and FUSE allowed here?): %s", error->text);
}

static bool mount_and_serve(const Command *command, Error *error) {
    const char *source = command->operands[0];
    if (!resolve_paths(source, error) || (!settings.foreground && !daemon_start(error)))
        return false;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, no reader's status could be had */
    memory_start();
    bool done = open_source(source, error);
    if (done)
        hint_at_interpreting(source);
    daemon_block_signals();
    done = done && mount_point_prepare(command->operands[1], source, error) &&
           attach(command->for_libfuse, error);
    if (done) {
        daemon_report_ready();
        done = daemon_serve() || fail(error, EXIT_OTHER, "the connection to the kernel failed");
    }
    pool_stop();
    mount_point_release();
    return done;
}

int main(int argc, char **argv) {
    g_autoptr(GPtrArray) for_libfuse = g_ptr_array_new_with_free_func(g_free);
    Command command = {.for_libfuse = for_libfuse};
    Error error;
    options_set_defaults();
    source_read_environment();
    bool done = parse_command(argc, argv, &command, &error);
    if (done && command.action == DO_HELP)
        print_help();
    else if (done && command.action == DO_VERSION)
        printf("h5mount " H5MOUNT_VERSION " (libfuse %s)\n", session_library_version());
    else if (done && command.action == DO_UNMOUNT)
        done = mount_point_unmount(command.operands[0], &error);
    else if (done)
        done = mount_and_serve(&command, &error);
    if (!done)
        log_line("%s", error.text);
    return done ? 0 : error.code;
}
