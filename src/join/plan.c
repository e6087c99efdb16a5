/* Makes a plan by a pass through the members, and another for each remedy that it tries. */
#include "finding.h"
#include "h5mount/cache.h"
#include "h5mount/settings.h"
#include "h5mount/sort.h"

/* Its Participant, in an array that doubles, with its start, its seam and its place in the sources.
 */
#define PLANNED_MEMBER_BYTES (2 * sizeof(Participant) + 64)

static Cache plans = CACHE_INIT_AS("plans of joins", CACHE_COSTLY);

typedef struct {
    Pass pass;
    Key key;
    JoinPlan *plan; /* NULL once it has ended with a refusal */
    Error refusal;
    /* These are of the plan that is under way. */
    SourceSet sources;
    GString *omitted;
    char *absence; /* why the recipe first left a member out */
    Remedy remedy; /* with which another plan might not fail as this one has */
} Planning;

static void strand_clear(void *self) {
    g_clear_pointer(&((Strand *)self)->type, type_unref);
    shared_unref(((Strand *)self)->held);
}

static void meaning_free(void *self) {
    g_free(((FirstMeaning *)self)->rival);
    g_free(self);
}

static void plan_clear(void *self) {
    JoinPlan *plan = self;
    shared_unref(plan->joined);
    shared_unref(plan->recipe);
    g_array_unref(plan->members);
    g_array_unref(plan->starts);
    g_array_unref(plan->strands);
    g_array_unref(plan->listing);
    plan_drop_reference(plan);
    shared_unref(plan->sources);
    g_hash_table_unref(plan->meanings);
    schema_clear(&plan->schema);
    room_clear(&plan->room);
}

static uint64_t remedy_number(Remedy remedy) {
    return 4 * (uint64_t)remedy.along + 2 * remedy.merges_masks + remedy.takes_rows;
}

static JoinPlan *plan_new(const Joined *joined, GArray *listing, const Recipe *recipe, Key key,
                          Remedy remedy) {
    JoinPlan *plan = shared_new(sizeof *plan, plan_clear);
    plan->key = key_with_number(key, remedy_number(remedy));
    plan->joined = shared_ref(joined);
    plan->recipe = shared_ref(recipe);
    plan->remedy = remedy;
    plan->listing = g_array_ref(listing);
    plan->members = g_array_new(false, false, sizeof(Participant));
    g_array_set_clear_func(plan->members, participant_clear);
    plan->starts = g_array_new(false, true, sizeof(uint64_t));
    plan->strands = g_array_new(false, true, sizeof(Strand));
    g_array_set_clear_func(plan->strands, strand_clear);
    plan->meanings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, meaning_free);
    return plan;
}

static bool examine(Job *job, Pass *pass, const HostFile *origin, void *found, Error *error) {
    JoinPlan *plan = ((Planning *)pass)->plan;
    Finding *finding = found;
    finding->member.origin = origin;
    Opened *opened = finding->opened = member_open(job, plan, origin, NULL, &finding->failure);
    if (opened && opened->array) {
        if ((plan->reference ||
             plan_take_reference(job, plan, opened, origin, &finding->failure)) &&
            finding_examine(job, plan, finding, &finding->failure))
            member_keep(plan, origin, opened);
        else
            g_clear_pointer(&finding->opened, shared_unref);
    }
    /* A damaged member must not be what the others are compared with. */
    if (!finding->opened && plan->reference_origin == origin)
        plan_drop_reference(plan);
    if (finding->opened || !is_transient(&finding->failure))
        return true;
    *error = finding->failure;
    return false;
}

/* @each also needs one type for a column, so it is no remedy for types that differ. */
static bool fail_on_member(const JoinPlan *plan, const Finding *finding, const char *what,
                           bool is_about_type, Error *error) {
    return fail(error, plan->recipe->fit == FIT_BOX && !is_about_type ? ENOENT : EIO,
                "%s and %s differ in %s; choose members with @file=%s",
                plan->reference_origin->path, finding->member.origin->path, what,
                plan->joined->kind == JOIN_ALL && !is_about_type ? ", or list them apart with @each"
                                                                 : "");
}

/* Another plan may lay the members along the first axis on which this one has other labels. */
static bool propose_axis(Job *job, Planning *planning, const Array *array, Error *error) {
    const JoinPlan *plan = planning->plan;
    for (unsigned axis = 0; plan_may_turn(plan) && axis < plan->reference->shape.rank; axis++) {
        const Coordinate *first = axis_labels(plan->reference, axis);
        const Coordinate *own = axis_labels(array, axis);
        bool is_equal = !first || !own || (int)axis == strand_axis(plan, VALUES_STRAND);
        if (!is_equal && !arrays_agree(job, first->values, own->values, true, &is_equal, error))
            return false;
        if (!is_equal) {
            planning->remedy.along = (int)(first - coordinate_at(plan->reference, 0)) + 1;
            break;
        }
    }
    return true;
}

static bool take_meanings(JoinPlan *plan, const Finding *finding, Error *error) {
    GHashTable *inner = finding->opened->given.schema.meanings;
    GHashTableIter each;
    g_hash_table_iter_init(&each, finding->meanings);
    for (void *name = NULL, *text = NULL; g_hash_table_iter_next(&each, &name, &text);) {
        FirstMeaning *first = g_hash_table_lookup(plan->meanings, name);
        if (!first) {
            /* Bounded by one attribute. */
            first = g_malloc0(sizeof *first + strlen(text) + 1);
            first->origin = finding->member.origin;
            g_stpcpy(first->text, text);
            g_hash_table_insert(plan->meanings, g_strdup(name), first);
        }
        const FirstMeaning *within = inner ? g_hash_table_lookup(inner, name) : NULL;
        if (is_disputed(within))
            first->inner_apart_by = within->inner_apart_by ?: within->apart_by;
        if (!first->rival && strcmp(first->text, text) != 0) {
            first->rival = g_strdup(text);
            first->apart_by = axis_name_of(plan->joined);
        }
        if (first->rival && !only_shows(plan))
            return fail(error, EIO,
                        "%s and %s differ in %s: %s against %s; %schoose members with @file=",
                        first->origin->path, finding->member.origin->path, (char *)name,
                        first->text, (char *)text,
                        g_str_has_prefix(name, WEIGHTS_MEANING)
                            ? "average their own means with @by=file@mean@mean, or "
                            : "");
    }
    return true;
}

/* A coordinate with one value, such as a forecast's lead time, may differ from member to member. */
static bool may_vary(const JoinPlan *plan, const Coordinate *coordinate) {
    return coordinate && plan->arrangement != SHOWN_ONCE &&
           !(plan->station_id && coordinate->role == ROLE_PICK && !plan->has_own_ids) &&
           (only_shows(plan) || coordinate->values->shape.rank == 0 ||
            (coordinate->role > ROLE_ANNOTATION && coordinate->role != ROLE_PICK) ||
            (coordinate->role == ROLE_ANNOTATION && plan->recipe->fit != FIT_ALL));
}

static bool take_strand(JoinPlan *plan, const Finding *finding, int number, Error *error) {
    Strand *strand = &g_array_index(plan->strands, Strand, number);
    const Coordinate *coordinate = strand_coordinate(plan, number);
    const Array *own = strand_of(plan, finding->opened->array, number);
    strand->is_left_out |= !own || (coordinate && coordinate->role == ROLE_PICK);
    if (!own)
        return true;
    g_autoptr(Type) before = strand->type;
    const Type *first = strand_of(plan, plan->reference, number)->type;
    const JoinPlan *inner = (const JoinPlan *)finding->opened->given.plan;
    bool is_mixed_within = inner && g_array_index(inner->strands, Strand, VALUES_STRAND).is_mixed;
    strand->is_mixed |= !type_equal(first, own->type) || (!coordinate && is_mixed_within);
    plan->has_mixed_types |= strand->is_mixed || inner;
    plan->has_lost_types |= is_mixed_within && plan->recipe->reductions == 0 &&
                            (inner->has_lost_types || !has_rows_of(plan, inner));
    strand->type =
        before ? (only_shows(plan) ? type_unify_to_show : type_unify)(before, own->type, error)
               : type_ref(own->type);
    strand->varies |= finding->differs[number];
    if (strand->type && (!strand->varies || may_vary(plan, coordinate)))
        return true;
    g_autofree char *what =
        !coordinate    ? g_strdup(strand->type ? "their values, which have no time" : error->text)
        : strand->type ? g_strdup_printf("the values of %s", coordinate->name)
                       : g_strdup_printf("%s: %s", coordinate->name, error->text);
    return fail_on_member(plan, finding, what, !strand->type, error);
}

static bool take_strands(Job *job, Planning *planning, const Finding *finding, Error *error) {
    JoinPlan *plan = planning->plan;
    const Array *array = finding->opened->array;
    Fit fit = plan->recipe->fit;
    /* A listing has each sparse matrix's own entries. */
    const char *misfit = fit == FIT_ANYHOW && labels_find(array->labels, ROLE_GAPS)
                             ? "their entries"
                             : finding->misfit;
    bool fits = !misfit || fail_on_member(plan, finding, misfit, false, error);
    for (int strand = 0; fits && strand < (int)plan->strands->len; strand++)
        fits = take_strand(plan, finding, strand, error);
    if (misfit && (fit == FIT_ANYHOW || (plan->is_table && (fit == FIT_BOX || fit == FIT_LABELS))))
        planning->remedy.takes_rows = true;
    else if (finding->has_other_masks)
        planning->remedy.merges_masks = true;
    else if (!fits && !propose_axis(job, planning, array, error))
        return false;
    return fits;
}

static void take_schema(Planning *planning, const Opened *opened, const char *path) {
    const Schema *own = &opened->given.schema;
    Schema *schema = &planning->plan->schema;
    /* What any other member omits is columns. */
    g_auto(GStrv) lines =
        g_strsplit(own->omitted && opened->subject->is_join ? own->omitted : "", "\n", 0);
    for (char **line = lines; *line; line++) {
        g_autofree char *within = g_strconcat(path, "/", *line, NULL);
        names_append(planning->omitted, within);
    }
    g_autoptr(GPtrArray) before = g_steal_pointer(&schema->lacking);
    if (planning->plan->members->len == 0) {
        *schema = schema_copy(own);
        return;
    }
    if (g_strcmp0(schema->name, own->name) != 0)
        g_clear_pointer(&schema->name, g_free);
    schema->has_ragged_columns |= own->has_ragged_columns;
    for (unsigned i = 0; before && i < before->len; i++)
        if (lacks(own, before->pdata[i]))
            g_ptr_array_add(schema_lacking(schema), g_strdup(before->pdata[i]));
}

static bool take_finding(Job *job, Planning *planning, Finding *finding, Error *error) {
    JoinPlan *plan = planning->plan;
    const HostFile *origin = finding->member.origin;
    const Opened *opened = finding->opened;
    if (!opened && !job->mount->settings->missing_is_fill)
        return fail(error, EIO,
                    "%s might be a member, and cannot be read (leave it out with @file= or -o "
                    "missing=fill): %s",
                    origin->path, finding->failure.text);
    if (opened && opened->misfit)
        return fail(error, EIO, "in %s, %s", origin->path, opened->misfit);
    planning->sources.has_gaps |= !opened;
    if (opened)
        source_set_add_all(&planning->sources, &opened->sources);
    if (!opened || (opened->file && !opened->array))
        names_append(planning->omitted, origin->path);
    if (opened && !planning->absence)
        planning->absence = g_strdup(opened->absence);
    if (!opened || !opened->array)
        return true;
    if (plan->recipe->fit != FIT_NONE &&
        (!take_meanings(plan, finding, error) || !take_strands(job, planning, finding, error)))
        return false;
    take_schema(planning, opened, origin->path);
    room_set(&plan->room, plan->room.bytes + finding->member.times.capacity);
    g_array_append_val(plan->members, finding->member);
    finding->member = (Participant){0};
    return true;
}

static bool check_reference(const Planning *planning, Error *error) {
    const JoinPlan *plan = planning->plan;
    return plan->reference ||
           fail(error, ENOENT, "%s",
                planning->absence              ? planning->absence
                : joins_datasets(plan->joined) ? "the group has no datasets to join"
                                               : "no member has that name");
}

static int compare_times(const void *a, const void *b) {
    long double left = ((const Participant *)a)->first_time;
    long double right = ((const Participant *)b)->first_time;
    return (left > right) - (left < right);
}

static int compare_times_falling(const void *a, const void *b) {
    return compare_times(b, a);
}

static bool order_members(JoinPlan *plan, Error *error) {
    g_array_sort(plan->members, compare_times);
    const Participant *members = (const Participant *)plan->members->data;
    bool descends = members->descends;
    for (unsigned i = 1; i < plan->members->len; i++) {
        descends |= members[i].descends;
        if (members[i].first_time <= members[i - 1].last_time)
            return fail(error, EIO,
                        "the times of %s and %s overlap; choose members with @file=, or list them "
                        "apart with @each",
                        members[i - 1].origin->path, members[i].origin->path);
    }
    if (descends)
        g_array_sort(plan->members, compare_times_falling);
    return true;
}

static bool arrange(Planning *planning, Error *error) {
    JoinPlan *plan = planning->plan;
    Schema *schema = &plan->schema;
    const Array *reference = plan->reference;
    const FirstMeaning *units = g_hash_table_lookup(plan->meanings, "units");
    g_free(schema->units);
    g_free(schema->omitted);
    schema->units = units && !is_disputed(units) ? g_strdup(units->text) : NULL;
    schema->omitted = planning->omitted->len > 0 ? g_strdup(planning->omitted->str) : NULL;
    g_clear_pointer(&schema->meanings, g_hash_table_unref);
    schema->meanings = g_hash_table_ref(plan->meanings);
    schema->is_derived = true;
    plan->sources = source_bundle_new(&planning->sources);
    plan->shared.bytes += plan->first->shared.bytes + planning->omitted->len;
    if (plan->recipe->fit == FIT_ALL && plan->members->len == 1 && plan->arrangement == LAID_ALONG)
        plan->arrangement = SHOWN_ONCE;
    if (plan->arrangement == SHOWN_ONCE)
        return true;
    if (plan->arrangement == STACKED && reference->shape.rank == MAX_RANK)
        return fail(error, EIO, "with one more axis it is past the limit of %d", MAX_RANK);
    if (plan->time_strand != NO_STRAND && !order_members(plan, error))
        return false;
    g_array_set_size(plan->starts, plan->members->len + 1);
    uint64_t *starts = (uint64_t *)plan->starts->data;
    for (unsigned i = 0; i < plan->members->len; i++)
        starts[i + 1] =
            saturating_add(starts[i], g_array_index(plan->members, Participant, i).length);
    Shape whole = reference->shape;
    whole.dims[plan->arrangement == LAID_ALONG ? plan->axis : whole.rank] =
        starts[plan->members->len];
    whole.rank += plan->arrangement == STACKED;
    return saturating_multiply(shape_elements(&whole),
                               g_array_index(plan->strands, Strand, 0).type->size) <=
               MAX_ELEMENTS ||
           fail(error, EIO, "its members together are past the limit of 2^62 bytes");
}

/* Numbers have been ordered as times are. Other labels must not repeat. */
static bool check_disjoint(Job *job, const JoinPlan *plan, Error *error) {
    if (plan->remedy.along == VALUES_STRAND || plan->time_strand != NO_STRAND)
        return true;
    Coordinate labels = {0};
    bool repeats = false;
    bool is_read = weave_like(job, plan, plan->remedy.along, NULL, &labels, error) &&
                   array_has_repeats(job, labels.values, &repeats, error);
    shared_unref(labels.values);
    return is_read && (!repeats || fail(error, EIO, "their labels repeat"));
}

static void forget_findings(Planning *planning) {
    source_set_clear(&planning->sources);
    planning->sources = (SourceSet){0};
    if (planning->omitted)
        g_string_free(g_steal_pointer(&planning->omitted), true);
    g_clear_pointer(&planning->absence, g_free);
}

static void planning_clear(void *self) {
    forget_findings(self);
    shared_unref(((Planning *)self)->plan);
}

/* Until there is a reference, members are taken one at a time. A roster counts its own members. */
static bool start(Job *job, Planning *planning, const Joined *joined, GArray *listing,
                  const Recipe *recipe, Error *error) {
    JoinPlan *plan = planning->plan =
        plan_new(joined, listing, recipe, planning->key, planning->remedy);
    planning->omitted = g_string_new("");
    planning->pass.next = 0;
    planning->pass.goes_singly = true;
    uint64_t bytes = PLANNED_MEMBER_BYTES + (joined->roster ? 0 : LISTED_MEMBER_BYTES);
    return room_take(job, &plan->room, listing->len * bytes, error);
}

/* Starts again if the failure in `error` has a remedy, and else ends with it as the refusal. */
static bool try_remedy(Job *job, Planning *planning, Error *error) {
    if (is_transient(error))
        return false;
    g_autoptr(JoinPlan) failed = g_steal_pointer(&planning->plan);
    forget_findings(planning);
    room_clear(&failed->room);
    /* Another axis is only tried, so the refusal says what was wrong without it. */
    if (failed->remedy.along == VALUES_STRAND)
        planning->refusal = *error;
    planning->pass.has_ended = remedy_number(planning->remedy) == remedy_number(failed->remedy);
    return planning->pass.has_ended ||
           start(job, planning, failed->joined, failed->listing, failed->recipe, error);
}

static bool take(Job *job, Pass *pass, void *finding, Error *error) {
    Planning *planning = (Planning *)pass;
    Error failure = {0};
    pass->goes_singly = !planning->plan->reference;
    if (take_finding(job, planning, finding, &failure) || try_remedy(job, planning, &failure))
        return true;
    *error = failure;
    return false;
}

static bool finish(Job *job, Pass *pass, Error *error) {
    Planning *planning = (Planning *)pass;
    Error failure = {0};
    if (check_reference(planning, &failure) && arrange(planning, &failure) &&
        check_disjoint(job, planning->plan, &failure)) {
        forget_findings(planning);
        cache_put(&plans, planning->key, planning->plan);
        return pass->has_ended = true;
    }
    if (try_remedy(job, planning, &failure))
        return true;
    *error = failure;
    return false;
}

Pass *planning_new(Job *job, const Joined *joined, GArray *listing, const Recipe *recipe,
                   Error *error) {
    static const PassOps ops = {sizeof(Finding), examine, take, finish, finding_clear};
    Planning *planning = shared_new(sizeof *planning, planning_clear);
    g_autoptr(Pass) pass = &planning->pass;
    pass->ops = &ops;
    planning->key =
        key_with_key(key_with_key(joined->subject.key, recipe->key), members_key(listing));
    planning->remedy.takes_rows = recipe->fit == FIT_ROWS;
    g_autoptr(JoinPlan) known = cache_peek(&plans, planning->key);
    pass->has_ended = known && source_bundle_holds(known->sources);
    if (pass->has_ended)
        planning->plan = shared_ref(known);
    g_clear_pointer(&known, shared_unref);
    return pass->has_ended || start(job, planning, joined, listing, recipe, error)
               ? g_steal_pointer(&pass)
               : NULL;
}

JoinPlan *plan_get(Job *job, const Joined *joined, GArray *listing, const Recipe *recipe,
                   SourceSet *sources, Error *error) {
    Planning *planning = (Planning *)planning_new(job, joined, listing, recipe, error);
    g_autoptr(GPtrArray) passes = g_ptr_array_new_with_free_func(shared_unref);
    g_ptr_array_add(passes, planning);
    if (!planning || !passes_run(job, listing, passes, error))
        return NULL;
    if (planning->plan)
        source_set_add_bundle(sources, planning->plan->sources);
    else
        *error = planning->refusal;
    return shared_ref(planning->plan);
}
