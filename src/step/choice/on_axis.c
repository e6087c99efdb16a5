/* Chooses on an axis, where a number means the nearest place and a list gives the order. */
#include "choice.h"
#include "h5mount/budget.h"
#include "h5mount/spelling.h"

#include <errno.h>
#include <math.h>

#define SCANNED_AT_ONCE (16 * KIB)
#define MOST_RUNS (256 * KIB)
#define WIDE_GAP_DEGREES 30
#define ROUNDING_DEGREES 1e-4L

bool look_at_each(Job *job, const Array *values, Look *look, void *context, Error *error) {
    size_t size = values->type->size;
    uint64_t total = shape_elements(&values->shape);
    if (!job_afford(job, array_whole_cost(values), error))
        return false;
    Job paid = *job;
    paid.allowance = NULL;
    uint64_t at_once = CLAMP(MIB / (size + values->heap_guess), 1, SCANNED_AT_ONCE);
    budgeted uint8_t *data = budget_new(job, MIN(at_once, total), size, error);
    if (!data)
        return false;
    g_auto(Buffer) heap = {0};
    for (uint64_t done = 0; done < total; done += at_once, heap.length = 0) {
        uint64_t count = MIN(total - done, at_once);
        if (!job_check(job, error) ||
            !array_read_range(&paid, values, done, count, data, &heap, error))
            return false;
        for (uint64_t i = 0; i < count; i++)
            if (!look(context, done + i, data + i * size, heap.data, error))
                return false;
    }
    return true;
}

typedef struct {
    const Type *type;
    long double last;
    bool rises, falls;
} Trend;

static bool follow_trend(void *context, uint64_t position, const uint8_t *value,
                         const uint8_t *heap, Error *error G_GNUC_UNUSED) {
    Trend *trend = context;
    long double number = datum_exact(datum_resolve(trend->type, value, heap));
    trend->rises &= position == 0 || number > trend->last;
    trend->falls &= position == 0 || number < trend->last;
    trend->last = number;
    return true;
}

bool coordinate_is_monotonic(Job *job, const Coordinate *coordinate, bool *is_monotonic,
                             Error *error) {
    Trend trend = {coordinate->values->type, 0, true, true};
    bool done = look_at_each(job, coordinate->values, follow_trend, &trend, error);
    *is_monotonic = trend.rises || trend.falls;
    return done;
}

typedef struct {
    const Type *type;
    long double lowest, highest;
} Extent;

static bool widen_extent(void *context, uint64_t position G_GNUC_UNUSED, const uint8_t *value,
                         const uint8_t *heap, Error *error G_GNUC_UNUSED) {
    Extent *extent = context;
    long double edges[2];
    edges_of(datum_resolve(extent->type, value, heap), edges);
    long double middle = (edges[0] + edges[1]) / 2;
    if (fabsl(middle) <= MOST_LONGITUDE)
        *extent = (Extent){extent->type, MIN(extent->lowest, middle), MAX(extent->highest, middle)};
    return true;
}

bool check_lone_longitude(Job *job, const Coordinate *coordinate, const Condition *condition,
                          Error *error) {
    if (coordinate->sense != SENSE_LONGITUDE || condition->relation <= OPERATOR_NOT_EQUAL)
        return true;
    g_autoptr(Criterion) criterion =
        criterion_new(condition, coordinate->values->type, true, error);
    Extent stored = {coordinate->values->type, INFINITY, -INFINITY};
    if (!criterion || criterion->comparison != BY_NUMBER)
        return criterion;
    if (!look_at_each(job, coordinate->values, widen_extent, &stored, error))
        return false;
    /* Longitudes from 0 to 180 fit both conventions, and those that fit neither make their own. */
    long double west = stored.highest > HALF_TURN ? 0 : -HALF_TURN;
    long double east = stored.lowest < 0 ? HALF_TURN : FULL_TURN;
    if (stored.lowest < west || stored.highest > east) {
        west = stored.lowest;
        east = MAX(west + FULL_TURN, stored.highest);
    }
    long double bound = criterion->intervals->typed[condition->relation <= OPERATOR_AT_MOST];
    return (bound > west && bound < east) ||
           fail(error, ENOENT,
                "%s is stored from %Lg to %Lg, so %Lg alone does not divide it; give both ends, as "
                "in @%s=-100..10",
                condition->name, west, east, bound, condition->name);
}

/* The search for the place that one number names. A longitude's distances go round the circle. */
typedef struct {
    uint64_t position;
    long double distance;
    long double below[2], above[2]; /* how far the two nearest values on each side are */
    bool is_found, is_in_bin;
} Nearest;

/* Places next to each other that the same term matched. */
typedef struct {
    unsigned term;
    long double rank; /* among the matches of that term */
    Span span;
} Match;

typedef struct {
    const Criterion *criterion;
    const Condition *condition;
    const Coordinate *axis;
    bool takes_nearest;
    Nearest *nearest; /* one for each term */
    GArray *matches;
    long double lowest, highest;
} Scan;

static void note_distance(long double pair[2], long double distance) {
    if (distance < pair[0])
        pair[1] = pair[0];
    if (distance != pair[0])
        pair[distance > pair[0]] = MIN(distance, pair[distance > pair[0]]);
}

static void consider(Nearest *nearest, const Interval *wanted, uint64_t position,
                     const long double edges[2], bool has_bins) {
    long double target = wanted->ends[0];
    long double low = MIN(edges[0], edges[1]);
    long double high = MAX(edges[0], edges[1]);
    if (has_bins) {
        /* An edge belongs to the bin above it, and the highest edge to the last bin. */
        if (!nearest->is_in_bin && target >= low && target <= high)
            *nearest =
                (Nearest){.position = position, .is_found = true, .is_in_bin = target < high};
        return;
    }
    long double above = wanted->wraps ? degrees_east(target, low) : low - target;
    long double below = wanted->wraps ? degrees_east(low, target) : target - low;
    if (above >= 0)
        note_distance(nearest->above, above);
    if (below >= 0)
        note_distance(nearest->below, below);
    if (MIN(fabsl(above), fabsl(below)) < nearest->distance) {
        nearest->distance = MIN(fabsl(above), fabsl(below));
        nearest->position = position;
        nearest->is_found = true;
    }
}

/* Whether the number is between two values, or no more than one spacing beyond the last. On a
 * circle it is always between two, so there only a wide gap counts as outside. */
static bool is_within_reach(const Nearest *nearest, bool wraps) {
    const long double *side =
        nearest->above[0] < nearest->below[0] ? nearest->above : nearest->below;
    long double gap = nearest->above[0] + nearest->below[0];
    return nearest->is_found && (side[0] == 0 || (wraps ? gap < WIDE_GAP_DEGREES : isfinite(gap)) ||
                                 (isfinite(side[1]) && side[0] <= side[1] - side[0]));
}

static bool add_match(Scan *scan, unsigned term, uint64_t position, long double number,
                      Error *error) {
    const Interval *interval = &scan->criterion->intervals[term];
    GArray *matches = scan->matches;
    Match *last = matches->len > 0 ? &g_array_index(matches, Match, matches->len - 1) : NULL;
    /* A first end that was rounded down as it was stored must not count as a whole turn east. */
    long double rank = interval->wraps ? degrees_east(interval->typed[0] - ROUNDING_DEGREES, number)
                                       : (long double)position;
    if (last && last->term == term && !interval->wraps && span_last(last->span) + 1 == position)
        last->span.count++;
    else
        g_array_append_val(matches, ((Match){term, rank, {position, 1, 1}}));
    return matches->len <= MOST_RUNS ||
           fail(error, EIO,
                "the matches of a list are past the limit of %d separate runs on an axis",
                (int)MOST_RUNS);
}

static bool look_on_axis(void *context, uint64_t position, const uint8_t *value,
                         const uint8_t *heap, Error *error) {
    Scan *scan = context;
    const Criterion *criterion = scan->criterion;
    long double edges[2] = {NAN, NAN};
    if (criterion->comparison == BY_NUMBER)
        edges_of(datum_resolve(criterion->type, value, heap), edges);
    if (!isnan(edges[0] + edges[1])) {
        scan->lowest = MIN(scan->lowest, MIN(edges[0], edges[1]));
        scan->highest = MAX(scan->highest, MAX(edges[0], edges[1]));
        for (unsigned i = 0; scan->takes_nearest && i < criterion->count; i++)
            if (!term_at(scan->condition, i)->is_range)
                consider(&scan->nearest[i], &criterion->intervals[i], position, edges,
                         is_bin(type_resolved(criterion->type)));
    }
    unsigned term = criterion_match(criterion, value, heap);
    if (term == NO_MATCH || (scan->takes_nearest && !term_at(scan->condition, term)->is_range))
        return true;
    scan->nearest[term].is_found = true;
    return add_match(scan, term, position, edges[0], error);
}

static bool is_matched(const GArray *matches, uint64_t position) {
    for (unsigned i = 0; i < matches->len; i++)
        if (position - g_array_index(matches, Match, i).span.start <
            g_array_index(matches, Match, i).span.count)
            return true;
    return false;
}

static bool repeats_earlier(const Condition *condition, unsigned term) {
    for (unsigned i = 0; i < term; i++)
        if (term_at(condition, i)->is_range ||
            strcmp(term_at(condition, i)->ends[0], term_at(condition, term)->ends[0]) == 0)
            return true;
    return false;
}

typedef struct {
    const Type *type;
    Spelling spelling;
    Buffer label;
} LabelSearch;

static bool consider_label(void *context, uint64_t position G_GNUC_UNUSED, const uint8_t *value,
                           const uint8_t *heap, Error *error G_GNUC_UNUSED) {
    LabelSearch *search = context;
    Datum datum = datum_resolve(search->type, value, heap);
    search->label.length = 0;
    if (datum.type)
        datum_put_plain(datum, &search->label);
    buffer_put_char(&search->label, '\0');
    spelling_consider(&search->spelling, (const char *)search->label.data);
    return true;
}

static bool fail_on_label(const Job *job, const Scan *scan, const char *text, Error *error) {
    const Coordinate *axis = scan->axis;
    LabelSearch search = {.type = axis->values->type, .spelling.typed = text};
    Job paid = *job; /* The same labels have just been afforded. */
    paid.allowance = NULL;
    bool is_searched = scan->criterion->comparison != BY_TEXT ||
                       look_at_each(&paid, axis->values, consider_label, &search, error);
    buffer_clear(&search.label);
    if (!is_searched)
        return false;
    if (axis->role == ROLE_ANNOTATION)
        error_set(error, CAUSE_OTHER, ENOENT, "%s has no %s; the table %.*s lists what it has",
                  axis->name, text, (int)strcspn(axis->name, "."), axis->name);
    else
        error_set(error, CAUSE_OTHER, ENOENT, "%s has no %s; @fields=%s lists what it has",
                  axis->name, text, axis->name);
    return spelling_suggest(&search.spelling, "", "", error);
}

/* A range or the start of a time may match nothing. Any other term must name a place. */
static bool settle_term(const Job *job, Scan *scan, unsigned term, Error *error) {
    const Condition *condition = scan->condition;
    const Nearest *nearest = &scan->nearest[term];
    const char *text = term_at(condition, term)->ends[0];
    if (term_at(condition, term)->is_range || scan->criterion->comparison == BY_INSTANT ||
        scan->criterion->intervals[term].is_lacking)
        return true;
    if (!scan->takes_nearest)
        return nearest->is_found || repeats_earlier(condition, term) ||
               condition_may_lack(condition, text) || fail_on_label(job, scan, text, error);
    if (!is_within_reach(nearest, scan->criterion->intervals[term].wraps))
        return fail(error, ENOENT, "%s lies outside %s, which runs from %Lg to %Lg", text,
                    condition->name, scan->lowest, scan->highest);
    for (unsigned i = 0; i < term; i++)
        if (!term_at(condition, i)->is_range && scan->nearest[i].position == nearest->position)
            return fail(error, ENOENT,
                        "%s and %s land on the same %s; @fields=%s lists what it has",
                        term_at(condition, i)->ends[0], text, condition->name, scan->axis->name);
    if (!is_matched(scan->matches, nearest->position))
        g_array_append_val(scan->matches, ((Match){term, 0, {nearest->position, 1, 1}}));
    return true;
}

static int compare_matches(const void *a, const void *b) {
    const Match *first = a;
    const Match *second = b;
    return first->term != second->term
               ? (first->term > second->term) - (first->term < second->term)
               : (first->rank > second->rank) - (first->rank < second->rank);
}

static GArray *runs_in_order(GArray *matches) {
    GArray *runs = g_array_new(false, false, sizeof(Span));
    g_array_sort(matches, compare_matches);
    for (unsigned i = 0; i < matches->len; i++)
        runs_append(runs, g_array_index(matches, Match, i).span);
    return runs;
}

Array *choose_on_axis(const Chooser *chooser, const Coordinate *axis, const Condition *condition,
                      Error *error) {
    const Type *type = type_resolved(axis->values->type);
    g_autoptr(Criterion) criterion =
        criterion_new(condition, axis->values->type, axis->sense == SENSE_LONGITUDE, error);
    if (!criterion)
        return NULL;
    /* Bounded by the length of a name. */
    g_autofree Nearest *nearest = g_new(Nearest, criterion->count);
    for (unsigned i = 0; i < criterion->count; i++)
        nearest[i] =
            (Nearest){0, INFINITY, {INFINITY, INFINITY}, {INFINITY, INFINITY}, false, false};
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof(Match));
    bool takes_nearest =
        criterion->comparison == BY_NUMBER && (type->class == TYPE_FLOAT || is_bin(type));
    Scan scan = {criterion, condition, axis, takes_nearest, nearest, matches, INFINITY, -INFINITY};
    if (!look_at_each(chooser->job, axis->values, look_on_axis, &scan, error))
        return NULL;
    for (unsigned term = 0; term < criterion->count; term++)
        if (!settle_term(chooser->job, &scan, term, error))
            return NULL;
    g_autoptr(GArray) runs = runs_in_order(matches);
    unsigned along = (unsigned)axis->axes[0];
    bool is_one_place = condition_is_single(condition) && criterion->comparison == BY_NUMBER &&
                        runs->len == 1 && g_array_index(runs, Span, 0).count == 1;
    return is_one_place ? labelled_pick(chooser->array, along, g_array_index(runs, Span, 0).start)
                        : labelled_take(chooser->array, along, runs);
}
