/* What would work in the place of a name that does not, and how a name that is begun may go on. A
 * lookup scans nothing, so this is worked out only for one who asks. */
#include "elsewhere.h"
#include "h5mount/host.h"
#include "h5mount/spelling.h"
#include "h5mount/zarr.h"
#include "names/trial.h"
#include "nodes/host_node.h"
#include "nodes/origin.h"
#include "nodes/status.h"

static Children *children_of(Job *job, Node *directory, const Caller *caller) {
    Error ignored;
    bool has_subject = directory->ops->subject || directory->ops == &host_node_ops;
    g_autoptr(Subject) subject = has_subject ? directory_subject(job, directory, &ignored) : NULL;
    return subject && caller_may_read(caller, subject->file->path, &ignored)
               ? subject_open_children(job, subject, CHILDREN_BY_NAME, &ignored)
               : NULL;
}

/* Where the suffix of a view starts, or else the end of the name. */
static const char *suffix_in(const char *name) {
    for (ViewKind view = 0; view < VIEW_KIND_COUNT; view++)
        if (view != VIEW_BARE && g_str_has_suffix(name, view_of(view)->suffix))
            return name + strlen(name) - strlen(view_of(view)->suffix);
    return name + strlen(name);
}

static bool advise_on_suffix(Job *job, const Children *children, const char *name, Error *error) {
    const char *dot = strrchr(name, '.');
    if (*suffix_in(name) || !dot || !g_ascii_isalpha(dot[1]) || strpbrk(dot, "@=,<>") ||
        strcmp(dot, ZARR_SUFFIX) == 0)
        return false;
    g_autofree char *stem = g_strndup(name, (size_t)(dot - name));
    g_autofree char *as_csv = g_strconcat(stem, view_of(VIEW_CSV)->suffix, NULL);
    if (!name_opens(job, children, as_csv))
        return false;
    Spelling spelling = {.typed = dot};
    g_autoptr(GString) list = g_string_new("");
    for (ViewKind view = 0; view < VIEW_KIND_COUNT; view++)
        if (view != VIEW_BARE) {
            g_string_append_printf(list, " %s", view_of(view)->suffix);
            spelling_consider(&spelling, view_of(view)->suffix);
        }
    g_string_append(list, " " ZARR_SUFFIX);
    spelling_consider(&spelling, ZARR_SUFFIX);
    error_set(error, CAUSE_OTHER, ENOENT, "%s is not a view; the views are%s", dot, list->str);
    spelling_suggest(&spelling, stem, "", error);
    return true;
}

/* A group takes steps only in a view, so a name without a suffix is also tried as CSV. */
static bool parse_name(Job *job, const Children *children, const char *name, Entry *entry) {
    const Namespace space = {children, synthetic_names};
    g_autofree char *as_csv = g_strconcat(name, view_of(VIEW_CSV)->suffix, NULL);
    return entry_of_name(job, &space, name, entry, &(Error){0}) ||
           (!*suffix_in(name) && entry_of_name(job, &space, as_csv, entry, &(Error){0}));
}

static void advise_on_stem(Job *job, const Children *children, const char *name, Error *error) {
    g_auto(Entry) entry = {0};
    if (parse_name(job, children, name, &entry)) {
        if (entry.steps && !advise_other_tools(name, entry.steps, error))
            steps_advise(entry.steps, error);
        return;
    }
    const char *rest = strchr(name + 1, '@') ? strchr(name + 1, '@') : suffix_in(name);
    g_autofree char *stem = g_strndup(name, (size_t)(rest - name));
    Spelling spelling = {.typed = stem};
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    children->ops->names_starting(job, children, "", names, &(Error){0});
    for (unsigned i = 0; i < names->len; i++)
        spelling_consider(&spelling, names->pdata[i]);
    for (const SyntheticName *row = synthetic_names; row->stem; row++)
        if (row->is_on_host || !subject_is_host(children->parent))
            spelling_consider(&spelling, row->stem);
    spelling_suggest(&spelling, "", rest, error);
}

static void advise_on_host(const Node *directory, const char *name, const Caller *caller,
                           Error *error) {
    g_autoptr(GPtrArray) names = read_names(directory->path, &(Error){0});
    Spelling spelling = {.typed = name};
    for (unsigned i = 0; names && i < names->len; i++) {
        const char *own = names->pdata[i];
        if (strcmp(own, name) == 0)
            return; /* It is there, and the lookup has said why it is left out. */
        Spelling nearer = spelling;
        spelling_consider(&nearer, own);
        g_autofree char *path = g_build_filename(directory->path, own, NULL);
        if (strcmp(nearer.nearest, spelling.nearest) != 0 && path_permits(path, caller))
            spelling = nearer;
    }
    for (const SyntheticName *row = synthetic_names; row->stem; row++) {
        g_autofree char *own =
            g_strconcat(row->stem, row->is_directory ? "" : view_of(VIEW_CSV)->suffix, NULL);
        if (row->is_on_host)
            spelling_consider(&spelling, own);
    }
    bool is_selection = *suffix_in(name) || strchr(name + 1, '@');
    error_set(error, CAUSE_OTHER, ENOENT, "the source directory has no such name; %s",
              g_str_has_suffix(name, ZARR_SUFFIX)
                  ? "the Zarr store of a file is FILE/.zarr, and that of a directory @all/.zarr"
              : is_selection ? "views and steps are for the datasets inside an HDF5 file, which "
                               ".contents.csv lists"
                             : ".contents.csv lists all that it holds");
    spelling_suggest(&spelling, "", "", error);
}

void node_advise(Job *job, Node *directory, const char *name, const Caller *caller, Error *error) {
    g_autoptr(Children) children =
        error->code == ENOENT && *name ? children_of(job, directory, caller) : NULL;
    if (!children || advise_on_suffix(job, children, name, error))
        return;
    if (directory->ops == &host_node_ops && !name_may_be_synthetic(name))
        advise_on_host(directory, name, caller, error);
    else
        advise_on_stem(job, children, name, error);
}

static bool resembles_view(const char *suffix) {
    static const char *const of_other_tools[] = {".json", ".xlsx", ".arrow", ".feather", NULL};
    Spelling spelling = {.typed = suffix};
    for (ViewKind view = 0; view < VIEW_KIND_COUNT; view++)
        spelling_consider(&spelling, view_of(view)->suffix);
    return *spelling.nearest || g_strv_contains(of_other_tools, suffix);
}

/* These refuse a name that is not there, so one that they take is no slip. */
static bool checks_its_names(const char *step) {
    return g_str_has_prefix(step, "@fields=") || g_str_has_prefix(step, "@with=") ||
           g_str_has_prefix(step, "@file=");
}

bool node_implies_csv(Job *job, Node *directory, const char *name, const Caller *caller,
                      Error *error) {
    g_autoptr(Children) children = children_of(job, directory, caller);
    g_auto(Entry) entry = {0};
    bool is_parsed = children && parse_name(job, children, name, &entry);
    if (*suffix_in(name) &&
        (is_parsed ? entry.view != VIEW_BARE : node_is_part_of_date(directory))) {
        g_autofree char *cause = g_strdup(error->text);
        return fail(error, error->code, "%s; or, if %s is not meant as the view, write %s.csv",
                    cause, suffix_in(name), name);
    }
    const char *dot = strrchr(name, '.');
    const char *last = strrchr(name, '@');
    if (!entry.steps || !dot || dot < last || checks_its_names(last) || !resembles_view(dot))
        return true;
    g_autofree char *shorter = g_strdup_printf("%.*s.csv", (int)(dot - name), name);
    return !name_opens(job, children, shorter) ||
           fail(error, ENOENT,
                "%s is not a view, and may be the end of a label; write %s or %s.csv", dot, shorter,
                name);
}

static void offer_views(Job *job, const Children *children, const char *typed, GPtrArray *offers) {
    const char *last = strrchr(typed, '@');
    bool may_go_on = false;
    for (unsigned i = 0; i < offers->len; i++)
        may_go_on |= strcmp(offers->pdata[i], typed) != 0;
    const char *end = typed + strlen(typed);
    for (const char *cut = last + 2; cut <= end; cut++)
        for (ViewKind view = 0; view < VIEW_KIND_COUNT; view++) {
            const char *suffix = view_of(view)->suffix;
            if (view == VIEW_BARE || !g_str_has_prefix(suffix, cut) ||
                (cut == end && (may_go_on || strchr(".=,", end[-1]))))
                continue;
            g_autofree char *name = g_strdup_printf("%.*s%s", (int)(cut - typed), typed, suffix);
            if (name_opens(job, children, name))
                g_ptr_array_add(offers, g_steal_pointer(&name));
        }
}

GPtrArray *node_offers(Job *job, Node *directory, const char *typed, const Caller *caller) {
    GPtrArray *offers = g_ptr_array_new_with_free_func(g_free);
    const char *last = strrchr(typed, '@');
    g_autoptr(Children) children =
        last && last > typed ? children_of(job, directory, caller) : NULL;
    if (!children)
        return offers;
    g_autofree char *settled =
        g_strdup_printf("%.*s%s", (int)(last - typed), typed, view_of(VIEW_CSV)->suffix);
    g_auto(Entry) entry = {0};
    if (!entry_of_name(job, &(Namespace){children, synthetic_names}, settled, &entry, &(Error){0}))
        return offers;
    g_autoptr(Subject) subject = entry_subject(job, &entry, children->parent);
    Job hurried = *job;
    hurried.allowance = &(uint64_t){LOOKUP_ALLOWANCE_BYTES};
    steps_offer(&hurried, subject, entry.steps, typed, offers);
    offer_views(job, children, typed, offers);
    return offers;
}
