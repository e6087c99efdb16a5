/* Opens a view of a subject, gives the result its identity, and remembers it if that took long. */
#include "content.h"
#include "h5mount/cache.h"
#include "h5mount/host.h"
#include "h5mount/settings.h"

#include <string.h>

#define REMEMBERED_BYTES (64 * KIB)
#define REMEMBERED_MICROSECONDS 20000

static bool check_view(const View *view, const Schema *schema, Error *error) {
    if ((schema->is_logarithmic || schema->wants_grey) && !view->draws)
        return fail(error, ENOENT, "@%s is for pictures", schema->wants_grey ? "gray" : "log");
    if (schema->has_range && !view->draws)
        return fail(error, ENOENT, "@range is for pictures, or for a @hist after it");
    if (schema->has_range && schema->is_logarithmic && schema->range[0] <= 0)
        return fail(error, ENOENT, "with @log, @range must start above 0");
    if (schema->is_derived && (view->form == FORM_STORED || view->describes))
        return fail(error, ENOENT, "with these steps there is no %s view", view->name);
    return !schema->shows_indices || view->shows_indices ||
           fail(error, ENOENT, "@index has no %s view; use @long", view->name);
}

static bool select_for(Job *job, const View *view, const Subject *subject, const char *steps,
                       SourceSet *sources, Selection *selection, Error *error) {
    if (!view_suits(view, subject->kind) || (view->describes && subject_is_spread(subject)))
        return fail(error, ENOENT, "it has no %s view", view->name);
    /* Without a suffix of its own, it would take a mistyped one for part of a label. */
    if (!*view->suffix && steps_name_axis(steps))
        return fail(error, ENOENT, "a choice by label needs a suffix, such as .csv");
    if (!steps_select(job, subject, steps, view->form, !view->takes_rows, sources, selection,
                      error))
        return false;
    g_autofree char *first_name = g_steal_pointer(&selection->schema.title);
    if (view->draws)
        selection->schema.title =
            g_strconcat(first_name ?: selection->schema.name, steps ? "@" : "", steps, NULL);
    selection->schema.has_header |= job->mount->settings->header;
    return check_view(view, &selection->schema, error) &&
           (view->takes_rows ? selection_as_rows : selection_as_box)(job, selection, error) &&
           (view->takes_sieve || selection_count(job, selection, error));
}

/* What any other subject omits is columns. */
static LeftOut members_left_out(const Subject *subject, const char *omitted) {
    bool has_members = subject->is_join || (subject->parent && subject_is_host(subject->parent));
    g_auto(GStrv) names = g_strsplit(has_members && omitted ? omitted : "", "\n", -1);
    LeftOut left_out = {0};
    for (char **name = names; *name; name++) {
        const char *reason = name_left_out(*name);
        left_out.reason = reason ?: left_out.reason;
        ++*(reason ? &left_out.by_name : &left_out.others);
    }
    return left_out;
}

/* `shape` gets that of the array, which under a SWMR writer the files' versions do not settle. */
static Content *open_view(Job *job, const Subject *subject, const View *view, const char *steps,
                          SourceSet *sources, Key *shape, Error *error) {
    g_auto(Selection) selection = {0};
    if ((steps || !view->describes) &&
        !select_for(job, view, subject, steps, sources, &selection, error))
        return NULL;
    const Array *array = selection.array;
    Content *content = view->open(
        &(Opening){job, subject, &selection.schema, array, selection.sieve, sources}, error);
    if (content && selection.is_outline && !postpone(error))
        g_clear_pointer(&content, shared_unref);
    if (content && array) {
        *shape = key_with_bytes(*shape, array->shape.dims, array->shape.rank * sizeof(uint64_t));
        content->shared.bytes += array->shared.bytes;
        content->left_out = members_left_out(subject, selection.schema.omitted);
        content->is_resident =
            !view->describes && (array->is_resident || shape_elements(&array->shape) == 0);
    }
    return content;
}

/* Hard links share one content, unless their own names show in its bytes. */
static const char *shown_name(const Subject *subject, const View *view, const char *steps) {
    bool shows = subject->convention || view->shows_name ||
                 (subject->file->mount->settings->header && view->takes_rows) ||
                 steps_show_name(steps);
    return shows && subject->name && !subject->is_table ? subject->name : "";
}

static uint64_t number_of(const Subject *subject, const char *own_name) {
    uint64_t number =
        subject->convention
            ? stable_hash(subject->number, subject->is_table ? "table" : subject->convention)
            : subject->number;
    return *own_name ? stable_hash(number, own_name) : number;
}

static Subject *subject_shown(Job *job, const Subject *named, const View *view, const char *steps,
                              Error *error) {
    return view->describes && !steps ? shared_ref(named)
                                     : steps_subject(job, named, steps, view->form, error);
}

uint64_t content_number(Job *job, const Subject *named, ViewKind kind, const char *steps) {
    g_autoptr(Subject) shown = subject_shown(job, named, view_of(kind), steps, &(Error){0});
    const Subject *subject = shown ? shown : named;
    return number_of(subject, shown_name(subject, view_of(kind), steps));
}

static Content *make_content(Job *job, const Subject *subject, const View *view, const char *steps,
                             Error *error) {
    g_auto(SourceSet) sources = {.caller = job->caller};
    const char *own_name = shown_name(subject, view, steps);
    Key details = key_with_text(
        key_with_text(key_with_text((Key){0}, own_name), steps ? steps : ""), view->name);
    source_set_add(&sources, subject->file);
    Content *content = source_set_check(&sources, error)
                           ? open_view(job, subject, view, steps, &sources, &details, error)
                           : NULL;
    if (!source_set_check(&sources, error))
        g_clear_pointer(&content, shared_unref);
    if (!content && (error->code == ENOENT || is_transient(error)))
        return NULL;
    if (!content) {
        content = content_new(sizeof *content, content_clear, NULL);
        content->kind = CONTENT_FAULTY;
        content->fault = g_strdup(error->text);
        content->size = UNREADABLE_SIZE;
        details = key_with_text(details, content->fault);
    }
    content->data = key_with_key(subject->key, source_set_finish(&sources));
    content->id = key_with_key(content->data, details);
    /* What is too large for this view is no fault of the data, which others may show. */
    if (content->fault && error->cause == CAUSE_TOO_LARGE)
        content->data = content->id;
    g_autofree char *name = g_strdup_printf(
        "%s\n%" G_GUINT64_FORMAT " %d %d %s %s", subject->file->path, number_of(subject, own_name),
        subject->kind, job->mount->settings->header, view->name, steps ? steps : "");
    content->lasting_id = lasting_key(name, strlen(name));
    content->size = MIN(content->size, INT64_MAX);
    content->mtime = source_set_mtime(&sources);
    content->shared.bytes += sources.files->len * sizeof(void *);
    content->sources = sources;
    content->sources.caller = NULL;
    sources = (SourceSet){0};
    return content;
}

typedef struct {
    Shared shared;
    Content *content;
    SourceBundle *sources;
} Remembered;
DEFINE_SHARED(Remembered)

static void remembered_clear(void *self) {
    shared_unref(((Remembered *)self)->content);
    shared_unref(((Remembered *)self)->sources);
}

/* A content that is large in memory, like a table of many columns, also took long to put together,
 * and so did one that a convention made. It is remembered, because every `stat` asks for it again.
 */
Content *content_open(Job *job, const Subject *named, ViewKind kind, const char *steps,
                      Error *error) {
    static Cache cache = CACHE_INIT_AS("large contents", CACHE_COSTLY);
    const View *view = view_of(kind);
    g_autoptr(Subject) subject = subject_shown(job, named, view, steps, error);
    if (!subject)
        return NULL;
    Key key = key_with_number(key_with_text(subject->key, steps ? steps : ""), kind);
    key = key_with_text(key, shown_name(subject, view, steps));
    g_autoptr(Remembered) known = cache_peek(&cache, key);
    if (known && source_bundle_holds(known->sources)) {
        g_auto(SourceSet) sources = {.caller = job->caller};
        source_set_add_bundle(&sources, known->sources);
        return source_set_check(&sources, error) ? shared_ref(known->content) : NULL;
    }
    int64_t began_at = g_get_monotonic_time();
    Content *content = make_content(job, subject, view, steps, error);
    bool took_long = subject->convention ||
                     (steps && g_get_monotonic_time() - began_at > REMEMBERED_MICROSECONDS &&
                      content && !content->fault);
    if (!content || (content->shared.bytes < REMEMBERED_BYTES && !took_long) ||
        source_set_is_growing(&content->sources))
        return content;
    g_auto(SourceSet) sources = {0};
    source_set_add_all(&sources, &content->sources);
    g_autoptr(Remembered) fresh = shared_new(sizeof *fresh, remembered_clear);
    fresh->sources = source_bundle_new(&sources);
    fresh->content = shared_ref(content);
    /* Its memory is counted here, and not again by each node that shows it. */
    fresh->shared.bytes += content->shared.bytes;
    content->shared.bytes = MIN(content->shared.bytes, REMEMBERED_BYTES);
    cache_put(&cache, key, fresh);
    return content;
}
