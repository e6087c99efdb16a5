#include "cli.h"
#include "h5mount/limits.h"
#include "h5mount/settings.h"
#include "h5mount/view.h"

#include <grp.h>
#include <math.h>
#include <pwd.h>
#include <sched.h>
#include <string.h>

#define MOST_READERS 256
#define LONGEST_PROCESS_NAME 15 /* the kernel keeps no more */

Settings settings = {
    .uid = NOT_SET,
    .gid = NOT_SET,
    .umask = NOT_SET,
    .cores = 1,
    .cache_size = 512 * MIB,
    .reader_timeout = 60,
};

uint64_t remote_cache_size = 4096 * MIB;

typedef struct Option Option;
struct Option {
    const char *name, *value_name, *help;
    bool (*set)(const Option *option, const char *value);
    void *target;
    uint64_t least, most;
};

static bool set_flag(const Option *option, const char *value G_GNUC_UNUSED) {
    return *(bool *)option->target = true;
}

static bool set_number(const Option *option, const char *value) {
    return g_ascii_string_to_unsigned(value, option->target == &settings.umask ? 8 : 10,
                                      option->least, option->most, option->target, NULL);
}

/* A number, perhaps with a fraction, and then what `rest` gets. */
static double leading_number(const char *value, const char **rest) {
    g_autofree char *digits = g_strndup(value, strspn(value, "0123456789."));
    char *end = NULL;
    double number = g_ascii_strtod(digits, &end);
    *rest = value + (end - digits);
    return g_ascii_isdigit(*value) ? number : -1;
}

static bool set_within_range(const Option *option, double number) {
    bool fits = number >= (double)option->least && number < (double)option->most + 1;
    if (fits)
        *(uint64_t *)option->target = (uint64_t)number;
    return fits;
}

/* G, GB and GiB all mean 2^30 bytes, as sizes of memory usually do. */
static bool set_size(const Option *option, const char *value) {
    static const char units[] = "KMGT";
    const char *rest = NULL;
    double size = leading_number(value, &rest);
    const char *unit = *rest ? strchr(units, g_ascii_toupper(*rest)) : NULL;
    rest += unit != NULL;
    return (!*rest || g_ascii_strcasecmp(rest, "B") == 0 ||
            (unit && g_ascii_strcasecmp(rest, "iB") == 0)) &&
           set_within_range(option, size * (double)(unit ? KIB << 10 * (unit - units) : 1));
}

static bool set_seconds(const Option *option, const char *value) {
    static const char units[] = "smhd";
    static const double seconds[] = {1, 60, 3600, 86400, 1};
    const char *rest = NULL;
    double number = leading_number(value, &rest);
    const char *unit = strchr(units, *rest);
    return unit && (!*rest || !rest[1]) && number >= 0 &&
           set_within_range(option, ceil(number * seconds[unit - units]));
}

static bool set_owner(const Option *option, const char *value) {
    if (set_number(option, value))
        return true;
    const struct passwd *user = option->target == &settings.uid ? getpwnam(value) : NULL;
    const struct group *group = option->target == &settings.gid ? getgrnam(value) : NULL;
    *(uint64_t *)option->target = user ? user->pw_uid : group ? group->gr_gid : NOT_SET;
    return user || group;
}

/* The value's name is like "off|on". */
static bool set_choice(const Option *option, const char *value) {
    g_auto(GStrv) choices = g_strsplit(option->value_name, "|", 2);
    *(bool *)option->target = strcmp(value, choices[1]) == 0;
    return g_strv_contains((const char *const *)choices, value);
}

static bool set_views(const Option *option G_GNUC_UNUSED, const char *value) {
    g_auto(GStrv) names = g_strsplit(value, ":", -1);
    settings.listed_views = 0;
    for (char **name = names; *name; name++) {
        ViewKind view = 0;
        while (view < VIEW_KIND_COUNT && strcmp(*name, view_of(view)->name) != 0)
            view++;
        if (view == VIEW_KIND_COUNT && strcmp(*name, "table") != 0)
            return false;
        settings.listed_views |= view < VIEW_KIND_COUNT ? 1U << view : LISTED_TABLE;
    }
    return settings.listed_views != 0;
}

static bool set_programs(const Option *option, const char *value) {
    ProgramList *list = option->target;
    bool adds = *value == '+';
    g_autofree char *earlier = adds && list->names ? g_strjoinv(":", list->names) : NULL;
    g_autofree char *all =
        earlier ? g_strjoin(":", earlier, value + 1, NULL) : g_strdup(value + adds);
    g_strfreev(list->names);
    list->names = g_strsplit(all, ":", -1);
    list->replaces |= !adds;
    for (char **name = list->names; *name; name++)
        (*name)[strnlen(*name, LONGEST_PROCESS_NAME)] = '\0';
    return true;
}

static bool set_patterns(const Option *option G_GNUC_UNUSED, const char *value) {
    g_strfreev(settings.patterns);
    settings.patterns = g_strsplit(value, ":", -1);
    return *value;
}

static bool set_index_directory(const Option *option G_GNUC_UNUSED, const char *value) {
    g_free(settings.index_directory);
    settings.index_directory =
        strcmp(value, "none") == 0 ? NULL : g_canonicalize_filename(value, NULL);
    return *value;
}

static bool add_path(const Option *option G_GNUC_UNUSED, const char *value) {
    g_ptr_array_add(settings.allowed_paths, g_strdup(value));
    return *value;
}

static bool set_browse(const Option *option G_GNUC_UNUSED, const char *value G_GNUC_UNUSED) {
    settings.browse = settings.interpret = settings.header = settings.guard_formulas = true;
    return true;
}

static const Option options[] = {
    {"views", "VIEW:...", "list these, with colons between them, and not only csv", set_views, NULL,
     0, 0},
    {"interpret", NULL, "show data as the library that wrote it would; the same as -i", set_flag,
     &settings.interpret, 0, 0},
    {"browse", NULL, "list folders for people who click; the same as -b", set_browse, NULL, 0, 0},
    {"salvage", NULL, "read what is there of a truncated file, or of one whose writer died",
     set_flag, &settings.salvage, 0, 0},
    {"header", NULL, "give a header to a dataset that has none", set_flag, &settings.header, 0, 0},
    {"noheader", NULL, "leave out the header of a table", set_flag, &settings.no_header, 0, 0},
    {"guard_formulas", NULL, "put ' before text that a spreadsheet would run", set_flag,
     &settings.guard_formulas, 0, 0},
    {"missing", "error|fill", "what a missing source of data reads as", set_choice,
     &settings.missing_is_fill, 0, 0},
    {"text_size", "auto|exact", "whether ls may get an estimate for a large text", set_choice,
     &settings.exact_sizes, 0, 0},
    {"streamers", "[+]NAME:...", "programs that need no size, like cat, grep and awk", set_programs,
     &settings.streamers, 0, 0},
    {"listers", "[+]NAME:...", "programs that only show sizes, like ls and tree", set_programs,
     &settings.listers, 0, 0},
    {"copiers", "[+]NAME:...", "programs that are neither, and so get the exact size", set_programs,
     &settings.copiers, 0, 0},
    {"index_dir", "DIR|none", "where measured sizes are kept (default ~/.cache/h5mount)",
     set_index_directory, NULL, 0, 0},
    {"match", "PATTERN:...", "take only files with such names for HDF5", set_patterns, NULL, 0, 0},
    {"allow_path", "DIR", "let names in files reach DIR too; repeatable", add_path, NULL, 0, 0},
    {"allow_other", NULL, "let other users read what the source lets them", set_flag,
     &settings.allow_other, 0, 0},
    {"uid", "N", "show this owner, by name or number", set_owner, &settings.uid, 0, UINT32_MAX - 1},
    {"gid", "N", "show this group, by name or number", set_owner, &settings.gid, 0, UINT32_MAX - 1},
    {"umask", "OCTAL", "show all read permissions but these", set_number, &settings.umask, 0, 0777},
    {"cache_size", "SIZE", "memory for decoded data, at least 1M (default 512M)", set_size,
     &settings.cache_size, MIB, SIZE_MAX / 2},
    {"remote_cache", "SIZE", "disk for what is fetched from a server (default 4G)", set_size,
     &remote_cache_size, MIB, SIZE_MAX / 2},
    {"readers", "N", "processes that run libhdf5 (default: up to cores + 1)", set_number,
     &settings.readers, 1, MOST_READERS},
    {"reader_timeout", "SECONDS", "CPU time for one request (default 60)", set_seconds,
     &settings.reader_timeout, 1, INT32_MAX},
    {"idle_timeout", "SECONDS", "unmount when unused for so long (default 0: never)", set_seconds,
     &settings.idle_timeout, 0, INT32_MAX},
    {"debug", NULL, "log each request, with its result and time", set_flag, &settings.debug, 0, 0},
};

/* From mount(8) and fstab. A name that ends in = or - stands for all that start so. */
static const char ignored[] =
    "ro rw dev nodev suid nosuid atime noatime diratime nodiratime relatime norelatime strictatime "
    "nostrictatime lazytime nolazytime sync async dirsync mand nomand silent loud iversion "
    "noiversion symfollow defaults auto noauto user nouser users owner group nofail _netdev "
    "default_permissions nonempty user= comment= subtype= x- X-";
static const char libfuse_options[] =
    "exec noexec allow_root auto_unmount fsname= context= fscontext= defcontext= rootcontext=";

static bool is_among(const char *option, const char *list) {
    g_auto(GStrv) names = g_strsplit(list, " ", -1);
    for (char **name = names; *name; name++)
        if (strpbrk(*name, "=-") ? g_str_has_prefix(option, *name) : strcmp(option, *name) == 0)
            return true;
    return false;
}

static bool parse_one(const char *text, GPtrArray *for_libfuse, Error *error) {
    size_t length = strcspn(text, "=");
    const char *value = text[length] ? text + length + 1 : NULL;
    for (const Option *option = options; option < options + G_N_ELEMENTS(options); option++) {
        if (strlen(option->name) != length || strncmp(text, option->name, length) != 0)
            continue;
        if (!value == !option->value_name && option->set(option, value))
            return true;
        return fail(error, EXIT_USAGE, "bad option '%s'; write %s%s%s: %s", text, option->name,
                    option->value_name ? "=" : "", option->value_name ? option->value_name : "",
                    option->help);
    }
    for (ViewKind view = 0; view <= VIEW_KIND_COUNT; view++)
        if (strcmp(text, view < VIEW_KIND_COUNT ? view_of(view)->name : "table") == 0)
            return fail(error, EXIT_USAGE,
                        "unknown option '%s'; views are set apart by colons, as in views=csv:%s",
                        text, text);
    if (is_among(text, libfuse_options))
        g_ptr_array_add(for_libfuse, g_strdup(text));
    else if (*text && !is_among(text, ignored))
        return fail(error, EXIT_USAGE, "unknown option '%s'; see h5mount --help", text);
    return true;
}

bool options_parse(const char *list, GPtrArray *for_libfuse, Error *error) {
    g_autoptr(GString) option = g_string_new("");
    bool in_quotes = false; /* as around an SELinux context */
    for (const char *at = list;; at++) {
        in_quotes ^= *at == '"';
        if (*at == '\\' && at[1]) {
            g_string_append_c(option, *++at);
        } else if (*at && (*at != ',' || in_quotes)) {
            g_string_append_c(option, *at);
        } else {
            if (!parse_one(option->str, for_libfuse, error))
                return false;
            if (!*at)
                return true;
            g_string_truncate(option, 0);
        }
    }
}

void options_set_defaults(void) {
    cpu_set_t allowed;
    settings.cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? (uint64_t)CPU_COUNT(&allowed)
                         : g_get_num_processors();
    settings.listed_views = 1U << VIEW_CSV;
    settings.allowed_paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *directory = g_build_filename(g_get_user_cache_dir(), "h5mount", NULL);
    set_index_directory(NULL, directory);
}

void options_describe(void) {
    for (const Option *option = options; option < options + G_N_ELEMENTS(options); option++) {
        g_autofree char *form = g_strjoin("=", option->name, option->value_name, NULL);
        output_line(TO_OUTPUT, "  %-23s %s", form, option->help);
    }
}
