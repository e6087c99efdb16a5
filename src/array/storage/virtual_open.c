/* Finds and checks every source of a virtual dataset, at any depth. */
#include "virtual.h"

#define PART_BYTES (sizeof(MappedPart) + 256)

typedef struct {
    Key key;
    Array *array; /* NULL while it is being opened */
    uint64_t mapping_count;
} Known;

typedef struct {
    const Description *outermost; /* every source is converted straight to its type */
    bool missing_is_fill;
    SourceSet *sources;
    GHashTable *known;
    unsigned depth;
    uint64_t mapping_count;
    size_t bytes;
    Error *error;
    const Slab *needed; /* of the outermost dataset, or NULL for all of it */
} Opening;

static Array *assemble(Job *job, Opening *opening, const Object *dataset);

static void part_clear(void *self) {
    MappedPart *part = self;
    shared_unref(part->array);
    g_free(part->name);
    picks_clear(&part->target);
    picks_clear(&part->source);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MappedPart, part_clear)

static void virtual_clear(void *self) {
    Virtual *virtual = self;
    array_clear(self);
    shared_unref(virtual->dataset);
    g_array_unref(virtual->parts);
    g_free(virtual->group_bounds);
}

static bool count_mappings(Opening *opening, uint64_t more) {
    opening->mapping_count += more;
    return opening->mapping_count <= MAX_VIRTUAL_MAPPINGS ||
           fail_as(opening->error, CAUSE_UNSOUND, EIO, "virtual mappings are past the limit of %d",
                   MAX_VIRTUAL_MAPPINGS);
}

static Array *open_typed(Job *job, Opening *opening, const Object *dataset) {
    const Description *outermost = opening->outermost;
    Error *error = opening->error;
    if (!object_check(dataset, error))
        return NULL;
    if (dataset->description.kind != OBJECT_DATASET || dataset->description.is_null)
        return fail_null(error, EIO, "it is not a dataset with a shape");
    g_autoptr(Object) typed = type_equal(dataset->description.type, outermost->type)
                                  ? shared_ref(dataset)
                                  : object_get_as(job, dataset, &outermost->encoded_type, error);
    if (!typed || !object_check(typed, error))
        return NULL;
    if (typed->description.kind != OBJECT_DATASET ||
        !type_equal(typed->description.type, outermost->type))
        return fail_null(error, EIO, "its type does not convert to that of the virtual dataset");
    if (dataset->description.layout == LAYOUT_VIRTUAL)
        return assemble(job, opening, typed);
    opening->bytes += 4 * KIB;
    return stored_new(job, dataset, typed, &outermost->encoded_type, opening->missing_is_fill,
                      opening->sources, error);
}

static Array *open_once(Job *job, Opening *opening, const Object *dataset) {
    Key key = object_key(dataset->file, dataset->description.address);
    Known *known = g_hash_table_lookup(opening->known, &key);
    if (known && !known->array)
        return (error_set(opening->error, CAUSE_UNSOUND, EIO,
                          "it is its own source: they form a cycle"),
                NULL);
    if (known)
        return count_mappings(opening, known->mapping_count) ? shared_ref(known->array) : NULL;
    known = g_new0(Known, 1);
    known->key = key;
    g_hash_table_add(opening->known, known);
    uint64_t before = opening->mapping_count;
    known->array = open_typed(job, opening, dataset);
    known->mapping_count = opening->mapping_count - before;
    if (known->array)
        return shared_ref(known->array);
    g_hash_table_remove(opening->known, known);
    g_free(known);
    return NULL;
}

static char *expand(const char *pattern, uint64_t number) {
    GString *name = g_string_new("");
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && at[1] == 'b')
            g_string_append_printf(name, "%" G_GUINT64_FORMAT, number);
        else
            g_string_append_c(name, *at);
        at += at[0] == '%' && (at[1] == 'b' || at[1] == '%');
    }
    return g_string_free(name, false);
}

/* `is_absent` tells a source that does not exist from one that is of no use. */
static bool find_source(Job *job, Opening *opening, const Object *owner, const Mapping *mapping,
                        uint64_t number, MappedPart *part, bool *is_absent) {
    Error *error = opening->error;
    g_autofree char *file_name = expand(mapping->file, number);
    g_autofree char *path = expand(mapping->dataset, number);
    bool is_same_file = strcmp(file_name, ".") == 0;
    part->name = is_same_file ? g_strdup(path) : g_strconcat(file_name, ":", path, NULL);
    g_autoptr(SourceFile) file =
        is_same_file ? shared_ref(owner->file)
                     : source_find(job, owner->file, file_name, NAMED_BY_MAPPING, error);
    g_autoptr(Object) dataset = file ? object_find(job, file, path, opening->sources, error) : NULL;
    *is_absent = !dataset && error->code == ENOENT;
    opening->sources->has_gaps |= !dataset;
    part->array = dataset ? open_once(job, opening, dataset) : NULL;
    return part->array;
}

static void pair_axes(MappedPart *part) {
    unsigned other = 0;
    part->is_paired = part->target.run_count == 0 && part->source.run_count == 0;
    for (unsigned axis = 0; axis < part->target.rank; axis++) {
        uint64_t length = part->target.axes[axis].length;
        while (other < part->source.rank && part->source.axes[other].length == 1)
            other++;
        part->partner[axis] = (int8_t)(length == 1 ? -1 : (int)other);
        if (length != 1)
            part->is_paired &=
                other < part->source.rank && part->source.axes[other++].length == length;
    }
}

/* A mapping of a whole source does not record its shape, which may since have grown or shrunk
 * along the first axis. */
static bool fit_whole(MappedPart *part) {
    uint64_t wanted = picks_count(&part->target);
    if (part->source.rank == 0 || wanted == picks_count(&part->source))
        return true;
    part->source.axes[0].length = 1;
    part->source.axes[0].length = wanted / MAX(picks_count(&part->source), 1);
    pair_axes(part);
    return part->is_paired;
}

/* Fails if the source is short, but leaves the part usable if some of it is there. */
static bool fit_source(const Virtual *virtual, const Region *region, MappedPart *part,
                       Error *error) {
    Shape shape = part->array->shape;
    shape.rank -= virtual->array.shape.rank - virtual->rank;
    if (!region->all && (region->rank != shape.rank || region->box_count == 0))
        return fail(error, EIO, "it does not have the rank that the mapping expects");
    if (!picks_init(&part->source, region, &shape, error))
        return false;
    int endless = picks_unlimited_axis(&part->source);
    int endless_target = picks_unlimited_axis(&part->target);
    if (endless >= 0 && endless_target >= 0) {
        AxisPick *pick = &part->source.axes[endless];
        part->target.axes[endless_target].length = pick->length =
            axis_pick_count_below(*pick, shape.dims[endless]);
    }
    if ((region->all && !fit_whole(part)) || picks_count(&part->source) > MAX_ELEMENTS ||
        picks_count(&part->source) != picks_count(&part->target))
        return fail(error, EIO, "it is too short, or not of the shape that the mapping expects");
    pair_axes(part);
    bool is_whole = true;
    bool has_some = true;
    for (unsigned axis = 0; axis < shape.rank; axis++) {
        AxisPick pick = part->source.axes[axis];
        is_whole &= axis_pick_count_below(pick, shape.dims[axis]) == pick.length;
        has_some &= pick.start < shape.dims[axis];
    }
    part->is_short = !is_whole && has_some;
    return is_whole || picks_count(&part->target) == 0 ||
           fail(error, EIO, "it is too short for the mapping");
}

static bool grow_to_hold(Virtual *virtual, unsigned axis, AxisPick pick, Error *error) {
    uint64_t *length = &virtual->array.shape.dims[axis];
    if (pick.length == 0 || pick.length == UNLIMITED)
        return true;
    if (saturating_multiply((pick.length - 1) / pick.block, pick.stride) <= MAX_ELEMENTS) {
        *length = MAX(*length, axis_pick_index(pick, pick.length - 1) + 1);
        if (saturating_multiply(shape_elements(&virtual->array.shape), virtual->array.type->size) <=
            MAX_ELEMENTS)
            return true;
    }
    return fail_as(error, CAUSE_UNSOUND, EIO, "the dataset's size is past the limit of 2^62 bytes");
}

typedef enum { ADDED, SERIES_ENDED, FAILED } Outcome;

static Outcome add_part(Job *job, Opening *opening, Virtual *virtual, const Mapping *mapping,
                        const Picks *target, bool in_series, uint64_t number) {
    Error *error = opening->error;
    g_auto(MappedPart) part = {0};
    picks_copy(&part.target, target);
    int endless = picks_unlimited_axis(target);
    if (in_series) {
        Pattern pattern = mapping->target.patterns[endless];
        uint64_t start = saturating_add(pattern.start, saturating_multiply(number, pattern.stride));
        part.target.axes[endless] = (AxisPick){MIN(start, MAX_ELEMENTS), UNLIMITED, UNLIMITED,
                                               MIN(pattern.block, MAX_ELEMENTS)};
    }
    bool is_absent = false;
    if (!count_mappings(opening, 1))
        return FAILED;
    bool found = find_source(job, opening, virtual->dataset, mapping, number, &part, &is_absent);
    if (in_series && is_absent)
        return SERIES_ENDED;
    bool fits = found && fit_source(virtual, &mapping->source, &part, error);
    if (!fits &&
        (!opening->missing_is_fill || is_transient(error) || error->cause == CAUSE_UNSOUND)) {
        error_prefix(error, "virtual source %s", part.name);
        return FAILED;
    }
    if (in_series && !found && !strstr(mapping->file, "%b"))
        return SERIES_ENDED; /* the one file would fail for every number */
    if (endless >= 0 && !grow_to_hold(virtual, (unsigned)endless, part.target.axes[endless], error))
        return FAILED;
    if ((fits || part.is_short) && picks_count(&part.target) > 0) {
        opening->bytes +=
            PART_BYTES + (part.target.run_count + part.source.run_count) * sizeof(PickedRun);
        g_array_append_val(virtual->parts, part);
        part = (MappedPart){0};
    }
    return ADDED;
}

static bool region_is_unlimited(const Region *region) {
    for (unsigned axis = 0; region->box_count == 1 && axis < region->rank; axis++)
        if (region->patterns[axis].count == UNLIMITED || region->patterns[axis].block == UNLIMITED)
            return true;
    return false;
}

/* Whether the one box of a region lies wholly before or after the slab along some axis. */
static bool lies_outside(const Region *region, const Slab *slab) {
    for (unsigned axis = 0; !region->all && region->box_count == 1 && axis < region->rank; axis++) {
        Pattern pattern = region->patterns[axis];
        uint64_t end =
            saturating_add(saturating_add(pattern.start, pattern.block),
                           saturating_multiply(MAX(pattern.count, 1) - 1, pattern.stride));
        if (span_clip(slab->axes[axis], pattern.start, end, NULL).count == 0)
            return true;
    }
    return false;
}

static bool add_mapping(Job *job, Opening *opening, Virtual *virtual, const Mapping *mapping) {
    const Region *region = &mapping->target;
    if (!region->all && region->box_count == 0)
        return true;
    if (!region->all && region->rank != virtual->rank)
        return fail(opening->error, EIO, "a virtual mapping is damaged: its rank is wrong");
    if (opening->needed && opening->depth == 1 && lies_outside(region, opening->needed))
        return true;
    g_auto(Picks) target = {0};
    if (!picks_init(&target, region, &virtual->dataset->description.shape, opening->error))
        return false;
    bool in_series = picks_unlimited_axis(&target) >= 0 && !region_is_unlimited(&mapping->source);
    Outcome outcome = ADDED;
    for (uint64_t number = 0; outcome == ADDED && (in_series || number == 0); number++)
        outcome = add_part(job, opening, virtual, mapping, &target, in_series, number);
    return outcome != FAILED;
}

static Array *assemble(Job *job, Opening *opening, const Object *dataset) {
    const Description *description = &dataset->description;
    if (opening->depth == MAX_VIRTUAL_DEPTH)
        return (error_set(opening->error, CAUSE_UNSOUND, EIO,
                          "virtual datasets nest past the limit of %d", MAX_VIRTUAL_DEPTH),
                NULL);
    g_autoptr(Array) array =
        array_new(sizeof(Virtual), virtual_clear, description->type, &description->shape);
    Virtual *virtual = (Virtual *)array;
    virtual->dataset = shared_ref(dataset);
    virtual->rank = description->shape.rank;
    virtual->parts = g_array_new(false, false, sizeof(MappedPart));
    g_array_set_clear_func(virtual->parts, part_clear);
    opening->bytes += opening->needed ? 0 : dataset->shared.bytes;
    opening->depth++;
    bool sound = true;
    for (size_t i = 0; sound && i < description->mapping_count; i++)
        sound = add_mapping(job, opening, virtual, &description->mappings[i]);
    opening->depth--;
    if (!sound)
        return NULL;
    virtual_finish(virtual);
    return g_steal_pointer(&array);
}

static void forget(void *known, void *same G_GNUC_UNUSED, void *unused G_GNUC_UNUSED) {
    shared_unref(((Known *)known)->array);
    g_free(known);
}

Array *virtual_open(Job *job, const Object *dataset, const Slab *needed, bool missing_is_fill,
                    SourceSet *sources, Error *error) {
    g_autoptr(GHashTable) known = key_table_new();
    Opening opening = {&dataset->description, missing_is_fill, sources, known,
                       .error = error,        .needed = needed};
    Array *array = open_once(job, &opening, dataset);
    g_hash_table_foreach(known, forget, NULL);
    if (array)
        array->shared.bytes += opening.bytes;
    return array;
}
