#include "h5mount/log.h"
#include "h5mount/pool.h"
#include "h5mount/session.h"
#include "h5mount/settings.h"
#include "h5mount/tree.h"
#include "remote.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>

#define USAGE "h5mount [-bfi] [-o OPT,...] SOURCE [MOUNTPOINT]"

/* Of several, the last in this order is done. A long option with no letter gives its action. */
typedef enum {
    DO_MOUNT,
    DO_WHY,
    DO_COMPLETE,
    DO_STATUS,
    DO_LOG,
    DO_MEASURE,
    DO_UNMOUNT,
    DO_HELP,
    DO_VERSION
} Action;

static const struct {
    const char *usage;
    int least_operands, most_operands;
    bool (*inquire)(char **operands, Error *error);
} actions[] = {
    [DO_MOUNT] = {USAGE "; see h5mount --help", 1, 2, NULL},
    [DO_WHY] = {"h5mount --why PATH...", 1, INT_MAX, inquire_why},
    [DO_COMPLETE] = {"h5mount --complete PATH", 1, 1, inquire_offers},
    [DO_STATUS] = {"h5mount --status [MOUNTPOINT]", 0, 1, inquire_status},
    [DO_LOG] = {"h5mount [-f] --log MOUNTPOINT", 1, 1, inquire_log},
    [DO_MEASURE] = {"h5mount --measure PATH...", 1, INT_MAX, inquire_measure},
    [DO_UNMOUNT] = {"h5mount -u MOUNTPOINT", 1, 1, NULL},
    [DO_HELP] = {"", 0, INT_MAX, NULL},
    [DO_VERSION] = {"", 0, INT_MAX, NULL},
};

typedef struct {
    Action action;
    GPtrArray *for_libfuse;
    char **operands;
    int operand_count;
    Address address; /* of the first operand, if that is one */
} Command;

static Mount mount;

static void print_help(void) {
    static const char help[] =
        "Usage: " USAGE "\n"
        "Mounts an HDF5 or netCDF file, or a directory of them, read-only: groups are directories\n"
        "and datasets are CSV files. With no MOUNTPOINT, run.h5 is mounted on ./run.\n"
        "SOURCE may be an http:// or https:// URL, or an rclone remote such as s3:bucket.\n"
        "  -i, --interpret         show pandas, netCDF, MATLAB and others as they are meant\n"
        "  -b, --browse            for file managers, Jupyter and shares: nothing listed is slow\n"
        "  -f, --foreground        stay in the foreground, and log to stderr\n"
        "  -u, --unmount MNT       unmount, by the mount point or by the source\n"
        "      --why PATH...       say why a path in a mount fails, and what would work\n"
        "      --complete PATH     print the ways in which a path with an @ may go on\n"
        "      --measure PATH...   find the exact sizes of texts ahead of time\n"
        "      --status [MNT]      show the mounts, their caches and running measures\n"
        "      --log MNT           print a mount's recent log; with -f, go on printing\n"
        "  -h, --help              print this; -V or --version prints the version\n"
        "A suffix picks a view, and steps after @ pick a part. They open without being listed:\n"
        "  cat run/.contents.csv             what is in it; also .attributes .values .errors\n"
        "  cat run/x@0:10,3.csv              a slice; also .tsv .txt .raw .npy .parquet\n"
        "  cat run/tas@lat=52,time=2020.csv  a choice; also @fields=a,b @T @index @long @decoded\n"
        "  cat run/events@by=id@mean.csv     also @sum @min @max @std @count @hist @stats\n"
        "  cat dir/@all/tas@mean=time.csv    all files end to end; @each keeps them apart\n"
        "  cp run/frames@0.png run/y.svg .   pictures; also x.meta.json, x.zarr/ and .source\n"
        "Options for -o:\n";
    output_text(help, strlen(help));
    options_describe();
    output_line(
        TO_OUTPUT,
        "See h5mount(1), h5mount(7), h5mount-steps(7), h5mount-conventions(7) and h5cat(1).");
}

static bool parse_command(int argc, char **argv, Command *command, Error *error) {
    static const struct option long_options[] = {{"foreground", no_argument, NULL, 'f'},
                                                 {"interpret", no_argument, NULL, 'i'},
                                                 {"browse", no_argument, NULL, 'b'},
                                                 {"unmount", no_argument, NULL, 'u'},
                                                 {"why", no_argument, NULL, DO_WHY},
                                                 {"status", no_argument, NULL, DO_STATUS},
                                                 {"log", no_argument, NULL, DO_LOG},
                                                 {"measure", no_argument, NULL, DO_MEASURE},
                                                 {"help", no_argument, NULL, 'h'},
                                                 {"version", no_argument, NULL, 'V'},
                                                 {"complete", no_argument, NULL, DO_COMPLETE},
                                                 {0}};
    for (int flag; (flag = getopt_long(argc, argv, ":bfio:uhV", long_options, NULL)) != -1;) {
        if (flag == '?' || flag == ':')
            return fail(error, EXIT_USAGE, "%s '%s'; usage: " USAGE,
                        flag == '?' ? "unknown flag" : "no value after",
                        optopt ? (char[]){'-', (char)optopt, 0} : argv[optind - 1]);
        if (flag == 'o' && !options_parse(optarg, command->for_libfuse, error))
            return false;
        settings.foreground |= flag == 'f';
        settings.interpret |= flag == 'i';
        if (flag == 'b' && !options_parse("browse", NULL, error))
            return false;
        Action action = flag == 'u'          ? DO_UNMOUNT
                        : flag == 'h'        ? DO_HELP
                        : flag == 'V'        ? DO_VERSION
                        : flag <= DO_MEASURE ? (Action)flag
                                             : DO_MOUNT;
        command->action = MAX(command->action, action);
    }
    command->operands = argv + optind;
    command->operand_count = argc - optind;
    return (command->operand_count >= actions[command->action].least_operands &&
            command->operand_count <= actions[command->action].most_operands) ||
           fail(error, EXIT_USAGE, "usage: %s", actions[command->action].usage);
}

static void hint_at_interpreting(const char *source) {
    const char *convention = !settings.interpret && output_is_terminal(TO_ERRORS)
                                 ? tree_convention(&(Job){.mount = &mount})
                                 : NULL;
    if (convention)
        log_line("%s holds %s data; mount it with -i to see that as it is meant", source,
                 strcmp(convention, "single types") == 0 ? "encoded" : convention);
}

#define WITHOUT_FUSE "; h5cat reads the same files without FUSE"

/* fusermount3 checks this too, but its reason would come after ours. */
static bool may_allow_others(void) {
    g_autofree char *rules = NULL;
    return !settings.allow_other || geteuid() == 0 ||
           g_str_has_prefix(settings.mount_point, "/dev/fd/") ||
           (g_file_get_contents("/etc/fuse.conf", &rules, NULL, NULL) &&
            g_regex_match_simple("^\\s*user_allow_other\\b", rules, G_REGEX_MULTILINE | G_REGEX_RAW,
                                 0));
}

static bool attach(const GPtrArray *for_libfuse, Error *error) {
    if (!g_str_has_prefix(settings.mount_point, "/dev/fd/") &&
        access("/dev/fuse", R_OK | W_OK) != 0)
        return fail(error, EXIT_NO_FUSE, "cannot use /dev/fuse: %s; %s" WITHOUT_FUSE,
                    g_strerror(errno),
                    errno == ENOENT ? "run 'modprobe fuse', or pass the device to the container"
                                    : "ask for read and write access to it");
    if (session_mount(&mount, for_libfuse, error))
        return true;
    if (!may_allow_others())
        return fail(error, EXIT_NO_FUSE,
                    "allow_other needs the line user_allow_other in /etc/fuse.conf: %s",
                    error->text);
    return fail(error, EXIT_NO_FUSE,
                "cannot mount (is fuse3 installed, and FUSE allowed here?): %s" WITHOUT_FUSE,
                error->text);
}

/* Leaves the operand without its secrets, since every user can read a command line. */
static bool take_address(char *operand, Address *address, Error *error) {
    if (!is_address(operand))
        return true;
    if (!address_parse(operand, address, error))
        return false;
    size_t room = strlen(operand);
    memset(operand, 0, room);
    g_strlcpy(operand, address->shown, room + 1);
    return true;
}

/* An inquiry takes no address, but would quote one that it is given. */
static bool drop_secrets(char **operands, Error *error) {
    for (; *operands; operands++) {
        g_auto(Address) address = {0};
        if (is_address_and_no_path(*operands) && !take_address(*operands, &address, error))
            return false;
    }
    return true;
}

static bool prepare_mount_point(const Command *command, Error *error) {
    if (command->operands[1] || !command->address.shown)
        return mount_point_prepare(command->operands[1], command->operands[0], &mount, error);
    g_autofree char *name = g_strdup(command->address.title);
    if (strcmp(mount.source, mount.directory) != 0)
        drop_extension(name);
    return mount_point_make(name, &mount, error);
}

static const char *first_operand(const Command *command) {
    return command->address.shown ? command->address.shown : command->operands[0];
}

static bool mount_and_serve(const Command *command, Error *error) {
    const char *source = first_operand(command);
    bool is_remote = command->address.shown != NULL;
    if (!services_start(error) || (!is_remote && !source_resolve(source, &mount, error)) ||
        (!settings.foreground && !daemon_start(error)))
        return false;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, no reader's status could be had */
    if (is_remote)
        g_ptr_array_insert(command->for_libfuse, 0, g_strconcat("fsname=", source, NULL));
    bool done = (!is_remote || remote_resolve(&command->address, &mount, error)) &&
                (pool_warm_up(error) || fail(error, EXIT_OTHER, "%s", error->text)) &&
                source_start(source, &mount, error);
    if (done)
        hint_at_interpreting(source);
    daemon_block_signals();
    bool welcomes = done && output_is_terminal(TO_OUTPUT);
    g_auto(Examples) examples = {0};
    if (welcomes)
        examples_find(&mount, &examples);
    done = done && prepare_mount_point(command, error) && attach(command->for_libfuse, error);
    if (done) {
        if (welcomes && !g_str_has_prefix(settings.mount_point, "/dev/fd/"))
            welcome_print(source, &examples);
        daemon_report_ready();
        done = daemon_serve() || fail(error, EXIT_OTHER, "the connection to the kernel failed");
    }
    keeper_stop();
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
    if (done && (command.action == DO_MOUNT || command.action == DO_UNMOUNT))
        done = take_address(command.operands[0], &command.address, &error);
    if (done && command.action == DO_HELP)
        print_help();
    else if (done && command.action == DO_VERSION)
        output_line(TO_OUTPUT, "h5mount " H5MOUNT_VERSION " (libfuse %s)",
                    session_library_version());
    else if (done && command.action == DO_UNMOUNT)
        done = mount_point_unmount(first_operand(&command), &error);
    else if (done && actions[command.action].inquire)
        done = drop_secrets(command.operands, &error) &&
               actions[command.action].inquire(command.operands, &error);
    else if (done)
        done = mount_and_serve(&command, &error);
    if (!done && *error.text)
        log_line("%s", error.text);
    address_clear(&command.address);
    return done ? 0 : error.code;
}
