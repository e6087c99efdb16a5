/* A route is cut into legs of about a MiB, or of eight requests. Take a pass that began at leg 0:
 *
 *      leg    0   1   2   3   4   5   6   7   8   9   10
 *           |---|---|---|---|---|---|---|---|###|:::|:::|
 *                                            ^ about to be read, and two more are fetched
 *
 * The lead is a quarter of the way that the pass has come, or the rest of the read in hand, up to a
 * limit. So `head`, and a reader that jumps about, fetch little that they do not use.
 *
 * In our own rclone mount, such advice would have neighbouring bytes fetched twice. So cells that
 * lie close together get none there. A pass reads its first few MB of them over one connection,
 * and then has lanes.h fetch far ahead. */
#include "fetch.h"

#include "addresses.h"
#include "h5mount/cache.h"
#include "h5mount/share.h"
#include "lanes.h"

#include <fcntl.h>

#define LEG_BYTES MIB
#define MOST_LEAD_BYTES (8 * MIB)
#define WAY_PER_LEAD 4
#define MOST_GAP_IN_LANE (MIB / 2) /* rclone would fetch a shorter one anyway. */
#define LEAST_CELL_BYTES KIB
#define LEGS_REMEMBERED 64
/* Later than this, the kernel may have dropped the pages. */
#define MEMORY_MICROSECONDS (5 * G_USEC_PER_SEC)

bool fetch_is_worthwhile(const Object *dataset) {
    const SourceFile *file = dataset->file;
    const Description *description = &dataset->description;
    bool is_small = file->bytes <= REQUEST_BYTES && description->external_count == 0;
    return file->is_distant && !is_small && !file->is_growing && file->part_span == 0;
}

/* These count cells. */
typedef struct {
    uint64_t number;
    uint64_t pass;   /* the share_pass_number() of the one that came here */
    uint64_t origin; /* where that began */
    uint64_t fetched_to;
    int64_t seen_at;
} Leg;

typedef struct {
    Shared shared;
    pthread_mutex_t lock; /* guards the legs. No other is taken while it is held. */
    Leg legs[LEGS_REMEMBERED];
} Trail;
DEFINE_SHARED(Trail)

static void *trail_new(Job *job G_GNUC_UNUSED, void *context G_GNUC_UNUSED,
                       Error *error G_GNUC_UNUSED) {
    Trail *trail = shared_new(sizeof *trail, NULL);
    pthread_mutex_init(&trail->lock, NULL);
    return trail;
}

static Leg *recall(Trail *trail, uint64_t number) {
    Leg *leg = &trail->legs[number % LEGS_REMEMBERED];
    bool is_recent = leg->seen_at && g_get_monotonic_time() - leg->seen_at < MEMORY_MICROSECONDS;
    return is_recent && leg->number == number ? leg : NULL;
}

/* A pass keeps the way that it has come, however long it has waited. */
static const Leg *retrace(Trail *trail, uint64_t number, uint64_t pass) {
    const Leg *leg = &trail->legs[number % LEGS_REMEMBERED];
    return pass != 0 && leg->pass == pass && leg->number == number ? leg : recall(trail, number);
}

static uint64_t find_origin(Trail *trail, uint64_t number, uint64_t pass, uint64_t first) {
    LOCKED(&trail->lock);
    const Leg *own = retrace(trail, number, pass);
    const Leg *before = retrace(trail, number - 1, pass);
    return MIN(first, before ? before->origin : own ? own->origin : first);
}

/* Notes that the leg is being fetched, and returns how far it was already. */
static uint64_t claim(Trail *trail, Leg wanted) {
    LOCKED(&trail->lock);
    const Leg *known = recall(trail, wanted.number);
    uint64_t fetched_to = known ? known->fetched_to : 0;
    wanted.fetched_to = MAX(wanted.fetched_to, fetched_to);
    /* A thread that has overtaken the others of its pass takes its own place for the origin. */
    if (known && known->pass == wanted.pass)
        wanted.origin = MIN(wanted.origin, known->origin);
    wanted.seen_at = g_get_monotonic_time();
    trail->legs[wanted.number % LEGS_REMEMBERED] = wanted;
    return fetched_to;
}

typedef struct {
    uint64_t start, end;
} Stretch;

/* Where the first and last elements of a part lie, in a box of `dims` that starts at a multiple of
 * them. */
static Stretch stretch_within(const Description *description, const uint64_t *dims,
                              const Slab *part) {
    uint64_t stride = description->type->size;
    Stretch stretch = {0, stride};
    for (unsigned axis = part->rank; axis-- > 0; stride = saturating_multiply(stride, dims[axis])) {
        if (axis == 0 && description->record_stride > 0)
            stride = description->record_stride;
        stretch.start += part->axes[axis].start % dims[axis] * stride;
        stretch.end += span_last(part->axes[axis]) % dims[axis] * stride;
    }
    return stretch;
}

static bool is_read_whole(const Description *description) {
    return description->filter_count > 0 || description->type->variable;
}

/* What fetching one cell takes, where a request of its own counts as a full one. */
static uint64_t cell_cost(const Route *route) {
    const Description *description = &route->dataset->description;
    Slab part;
    route_part(route, route->length / 2, &part);
    Stretch used = stretch_within(description, route->cell, &part);
    uint64_t whole = route_cell_bytes(route);
    uint64_t bytes = is_read_whole(description) ? whole : used.end - used.start;
    bool adjoins = description->layout == LAYOUT_CHUNKED && bytes + BRIDGED_BYTES >= whole;
    for (unsigned axis = 0; axis < part.rank; axis++)
        adjoins &=
            route->order[axis] == axis && route->scope.axes[axis].step <= route->cell[axis] &&
            (axis == 0 || route->counts[axis] * route->cell[axis] >= description->shape.dims[axis]);
    return MAX(bytes, adjoins ? LEAST_CELL_BYTES : REQUEST_BYTES);
}

static int compare_stretches(const void *a, const void *b) {
    uint64_t left = ((const Stretch *)a)->start;
    uint64_t right = ((const Stretch *)b)->start;
    return (left > right) - (left < right);
}

static bool list_stretches(Job *job, const Route *route, uint64_t first, uint64_t end,
                           GArray *stretches) {
    const Description *description = &route->dataset->description;
    bool is_chunked = description->layout == LAYOUT_CHUNKED;
    g_autoptr(AddressBatch) batch = NULL;
    for (uint64_t number = first; number < end; number++) {
        Slab part;
        route_part(route, number, &part);
        Stretch stretch =
            stretch_within(description, is_chunked ? route->cell : description->shape.dims, &part);
        ChunkAddress chunk = {0, UINT64_MAX, false};
        if (is_chunked && !address_find(job, route, number, &batch, &chunk, &(Error){0}))
            return false;
        if (is_chunked && is_read_whole(description))
            stretch = (Stretch){0, MIN(chunk.length, MAX_CHUNK_BYTES)};
        else if (stretch.end > chunk.length || stretch.end - stretch.start > MOST_LEAD_BYTES)
            continue;
        stretch = (Stretch){chunk.offset + stretch.start, chunk.offset + stretch.end};
        if (stretch.start < stretch.end)
            g_array_append_val(stretches, stretch);
    }
    return true;
}

static bool advise(Job *job, const Stored *stored, Stretch stretch) {
    while (stretch.start < stretch.end) {
        uint64_t offset = stretch.start;
        uint64_t length = stretch.end - stretch.start;
        const SourceFile *file = stored->dataset->description.layout == LAYOUT_CHUNKED
                                     ? stored->dataset->file
                                     : extents_find(stored->extents, &offset, &length);
        Error ignored;
        g_auto(Descriptor) fd = file ? source_open(file, &ignored) : -1;
        for (uint64_t done = 0; done < length; done += REQUEST_BYTES)
            if (fd < 0 || !job_check(job, &ignored) ||
                posix_fadvise(fd, (off_t)(offset + done), (off_t)MIN(length - done, REQUEST_BYTES),
                              POSIX_FADV_WILLNEED) != 0)
                return false;
        stretch.start += length;
    }
    return true;
}

/* In the order of the file, and with neighbours merged. */
static bool fetch_cells(Job *job, const Stored *stored, const Route *route, uint64_t first,
                        uint64_t end) {
    g_autoptr(GArray) stretches = g_array_new(false, false, sizeof(Stretch));
    if (!list_stretches(job, route, first, end, stretches))
        return false;
    g_array_sort(stretches, compare_stretches);
    const Stretch *all = (const Stretch *)stretches->data;
    for (unsigned i = 0; i < stretches->len;) {
        Stretch merged = all[i];
        for (; i < stretches->len && all[i].start <= merged.end + BRIDGED_BYTES; i++)
            merged.end = MAX(merged.end, all[i].end);
        if (!advise(job, stored, merged))
            return false;
    }
    return true;
}

static Stretch stretch_in_dataset(const Route *route, uint64_t number) {
    const Description *description = &route->dataset->description;
    Slab part;
    route_part(route, number, &part);
    return stretch_within(description, description->shape.dims, &part);
}

static bool follows_closely(Stretch before, Stretch after) {
    return after.start >= before.end && after.start - before.end <= MOST_GAP_IN_LANE;
}

/* Whether the route leaps at the end of a line that is too long for so many cells to show it. */
static bool has_rare_leaps(const Route *route, uint64_t cells) {
    uint64_t line = 1;
    for (unsigned i = route->scope.rank; i-- > 0;) {
        line *= route->counts[route->order[i]];
        if (line >= cells && line < route->length &&
            !follows_closely(stretch_in_dataset(route, line - 1), stretch_in_dataset(route, line)))
            return true;
    }
    return false;
}

/* Where the cell `first` lies, if it and its fellows follow one another closely in the file, and
 * how far apart they are. The later ones are taken to go on like that, since the index that would
 * tell lies among them, and each of its nodes would cost a round trip. */
static bool find_place(Job *job, const Route *route, uint64_t first, uint64_t *offset,
                       uint64_t *stride) {
    const Description *description = &route->dataset->description;
    uint64_t from = 0;
    uint64_t to = 0;
    address_batch_of(route, first, &from, &to);
    g_autoptr(GArray) stretches = g_array_new(false, false, sizeof(Stretch));
    if (description->external_count > 0 || has_rare_leaps(route, to - from) ||
        !list_stretches(job, route, from, to, stretches) || stretches->len != to - from)
        return false;
    const Stretch *all = (const Stretch *)stretches->data;
    unsigned last = stretches->len - 1;
    for (unsigned i = 0; i < last; i++)
        if (!follows_closely(all[i], all[i + 1]))
            return false;
    *offset = all[first - from].start +
              (description->layout == LAYOUT_CHUNKED ? 0 : description->data_offset);
    *stride = divide_up(all[last].end - all[0].start, MAX(last, 1));
    return true;
}

/* False unless the cells lie so that lanes can fetch them. The pass has come from `origin` to
 * `first`, and the read in hand goes on to `sure_to`. */
static bool fetch_in_lanes(Job *job, const Route *route, uint64_t origin, uint64_t first,
                           uint64_t sure_to) {
    const SourceFile *file = route->dataset->file;
    uint64_t offset = 0;
    uint64_t stride = 0;
    if (!lanes_are_open(job, file) || !find_place(job, route, first, &offset, &stride))
        return false;
    /* A large chunk is decoded ahead while the one before it has hardly been used. */
    uint64_t passed = first - MIN(origin + 1, first);
    lanes_fetch(job, file,
                &(Course){offset, .behind = saturating_multiply(passed, stride),
                          .sure = saturating_multiply(sure_to - first, stride),
                          .left = saturating_multiply(route->length - first, stride)});
    return true;
}

/* Finds the box on the route of the pass, or else makes a route through the box alone. */
static void plan_route(const Stored *stored, const Access *access, const Slab *box, Route *route,
                       uint64_t *first, uint64_t *end) {
    const Description *description = &stored->dataset->description;
    route_init(route, stored->dataset, &access->scope, access->by_grain ? NULL : access->order);
    /* A large chunk with no filter is read a part at a time, and `head` wants only the first. */
    if ((is_read_whole(description) || cell_cost(route) <= 2 * LEG_BYTES) &&
        route_stretch(route, box, first, end))
        return;
    route_init(route, stored->dataset, box, NULL);
    *first = 0;
    *end = route->length;
}

void fetch_ahead(Job *job, const Stored *stored, const Access *access, const Slab *box) {
    static Cache trails = CACHE_INIT_AS("trails of passes", CACHE_BLOCKS);
    Route route;
    uint64_t first = 0;
    uint64_t needed_to = 0;
    plan_route(stored, access, box, &route, &first, &needed_to);
    uint64_t cost = cell_cost(&route);
    if (route.length == 1 && cost <= REQUEST_BYTES)
        return;
    Key key = key_with_bytes(route.key, route.scope.axes, route.scope.rank * sizeof(Span));
    g_autoptr(Trail) trail = cache_get(job, &trails, key, trail_new, NULL, &(Error){0});
    if (!trail)
        return;

    if (job->progress)
        job->progress->is_fetched = true;
    uint64_t in_leg = MAX(LEG_BYTES / cost, 1);
    uint64_t pass = share_pass_number(job->share);
    uint64_t origin = find_origin(trail, first / in_leg, pass, first);
    uint64_t lead = divide_up(first - origin, WAY_PER_LEAD);
    uint64_t end = lead > 0 ? divide_up(needed_to + lead, in_leg) * in_leg : needed_to;
    uint64_t wanted_from = 0;
    uint64_t wanted_to = 0;
    if (route_stretch(&route, &access->want, &wanted_from, &wanted_to))
        end = MAX(end, wanted_to);
    end = MIN(end, (needed_to + MAX(MOST_LEAD_BYTES / cost, 1)) / in_leg * in_leg);
    end = CLAMP(end, needed_to, route.length);
    /* The legs are noted all the same, since they tell the next read where the pass began. */
    bool has_lanes = fetch_in_lanes(job, &route, origin, first, MAX(needed_to, wanted_to));

    for (uint64_t from = first, to = 0; from < end; from = to) {
        to = MIN((from / in_leg + 1) * in_leg, end);
        if (from >= needed_to && address_is_awaited(&route, to - 1))
            return;
        uint64_t fetched_to = claim(trail, (Leg){from / in_leg, pass, origin, to, 0});
        if (!has_lanes && fetched_to < to &&
            !fetch_cells(job, stored, &route, MAX(from, fetched_to), to))
            return;
    }
}

uint64_t fetch_pace(const Stored *stored, const Slab *box, unsigned axis) {
    Route route;
    route_init(&route, stored->dataset, box, NULL);
    uint64_t legs = divide_up(saturating_multiply(route.length, cell_cost(&route)), LEG_BYTES);
    return divide_up(box->axes[axis].count, legs);
}
