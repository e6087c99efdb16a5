#include "names.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define KEPT_OF_LONG_NAME 200
#define HASH_DIGITS 16
#define TABLE_STEM ".table"

void entry_clear(Entry *entry) {
    shared_unref(entry->object);
    g_free(entry->steps);
    *entry = (Entry){0};
}

bool entry_of_link(Job *job, const Listing *listing, const Link *link, Entry *entry, Error *error) {
    *entry = (Entry){link, link_follow(job, listing, link, NULL, error), VIEW_BARE, NULL};
    /* The root of a file that cannot be opened is no object at all. */
    if (entry->object && entry->object->description.address == ROOT_ADDRESS &&
        !object_check(entry->object, error))
        g_clear_pointer(&entry->object, shared_unref);
    return entry->object || error->cause != CAUSE_TRANSIENT;
}

static bool entry_is(const Entry *entry, ObjectKind kind) {
    return entry->object && entry->object->description.kind == kind;
}

bool entry_is_dataset(const Entry *entry) {
    return entry_is(entry, OBJECT_DATASET) || entry_is(entry, OBJECT_UNKNOWN);
}

bool entry_has_view(const Entry *entry, ViewKind view) {
    if (!entry->link)
        return view_suits(view, OBJECT_GROUP);
    if (!entry->object || entry_is(entry, OBJECT_GROUP))
        return view == VIEW_BARE;
    return view_suits(view, entry->object->description.kind);
}

static Rank rank_of(const Entry *entry) {
    if (!entry->link)
        return RANK_SPECIAL;
    if (entry->view != VIEW_BARE)
        return RANK_SUFFIXED;
    return entry_is(entry, OBJECT_GROUP) ? RANK_GROUP : RANK_BARE;
}

static const char *escaped(const char *name) {
    return strcmp(name, ".") == 0 ? "%2E" : strcmp(name, "..") == 0 ? "%2E%2E" : name;
}

static const char *unescaped(const char *stem) {
    return strcmp(stem, "%2E") == 0 ? "." : strcmp(stem, "%2E%2E") == 0 ? ".." : NULL;
}

static const char *own_stem(ViewKind view) {
    return view == VIEW_META ? "" : TABLE_STEM;
}

static char *cut_stem(const char *name) {
    int kept = KEPT_OF_LONG_NAME;
    for (int backed = 0; backed < 3 && (name[kept] & 0xc0) == 0x80; backed++)
        kept--; /* not in the middle of a UTF-8 character */
    return g_strdup_printf("%.*s~%0*" G_GINT64_MODIFIER "x", kept, name, HASH_DIGITS,
                           stable_hash(0, name));
}

/* NULL if the name does not have the view's suffix. */
static char *stem_of(const char *name, ViewKind view) {
    const char *suffix = view_suffix(view);
    return g_str_has_suffix(name, suffix) ? g_strndup(name, strlen(name) - strlen(suffix)) : NULL;
}

typedef struct {
    const Listing *listing;
    Error *error;
    bool failed;
} Search;

static bool start_entry(Job *job, Search *search, const Link *link, Entry *entry) {
    Error error;
    if (entry_of_link(job, search->listing, link, entry, &error))
        return true;
    *search->error = error;
    search->failed = true;
    return false;
}

static Rank rank_of_claim(Job *job, Search *search, const char *link_name, ViewKind view) {
    const Link *link = link_name ? listing_find(search->listing, link_name) : NULL;
    g_auto(Entry) rival = {0};
    if (!link || !start_entry(job, search, link, &rival) || !entry_has_view(&rival, view))
        return RANK_NONE;
    rival.view = view;
    return rank_of(&rival);
}

/* Whether an entry of a better rank has this as its first choice. A link that is really called
 * `%2E` also beats one that is only shown so, at the same rank. */
static bool is_taken(Job *job, Search *search, const char *name, Rank rank, bool is_escaped) {
    for (ViewKind view = 0; view < VIEW_COUNT; view++) {
        if (view != VIEW_BARE && rank + is_escaped <= RANK_SUFFIXED)
            continue;
        g_autofree char *stem = stem_of(name, view);
        if (!stem)
            continue;
        bool is_own = entry_has_view(&(Entry){0}, view) && strcmp(stem, own_stem(view)) == 0;
        if ((is_own && rank > RANK_SPECIAL) ||
            rank_of_claim(job, search, stem, view) < MIN(rank + is_escaped, RANK_NONE) ||
            rank_of_claim(job, search, unescaped(stem), view) < rank)
            return true;
    }
    return false;
}

static char *name_of(Job *job, Search *search, const Entry *entry) {
    const char *given = entry->link ? entry->link->name : own_stem(entry->view);
    const char *stem = escaped(given);
    const char *suffix = view_suffix(entry->view);
    Rank rank = rank_of(entry);
    for (unsigned turn = 0;; turn++) {
        char mark[16] = "";
        if (turn > 0)
            g_snprintf(mark, sizeof mark, "~%u", turn);
        bool fits = strlen(stem) + strlen(mark) + strlen(suffix) <= NAME_MAX;
        g_autofree char *cut = fits ? NULL : cut_stem(stem);
        g_autofree char *name = g_strconcat(fits ? stem : cut, mark, suffix, NULL);
        bool is_first_choice = fits && turn == 0;
        if (is_first_choice && rank == RANK_GROUP && stem == given)
            return g_steal_pointer(&name);
        if (!is_taken(job, search, name, is_first_choice ? rank : RANK_NONE, stem != given))
            return g_steal_pointer(&name);
    }
}

char *entry_name(Job *job, const Listing *listing, const Entry *entry, Error *error) {
    Search search = {listing, error, false};
    g_autofree char *name = name_of(job, &search, entry);
    return search.failed ? NULL : g_steal_pointer(&name);
}

static const Link *find_cut(const Listing *listing, const char *stem) {
    const char *mark = strrchr(stem, '~');
    if (!mark || strlen(mark) != 1 + HASH_DIGITS || mark - stem < KEPT_OF_LONG_NAME - 3)
        return NULL;
    g_autofree char *start = g_strndup(stem, (size_t)(mark - stem));
    uint64_t hash = g_ascii_strtoull(mark + 1, NULL, 16);
    const Link *link = NULL;
    for (size_t rank = listing_rank(listing, start);
         (link = listing_by_name(listing, rank)) && g_str_has_prefix(link->name, start); rank++)
        if (strlen(link->name) > KEPT_OF_LONG_NAME && stable_hash(0, link->name) == hash)
            return link;
    return NULL;
}

static char *without_mark(const char *stem) {
    const char *mark = strrchr(stem, '~');
    bool is_marked = mark && mark[1] && strspn(mark + 1, "0123456789") == strlen(mark + 1);
    return is_marked ? g_strndup(stem, (size_t)(mark - stem)) : NULL;
}

/* Whether the entry is called STEM in its view or, if `loosely`, a dataset is in any view. So
 * whoever sees `x~1.csv` can also open `x~1.raw`. */
static bool answers_to(Job *job, Search *search, Entry *entry, const char *stem, bool loosely) {
    if (loosely && entry->link && !entry_is_dataset(entry))
        return false;
    for (Entry other = {entry->link, entry->object, 0, NULL}; other.view < VIEW_COUNT;
         other.view++) {
        if (other.view != entry->view && !(loosely && entry->link))
            continue;
        g_autofree char *name = name_of(job, search, &other);
        g_autofree char *wanted = g_strconcat(stem, view_suffix(other.view), NULL);
        if (strcmp(name, wanted) == 0)
            return true;
    }
    return false;
}

/* Tries each link that `base` could stand for, and then the group itself. */
static bool match_base(Job *job, Search *search, const char *base, const char *stem, ViewKind view,
                       bool loosely, Entry *entry) {
    const Listing *listing = search->listing;
    const Link *links[] = {listing_find(listing, base),
                           unescaped(base) ? listing_find(listing, unescaped(base)) : NULL,
                           find_cut(listing, base)};
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        if (!links[i] || !start_entry(job, search, links[i], entry))
            continue;
        entry->view = view;
        if (entry_has_view(entry, view) && answers_to(job, search, entry, stem, loosely))
            return true;
        entry_clear(entry);
    }
    entry->view = view;
    return entry_has_view(entry, view) && strcmp(base, own_stem(view)) == 0 &&
           answers_to(job, search, entry, stem, loosely);
}

static bool match_stem(Job *job, Search *search, const char *stem, ViewKind view, bool loosely,
                       Entry *entry) {
    g_autofree char *base = without_mark(stem);
    return match_base(job, search, stem, stem, view, loosely, entry) ||
           (base && match_base(job, search, base, stem, view, loosely, entry));
}

/* The longest real name wins, as one may itself hold an `@`. */
static bool match_selection(Job *job, Search *search, const char *stem, ViewKind view,
                            Entry *entry) {
    for (size_t at = strlen(stem); at-- > 1;) {
        g_autofree char *start = stem[at] == '@' ? g_strndup(stem, at) : NULL;
        if (start && match_stem(job, search, start, view, true, entry)) {
            entry->steps = g_strdup(stem + at + 1);
            return true;
        }
    }
    return false;
}

bool entry_of_name(Job *job, const Listing *listing, const char *name, Entry *entry, Error *error) {
    enum { EXACTLY, LOOSELY, AS_SELECTION };
    Search search = {listing, error, false};
    *entry = (Entry){0};
    for (int way = EXACTLY; way <= AS_SELECTION; way++)
        for (ViewKind view = 0; view < VIEW_COUNT; view++) {
            g_autofree char *stem = stem_of(name, view);
            bool found =
                stem &&
                (way == AS_SELECTION ? match_selection(job, &search, stem, view, entry)
                                     : match_stem(job, &search, stem, view, way == LOOSELY, entry));
            if (found || search.failed)
                return !search.failed;
        }
    return fail(error, ENOENT, "no such name");
}
