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

/* It takes over the values, which have all of the axes. */
static void add_bytes(Labels *labels, Role role, Array *values) {
    Coordinate coordinate = {.name = "", .role = role, .values = values};
    for (unsigned axis = 0; axis < values->shape.rank; axis++)
        coordinate.axes[axis] = (int)axis;
    labels_add(labels, &coordinate);
    shared_unref(values);
}

/* One mask in the shape of the values, even if nothing has marked them. */
static Array *whole_mask(const Array *array, const Type *byte, Error *error) {
    Coordinate presence = {0};
    if (!labels_find(array->labels, ROLE_MASK))
        presence.values = array_of_bytes(byte, &(Shape){0}, &(uint8_t){1});
    else if (!labels_presence(array, false, &presence, error))
        return NULL;
    g_autoptr(Array) own = presence.values;
    return array_broadcast(own, presence.axes, &array->shape);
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
    g_autoptr(Type) byte = type_new_number(NUMBER_U8);
    g_autoptr(Array) mask = merges ? whole_mask(array, byte, error) : NULL;
    if (merges && !mask)
        return NULL;
    if (given && given->sparse && !is_flat)
        add_bytes(labels, ROLE_GAPS, array_convert(array, byte, are_not_zero, NULL));
    if (mask)
        add_bytes(labels, ROLE_MASK, is_flat ? array_flatten(mask) : shared_ref(mask));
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

/* Whether no value is left, for another reason than that it has no groups. */
static bool has_empty_axis(const Array *array) {
    uint64_t keyed = 0;
    EACH_COORDINATE (each, array->labels)
        keyed |= each->is_key ? coordinate_axes(each) : 0;
    for (unsigned axis = 0; axis < array->shape.rank; axis++)
        if (array->shape.dims[axis] == 0 && !(keyed >> axis & 1))
            return true;
    return false;
}

/* ENOENT leaves the member out. */
static bool ask_member(Job *job, const Recipe *recipe, const Subject *member, SourceSet *sources,
                       Selection *selection, Error *error) {
    if (!steps_bind(job, member, recipe->question, sources, selection, error) ||
        !selection_count(job, selection, error))
        return false;
    /* A member that has none of the chosen labels adds nothing to a reduction. */
    const GPtrArray *lacking = selection->schema.lacking;
    if ((recipe->fit == FIT_LABELS || recipe->fit == FIT_GROUPS) && lacking && lacking->len > 0 &&
        has_empty_axis(selection->array))
        return fail(error, ENOENT, "no member has %s", (char *)lacking->pdata[0]);
    /* The join shows the fields that were named, since its own column may be among them. */
    const Labels *labels = selection->array->labels;
    g_autoptr(Labels) all = labels && labels->shown ? labels_copy(labels) : NULL;
    if (all)
        g_clear_pointer(&all->shown, g_strfreev);
    if (all && !selection_take(selection, array_with_labels(selection->array, all, error)))
        return false;
    /* The members' axis comes last after @T, so they are stacked first and then turned. */
    return !recipe->turns_back || selection_take(selection, labelled_transpose(selection->array));
}

Opened *member_open(Job *job, const JoinPlan *plan, const HostFile *origin, const SourceFile *file,
                    Error *error) {
    g_autoptr(Opened) opened = shared_new(sizeof *opened, opened_clear);
    g_autoptr(Subject) member = NULL;
    SourceSet *sources = &opened->sources;
    Job own = *job;
    own.heap_limit = 0;
    own.caller = sources->caller = &plan->joined->caller;
    if (!member_find(&own, plan->joined, origin, file, &member, error) ||
        (member && !member_follow(&own, plan->joined, member, sources, &opened->subject, error)))
        return NULL;
    bool is_open = opened->subject &&
                   ask_member(&own, plan->recipe, opened->subject, sources, &opened->given, error);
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

void member_keep(const JoinPlan *plan, const HostFile *origin, Opened *opened) {
    if (plan->arrangement != SHOWN_ONCE)
        cache_put(&opened_members, key_of(plan, origin, opened->sources_key), opened);
}

typedef struct {
    const JoinPlan *plan;
    const Participant *member;
} Reopening;

static void *open_again(Job *job, void *context, Error *error) {
    const Reopening *again = context;
    const Participant *member = again->member;
    g_autoptr(Opened) opened = member_open(job, again->plan, member->origin, member->file, error);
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
