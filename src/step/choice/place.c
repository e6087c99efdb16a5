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

static Position position_of(Datum record) {
    return (Position){datum_number(datum_member(record, 0)), datum_number(datum_member(record, 1))};
}

static bool is_same_place(Position a, Position b) {
    return a.latitude == b.latitude && a.longitude == b.longitude;
}

/* How the places lie around one position. */
typedef struct {
    uint64_t nearest_at;
    double least[NEIGHBOURS + 1]; /* the least distances to different positions, rising */
    Position holders[NEIGHBOURS + 1];
    unsigned count;
    double farthest;
} Surroundings;

static void note_place(Surroundings *around, uint64_t index, Position position, double distance) {
    around->farthest = MAX(around->farthest, distance);
    unsigned place = around->count;
    while (place > 0 && distance < around->least[place - 1])
        place--;
    if (place > NEIGHBOURS)
        return;
    for (unsigned i = 0; i < place; i++)
        if (is_same_place(around->holders[i], position))
            return;
    around->count = MIN(around->count + 1, NEIGHBOURS + 1);
    for (unsigned i = around->count - 1; i > place; i--) {
        around->least[i] = around->least[i - 1];
        around->holders[i] = around->holders[i - 1];
    }
    around->least[place] = distance;
    around->holders[place] = position;
    around->nearest_at = place == 0 ? index : around->nearest_at;
}

static bool survey(Job *job, const Array *positions, Position centre, Surroundings *around,
                   Error *error) {
    *around = (Surroundings){0};
    g_auto(Sweep) sweep = {job, .values = positions};
    while (sweep_next(&sweep, error)) {
        Position position = position_of(sweep.datum);
        /* A fill value that nothing declares is no place on the globe. */
        if (fabs(position.latitude) <= 90 && fabs(position.longitude) <= MOST_LONGITUDE)
            note_place(around, sweep.position, position, kilometres_between(centre, position));
    }
    return !sweep.has_failed &&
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
                found->least[0], found->holders[0].latitude, found->holders[0].longitude);
}

/* The positions along one axis, through the point at `index`. */
static Array *line_through(const Array *positions, const uint64_t *index, unsigned axis) {
    Slab line = {.rank = positions->shape.rank};
    bool keep[MAX_RANK];
    for (unsigned i = 0; i < line.rank; i++) {
        keep[i] = i == axis;
        line.axes[i] = keep[i] ? (Span){0, 1, positions->shape.dims[i]} : (Span){index[i], 1, 1};
    }
    return array_slice(positions, &line, keep);
}

static bool runs_through_time(const Labels *labels, int axis) {
    EACH_COORDINATE (own, labels)
        if (own->values->shape.rank == 1 && own->axes[0] == axis &&
            (own->sense == SENSE_TIME || type_resolved(own->values->type)->class == TYPE_INSTANT ||
             g_ascii_strcasecmp(own->name, "time") == 0))
            return true;
    return false;
}

/* The faces of a cubed sphere are one grid, and not a grid that moves. They show it in that the
 * middle of one is outside the next. */
static bool has_faces(Job *job, const Array *positions, const uint64_t *index, unsigned axis,
                      bool *has, Error *error) {
    const Shape *shape = &positions->shape;
    Slab point = {.rank = shape->rank};
    for (unsigned i = 0; i < shape->rank; i++)
        point.axes[i] = (Span){i + 2 < shape->rank ? index[i] : shape->dims[i] / 2, 1, 1};
    g_autoptr(Array) middle = array_slice(positions, &point, (bool[MAX_RANK]){true});
    g_autoptr(Array) next =
        array_narrow(positions, axis, (Span){index[axis] > 0 ? index[axis] - 1 : 1, 1, 1}, false);
    Surroundings own;
    Surroundings found;
    *has = false;
    if (!survey(job, middle, (Position){0}, &own, error) ||
        !survey(job, next, own.holders[0], &found, error))
        return error->code == ENOENT;
    *has = !check_reach(job, next, &found, error);
    return !*has || error->code == ENOENT;
}

typedef struct {
    Shared shared;
    Position positions[]; /* for each time; NaN where the place is out of reach */
} Nearest;
DEFINE_SHARED(Nearest)

/* Each record has the number of a time, and a position. */
static bool mark_nearest(const void *context, const Batch *batch, Error *error G_GNUC_UNUSED) {
    const Nearest *nearest = context;
    for (size_t i = 0; i < batch->count; i++) {
        Datum record = {batch->from, batch->in + i * batch->from->size, batch->heap->data};
        size_t time = (size_t)datum_number(datum_member(record, 0));
        batch->out[i] =
            is_same_place(position_of(datum_member(record, 1)), nearest->positions[time]);
    }
    return true;
}

/* A nest of WRF that follows a storm has a nearest point for each time, which is the first of its
 * `axes`. The result is a list of those, in which the grid's indices are mere coordinates. */
static bool choose_at_each_time(Job *job, Selection *value, const Array *positions, const int *axes,
                                Position wanted, Error *error) {
    const Shape *shape = &positions->shape;
    g_auto(Room) room = {0};
    if (!room_take(job, &room, shape->dims[0] * sizeof(Position), error))
        return false;
    g_autoptr(Nearest) nearest = shared_new(sizeof *nearest + room.bytes, NULL);
    bool is_ever_inside = false;
    for (uint64_t time = 0; time < shape->dims[0]; time++) {
        g_autoptr(Array) own = array_narrow(positions, 0, (Span){time, 1, 1}, false);
        Surroundings found;
        bool is_inside =
            survey(job, own, wanted, &found, error) && check_reach(job, own, &found, error);
        if (!is_inside && error->code != ENOENT)
            return false;
        nearest->positions[time] = is_inside ? found.holders[0] : (Position){NAN, NAN};
        is_ever_inside |= is_inside;
    }
    g_autoptr(Array) times = array_range(0, 1, shape->dims[0]);
    g_autoptr(Array) numbers = array_broadcast(times, (int[]){0}, shape);
    ZipColumn columns[] = {{"time", numbers, NULL}, {"position", positions, NULL}};
    g_autoptr(Array) records =
        is_ever_inside ? array_zip(columns, G_N_ELEMENTS(columns), shape, error) : NULL;
    g_autoptr(Type) byte = type_new_number(NUMBER_U8);
    g_autoptr(Array) marks =
        records ? array_convert_with(records, byte, mark_nearest, nearest) : NULL;
    g_autoptr(Labels) labels = labels_copy(value->array->labels);
    EACH_COORDINATE (each, labels)
        if (each->role == ROLE_AXIS &&
            coordinate_axes(each) & (UINT64_C(1) << axes[1] | UINT64_C(1) << axes[2]))
            each->role = ROLE_BEFORE;
    Coordinate mask = {.values = marks, .axes = {axes[0], axes[1], axes[2]}};
    return marks && selection_take(value, array_with_labels(value->array, labels, error)) &&
           selection_filter(job, value, &mask, error);
}

/* A list of observations can have many at one place, and all of them are meant. Grids that @all has
 * laid end to end have a place once for each member. */
static bool keep_all_at(Binding *binding, const Array *line, int axis, Position place,
                        Error *error) {
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Span));
    g_auto(Sweep) sweep = {binding->job, .values = line};
    while (sweep_next(&sweep, error))
        if (is_same_place(position_of(sweep.datum), place))
            runs_append(runs, (Span){sweep.position, 1, 1});
    return !sweep.has_failed && keep_runs(binding->value, axis, runs, true);
}

bool choose_place(Binding *binding, const Coordinate *const coordinates[2],
                  const Condition *const conditions[2], Error *error) {
    Job *job = binding->job;
    Selection *value = binding->value;
    Position wanted;
    Surroundings found;
    g_autoptr(Labels) both = labels_new(NULL);
    labels_add(both, coordinates[0]);
    labels_add(both, coordinates[1]);
    Coordinate zipped = {0};
    g_autoptr(Array) positions =
        coordinates_zip(both, &value->array->shape, &zipped, error) ? zipped.values : NULL;
    if (!positions || !parse_degrees(conditions[0], 90, &wanted.latitude, error) ||
        !parse_degrees(conditions[1], MOST_LONGITUDE, &wanted.longitude, error) ||
        !survey(job, positions, wanted, &found, error))
        return false;
    const Shape *shape = &positions->shape;
    uint64_t index[MAX_RANK];
    for (uint64_t axis = shape->rank, rest = found.nearest_at; axis-- > 0;
         rest /= shape->dims[axis])
        index[axis] = rest % shape->dims[axis];
    bool stays[MAX_RANK] = {0};
    for (unsigned axis = 0; shape->rank > 1 && axis < shape->rank; axis++) {
        g_autoptr(Array) line = line_through(positions, index, axis);
        Surroundings along;
        if (!survey(job, line, found.holders[0], &along, error))
            return false;
        /* WRF stores its grid again for each time. Such an axis says nothing of the place. */
        stays[axis] = along.count == 1 && shape->dims[axis] > 1;
        if (along.count == 1 || axis + 2 >= shape->rank)
            continue;
        bool is_of_faces = false;
        if (!runs_through_time(value->array->labels, zipped.axes[axis]) &&
            !has_faces(job, positions, index, axis, &is_of_faces, error))
            return false;
        if (!is_of_faces)
            return shape->rank == 3
                       ? choose_at_each_time(job, value, positions, zipped.axes, wanted, error)
                       : fail(error, ENOENT,
                              "its grid moves along axis %d; choose one index of that axis first",
                              zipped.axes[axis]);
    }
    if (!check_reach(job, positions, &found, error))
        return false;
    bool may_repeat = shape->rank <= 2 && !stays[0] && !stays[1];
    for (unsigned axis = shape->rank; axis-- > may_repeat;)
        if (!stays[axis])
            selection_take(value,
                           labelled_pick(value->array, (unsigned)zipped.axes[axis], index[axis]));
    g_autoptr(Array) first = line_through(positions, index, 0);
    return !may_repeat || keep_all_at(binding, first, zipped.axes[0], found.holders[0], error);
}
