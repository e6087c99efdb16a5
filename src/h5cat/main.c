/* The command line of h5cat. */
#include "../cli/cli.h"
#include "h5cat.h"
#include "h5mount/log.h"
#include "h5mount/pool.h"
#include "h5mount/scheduler.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define USAGE "h5cat [-fil] [-o OPT,...] PATH..."
#define PATHS_AHEAD 16

static bool lists;

static void print_help(void) {
    puts("Usage: " USAGE "\n\n"
         "Writes what a mount of h5mount would give, without a mount. A PATH goes on inside a "
         "file:\n"
         "  h5cat run.h5                            what is in it\n"
         "  h5cat run.h5/detector/counts@0:5        a slice as CSV\n"
         "  h5cat run.h5/detector/counts@stats      count, missing, min, max, mean and std\n"
         "  h5cat run.h5/frames@0.png > frame.png   also .tsv .txt .raw .npy .parquet .svg\n"
         "  h5cat -i climate.nc/tas@lat=52,lon=10   a choice by coordinate\n\n"
         "  -i, --interpret   show pandas, netCDF, MATLAB and others as they are meant\n"
         "  -f, --follow      go on with the rows that a SWMR writer adds\n"
         "  -l, --list        print the paths in a group\n"
         "  -o OPT,...        the options of h5mount, such as allow_path=DIR or missing=fill\n"
         "  -h, --help        print this\n"
         "  -V, --version     print the version\n\n"
         "See h5cat(1), and h5mount(7) for views and steps.");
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
    char *source, *meant;
    GMutex lock; /* held by whoever works on it; it guards all the rest */
    bool is_given;
} Operand;

static Operand *operands;

/* It goes on from where an earlier call failed, so an error is always that of its own turn. */
static bool find(Job *job, Operand *operand, Error *error) {
    Mount *mount = &operand->mount;
    job->mount = mount;
    if (!mount->source) {
        g_free(operand->source);
        operand->source = split_path(operand->path, &operand->inside);
        if (!source_resolve(operand->source, mount, error))
            return false;
    }
    if (!mount->root && !source_start(operand->source, mount, error))
        return false;
    return lists || operand->meant || (operand->meant = path_meant(job, operand->inside, error)) ||
           fail(error, EXIT_OTHER, "%s: %s", operand->path, error->text);
}

static void prepare(Job *job, void *unused G_GNUC_UNUSED, uint64_t number) {
    Operand *operand = &operands[number];
    if (!g_mutex_trylock(&operand->lock))
        return;
    if (!operand->is_given && find(job, operand, &(Error){0}) && !lists)
        fetch_if_small(job, operand->meant);
    g_mutex_unlock(&operand->lock);
}

static bool give(Job *job, const Operand *operand, Error *error) {
    const char *path = operand->path;
    g_autofree char *prefix = g_strconcat(path, g_str_has_suffix(path, "/") ? "" : "/", NULL);
    return (lists              ? list_names(job, operand->inside, prefix, error)
            : settings.follows ? follow_rows(job, operand->meant, error)
                               : copy_out(job, operand->meant, path, error)) ||
           fail(error, EXIT_OTHER, "%s: %s", path, error->text);
}

static int report(Error *error) {
    keep_to_one_line(error->text);
    fprintf(stderr, "h5cat: %s\n", error->text);
    return error->code;
}

/* Workers prepare the next few paths while this thread writes one. */
static int give_all(char **paths, uint64_t count) {
    operands = g_new0(Operand, count);
    for (uint64_t i = 0; i < count; i++)
        operands[i].path = paths[i];
    int status = 0;
    for (uint64_t i = 0, queued = 1; i < count; i++) {
        g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&operands[i].lock);
        Job job = {0};
        Error error;
        operands[i].is_given = true;
        bool is_found = find(&job, &operands[i], &error);
        for (; queued < MIN(count, i + PATHS_AHEAD); queued++)
            scheduler_add(&job, WORK_DESCRIBE, prepare, NULL, queued);
        if (!is_found || !give(&job, &operands[i], &error))
            status = report(&error);
    }
    pool_stop();
    return status;
}

static bool parse_flags(int argc, char **argv, Error *error) {
    static const struct option long_options[] = {
        {"follow", no_argument, NULL, 'f'},  {"interpret", no_argument, NULL, 'i'},
        {"list", no_argument, NULL, 'l'},    {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'}, {0}};
    g_autoptr(GPtrArray) for_libfuse = g_ptr_array_new_with_free_func(g_free);
    for (int flag; (flag = getopt_long(argc, argv, ":filo:hV", long_options, NULL)) != -1;) {
        if (flag == '?' || flag == ':')
            return fail(error, EXIT_USAGE, "cannot use '%s'; usage: " USAGE, argv[optind - 1]);
        if (flag == 'o' && !options_parse(optarg, for_libfuse, error))
            return false;
        if (flag == 'h' || flag == 'V') {
            flag == 'h' ? print_help() : (void)puts("h5cat " H5MOUNT_VERSION);
            exit(0);
        }
        settings.follows |= flag == 'f';
        lists |= flag == 'l';
        settings.interpret |= flag == 'i';
    }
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
    return give_all(argv + optind, (uint64_t)(argc - optind));
}
