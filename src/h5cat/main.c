/* The command line of h5cat. */
#include "../cli/cli.h"
#include "h5cat.h"
#include "h5mount/log.h"
#include "h5mount/pool.h"
#include "h5mount/settings.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define USAGE "h5cat [-fil] [-o OPT,...] PATH..."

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
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    bool is_catalogue =
        g_str_has_prefix(name, ".contents.") || g_str_has_prefix(name, ".attributes.");
    *inside = path + strlen(source);
    if (is_catalogue && name == path && !g_file_test(source, G_FILE_TEST_EXISTS)) {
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

static bool give(const char *path, const char *inside, Error *error) {
    g_autofree char *prefix = g_strconcat(path, g_str_has_suffix(path, "/") ? "" : "/", NULL);
    g_autofree char *meant = lists ? NULL : path_meant(inside, error);
    if (lists ? list_names(inside, prefix, error)
              : meant &&
                    (settings.follows ? follow_rows(meant, error) : copy_out(meant, path, error)))
        return true;
    return fail(error, EXIT_OTHER, "%s: %s", path, error->text);
}

static int report(Error *error) {
    keep_to_one_line(error->text);
    fprintf(stderr, "h5cat: %s\n", error->text);
    return error->code;
}

static int cat_one(const char *path) {
    const char *inside = NULL;
    g_autofree char *source = split_path(path, &inside);
    Error error;
    memory_start();
    bool is_resolved = source_resolve(source, &error);
    bool done = is_resolved && source_start(source, &error) && give(path, inside, &error);
    if (is_resolved)
        pool_stop();
    return done ? 0 : report(&error);
}

/* The source and what it may reach belong to the whole process, so each path gets one of its own.
 */
static int cat_in_child(const char *path) {
    pid_t child = fork();
    if (child == 0)
        exit(cat_one(path));
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        perror("h5cat");
        return EXIT_OTHER;
    }
    if (WIFSIGNALED(status)) {
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_OTHER;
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
    if (!parse_flags(argc, argv, &error))
        return report(&error);
    if (optind + 1 == argc)
        return cat_one(argv[optind]);
    int status = 0;
    for (int i = optind; i < argc; i++) {
        int own = cat_in_child(argv[i]);
        status = own ? own : status;
    }
    return status;
}
