#include "content.h"
#include "h5mount/cache.h"
#include "h5mount/labels.h"
#include "h5mount/settings.h"

#include <string.h>

#define REMEMBERED_BYTES (64 * KIB)

/* What a view is made from: a table, the values with their axes, the same masked and scaled because
 * it computes with them, or the values as stored. */
typedef enum { TAKES_ROWS, TAKES_VALUES, TAKES_COMPUTED, TAKES_STORED } Input;

static const struct {
    const char *name, *suffix;
    Opener *open;
    Input takes;
} views[VIEW_COUNT] = {
    [VIEW_CSV] = {"csv", ".csv", csv_open, TAKES_ROWS},
    [VIEW_RAW] = {"raw", ".raw", raw_open, TAKES_STORED},
    [VIEW_TSV] = {"tsv", ".tsv", tsv_open, TAKES_ROWS},
    [VIEW_NPY] = {"npy", ".npy", npy_open, TAKES_VALUES},
    [VIEW_META] = {"meta", ".meta.json", NULL, TAKES_VALUES},
    [VIEW_BARE] = {"bare", "", raw_open, TAKES_STORED},
    [VIEW_TXT] = {"txt", ".txt", txt_open, TAKES_ROWS},
    [VIEW_PNG] = {"png", ".png", png_open, TAKES_COMPUTED},
    [VIEW_SVG] = {"svg", ".svg", svg_open, TAKES_COMPUTED},
    [VIEW_PARQUET] = {"parquet", ".parquet", parquet_open, TAKES_ROWS},
};

const char *view_name(ViewKind view) {
    return views[view].name;
}

const char *view_suffix(ViewKind view) {
    return views[view].suffix;
}

bool view_suits(ViewKind view, ObjectKind kind) {
    return view == VIEW_META ||
           (kind == OBJECT_GROUP ? views[view].takes != TAKES_STORED : kind != OBJECT_DATATYPE);
}

static Array *open_rows(Job *job, const Subject *subject, const char *steps, SourceSet *sources,
                        Error *error) {
    g_autoptr(Array) array = steps_apply(job, subject, steps, sources, error);
    g_autoptr(Array) rows = array ? array_as_rows(job, array, error) : NULL;
    bool needs_title = rows && settings.header && rows->type->class != TYPE_COMPOUND;
    return needs_title ? array_with_title(rows, subject->name) : g_steal_pointer(&rows);
}

static Array *open_array(Job *job, const Subject *subject, ViewKind view, const char *steps,
                         SourceSet *sources, Error *error) {
    /* The bare view has no suffix, so it would take that of a later view for part of a label. */
    if (view == VIEW_BARE && steps_name_axis(steps))
        return fail_null(error, ENOENT, "a choice by label needs a suffix, such as .csv");
    if (views[view].takes == TAKES_ROWS)
        return open_rows(job, subject, steps, sources, error);
    g_autoptr(Array) array =
        (views[view].takes == TAKES_STORED     ? steps_apply_to_stored
         : views[view].takes == TAKES_COMPUTED ? steps_apply_to_compute
                                               : steps_apply)(job, subject, steps, sources, error);
    if (array && (view == VIEW_RAW || view == VIEW_BARE || view == VIEW_META ? array->is_text_only
                                                                             : array->is_labelled))
        return fail_null(error, ENOENT, "with these steps there is no %s view", views[view].name);
    return g_steal_pointer(&array);
}

/* `shape` gets that of the array, which under a SWMR writer the files' versions do not settle. */
static Content *open_view(Job *job, const Subject *subject, ViewKind view, const char *steps,
                          SourceSet *sources, Key *shape, Error *error) {
    const Object *object = subject->object;
    if (view == VIEW_META && !steps)
        return meta_open(job, object, NULL, sources, error);
    if (!view_suits(view, subject->kind) ||
        (view == VIEW_META && object->description.kind == OBJECT_GROUP))
        return fail_null(error, ENOENT, "it has no %s view", views[view].name);
    g_autoptr(Array) array = open_array(job, subject, view, steps, sources, error);
    if (!array)
        return NULL;
    if (array->is_logarithmic && view != VIEW_PNG && view != VIEW_SVG)
        return fail_null(error, ENOENT, "@log is for the png and svg views");
    *shape = key_with_bytes(*shape, array->shape.dims, array->shape.rank * sizeof(uint64_t));
    Content *content = view == VIEW_META
                           ? meta_open(job, object, array, sources, error)
                           : views[view].open(&(Opening){job, subject, array, sources}, error);
    if (content) {
        content->shared.bytes += array->shared.bytes;
        content->is_resident =
            view != VIEW_META && (array->is_resident || shape_elements(&array->shape) == 0);
    }
    return content;
}

/* Hard links share one content, unless their own names show in its bytes. */
static const char *shown_name(const Subject *subject, ViewKind view, const char *steps) {
    bool shows = subject->convention || view == VIEW_SVG || view == VIEW_PARQUET ||
                 (settings.header && views[view].takes == TAKES_ROWS) || steps_show_name(steps);
    return shows && subject->name && !subject->is_table ? subject->name : "";
}

static Content *make_content(Job *job, const Subject *subject, ViewKind view, const char *steps,
                             Error *error) {
    const Object *object = subject->object;
    g_auto(SourceSet) sources = {.caller = job->caller};
    const char *own_name = shown_name(subject, view, steps);
    Key details =
        key_with_number(key_with_text(key_with_text((Key){0}, own_name), steps ? steps : ""), view);
    source_set_add(&sources, object->file);
    Content *content = source_set_check(&sources, error)
                           ? open_view(job, subject, view, steps, &sources, &details, error)
                           : NULL;
    if (!source_set_check(&sources, error))
        g_clear_pointer(&content, shared_unref);
    if (!content && (error->code == ENOENT || error->cause == CAUSE_TRANSIENT))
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
    content->number =
        subject->convention
            ? stable_hash(subject->number, subject->is_table ? "table" : subject->convention)
            : subject->number;
    if (*own_name)
        content->number = stable_hash(content->number, own_name);
    g_autofree char *name = g_strdup_printf("%s\n%" G_GUINT64_FORMAT " %d %d %s %s",
                                            subject->file->path, content->number, subject->kind,
                                            settings.header, views[view].name, steps ? steps : "");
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
Content *content_open(Job *job, const Subject *named, ViewKind view, const char *steps,
                      Error *error) {
    static Cache cache = CACHE_INIT_AS("large contents", CACHE_COSTLY);
    g_autoptr(Subject) subject =
        view == VIEW_META && !steps ? shared_ref(named) : steps_subject(job, named, steps, error);
    if (!subject)
        return NULL;
    Key key = key_with_number(key_with_text(subject->key, steps ? steps : ""), view);
    key = key_with_text(key, shown_name(subject, view, steps));
    g_autoptr(Remembered) known = cache_peek(&cache, key);
    if (known && source_bundle_holds(known->sources)) {
        g_auto(SourceSet) sources = {.caller = job->caller};
        source_set_add_bundle(&sources, known->sources);
        return source_set_check(&sources, error) ? shared_ref(known->content) : NULL;
    }
    Content *content = make_content(job, subject, view, steps, error);
    if (!content || (content->shared.bytes < REMEMBERED_BYTES && !subject->convention) ||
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
