/* Opens one member of a join, in the form in which it is joined. */
#include "finding.h"
#include "h5mount/cache.h"
#include "h5mount/settings.h"
#include "h5mount/text.h"

/* Its subjects, descriptions and small allocations, which its array does not count. */
#define OPENED_OVERHEAD (8 * KIB)

static Cache opened_members = CACHE_INIT_AS("members of joins", CACHE_CONTENTS);

static void opened_clear(void *self) {
    Opened *opened = self;
    shared_unref(opened->subject);
    selection_clear(&opened->given);
    shared_unref(opened->array);
    g_free(opened->absence);
    g_free(opened->misfit);
    shared_unref(opened->file);
    source_set_clear(&opened->sources);
}

static bool are_not_zero(const void *unused G_GNUC_UNUSED, const Batch *batch,
                         Error *error G_GNUC_UNUSED) {
    const uint8_t *in = batch->in;
    for (size_t i = 0; i < batch->count; i++, in += batch->from->size) {
        uint8_t bits = batch->from->class == TYPE_OPTIONAL;
        for (size_t byte = 0; byte < batch->from->size; byte++)
            bits |= in[byte];
        batch->out[i] = bits && datum_number(datum_resolve(batch->from, in, NULL)) != 0;
    }
    return true;
}

static bool are_all_set(const void *unused G_GNUC_UNUSED, const Batch *batch,
                        Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++)
        batch->out[i] = !memchr(batch->in + i * batch->from->size, 0, batch->from->size);
    return true;
}

static void add_bytes(Labels *labels, Role role, const Array *array, Conversion *conversion) {
    g_autoptr(Type) byte = type_new_number(NUMBER_U8);
    g_autoptr(Array) values = array_convert(array, byte, conversion, NULL);
    Coordinate coordinate = {.name = "", .role = role, .values = values};
    for (unsigned axis = 0; axis < values->shape.rank; axis++)
        coordinate.axes[axis] = (int)axis;
    labels_add(labels, &coordinate);
}

/* A record of all the masks for each value. It has a 1 as well, so that it is never empty. */
static Array *zip_masks(const Array *array, Error *error) {
    g_auto(Values) one = {.type = type_new_number(NUMBER_U8)};
    buffer_put_char(&one.data, 1);
    g_autoptr(Array) set = array_of_values(&one);
    const Coordinate always = {.role = ROLE_MASK, .values = set};
    g_auto(Columns) columns = {0};
    for (unsigned i = 0; i <= coordinate_count(array); i++) {
        const Coordinate *own = i > 0 ? coordinate_at(array, i - 1) : &always;
        g_autoptr(Array) mask =
            own->role == ROLE_MASK ? array_broadcast(own->values, own->axes, &array->shape) : NULL;
        if (mask)
            columns_add(&columns, "mask", mask);
    }
    return columns_join(&columns, &array->shape, error);
}

/* A sparse matrix takes part with its zeros, since the entries of two cannot be listed as one. */
static Array *as_array(const JoinPlan *plan, const Array *array, Error *error) {
    const Labels *given = array->labels;
    bool is_flat = plan->recipe->fit == FIT_FLAT;
    bool merges = plan->remedy.merges_masks;
    if (!is_flat && !merges && !(given && given->sparse))
        return shared_ref(array);
    g_autoptr(Labels) labels = labels_new(value_name_of(array));
    labels->other_names = g_strdup(given ? given->other_names : NULL);
    for (unsigned i = 0; i < coordinate_count(array); i++) {
        Role role = coordinate_at(array, i)->role;
        merges |= is_flat && role == ROLE_MASK;
        if (!is_flat && role != ROLE_PICK && !(merges && role == ROLE_MASK))
            labels_add(labels, coordinate_at(array, i));
    }
    if (given && given->sparse && !is_flat)
        add_bytes(labels, ROLE_GAPS, array, are_not_zero);
    if (merges) {
        g_autoptr(Array) masks = zip_masks(array, error);
        if (!masks)
            return NULL;
        g_autoptr(Array) shaped = is_flat ? array_flatten(masks) : shared_ref(masks);
        add_bytes(labels, ROLE_MASK, shaped, are_all_set);
    }
    g_autoptr(Array) values = is_flat ? array_flatten(array) : shared_ref(array);
    return array_with_labels(values, labels, error);
}

static Array *in_joined_form(Job *job, const JoinPlan *plan, const Selection *given, Error *error) {
    if (!plan->remedy.takes_rows)
        return as_array(plan, given->array, error);
    g_auto(Selection) list = {.array = shared_ref(given->array), .key = given->key};
    if (!selection_list(job, &list, error) || !selection_as_rows(job, &list, error) ||
        !selection_count(job, &list, error))
        return NULL;
    g_autoptr(Array) rows = array_flatten(list.array);
    Array *bare = array_alias(rows);
    g_clear_pointer(&bare->labels, shared_unref);
    return bare;
}

static Opened *open_version(Job *job, const JoinPlan *plan, const HostFile *origin,
                            const SourceFile *file, Error *error) {
    g_autoptr(Opened) opened = shared_new(sizeof *opened, opened_clear);
    g_autoptr(Subject) member = NULL;
    SourceSet *sources = &opened->sources;
    Job own = *job;
    own.heap_limit = 0;
    own.caller = sources->caller = &plan->joined->caller;
    if (!member_find(&own, plan->joined, origin, file, &member, error) ||
        (member && !member_follow(&own, plan->joined, member, sources, &opened->subject, error)))
        return NULL;
    bool is_open = opened->subject && plan->recipe->open(&own, plan->recipe, opened->subject,
                                                         sources, &opened->given, error);
    if (opened->subject && opened->subject->is_join && !is_open && error->code == EIO &&
        !is_transient(error) && !job->mount->settings->missing_is_fill)
        opened->misfit = g_strdup(error->text);
    if (!source_set_check(sources, error) ||
        (opened->subject && !is_open && !opened->misfit && error->code != ENOENT) ||
        (is_open && !(opened->array = in_joined_form(&own, plan, &opened->given, error))))
        return NULL;
    opened->absence = opened->subject && !is_open ? g_strdup(error->text) : NULL;
    sources->caller = NULL;
    opened->file = member ? shared_ref(member->file) : NULL;
    opened->sources_key = source_set_finish(sources);
    opened->shared.bytes += OPENED_OVERHEAD + (is_open ? opened->array->shared.bytes : 0);
    return g_steal_pointer(&opened);
}

static Key key_of(const JoinPlan *plan, const HostFile *origin, Key sources) {
    return key_with_key(
        key_with_text(key_with_key(plan->key, plan->first->sources_key), origin->path), sources);
}

Opened *member_open(Job *job, const JoinPlan *plan, const HostFile *origin, Error *error) {
    return open_version(job, plan, origin, NULL, error);
}

void member_keep(const JoinPlan *plan, const HostFile *origin, Opened *opened) {
    cache_put(&opened_members, key_of(plan, origin, opened->sources_key), opened);
}

typedef struct {
    const JoinPlan *plan;
    const Participant *member;
} Reopening;

static void *open_again(Job *job, void *context, Error *error) {
    const Reopening *again = context;
    const Participant *member = again->member;
    g_autoptr(Opened) opened = open_version(job, again->plan, member->origin, member->file, error);
    if (opened && opened->array && key_equal(opened->sources_key, member->sources)) {
        if (member->is_rearranged && !(add_station_ids(job, again->plan, opened, error) &&
                                       member_align(job, again->plan, opened, error)))
            return NULL;
        return g_steal_pointer(&opened);
    }
    if (opened || !is_transient(error))
        error_set_stale(error);
    return NULL;
}

Opened *member_reopen(Job *job, const JoinPlan *plan, const Participant *member, Error *error) {
    return cache_get(job, &opened_members, key_of(plan, member->origin, member->sources),
                     open_again, &(Reopening){plan, member}, error);
}
