/* Finds the place nearest to a latitude and longitude, among stations, or the points of a mesh, a
 * swath or a curved grid. */
#include "choice.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define EARTH_KILOMETRES 6371
#define RADIANS_IN_DEGREE (G_PI / 180)
#define NEIGHBOURS 8
/* Scattered points have no spacing, so there a part of their extent counts as near too. */
#define SHARE_OF_EXTENT 0.1
#define LEAST_KILOMETRES 10

typedef struct {
    double latitude, longitude; /* in degrees */
} Position;

static double kilometres_between(Position a, Position b) {
    double north = sin((b.latitude - a.latitude) * RADIANS_IN_DEGREE / 2);
    double east = sin((b.longitude - a.longitude) * RADIANS_IN_DEGREE / 2);
    double chord = north * north + cos(a.latitude * RADIANS_IN_DEGREE) *
                                       cos(b.latitude * RADIANS_IN_DEGREE) * east * east;
    return 2 * EARTH_KILOMETRES * asin(sqrt(MIN(chord, 1)));
}

/* How the places lie around one position. */
typedef struct {
    const Type *type;
    Position centre;
    uint64_t nearest_at;
    double least[NEIGHBOURS + 1]; /* the least distances to different positions, rising */
    Position holders[NEIGHBOURS + 1];
    unsigned count;
    double farthest;
} Surroundings;

static Position position_of(const Type *record, const uint8_t *value, const uint8_t *heap) {
    const Member *members = record->members;
    return (Position){
        datum_number(datum_resolve(members[0].type, value + members[0].offset, heap)),
        datum_number(datum_resolve(members[1].type, value + members[1].offset, heap))};
}

static bool look_around(void *context, uint64_t index, const uint8_t *value, const uint8_t *heap,
                        Error *error G_GNUC_UNUSED) {
    Surroundings *around = context;
    Position position = position_of(around->type, value, heap);
    /* A fill value that nothing declares is no place on the globe. */
    if (!(fabs(position.latitude) <= 90 && fabs(position.longitude) <= 720))
        return true;
    double distance = kilometres_between(around->centre, position);
    around->farthest = MAX(around->farthest, distance);
    unsigned place = around->count;
    for (; place > 0 && distance < around->least[place - 1]; place--)
        ;
    for (unsigned i = 0; place <= NEIGHBOURS && i < place; i++)
        if (around->holders[i].latitude == position.latitude &&
            around->holders[i].longitude == position.longitude)
            return true;
    if (place > NEIGHBOURS)
        return true;
    around->count = MIN(around->count + 1, NEIGHBOURS + 1);
    for (unsigned i = around->count - 1; i > place; i--) {
        around->least[i] = around->least[i - 1];
        around->holders[i] = around->holders[i - 1];
    }
    around->least[place] = distance;
    around->holders[place] = position;
    around->nearest_at = place == 0 ? index : around->nearest_at;
    return true;
}

static bool survey(Job *job, const Array *positions, Position centre, Surroundings *around,
                   Error *error) {
    *around = (Surroundings){.type = positions->type, .centre = centre};
    return look_at_each(job, positions, look_around, around, error) &&
           (around->count > 0 || fail(error, ENOENT, "none of its places has a position"));
}

static bool parse_degrees(const Condition *condition, double most, double *degrees, Error *error) {
    const char *text = term_at(condition, 0)->ends[0];
    char *end = NULL;
    *degrees = g_ascii_strtod(text, &end);
    return (end > text && !*end && fabs(*degrees) <= most) ||
           fail(error, ENOENT, "%s takes degrees from -%g to %g, and not '%s'", condition->name,
                most, most, text);
}

/* Records of latitude and longitude, with the axes of the latitude. */
static Array *positions_of(const Coordinate *const coordinates[2], Error *error) {
    const Shape *shape = &coordinates[0]->values->shape;
    int axes[MAX_RANK] = {0};
    for (unsigned own = 0; own < shape->rank; own++)
        while (coordinates[0]->axes[axes[own]] != coordinates[1]->axes[own])
            axes[own]++;
    g_autoptr(Array) longitudes = array_permute(coordinates[1]->values, axes);
    return array_zip(
        (ZipColumn[]){{"latitude", coordinates[0]->values, NULL}, {"longitude", longitudes, NULL}},
        2, shape, error);
}

static bool check_reach(Job *job, const Array *positions, const Surroundings *found, Error *error) {
    Surroundings own;
    if (!survey(job, positions, found->holders[0], &own, error))
        return false;
    double reach = own.least[own.count - 1];
    if (positions->shape.rank == 1)
        reach = MAX(MAX(reach, own.farthest * SHARE_OF_EXTENT), LEAST_KILOMETRES);
    return found->least[0] <= reach ||
           fail(error, ENOENT,
                "that place is outside the data: the nearest is %.0f km away, at lat=%g,lon=%g",
                found->least[0], own.centre.latitude, own.centre.longitude);
}

/* WRF stores its grid again for each time. Such an axis says nothing of the place, and stays. */
static bool stays_put(Job *job, const Array *positions, const uint64_t *index, unsigned axis,
                      const Surroundings *found, bool *stays, Error *error) {
    Slab line = {.rank = positions->shape.rank};
    bool keep[MAX_RANK];
    for (unsigned i = 0; i < line.rank; i++) {
        keep[i] = i == axis;
        line.axes[i] = keep[i] ? (Span){0, 1, positions->shape.dims[i]} : (Span){index[i], 1, 1};
    }
    g_autoptr(Array) along = array_slice(positions, &line, keep);
    Surroundings around;
    bool done = survey(job, along, found->holders[0], &around, error);
    *stays = around.count == 1;
    return done;
}

/* Each record has the start of a row in the grid, a column, and the wanted place in the grid. */
static bool mark_wanted(const void *context G_GNUC_UNUSED, const Batch *batch,
                        Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t numbers[3];
        for (int part = 0; part < 3; part++)
            memcpy(&numbers[part],
                   batch->in + i * batch->from->size + batch->from->members[part].offset,
                   sizeof *numbers);
        batch->out[i] = numbers[0] + numbers[1] == numbers[2];
    }
    return true;
}

/* The nearest point in each grid along the first axis, or UINT64_MAX where it is out of reach. */
static Array *nearest_in_each(Job *job, const Array *positions, Position wanted, Error *error) {
    uint64_t count = positions->shape.dims[0];
    g_auto(Values) points = {.type = type_new_number(NUMBER_U64), .shape = {1, {count}}};
    bool is_ever_inside = false;
    for (uint64_t i = 0; i < count; i++) {
        g_autoptr(Array) grid = array_narrow(positions, 0, (Span){i, 1, 1}, false);
        Surroundings found;
        bool is_inside =
            survey(job, grid, wanted, &found, error) && check_reach(job, grid, &found, error);
        if (!is_inside && error->code != ENOENT)
            return NULL;
        is_ever_inside |= is_inside;
        buffer_put(&points.data, &(uint64_t){is_inside ? found.nearest_at : UINT64_MAX},
                   sizeof(uint64_t));
    }
    return is_ever_inside ? array_of_values(&points) : NULL;
}

/* A nest of WRF that follows a storm has the place at another point at each time. */
static Array *follow_grid(const Chooser *chooser, const Array *positions, const int *axes,
                          Position wanted, Error *error) {
    const Shape *shape = &positions->shape;
    g_autoptr(Array) points = nearest_in_each(chooser->job, positions, wanted, error);
    if (!points)
        return NULL;
    g_autoptr(Array) rows = array_range(0, shape->dims[2], shape->dims[1]);
    g_autoptr(Array) columns = array_range(0, 1, shape->dims[2]);
    g_autoptr(Array) all_rows = array_broadcast(rows, (int[]){1}, shape);
    g_autoptr(Array) all_columns = array_broadcast(columns, (int[]){2}, shape);
    g_autoptr(Array) all_points = array_broadcast(points, (int[]){0}, shape);
    ZipColumn parts[] = {
        {"row", all_rows, NULL}, {"column", all_columns, NULL}, {"point", all_points, NULL}};
    g_autoptr(Array) records = array_zip(parts, G_N_ELEMENTS(parts), shape, error);
    g_autoptr(Type) byte = type_new_number(NUMBER_U8);
    g_autoptr(Array) mask = records ? array_convert(records, byte, mark_wanted, NULL) : NULL;
    Selection *selection = chooser->selection;
    return mask && selection_filter(chooser->job, selection, mask, axes, chooser->key, error)
               ? shared_ref(selection->array)
               : NULL;
}

typedef struct {
    const Type *type;
    Position position;
    GArray *runs;
} Companions;

static bool look_for_companion(void *context, uint64_t index, const uint8_t *value,
                               const uint8_t *heap, Error *error G_GNUC_UNUSED) {
    Companions *companions = context;
    Position position = position_of(companions->type, value, heap);
    if (position.latitude == companions->position.latitude &&
        position.longitude == companions->position.longitude)
        runs_append(companions->runs, (Span){index, 1, 1});
    return true;
}

/* A list of observations can have many at one place, and all of them are meant. */
static Array *take_all_at(const Chooser *chooser, const Array *positions, unsigned axis,
                          const Surroundings *found, Error *error) {
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Span));
    if (!check_reach(chooser->job, positions, found, error) ||
        !look_at_each(chooser->job, positions, look_for_companion,
                      &(Companions){positions->type, found->holders[0], runs}, error))
        return NULL;
    return runs->len == 1 && g_array_index(runs, Span, 0).count == 1
               ? labelled_pick(chooser->array, axis, found->nearest_at)
               : labelled_take(chooser->array, axis, runs);
}

Array *choose_place(const Chooser *chooser, const Coordinate *const coordinates[2],
                    const Condition *const conditions[2], Error *error) {
    Position wanted;
    Surroundings found;
    g_autoptr(Array) positions = positions_of(coordinates, error);
    if (!positions || !parse_degrees(conditions[0], 90, &wanted.latitude, error) ||
        !parse_degrees(conditions[1], 720, &wanted.longitude, error) ||
        !survey(chooser->job, positions, wanted, &found, error))
        return NULL;
    const Shape *shape = &positions->shape;
    if (shape->rank == 1)
        return take_all_at(chooser, positions, (unsigned)coordinates[0]->axes[0], &found, error);
    uint64_t index[MAX_RANK];
    for (uint64_t axis = shape->rank, rest = found.nearest_at; axis-- > 0;
         rest /= shape->dims[axis])
        index[axis] = rest % shape->dims[axis];
    Slab slab;
    bool keep[MAX_RANK];
    slab_whole(&slab, &chooser->array->shape);
    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        keep[axis] = true;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        int along = coordinates[0]->axes[axis];
        if (!stays_put(chooser->job, positions, index, axis, &found, &keep[along], error))
            return NULL;
        keep[along] &= shape->dims[axis] > 1;
        if (!keep[along] && shape->rank == 3 && axis == 0 && shape->dims[axis] > 1)
            return follow_grid(chooser, positions, coordinates[0]->axes, wanted, error);
        if (!keep[along] && shape->rank > 2 && axis + 2 < shape->rank && shape->dims[axis] > 1)
            return fail_null(error, ENOENT,
                             "its grid moves along axis %d; choose one index of that axis first",
                             along);
        if (!keep[along])
            slab.axes[along] = (Span){index[axis], 1, 1};
    }
    return check_reach(chooser->job, positions, &found, error)
               ? labelled_slice(chooser->array, &slab, keep)
               : NULL;
}
