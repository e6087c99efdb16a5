/* Members are examined side by side, a batch at a time, and their findings are then taken in order.
 * So neither the result nor a refusal depends on which thread came first. */
#include "finding.h"
#include "h5mount/cache.h"
#include "h5mount/scheduler.h"
#include "h5mount/settings.h"
#include "h5mount/sort.h"

#define MEMBERS_IN_BATCH 128
#define PLANNED_MEMBER_BYTES KIB

typedef struct {
    Plan *plan;
    GHashTable *units; /* of FirstUnits, by the same names as in a finding */
    SourceSet sources;
    bool has_misfit, has_unlike_lengths;
    unsigned first; /* of the batch */
    Finding findings[MEMBERS_IN_BATCH];
} Planning;

typedef struct {
    const HostFile *origin;
    char text[];
} FirstUnits;

static void strand_clear(void *self) {
    g_clear_pointer(&((Strand *)self)->type, type_unref);
}

static void plan_clear(void *self) {
    Plan *plan = self;
    shared_unref(plan->joined);
    g_strfreev((char **)plan->choice.fields);
    g_ptr_array_unref(plan->choice.keys);
    g_array_unref(plan->members);
    g_array_unref(plan->starts);
    g_array_unref(plan->strands);
    g_array_unref(plan->listing);
    shared_unref(plan->reference);
    g_free(plan->position_names[0]);
    g_free(plan->position_names[1]);
    shared_unref(plan->sources);
    g_string_free(plan->omitted, true);
    g_free(plan->units);
    room_clear(&plan->room);
}

/* A table lacks a column that it does not have, so only a group's is asked for just some. */
static Plan *plan_new(const Joined *joined, const ColumnChoice *choice, GArray *listing, Key key) {
    Plan *plan = shared_new(sizeof *plan, plan_clear);
    plan->key = key;
    plan->joined = shared_ref(joined);
    plan->choice =
        (ColumnChoice){.fields = joined->of_tables ? g_strdupv((char **)choice->fields) : NULL,
                       .keys = g_ptr_array_new_with_free_func(g_free),
                       .decoding = DECODE_MARKED,
                       .wants_weights = choice->wants_weights};
    for (unsigned i = 0; choice->keys && i < choice->keys->len; i++)
        g_ptr_array_add(plan->choice.keys, g_strdup(choice->keys->pdata[i]));
    plan->listing = g_array_ref(listing);
    plan->members = g_array_new(false, false, sizeof(Participant));
    g_array_set_clear_func(plan->members, participant_clear);
    plan->starts = g_array_new(false, true, sizeof(uint64_t));
    plan->strands = g_array_new(false, true, sizeof(Strand));
    g_array_set_clear_func(plan->strands, strand_clear);
    plan->omitted = g_string_new("");

    return plan;
}

static bool examine(Job *job, void *context, uint64_t number, Error *error) {
    Planning *planning = context;
    Plan *plan = planning->plan;
    Finding *finding = &planning->findings[number];
    const HostFile *origin = &g_array_index(plan->listing, HostFile, planning->first + number);
    finding->member.origin = origin;
    finding->opened = member_open(job, plan, origin, &finding->failure);
    if (finding->opened && finding->opened->array && !plan->reference)
        plan_take_reference(plan, finding->opened, origin);
    if (finding->opened && finding->opened->array &&
        !finding_examine(job, plan, finding, &finding->failure))
        g_clear_pointer(&finding->opened, shared_unref);
    /* A damaged member must not be what the others are compared with. */
    if (!finding->opened && plan->reference_origin == origin)
        plan_drop_reference(plan);
    if (finding->opened || !is_transient(&finding->failure))
        return true;
    *error = finding->failure;
    return false;
}

/* @each also needs one type for a column, so it is no remedy for types that differ. */
static bool fail_on_member(const Plan *plan, const Finding *finding, const char *what,
                           bool is_about_type, Error *error) {
    return fail(error, EIO, "%s and %s differ in %s; choose members with @file=%s",
                plan->reference_origin->path, finding->member.origin->path, what,
                plan->joined->kind == JOIN_ALL && !is_about_type ? ", or list them apart with @each"
                                                                 : "");
}

static bool take_units(Planning *planning, const Finding *finding, Error *error) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, finding->units);
    for (void *name = NULL, *text = NULL; g_hash_table_iter_next(&each, &name, &text);) {
        FirstUnits *first = g_hash_table_lookup(planning->units, name);
        if (!first) {
            /* Bounded by one attribute. */
            first = g_malloc(sizeof *first + strlen(text) + 1);
            first->origin = finding->member.origin;
            g_stpcpy(first->text, text);
            g_hash_table_insert(planning->units, g_strdup(name), first);
        }
        if (strcmp(first->text, text) != 0)
            return fail(error, EIO,
                        "%s and %s differ in units%s%s: %s against %s; choose members with @file=",
                        first->origin->path, finding->member.origin->path,
                        *(char *)name ? " of " : "", (char *)name, first->text, (char *)text);
    }
    return true;
}

/* A coordinate with one value, such as a forecast's lead time, may differ from member to member. */
static bool take_strand(Plan *plan, const Finding *finding, int number, Error *error) {
    Strand *strand = &g_array_index(plan->strands, Strand, number);
    const Coordinate *coordinate = strand_coordinate(plan, number);
    const Array *own = strand_of(plan, finding->opened->array, number);
    g_autoptr(Type) before = strand->type;
    strand->type = before ? type_unify(before, own->type, error) : type_ref(own->type);
    strand->varies |= finding->differs[number];
    bool may_vary = plan->joined->kind == JOIN_EACH ||
                    (plan->arrangement != SHOWN_ONCE && own->shape.rank == 0);
    if (strand->type && (may_vary || !strand->varies))
        return true;
    g_autofree char *what =
        !coordinate    ? g_strdup(strand->type ? "their values, which have no time" : error->text)
        : strand->type ? g_strdup_printf("the values of %s", coordinate->name)
                       : g_strdup_printf("%s: %s", coordinate->name, error->text);
    return fail_on_member(plan, finding, what, !strand->type, error);
}

static bool take_finding(Job *job, Planning *planning, Finding *finding, Error *error) {
    Plan *plan = planning->plan;
    const HostFile *origin = finding->member.origin;
    const Opened *opened = finding->opened;
    if (!opened && !job->mount->settings->missing_is_fill)
        return fail(error, EIO,
                    "%s might be a member, and cannot be read (leave it out with @file= or -o "
                    "missing=fill): %s",
                    origin->path, finding->failure.text);
    planning->sources.has_gaps |= !opened;
    if (opened)
        source_set_add_all(&planning->sources, &opened->sources);
    if (!opened || (opened->file && !opened->array))
        names_append(plan->omitted, origin->path);
    if (!opened || !opened->array)
        return true;
    if (!take_units(planning, finding, error))
        return false;
    if (finding->misfit) {
        planning->has_misfit = true;
        return fail_on_member(plan, finding, finding->misfit, false, error);
    }
    for (int strand = 0; strand < (int)plan->strands->len; strand++)
        if (!take_strand(plan, finding, strand, error))
            return false;
    planning->has_unlike_lengths |=
        plan->members->len > 0 &&
        finding->member.length != g_array_index(plan->members, Participant, 0).length;
    room_set(&plan->room, plan->room.bytes + finding->member.times.capacity);
    g_array_append_val(plan->members, finding->member);
    finding->member = (Participant){0};
    return true;
}

/* Until there is a reference, members are taken one at a time. */
static bool examine_all(Job *job, Planning *planning, Error *error) {
    const Plan *plan = planning->plan;
    for (unsigned count = 0; planning->first < plan->listing->len; planning->first += count) {
        count = plan->reference ? MIN(plan->listing->len - planning->first, MEMBERS_IN_BATCH) : 1;
        bool is_sound = scheduler_for_each(job, count, examine, planning, error);
        for (Finding *finding = planning->findings; finding < planning->findings + count;
             finding++) {
            is_sound = is_sound && take_finding(job, planning, finding, error);
            finding_clear(finding);
        }
        if (!is_sound)
            return false;
    }
    return plan->reference ||
           fail(error, ENOENT,
                joins_datasets(plan->joined) ? "the group has no datasets to join"
                                             : "no member has that name");
}

static int compare_times(const void *a, const void *b) {
    long double left = ((const Participant *)a)->first_time;
    long double right = ((const Participant *)b)->first_time;
    return (left > right) - (left < right);
}

static bool arrange(Planning *planning, Error *error) {
    Plan *plan = planning->plan;
    const Array *reference = plan->reference;
    bool is_table = reference->shape.rank == 1 && reference->type->class == TYPE_COMPOUND;
    if (plan->joined->kind == JOIN_EACH && !planning->has_unlike_lengths && !is_table)
        plan->arrangement = STACKED;
    if (plan->arrangement == STACKED && reference->shape.rank == MAX_RANK)
        return fail(error, EIO, "with one more axis it is past the limit of %d", MAX_RANK);
    if (plan->time_strand != NO_STRAND)
        g_array_sort(plan->members, compare_times);
    g_array_set_size(plan->starts, plan->members->len + 1);
    uint64_t *starts = (uint64_t *)plan->starts->data;
    const Participant *members = (const Participant *)plan->members->data;
    for (unsigned i = 0; i < plan->members->len; i++) {
        if (plan->time_strand != NO_STRAND && i > 0 &&
            members[i].first_time <= members[i - 1].last_time)
            return fail(error, EIO,
                        "the times of %s and %s overlap; choose members with @file=, or list them "
                        "apart with @each",
                        members[i - 1].origin->path, members[i].origin->path);
        starts[i + 1] =
            saturating_add(starts[i], plan->arrangement == LAID_ALONG ? members[i].length : 1);
    }
    Shape whole = reference->shape;
    whole.dims[plan->arrangement == LAID_ALONG ? plan->axis : whole.rank] =
        starts[plan->members->len];
    whole.rank += plan->arrangement == STACKED;
    const FirstUnits *units = g_hash_table_lookup(planning->units, "");
    plan->units = units ? g_strdup(units->text) : NULL;
    plan->sources = source_bundle_new(&planning->sources);
    plan->shared.bytes += reference->shared.bytes + plan->omitted->len;
    return saturating_multiply(shape_elements(&whole),
                               g_array_index(plan->strands, Strand, 0).type->size) <=
               MAX_ELEMENTS ||
           fail(error, EIO, "its members together are past the limit of 2^62 bytes");
}

typedef struct {
    const Joined *joined;
    const ColumnChoice *choice;
    GArray *listing;
    Key key;
} Order;

static Plan *plan_as(Job *job, const Order *order, bool takes_rows, bool *has_misfit,
                     Error *error) {
    g_autoptr(Plan) plan = plan_new(order->joined, order->choice, order->listing, order->key);
    g_autoptr(GHashTable) units = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree Planning *planning = g_new0(Planning, 1);
    plan->takes_rows = takes_rows;
    planning->plan = plan;
    planning->units = units;
    bool is_made = room_take(job, &plan->room, order->listing->len * PLANNED_MEMBER_BYTES, error) &&
                   examine_all(job, planning, error) && arrange(planning, error);
    source_set_clear(&planning->sources);
    *has_misfit = planning->has_misfit;
    return is_made ? g_steal_pointer(&plan) : NULL;
}

static Plan *make_plan(Job *job, const Order *order, Error *error) {
    bool has_misfit = false;
    Plan *plan = plan_as(job, order, false, &has_misfit, error);
    return has_misfit && order->joined->kind == JOIN_EACH
               ? plan_as(job, order, true, &has_misfit, error)
               : plan;
}

static void keep_chosen(GArray *listing, const ColumnChoice *choice) {
    HostFile *members = (HostFile *)listing->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < listing->len; i++)
        if (choice->takes_member(choice->member_test, members[i].path, members[i].is_directory)) {
            HostFile dropped = members[kept];
            members[kept++] = members[i];
            members[i] = dropped;
        }
    g_array_set_size(listing, kept);
}

static Key key_of(const Joined *joined, const ColumnChoice *choice, const GArray *listing) {
    Key key = key_with_number(joined->subject.key, choice->wants_weights);
    for (unsigned i = 0; choice->keys && i < choice->keys->len; i++)
        key = key_with_text(key, choice->keys->pdata[i]);
    for (char *const *field = choice->fields; joined->of_tables && field && *field; field++)
        key = key_with_text(key_with_number(key, 0), *field);
    for (unsigned i = 0; i < listing->len; i++) {
        const HostFile *member = &g_array_index(listing, HostFile, i);
        key = key_with_key(key_with_text(key, member->path), member->version);
    }
    return key;
}

Plan *plan_get(Job *job, const Joined *joined, const ColumnChoice *choice, SourceSet *sources,
               Error *error) {
    static Cache plans = CACHE_INIT_AS("plans of joins", CACHE_COSTLY);
    g_autoptr(GArray) listing =
        members_list(job, joined, joins_datasets(joined), UINT_MAX, sources, error);
    if (!listing)
        return NULL;
    if (choice->takes_member)
        keep_chosen(listing, choice);
    if (choice->takes_member && listing->len == 0)
        return fail_null(error, ENOENT, "no member's path starts as @file= says");
    Order order = {joined, choice, listing, key_of(joined, choice, listing)};
    Plan *plan = cache_peek(&plans, order.key);
    if (!plan || !source_bundle_holds(plan->sources)) {
        shared_unref(plan);
        if (!(plan = make_plan(job, &order, error)))
            return NULL;
        cache_put(&plans, order.key, plan);
    }
    source_set_add_bundle(sources, plan->sources);
    return plan;
}
