/* The command line of h5cat. */
#include "../cli/remote.h"
#include "h5cat.h"
#include "h5mount/lock.h"
#include "h5mount/log.h"
#include "h5mount/pool.h"
#include "h5mount/scheduler.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define USAGE "h5cat [-filr] [--check] [-o OPT,...] PATH..."
#define PATHS_AHEAD 16

typedef enum { MODE_COPY, MODE_FOLLOW, MODE_LIST, MODE_DUMP, MODE_CHECK } Mode;

static Mode mode;
static Audit *audit; /* only for a check */
static char end_of_name = '\n';

static void print_help(void) {
    static const char help[] =
        "Usage: " USAGE "\n\n"
        "Writes what a mount of h5mount would give, without a mount. A PATH goes on inside a "
        "file:\n"
        "  h5cat run.h5                            what is in it\n"
        "  h5cat run.h5/detector/counts@0:5        a slice as CSV\n"
        "  h5cat run.h5/detector/counts@stats      count, missing, min, max, mean and std\n"
        "  h5cat run.h5/frames@0.png > frame.png   also .tsv .txt .raw .npy .parquet .svg\n"
        "  h5cat -i climate.nc/tas@lat=52,lon=10   a choice by coordinate\n"
        "  h5cat 'runs/*.h5/events'                the rows of every file that matches\n"
        "  h5cat runs/.values                      a row for each file, of its single values\n\n"
        "  -i, --interpret   show pandas, netCDF, MATLAB and others as they are meant\n"
        "  -f, --follow      go on with the rows that a SWMR writer adds\n"
        "  -l, --list        print the paths in a group, or what may follow an @\n"
        "      --null        with -l, end each path with a NUL and not a line break\n"
        "  -r, --recursive   write every attribute and dataset, as for git's textconv\n"
        "      --check       decode everything, print what fails and totals, and exit 1 on damage\n"
        "  -o OPT,...        the options of h5mount, such as allow_path=DIR or missing=fill\n"
        "  -h, --help        print this\n"
        "  -V, --version     print the version\n\n"
        "See h5cat(1), h5mount(7) for views and joins, and h5mount-steps(7).\n";
    output_text(help, strlen(help));
}

/* The source is the longest start of the path that the host has. `inside` gets the rest. */
static char *split_path(const char *path, const char **inside) {
    char *source = g_strdup(path);
    for (char *slash; !g_file_test(source, G_FILE_TEST_EXISTS) && (slash = strrchr(source, '/')) &&
                      slash > source;)
        *slash = '\0';
    bool is_relative = !g_file_test(source, G_FILE_TEST_EXISTS);
    const char *rest = is_relative ? path : path + strlen(source);
    g_autofree char *name =
        g_strndup(rest + strspn(rest, "/"), strcspn(rest + strspn(rest, "/"), "/"));
    bool is_catalogue = name_may_be_synthetic(name);
    *inside = path + strlen(source);
    if (is_catalogue && is_relative) {
        g_free(source);
        *inside = path;
        return g_strdup(".");
    }
    /* Within a directory, a name that is not there is a missing file and not a missing dataset. */
    if (**inside && !is_catalogue && g_file_test(source, G_FILE_TEST_IS_DIR)) {
        g_free(source);
        return g_strdup(path);
    }
    return source;
}

/* A path of the command line. Each has a mount of its own, and so its own reach. */
typedef struct {
    const char *path, *inside;
    Mount mount;
    char *source, *joined, *meant;
    pthread_mutex_t lock; /* held by whoever works on it; it guards all the rest */
    bool is_given;
} Operand;

static Operand *operands;
static bool has_many_operands;

/* A pattern stands for a directory that holds only its matches. A name in them is joined. */
static bool resolve_pattern(Operand *operand, const char *pattern, Error *error) {
    Mount *mount = &operand->mount;
    g_autoptr(GPtrArray) matches =
        pattern_matches(operand->source, pattern, &operand->inside, error);
    if (!matches)
        return fail(error, EXIT_UNREADABLE, "%s: %s", operand->path, error->text);
    const char *name = operand->inside + strspn(operand->inside, "/");
    if (*name && mode == MODE_CHECK)
        return fail(error, EXIT_USAGE, "%s: --check takes a pattern only for whole files",
                    operand->path);
    if (!source_resolve(operand->source, mount, error))
        return false;
    mount->matches = g_steal_pointer(&matches);
    mount->key = key_with_text(mount->key, pattern);
    if (*name && mode != MODE_DUMP && !name_may_be_synthetic(name))
        operand->inside = operand->joined = g_strconcat("@each/", name, NULL);
    return true;
}

static bool resolve(Operand *operand, Error *error) {
    Mount *mount = &operand->mount;
    const char *pattern = NULL;
    g_free(operand->source);
    bool has_pattern = (operand->source = pattern_start(operand->path, &pattern));
    if (!has_pattern)
        operand->source = split_path(operand->path, &operand->inside);
    if (!(has_pattern ? resolve_pattern(operand, pattern, error)
                      : source_resolve(operand->source, mount, error)))
        return false;
    if (mode == MODE_CHECK && has_many_operands) {
        mount->shown_as = has_pattern ? operand->source : operand->path;
        mount->key = key_with_text(mount->key, mount->shown_as);
    }
    return true;
}

/* The failure to find such a path would quote it, secrets and all. */
static bool refuse_address(const char *path, Error *error) {
    g_auto(Address) address = {0};
    return address_parse(path, &address, error) && fail(error, EXIT_UNREADABLE,
                                                        "cannot read %s: it is no file here, and a "
                                                        "URL or a remote needs 'h5run URL COMMAND'",
                                                        address.shown);
}

/* It goes on from where an earlier call failed, so an error is always that of its own turn. */
static bool find(Job *job, Operand *operand, Error *error) {
    Mount *mount = &operand->mount;
    job->mount = mount;
    if (!mount->source && !resolve(operand, error))
        return is_address_and_no_path(operand->path) && refuse_address(operand->path, error);
    /* A file that does not open still has its own bytes. */
    if (!mount->root && mode == MODE_COPY &&
        name_means_source(operand->inside + strspn(operand->inside, "/")))
        mount->root = tree_unchecked_root(job, error);
    if (!mount->root && !source_start(operand->source, mount, error))
        return false;
    return (mode != MODE_COPY && mode != MODE_FOLLOW) || operand->meant ||
           (operand->meant = path_meant(job, operand->inside, error)) ||
           fail(error, EXIT_OTHER, "%s: %s", operand->path, error->text);
}

static void prepare(Job *job, void *unused G_GNUC_UNUSED, uint64_t number) {
    Operand *operand = &operands[number];
    if (pthread_mutex_trylock(&operand->lock) != 0)
        return;
    if (!operand->is_given && find(job, operand, &(Error){0}) && operand->meant)
        fetch_if_small(job, operand->meant);
    pthread_mutex_unlock(&operand->lock);
}

static bool give(Job *job, const Operand *operand, bool *is_sound, Error *error) {
    const char *path = operand->path;
    switch (mode) {
    case MODE_LIST:
        return list_names(job, operand->inside, path, end_of_name, error);
    case MODE_FOLLOW:
        return follow_rows(job, operand->meant, error);
    case MODE_DUMP:
        return dump_all(job, operand->inside, path, is_sound, error);
    case MODE_CHECK:
        return check_path(job, operand->inside, path, is_sound, error);
    default:
        return copy_out(job, operand->meant, path, error);
    }
}

static int status_of_unfound(Job *job, const Operand *operand, Error *error) {
    return mode == MODE_CHECK && operand->mount.source ? check_unopened(job, operand->source, error)
                                                       : report(error);
}

static int status_of(Job *job, const Operand *operand, Error *error) {
    bool is_sound = true;
    if (give(job, operand, &is_sound, error))
        return is_sound ? 0 : EXIT_OTHER;
    error_prefix(error, "%s", operand->path);
    report(error);
    /* A name that is not there is no sign of damage. */
    return mode == MODE_CHECK && (error->code == ENOENT || error->code == ENOTDIR) ? EXIT_UNREADABLE
                                                                                   : EXIT_OTHER;
}

/* Workers prepare the next few paths while this thread writes one. */
static int give_all(char **paths, uint64_t count) {
    audit = mode == MODE_CHECK ? audit_new() : NULL;
    operands = g_new0(Operand, count);
    has_many_operands = count > 1;
    for (uint64_t i = 0; i < count; i++) {
        operands[i].path = paths[i];
        operands[i].mount.audit = audit;
        pthread_mutex_init(&operands[i].lock, NULL);
    }
    int status = 0;
    for (uint64_t i = 0, queued = 1; i < count; i++) {
        LOCKED(&operands[i].lock);
        Job job = {0};
        Error error;
        operands[i].is_given = true;
        bool is_found = find(&job, &operands[i], &error);
        for (; queued < MIN(count, i + PATHS_AHEAD); queued++)
            scheduler_add(&job, WORK_DESCRIBE, prepare, NULL, queued);
        int own = is_found ? status_of(&job, &operands[i], &error)
                           : status_of_unfound(&job, &operands[i], &error);
        bool has_found_damage = mode == MODE_CHECK && status == EXIT_OTHER;
        status = own && !has_found_damage ? own : status;
    }
    pool_stop();
    if (audit)
        totals_print(audit_finish(audit));
    return status;
}

static bool parse_flags(int argc, char **argv, Error *error) {
    static const struct option long_options[] = {{"follow", no_argument, NULL, 'f'},
                                                 {"interpret", no_argument, NULL, 'i'},
                                                 {"list", no_argument, NULL, 'l'},
                                                 {"help", no_argument, NULL, 'h'},
                                                 {"version", no_argument, NULL, 'V'},
                                                 {"recursive", no_argument, NULL, 'r'},
                                                 {"check", no_argument, NULL, 'c'},
                                                 {"null", no_argument, NULL, '0'},
                                                 {0}};
    g_autoptr(GPtrArray) for_libfuse = g_ptr_array_new_with_free_func(g_free);
    for (int flag; (flag = getopt_long(argc, argv, ":filro:hV", long_options, NULL)) != -1;) {
        if (flag == '?' || flag == ':')
            return fail(error, EXIT_USAGE, "cannot use '%s'; usage: " USAGE, argv[optind - 1]);
        if (flag == 'o' && !options_parse(optarg, for_libfuse, error))
            return false;
        if (flag == 'h' || flag == 'V') {
            flag == 'h' ? print_help() : (void)output_line(TO_OUTPUT, "h5cat " H5MOUNT_VERSION);
            exit(0);
        }
        Mode asked = flag == 'f'   ? MODE_FOLLOW
                     : flag == 'l' ? MODE_LIST
                     : flag == 'r' ? MODE_DUMP
                     : flag == 'c' ? MODE_CHECK
                                   : mode;
        if (mode != MODE_COPY && asked != mode)
            return fail(error, EXIT_USAGE, "give only one of -f, -l, -r and --check");
        mode = asked;
        if (flag == '0')
            end_of_name = '\0';
        settings.follows |= flag == 'f';
        settings.interpret |= flag == 'i';
    }
    if (!end_of_name && mode != MODE_LIST)
        return fail(error, EXIT_USAGE, "--null goes only with -l");
    if (settings.follows && argc - optind > 1)
        return fail(error, EXIT_USAGE, "-f follows only one dataset or table");
    return optind < argc || fail(error, EXIT_USAGE, "usage: " USAGE "; see h5cat --help");
}

int main(int argc, char **argv) {
    Error error;
    options_set_defaults();
    source_read_environment();
    log_quietly();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    if (!parse_flags(argc, argv, &error) || !services_start(&error))
        return report(&error);
    if (mode == MODE_CHECK && !check_begin(&error)) {
        report(&error);
        return EXIT_OTHER;
    }
    return give_all(argv + optind, (uint64_t)(argc - optind));
}
