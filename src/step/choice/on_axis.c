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

static bool sweep_read(Sweep *sweep, Error *error) {
    const Array *values = sweep->values;
    size_t size = values->type->size;
    sweep->left = MIN(shape_elements(&values->shape) - sweep->position,
                      CLAMP(MIB / (size + values->heap_guess), 1, SCANNED_AT_ONCE));
    if (!sweep->data && job_afford(sweep->job, array_whole_cost(values), error))
        sweep->data = budget_new(sweep->job, sweep->left, size, error);
    Job paid = *sweep->job;
    paid.allowance = NULL;
    sweep->heap.length = 0;
    sweep->value = sweep->data;
    return sweep->data &&
           (sweep->left == 0 || (job_check(sweep->job, error) &&
                                 array_read_range(&paid, values, sweep->position, sweep->left,
                                                  sweep->data, &sweep->heap, error)));
}

bool sweep_next(Sweep *sweep, Error *error) {
    if (sweep->left > 0) {
        sweep->left--;
        sweep->position++;
        sweep->value += sweep->values->type->size;
    }
    sweep->has_failed = sweep->left == 0 && !sweep_read(sweep, error);
    if (sweep->has_failed || sweep->left == 0)
        return false;
    sweep->datum = datum_resolve(sweep->values->type, sweep->value, sweep->heap.data);
    return true;
}

void sweep_clear(Sweep *sweep) {
    budget_free(sweep->data);
    buffer_clear(&sweep->heap);
}

bool coordinate_is_monotonic(Job *job, const Coordinate *coordinate, bool *is_monotonic,
                             Error *error) {
    g_auto(Sweep) sweep = {job, .values = coordinate->values};
    bool rises = true, falls = true;
    long double last = 0;
    while (sweep_next(&sweep, error)) {
        long double number = datum_exact(sweep.datum);
        rises &= sweep.position == 0 || number > last;
        falls &= sweep.position == 0 || number < last;
        last = number;
    }
    *is_monotonic = rises || falls;
    return !sweep.has_failed;
}

bool check_lone_longitude(Job *job, const Coordinate *coordinate, const Condition *condition,
                          Error *error) {
    if (coordinate->sense != SENSE_LONGITUDE || condition->relation <= OPERATOR_NOT_EQUAL)
        return true;
    g_autoptr(Criterion) criterion = criterion_on(condition, coordinate, error);
    if (!criterion || criterion->comparison != BY_NUMBER)
        return criterion;
    long double lowest = INFINITY, highest = -INFINITY, edges[2];
    g_auto(Sweep) sweep = {job, .values = coordinate->values};
    while (sweep_next(&sweep, error)) {
        edges_of(sweep.datum, edges);
        long double middle = (edges[0] + edges[1]) / 2;
        if (fabsl(middle) <= MOST_LONGITUDE) {
            lowest = MIN(lowest, middle);
            highest = MAX(highest, middle);
        }
    }
    if (sweep.has_failed)
        return false;
    /* Longitudes from 0 to 180 fit both conventions, and those that fit neither make their own. */
    long double west = highest > HALF_TURN ? 0 : -HALF_TURN;
    long double east = lowest < 0 ? HALF_TURN : FULL_TURN;
    if (lowest < west || highest > east) {
        west = lowest;
        east = MAX(west + FULL_TURN, highest);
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

static bool look_on_axis(Scan *scan, const Sweep *sweep, Error *error) {
    const Criterion *criterion = scan->criterion;
    long double edges[2] = {NAN, NAN};
    if (criterion->comparison == BY_NUMBER)
        edges_of(sweep->datum, edges);
    if (!isnan(edges[0] + edges[1])) {
        scan->lowest = MIN(scan->lowest, MIN(edges[0], edges[1]));
        scan->highest = MAX(scan->highest, MAX(edges[0], edges[1]));
        for (unsigned i = 0; scan->takes_nearest && i < criterion->count; i++)
            if (!term_at(scan->condition, i)->is_range)
                consider(&scan->nearest[i], &criterion->intervals[i], sweep->position, edges,
                         is_bin(type_resolved(criterion->type)));
    }
    unsigned term = criterion_match(criterion, sweep->value, sweep->heap.data);
    if (term == NO_MATCH || (scan->takes_nearest && !term_at(scan->condition, term)->is_range))
        return true;
    scan->nearest[term].is_found = true;
    return add_match(scan, term, sweep->position, edges[0], error);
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

static bool fail_on_label(const Job *job, const Scan *scan, const char *text, Error *error) {
    const Coordinate *axis = scan->axis;
    Spelling spelling = {.typed = text};
    Job paid = *job; /* The same labels have just been afforded. */
    paid.allowance = NULL;
    g_auto(Sweep) sweep = {&paid, .values = axis->values};
    g_auto(Buffer) label = {0};
    for (; scan->criterion->comparison == BY_TEXT && sweep_next(&sweep, error); label.length = 0) {
        if (sweep.datum.type)
            datum_put_plain(sweep.datum, &label);
        buffer_put_char(&label, '\0');
        spelling_consider(&spelling, (const char *)label.data);
    }
    if (sweep.has_failed)
        return false;
    if (axis->role == ROLE_ANNOTATION)
        error_set(error, CAUSE_OTHER, ENOENT, "%s has no %s; the table %.*s lists what it has",
                  axis->name, text, (int)strcspn(axis->name, "."), axis->name);
    else
        error_set(error, CAUSE_OTHER, ENOENT, "%s has no %s; @fields=%s lists what it has",
                  axis->name, text, axis->name);
    return spelling_suggest(&spelling, "", "", error);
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

bool keep_runs(Selection *value, int axis, GArray *runs, bool may_drop) {
    const Span *only = runs->len == 1 ? &g_array_index(runs, Span, 0) : NULL;
    return selection_take(value, may_drop && only && only->count == 1
                                     ? labelled_pick(value->array, (unsigned)axis, only->start)
                                     : labelled_take(value->array, (unsigned)axis, runs));
}

bool choose_on_axis(Binding *binding, const Coordinate *axis, const Condition *condition,
                    Error *error) {
    const Type *type = type_resolved(axis->values->type);
    g_autoptr(Criterion) criterion = criterion_on(condition, axis, error);
    if (!criterion)
        return false;
    /* Bounded by the length of a name. */
    g_autofree Nearest *nearest = g_new(Nearest, criterion->count);
    for (unsigned i = 0; i < criterion->count; i++)
        nearest[i] =
            (Nearest){0, INFINITY, {INFINITY, INFINITY}, {INFINITY, INFINITY}, false, false};
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof(Match));
    bool takes_nearest =
        criterion->comparison == BY_NUMBER && (type->class == TYPE_FLOAT || is_bin(type));
    Scan scan = {criterion, condition, axis, takes_nearest, nearest, matches, INFINITY, -INFINITY};
    g_auto(Sweep) sweep = {binding->job, .values = axis->values};
    while (sweep_next(&sweep, error))
        if (!look_on_axis(&scan, &sweep, error))
            return false;
    for (unsigned term = 0; term < criterion->count; term++)
        if (sweep.has_failed || !settle_term(binding->job, &scan, term, error))
            return false;
    g_array_sort(matches, compare_matches);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Span));
    for (unsigned i = 0; i < matches->len; i++)
        runs_append(runs, g_array_index(matches, Match, i).span);
    return keep_runs(binding->value, axis->axes[0], runs,
                     condition_is_single(condition) && criterion->comparison == BY_NUMBER);
}
