/* The table of programs. A streamer is given a size that is not the true one, so a wrong row would
 * give wrong bytes. Each row therefore names text that the executable must hold, and a program that
 * only shares the name falls back to HABIT_UNKNOWN, which is always right. */
#include "habit.h"

#include "h5mount/cache.h"
#include "h5mount/limits.h"
#include "h5mount/settings.h"
#include "program.h"

#include <fcntl.h>
#include <string.h>

#define LARGEST_STREAMER (8 * MIB) /* Anything larger holds many programs in one. */
#define COREUTILS "GNU coreutils"

typedef struct {
    pid_t thread;
    char **arguments; /* without the program's name */
} Invocation;

typedef struct {
    const char *name;
    Habit habit;
    const char *mark;                                /* text that its executable holds */
    bool (*uses_size)(const Invocation *invocation); /* NULL if it never does */
} Streamer;

/* With a count like `-n -1`, `-c-1` or `--lines=-1`, head works back from the size. */
static bool has_negative_count(const Invocation *invocation) {
    bool wants_count = false;
    for (char **each = invocation->arguments; *each; each++) {
        const char *word = *each;
        if (*word == '-' && word[1] &&
            (wants_count || strstr(word, "=-") || (word[1] != '-' && strchr(word + 1, '-'))))
            return true;
        wants_count =
            *word == '-' &&
            (word[1] == '-' ? strchr("lb", word[2]) && word[2] && !strchr(word, '=')
                            : strchr("nc", word[strlen(word) - 1]) && !g_ascii_isdigit(word[1]));
    }
    return false;
}

/* With -T, grep takes the width of its line numbers from the size. */
static bool aligns_numbers(const Invocation *invocation) {
    for (char **word = invocation->arguments; *word; word++)
        if (**word == '-' &&
            ((*word)[1] == '-' ? g_str_has_prefix(*word, "--ini") : !!strchr(*word, 'T')))
            return true;
    return false;
}

/* An extension of gawk, such as readfile, may trust a size. */
static bool has_extension(const Invocation *invocation) {
    g_autofree char *maps = program_read(invocation->thread, "maps", NULL);
    return !maps || g_regex_match_simple("/gawk/[^/\n]*\\.so$", maps, G_REGEX_MULTILINE, 0);
}

/* wc takes a count of bytes from the size. It also takes the width of its columns from it, unless
 * it prints just one number. */
static bool counts_more_than_lines(const Invocation *invocation) {
    unsigned counts = 0;
    unsigned files = 0;
    for (char **word = invocation->arguments; *word; word++) {
        if (strcmp(*word, "-l") == 0 || strcmp(*word, "--lines") == 0)
            counts++;
        else if (**word != '-')
            files++;
        else if (strcmp(*word, "--") != 0)
            return true;
    }
    return counts == 0 || files != 1;
}

/* Rows may share a name. cat and head stay off the page cache, where copy_file_range() would take
 * the size for the end. */
static const Streamer streamers[] = {
    {"cat", HABIT_DIRECT, COREUTILS, NULL},
    {"head", HABIT_DIRECT, COREUTILS, has_negative_count},
    {"grep", HABIT_PAGED, "GNU grep", aligns_numbers},
    {"sed", HABIT_PAGED, "GNU sed", NULL},
    {"awk", HABIT_PAGED, "GNU Awk", has_extension},
    {"awk", HABIT_PAGED, "mawk", NULL},
    {"gawk", HABIT_PAGED, "GNU Awk", has_extension},
    {"mawk", HABIT_PAGED, "mawk", NULL},
    {"cut", HABIT_PAGED, COREUTILS, NULL},
    {"paste", HABIT_PAGED, COREUTILS, NULL},
    {"uniq", HABIT_PAGED, COREUTILS, NULL},
    {"nl", HABIT_PAGED, COREUTILS, NULL},
    {"wc", HABIT_PAGED, COREUTILS, counts_more_than_lines},
    {"md5sum", HABIT_PAGED, COREUTILS, NULL},
    {"sha1sum", HABIT_PAGED, COREUTILS, NULL},
    {"sha256sum", HABIT_PAGED, COREUTILS, NULL},
    {"sha512sum", HABIT_PAGED, COREUTILS, NULL},
};

static const char *const copiers[] = {"bsdtar", "bsdcpio", "cpio",   "pax", "git",   "diff",
                                      "wc",     "rsync",   "rclone", "tar", "httpd", NULL};

typedef struct {
    const Streamer *row;
    const char *path;
} Examination;

typedef struct {
    Shared shared;
    bool fits;
} Verdict;
DEFINE_SHARED(Verdict)

static bool holds(GMappedFile *file, const char *text) {
    return memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), text,
                  strlen(text));
}

/* splice() goes through the page cache even for a file that is opened to bypass it. */
static void *examine(Job *job G_GNUC_UNUSED, void *context, Error *error) {
    const Examination *examination = context;
    g_autoptr(GMappedFile) file = g_mapped_file_new(examination->path, false, NULL);
    if (!file) {
        error_set(error, CAUSE_TRANSIENT, 0, "the program has gone");
        return NULL;
    }
    Verdict *verdict = shared_new(sizeof *verdict, NULL);
    verdict->fits = holds(file, examination->row->mark) && !holds(file, "BusyBox") &&
                    !holds(file, "uutils") &&
                    !(examination->row->habit == HABIT_DIRECT && holds(file, "splice"));
    return verdict;
}

static bool executable_fits(pid_t thread, const Streamer *row) {
    static Cache verdicts = CACHE_INIT("executables");
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", thread);
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size == 0 ||
        (uint64_t)status.st_size > LARGEST_STREAMER)
        return false;
    uint64_t identity[] = {row - streamers, status.st_dev, status.st_ino, status.st_ctim.tv_sec,
                           status.st_ctim.tv_nsec};
    g_autoptr(Verdict) verdict =
        cache_get(&(Job){0}, &verdicts, key_with_bytes((Key){0}, identity, sizeof identity),
                  examine, &(Examination){row, path}, &(Error){0});
    return verdict && verdict->fits;
}

/* NULL if they cannot be read. The first is the program's name. */
static char **arguments_of(pid_t thread) {
    size_t length = 0;
    g_autofree char *text = program_read(thread, "cmdline", &length);
    if (!text || length == 0)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *word = text; word < text + length; word += strlen(word) + 1)
        g_strv_builder_add(words, word);
    return g_strv_builder_end(words);
}

static bool is_listed(const ProgramList *list, const char *name, bool is_built_in) {
    return (is_built_in && !list->replaces) ||
           (list->names && g_strv_contains((const char *const *)list->names, name));
}

static Habit habit_as_streamer(pid_t thread, const char *name) {
    bool has_row = false;
    for (const Streamer *row = streamers; row < streamers + G_N_ELEMENTS(streamers); row++) {
        if (strcmp(row->name, name) != 0)
            continue;
        has_row = true;
        if (!is_listed(&settings.streamers, name, true) || !executable_fits(thread, row))
            continue;
        g_auto(GStrv) arguments = row->uses_size ? arguments_of(thread) : NULL;
        bool uses_size =
            row->uses_size && (!arguments || row->uses_size(&(Invocation){thread, arguments + 1}));
        return uses_size ? HABIT_COPIER : row->habit;
    }
    return !has_row && is_listed(&settings.streamers, name, false) ? HABIT_LISTED : HABIT_UNKNOWN;
}

static bool is_copier(pid_t thread, const char *name) {
    if (is_listed(&settings.copiers, name, g_strv_contains(copiers, name)))
        return true;
    g_auto(GStrv) arguments = strcmp(name, "busybox") == 0 ? arguments_of(thread) : NULL;
    return arguments && arguments[1] &&
           is_listed(&settings.copiers, arguments[1], g_strv_contains(copiers, arguments[1]));
}

Habit program_habit(pid_t thread) {
    g_autofree char *name = program_read(thread, "comm", NULL);
    if (!name)
        return HABIT_UNKNOWN;
    /* What the user calls a copier is one, even if it is among the built-in streamers. */
    if (is_listed(&settings.copiers, g_strchomp(name), false))
        return HABIT_COPIER;
    Habit habit = habit_as_streamer(thread, name);
    return habit == HABIT_UNKNOWN && is_copier(thread, name) ? HABIT_COPIER : habit;
}
