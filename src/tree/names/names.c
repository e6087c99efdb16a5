/* A name is a stem, perhaps a mark, and the suffix of a view. Take a group that holds a dataset `x`
 * and a group `x.csv`:
 *
 *   entry              first choice   rank       name
 *   the group x.csv    x.csv          directory  x.csv
 *   x as CSV           x.csv          suffixed   x~1.csv   (it lost, and takes the first free mark)
 *   x as TSV           x.tsv          suffixed   x.tsv     (x~1.tsv opens too: a loose match)
 *
 * To look `x~1.csv` up, we guess the children that it could stand for (`x~1`, `x`, `x~1.csv`), work
 * out the name of each, and compare. So only a few children are asked for, however many there are.
 */
#include "names.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define KEPT_OF_LONG_NAME 200
#define MOST_CONTINUATION_BYTES 3 /* in one UTF-8 character */
#define HASH_DIGITS 16

/* In the order in which entries keep a name that several want. */
typedef enum {
    RANK_DIRECTORY,
    RANK_SUFFIXED,
    RANK_SYNTHETIC,
    RANK_BARE,
    RANK_NEVER_LISTED,
    RANK_GROUP_AS_FILE,
    RANK_NONE
} Rank;

/* One naming or lookup. After a failure it finds no more children, and its answer is discarded. */
typedef struct {
    Job *job;
    const Namespace *space;
    Error *error;
    bool has_failed;
} Search;

static bool find_child(Search *search, const char *name, Entry *entry) {
    if (!name || !*name || search->has_failed)
        return false;
    search->has_failed =
        !entry_find_child(search->job, search->space->children, name, entry, search->error);
    return !search->has_failed && entry->kind != ENTRY_NONE;
}

static bool find_synthetic(const Search *search, const char *stem, ViewKind view, Entry *entry) {
    for (const SyntheticName *row = search->space->synthetic_names; row->stem; row++) {
        Entry candidate = entry_of_synthetic(row);
        if (strcmp(row->stem, stem) == 0 && entry_has_view(&candidate, view)) {
            *entry = candidate;
            return true;
        }
    }
    return false;
}

static Rank rank_of(const Entry *entry, ViewKind view) {
    if (entry->kind == ENTRY_SYNTHETIC)
        return entry->synthetic->is_listed ? RANK_SYNTHETIC : RANK_NEVER_LISTED;
    if (view != VIEW_BARE)
        return entry->kind == ENTRY_CHILD && entry->child.subject->kind == OBJECT_GROUP
                   ? RANK_GROUP_AS_FILE
                   : RANK_SUFFIXED;
    return entry_is_directory(entry, view) ? RANK_DIRECTORY : RANK_BARE;
}

static const char *escaped(const char *name) {
    return strcmp(name, ".") == 0 ? "%2E" : strcmp(name, "..") == 0 ? "%2E%2E" : name;
}

/* NULL if the stem is no escape. */
static const char *unescaped(const char *stem) {
    return strcmp(stem, "%2E") == 0 ? "." : strcmp(stem, "%2E%2E") == 0 ? ".." : NULL;
}

/* The start of a name that is too long, cut between UTF-8 characters, and a hash of all of it. */
static char *cut_stem(const char *name) {
    int kept = KEPT_OF_LONG_NAME;
    while (kept > KEPT_OF_LONG_NAME - MOST_CONTINUATION_BYTES && (name[kept] & 0xc0) == 0x80)
        kept--;
    return g_strdup_printf("%.*s~%0*" G_GINT64_MODIFIER "x", kept, name, HASH_DIGITS,
                           stable_hash(0, name));
}

/* The name of the child that cut_stem() turns into `stem`, or NULL. */
static char *uncut_stem(Search *search, const char *stem) {
    const char *mark = strrchr(stem, '~');
    if (search->has_failed || !mark || strlen(mark) != 1 + HASH_DIGITS ||
        mark - stem < KEPT_OF_LONG_NAME - MOST_CONTINUATION_BYTES)
        return NULL;
    const Children *children = search->space->children;
    g_autofree char *start = g_strndup(stem, (size_t)(mark - stem));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    search->has_failed =
        !children->ops->names_starting(search->job, children, start, names, search->error);
    uint64_t hash = g_ascii_strtoull(mark + 1, NULL, 16);
    for (unsigned i = 0; i < names->len; i++)
        if (strlen(names->pdata[i]) > KEPT_OF_LONG_NAME && stable_hash(0, names->pdata[i]) == hash)
            return g_ptr_array_steal_index(names, i);
    return NULL;
}

/* NULL if the name does not have the view's suffix. */
static char *stem_of(const char *name, ViewKind view) {
    const char *suffix = view_of(view)->suffix;
    return g_str_has_suffix(name, suffix) ? g_strndup(name, strlen(name) - strlen(suffix)) : NULL;
}

/* NULL if the stem does not end with a mark like `~1`. */
static char *without_mark(const char *stem) {
    const char *mark = strrchr(stem, '~');
    bool is_marked = mark && mark[1] && strspn(mark + 1, "0123456789") == strlen(mark + 1);
    return is_marked ? g_strndup(stem, (size_t)(mark - stem)) : NULL;
}

static Rank rank_of_child(Search *search, const char *name, ViewKind view) {
    g_auto(Entry) rival = {0};
    return find_child(search, name, &rival) && entry_has_view(&rival, view) ? rank_of(&rival, view)
                                                                            : RANK_NONE;
}

/* Whether an entry of a better rank has the name as its first choice. A child that
 * is really called `%2E` also beats one of the same rank that is only shown so. */
static bool is_taken(Search *search, const char *name, Rank rank, bool is_escaped) {
    Rank rank_against_real = MIN(rank + is_escaped, RANK_NONE);
    for (ViewKind view = 0; view < VIEW_KIND_COUNT; view++) {
        bool could_win = view == VIEW_BARE || rank_against_real > RANK_SUFFIXED;
        g_autofree char *stem = could_win ? stem_of(name, view) : NULL;
        Entry synthetic;
        if (stem && ((rank > RANK_SYNTHETIC && find_synthetic(search, stem, view, &synthetic) &&
                      rank_of(&synthetic, view) < rank) ||
                     rank_of_child(search, stem, view) < rank_against_real ||
                     rank_of_child(search, unescaped(stem), view) < rank))
            return true;
    }
    return false;
}

static char *first_free_name(Search *search, const Entry *entry, ViewKind view) {
    const char *stem = escaped(entry_stem(entry));
    bool is_escaped = stem != entry_stem(entry);
    const char *suffix = view_of(view)->suffix;
    Rank rank = rank_of(entry, view);
    for (unsigned turn = 0;; turn++) {
        char mark[16] = "";
        if (turn > 0)
            g_snprintf(mark, sizeof mark, "~%u", turn);
        bool fits = strlen(stem) + strlen(mark) + strlen(suffix) <= NAME_MAX;
        g_autofree char *cut = fits ? NULL : cut_stem(stem);
        g_autofree char *name = g_strconcat(fits ? stem : cut, mark, suffix, NULL);
        bool is_first_choice = fits && turn == 0;
        bool always_wins = is_first_choice && rank == RANK_DIRECTORY && !is_escaped;
        if (always_wins || search->has_failed ||
            !is_taken(search, name, is_first_choice ? rank : RANK_NONE, is_escaped))
            return g_steal_pointer(&name);
    }
}

char *name_of_entry(Job *job, const Namespace *space, const Entry *entry, Error *error) {
    Search search = {.job = job, .space = space, .error = error};
    g_autofree char *name = first_free_name(&search, entry, entry->view);
    return search.has_failed ? NULL : g_steal_pointer(&name);
}

/* What a name is taken to be. A loose match lets a dataset answer to the stem that it has in any
 * view, so that whoever sees `x~1.csv` can also open `x~1.raw`. */
typedef struct {
    const char *stem;
    ViewKind view;
    bool is_loose;
} Guess;

static bool has_stem(Search *search, const Entry *entry, ViewKind view, const char *stem) {
    g_autofree char *name = first_free_name(search, entry, view);
    g_autofree char *wanted = g_strconcat(stem, view_of(view)->suffix, NULL);
    return strcmp(name, wanted) == 0;
}

static bool answers_to(Search *search, const Entry *entry, const Guess *guess) {
    /* A directory has no other stem, and takes no steps. */
    if (guess->is_loose && entry_is_directory(entry, guess->view))
        return false;
    if (!guess->is_loose || entry->kind == ENTRY_SYNTHETIC ||
        rank_of(entry, guess->view) == RANK_GROUP_AS_FILE)
        return has_stem(search, entry, guess->view, guess->stem);
    if (!entry_is_dataset(entry))
        return false;
    for (ViewKind view = 0; view < VIEW_KIND_COUNT; view++)
        if (has_stem(search, entry, view, guess->stem))
            return true;
    return false;
}

static bool match_child(Search *search, const char *name, const Guess *guess, Entry *entry) {
    if (find_child(search, name, entry) && entry_has_view(entry, guess->view) &&
        answers_to(search, entry, guess))
        return true;
    entry_clear(entry);
    return false;
}

/* Tries each child that an unmarked stem could stand for, and then the synthetic names. */
static bool match_unmarked(Search *search, const char *stem, const Guess *guess, Entry *entry) {
    if (match_child(search, stem, guess, entry) ||
        match_child(search, unescaped(stem), guess, entry))
        return true;
    g_autofree char *long_name = uncut_stem(search, stem);
    return match_child(search, long_name, guess, entry) ||
           (find_synthetic(search, stem, guess->view, entry) && answers_to(search, entry, guess));
}

static bool match_stem(Search *search, const Guess *guess, Entry *entry) {
    g_autofree char *unmarked = without_mark(guess->stem);
    bool found = match_unmarked(search, guess->stem, guess, entry) ||
                 (unmarked && match_unmarked(search, unmarked, guess, entry));
    entry->view = guess->view;
    return found;
}

/* The longest real name wins, as one may itself hold an `@`. */
static bool match_selection(Search *search, const char *stem, ViewKind view, Entry *entry) {
    for (size_t at = strlen(stem); at-- > 1;) {
        g_autofree char *start = stem[at] == '@' ? g_strndup(stem, at) : NULL;
        if (start && match_stem(search, &(Guess){start, view, .is_loose = true}, entry)) {
            entry->steps = g_strdup(stem + at + 1);
            return true;
        }
    }
    return false;
}

static bool match_name(Search *search, const char *name, Entry *entry) {
    enum { EXACTLY, LOOSELY, AS_SELECTION };
    for (int way = EXACTLY; way <= AS_SELECTION; way++)
        for (unsigned turn = 1; turn <= VIEW_KIND_COUNT; turn++) {
            ViewKind view =
                (VIEW_BARE + turn) % VIEW_KIND_COUNT; /* It fits any name, so it comes last. */
            g_autofree char *stem = stem_of(name, view);
            if (stem && (way == AS_SELECTION
                             ? match_selection(search, stem, view, entry)
                             : match_stem(search, &(Guess){stem, view, way == LOOSELY}, entry)))
                return !search->has_failed;
        }
    return false;
}

bool entry_of_name(Job *job, const Namespace *space, const char *name, Entry *entry, Error *error) {
    Search search = {.job = job, .space = space, .error = error};
    if (match_name(&search, name, entry))
        return true;
    entry_clear(entry);
    return !search.has_failed &&
           fail(error, ENOENT,
                "there is no such name; .contents.csv lists all that a directory holds");
}
