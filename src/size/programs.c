/* The table of programs. Streamers and listers are given sizes that are not the true ones, so a
 * wrong row would give wrong bytes. Each row therefore names text that the executable must hold. A
 * program that only shares the name is PROGRAM_OTHER, which may cost time but is always right. */
#include "h5mount/cache.h"
#include "h5mount/settings.h"
#include "internal.h"

#include <string.h>

#define COREUTILS "GNU coreutils"
/* These two hold many programs in one executable, and mention those that they imitate. */
#define UUTILS "uutils"
#define BUSYBOX "BusyBox"

typedef struct {
    pid_t thread;
    char **arguments; /* without the program's name */
} Invocation;

typedef struct {
    const char *name;
    ProgramKind kind;
    const char *mark;                                /* text that its executable holds */
    bool (*uses_size)(const Invocation *invocation); /* NULL if it never does */
} Program;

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
    g_autofree char *maps = process_read(invocation->thread, "maps", NULL);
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
    return counts == 0 || files > 1;
}

static bool has_argument(const Invocation *invocation, const char *pattern) {
    for (char **word = invocation->arguments; *word; word++)
        if (g_regex_match_simple(pattern, *word, G_REGEX_RAW, 0))
            return true;
    return false;
}

/* With an option such as -n, the cat of uutils takes a failed read for the end of the file. So it
 * has to meet a bad chunk when it opens the file. */
static bool has_option(const Invocation *invocation) {
    return has_argument(invocation, "^--?[^-]");
}

/* Long options can be cut short, and short ones joined. */
static bool asks_apparent_size(const Invocation *invocation) {
    return has_argument(invocation, "^(--ap|--by|-[^-]*[bA])");
}

static bool tests_or_prints_size(const Invocation *invocation) {
    return has_argument(invocation, "^-(size|empty|f?ls)$|%[-+ #.0-9]*[sbkS]");
}

/* The command of --pre is handed the open file. */
static bool limits_size_or_hands_on(const Invocation *invocation) {
    return has_argument(invocation, "^--(max-filesize|pre)(=|$)");
}

/* The other commands of gio print sizes for scripts, or copy. */
static bool does_more_than_list(const Invocation *invocation) {
    return g_strcmp0(invocation->arguments[0], "list") != 0;
}

/* Rows may share a name, and the first that fits is taken. */
static const Program programs[] = {
    {"cat", STREAMER_DIRECT, COREUTILS, NULL},
    {"cat", STREAMER_SPLICING, COREUTILS, NULL},
    {"cat", STREAMER_SPLICING, UUTILS, has_option},
    {"head", STREAMER_DIRECT, COREUTILS, has_negative_count},
    {"head", STREAMER_SPLICING, COREUTILS, has_negative_count},
    {"head", STREAMER_SPLICING, UUTILS, has_negative_count},
    {"grep", STREAMER_PAGED, "GNU grep", aligns_numbers},
    {"sed", STREAMER_PAGED, "GNU sed", NULL},
    {"awk", STREAMER_PAGED, "GNU Awk", has_extension},
    {"awk", STREAMER_PAGED, "mawk", NULL},
    {"gawk", STREAMER_PAGED, "GNU Awk", has_extension},
    {"mawk", STREAMER_PAGED, "mawk", NULL},
    {"cut", STREAMER_PAGED, COREUTILS, NULL},
    {"paste", STREAMER_PAGED, COREUTILS, NULL},
    {"uniq", STREAMER_PAGED, COREUTILS, NULL},
    {"nl", STREAMER_PAGED, COREUTILS, NULL},
    {"wc", STREAMER_PAGED, COREUTILS, counts_more_than_lines},
    {"md5sum", STREAMER_PAGED, COREUTILS, NULL},
    {"sha1sum", STREAMER_PAGED, COREUTILS, NULL},
    {"sha256sum", STREAMER_PAGED, COREUTILS, NULL},
    {"sha512sum", STREAMER_PAGED, COREUTILS, NULL},
    /* The kernel refuses to map a file that bypasses its cache, and rg then reads it. */
    {"rg", STREAMER_SPLICING, "ripgrep", limits_size_or_hands_on},
    {"less", STREAMER_PAGER, "LESSOPEN", NULL},

    {"ls", PROGRAM_LISTER, COREUTILS, NULL},
    {"ls", PROGRAM_LISTER, UUTILS, NULL},
    {"ls", PROGRAM_LISTER, BUSYBOX, NULL},
    {"du", PROGRAM_LISTER, COREUTILS, asks_apparent_size},
    {"du", PROGRAM_LISTER, UUTILS, asks_apparent_size},
    {"test", PROGRAM_LISTER, COREUTILS, NULL},
    {"[", PROGRAM_LISTER, COREUTILS, NULL},
    {"tree", PROGRAM_LISTER, "Steve Baker", NULL},
    {"realpath", PROGRAM_LISTER, COREUTILS, NULL},
    {"getfattr", PROGRAM_LISTER, "only-values", NULL},
    {"find", PROGRAM_LISTER, "GNU findutils", tests_or_prints_size},
    {"gio", PROGRAM_LISTER, "g_file_enumerate_children", does_more_than_list},
    {"bash", PROGRAM_SHELL, "GNU bash", NULL},
    {"dash", PROGRAM_SHELL, "OPTIND", NULL},
    {"zsh", PROGRAM_SHELL, "ZSH_VERSION", NULL},
    {"fish", PROGRAM_LISTER, "fish_prompt", NULL},
    {"tcsh", PROGRAM_LISTER, "tcsh", NULL},
    {"ksh93", PROGRAM_LISTER, "KSH_VERSION", NULL},
    {"mksh", PROGRAM_LISTER, "KSH_VERSION", NULL},
    /* Its dd seeks and its cat splices, and neither asks for the size. See protocol.c. */
    {"sh", PROGRAM_LISTER, BUSYBOX, NULL},
    {"ash", PROGRAM_LISTER, BUSYBOX, NULL},
    /* --measure shows the progress of each file, so it must not wait as it looks for them. */
    {"h5mount", PROGRAM_LISTER, NULL, NULL},

    {"vi", PROGRAM_EDITOR, NULL, NULL},
    {"vim", PROGRAM_EDITOR, NULL, NULL},
    {"nvim", PROGRAM_EDITOR, NULL, NULL},
};

typedef struct {
    const Program *row;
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

static void *examine(Job *job G_GNUC_UNUSED, void *context, Error *error) {
    const Examination *examination = context;
    g_autoptr(GMappedFile) file = g_mapped_file_new(examination->path, false, NULL);
    if (!file) {
        error_set(error, CAUSE_TRANSIENT, 0, "the program has gone");
        return NULL;
    }
    Verdict *verdict = shared_new(sizeof *verdict, NULL);
    const Program *row = examination->row;
    const char *maker = holds(file, BUSYBOX) ? BUSYBOX : holds(file, UUTILS) ? UUTILS : NULL;
    verdict->fits = (maker ? strcmp(maker, row->mark) == 0 : holds(file, row->mark)) &&
                    !(row->kind == STREAMER_DIRECT && holds(file, "splice"));
    return verdict;
}

static bool executable_fits(pid_t thread, const Program *row) {
    static Cache verdicts = CACHE_INIT("executables");
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", thread);
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size == 0)
        return false;
    uint64_t identity[] = {row - programs, status.st_dev, status.st_ino, status.st_ctim.tv_sec,
                           status.st_ctim.tv_nsec};
    g_autoptr(Verdict) verdict =
        cache_get(&(Job){0}, &verdicts, key_with_bytes((Key){0}, identity, sizeof identity),
                  examine, &(Examination){row, path}, &(Error){0});
    return verdict && verdict->fits;
}

/* NULL if they cannot be read. The first is the program's name. */
static char **arguments_of(pid_t thread) {
    size_t length = 0;
    g_autofree char *text = process_read(thread, "cmdline", &length);
    if (!text || length == 0)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *word = text; word < text + length; word += strlen(word) + 1)
        g_strv_builder_add(words, word);
    return g_strv_builder_end(words);
}

static bool is_named_in(const ProgramList *list, const char *name) {
    return list->names && g_strv_contains((const char *const *)list->names, name);
}

/* The name of a script's process is the script's, so the executable's counts too, without an ending
 * like that of vim.basic or zsh-5.9. The caller frees it. */
static char *executable_name(pid_t thread) {
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", thread);
    g_autofree char *path = g_file_read_link(link, NULL);
    const char *name = path && strrchr(path, '/') ? strrchr(path, '/') + 1 : "";
    return g_strndup(name, strcspn(name, ".- "));
}

static const Settings *chosen;

static bool is_switched_off(const Program *row, const char *name) {
    const ProgramList *list = is_streamer(row->kind) ? &chosen->streamers : &chosen->listers;
    return row->kind != PROGRAM_EDITOR && list->replaces && !is_named_in(list, name) &&
           !is_named_in(list, row->name);
}

static ProgramKind kind_by_table(pid_t thread, const char *name, bool *has_row) {
    g_autofree char *executable = executable_name(thread);
    /* As in `busybox ls`, the first argument can say which program it is. */
    bool names_another = strcmp(name, "busybox") == 0 || strcmp(name, "coreutils") == 0;
    g_auto(GStrv) words = names_another ? arguments_of(thread) : NULL;
    name = words && words[1] ? words[1] : name;
    for (const Program *row = programs; row < programs + G_N_ELEMENTS(programs); row++) {
        *has_row |= strcmp(row->name, name) == 0 && is_streamer(row->kind);
        if ((strcmp(row->name, name) != 0 && strcmp(row->name, executable) != 0) ||
            is_switched_off(row, name) || (row->mark && !executable_fits(thread, row)))
            continue;
        /* Nobody knows who will inherit a shell's descriptor, and protocol.c tells which heirs
         * would find the text cut short. So only the user can vouch for them. */
        if (row->kind == PROGRAM_SHELL && !is_named_in(&chosen->streamers, name) &&
            !is_named_in(&chosen->streamers, row->name))
            return PROGRAM_LISTER;
        if (row->uses_size && !words && !(words = arguments_of(thread)))
            return PROGRAM_OTHER;
        return row->uses_size && row->uses_size(&(Invocation){thread, words + 1 + names_another})
                   ? PROGRAM_OTHER
                   : row->kind;
    }
    return PROGRAM_OTHER;
}

void programs_start(const Settings *given) {
    chosen = given;
}

ProgramKind program_kind(pid_t thread) {
    g_autofree char *name = process_name(thread);
    if (!name || is_named_in(&chosen->copiers, name))
        return PROGRAM_OTHER;
    bool has_row = false;
    ProgramKind kind = kind_by_table(thread, name, &has_row);
    /* A streamer that the user only repeats from the table keeps the table's precautions. */
    if (!has_row && kind != PROGRAM_SHELL && is_named_in(&chosen->streamers, name))
        return STREAMER_SPLICING;
    if (!is_streamer(kind) && !is_lister(kind) && is_named_in(&chosen->listers, name))
        kind = PROGRAM_LISTER;
    return is_lister(kind) && chosen->exact_sizes ? PROGRAM_OTHER : kind;
}

/* grep does so when the first match tells it all: it prints only names, or prints to nowhere. */
bool program_skips_input(pid_t thread) {
    g_autofree char *executable = executable_name(thread);
    if (strcmp(executable, "grep") != 0)
        return false;
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/1", thread);
    g_autofree char *output = g_file_read_link(link, NULL);
    g_auto(GStrv) words = arguments_of(thread);
    return !words || g_strcmp0(output, "/dev/null") == 0 ||
           has_argument(&(Invocation){thread, words + 1}, "^(--files-w|-[^-]*[lL])");
}
