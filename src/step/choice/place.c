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
    if (!(fabs(position.latitude) <= 90 && fabs(position.longitude) <= MOST_LONGITUDE))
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

static bool runs_through_time(const Labels *labels, int axis) {
    for (unsigned i = 0; i < labels->coordinates->len; i++) {
        const Coordinate *own = &g_array_index(labels->coordinates, Coordinate, i);
        if (own->values->shape.rank == 1 && own->axes[0] == axis &&
            (own->sense == SENSE_TIME || type_resolved(own->values->type)->class == TYPE_INSTANT ||
             g_ascii_strcasecmp(own->name, "time") == 0))
            return true;
    }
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
    const Member *members = batch->from->members;
    for (size_t i = 0; i < batch->count; i++) {
        const uint8_t *record = batch->in + i * batch->from->size;
        size_t number =
            (size_t)datum_number((Datum){members[0].type, record + members[0].offset, NULL});
        Position own = position_of(members[1].type, record + members[1].offset, batch->heap->data);
        batch->out[i] = own.latitude == nearest->positions[number].latitude &&
                        own.longitude == nearest->positions[number].longitude;
    }
    return true;
}

/* A nest of WRF that follows a storm has a nearest point for each time, which is the first of its
 * `axes`. The result is a list of those, in which the grid's indices are mere coordinates. */
static Array *choose_at_each_time(const Chooser *chooser, const Array *positions, const int *axes,
                                  Position wanted, Error *error) {
    const Shape *shape = &positions->shape;
    g_auto(Room) room = {0};
    if (!room_take(chooser->job, &room, shape->dims[0] * sizeof(Position), error))
        return NULL;
    g_autoptr(Nearest) nearest = shared_new(sizeof *nearest + room.bytes, NULL);
    bool is_ever_inside = false;
    for (uint64_t time = 0; time < shape->dims[0]; time++) {
        g_autoptr(Array) own = array_narrow(positions, 0, (Span){time, 1, 1}, false);
        Surroundings found;
        bool is_inside = survey(chooser->job, own, wanted, &found, error) &&
                         check_reach(chooser->job, own, &found, error);
        if (!is_inside && error->code != ENOENT)
            return NULL;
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
    g_autoptr(Labels) labels = labels_copy(chooser->array->labels);
    EACH_COORDINATE (each, labels)
        if (each->role == ROLE_AXIS &&
            coordinate_axes(each) & (UINT64_C(1) << axes[1] | UINT64_C(1) << axes[2]))
            each->role = ROLE_BEFORE;
    Selection *selection = chooser->selection;
    return marks && selection_take(selection, array_with_labels(chooser->array, labels, error)) &&
                   selection_filter(
                       chooser->job, selection,
                       &(Coordinate){.values = marks, .axes = {axes[0], axes[1], axes[2]}}, error)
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

static bool find_companions(Job *job, const Array *line, Position position, GArray *runs,
                            Error *error) {
    return look_at_each(job, line, look_for_companion, &(Companions){line->type, position, runs},
                        error);
}

static bool is_alone(const GArray *runs) {
    return runs->len == 1 && g_array_index(runs, Span, 0).count == 1;
}

/* A list of observations can have many at one place, and all of them are meant. */
static Array *take_all_at(const Chooser *chooser, const Array *positions, unsigned axis,
                          const Surroundings *found, Error *error) {
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Span));
    if (!check_reach(chooser->job, positions, found, error) ||
        !find_companions(chooser->job, positions, found->holders[0], runs, error))
        return NULL;
    return is_alone(runs) ? labelled_pick(chooser->array, axis, found->nearest_at)
                          : labelled_take(chooser->array, axis, runs);
}

/* Grids that @all has laid end to end have a place once for each member. */
static Array *slice_with_repeats(const Chooser *chooser, const Array *positions, const int *axes,
                                 Position position, Slab slab, bool *keep, Error *error) {
    if (positions->shape.rank != 2 || keep[axes[0]] || keep[axes[1]])
        return labelled_slice(chooser->array, &slab, keep);
    g_autoptr(Array) line = array_narrow(positions, 1, slab.axes[axes[1]], false);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Span));
    if (!find_companions(chooser->job, line, position, runs, error))
        return NULL;
    if (is_alone(runs))
        return labelled_slice(chooser->array, &slab, keep);
    g_autoptr(Array) repeats = labelled_take(chooser->array, (unsigned)axes[0], runs);
    slab.axes[axes[0]] = (Span){0, 1, repeats->shape.dims[axes[0]]};
    keep[axes[0]] = true;
    return labelled_slice(repeats, &slab, keep);
}

Array *choose_place(const Chooser *chooser, const Coordinate *const coordinates[2],
                    const Condition *const conditions[2], Error *error) {
    Position wanted;
    Surroundings found;
    g_autoptr(Labels) both = labels_new(NULL);
    labels_add(both, coordinates[0]);
    labels_add(both, coordinates[1]);
    Coordinate zipped = {0};
    const Coordinate *wider = &zipped;
    g_autoptr(Array) positions =
        coordinates_zip(both, &chooser->array->shape, &zipped, error) ? zipped.values : NULL;
    if (!positions || !parse_degrees(conditions[0], 90, &wanted.latitude, error) ||
        !parse_degrees(conditions[1], MOST_LONGITUDE, &wanted.longitude, error))
        return NULL;
    if (!survey(chooser->job, positions, wanted, &found, error))
        return NULL;
    const Shape *shape = &positions->shape;
    if (shape->rank == 1)
        return take_all_at(chooser, positions, (unsigned)wider->axes[0], &found, error);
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
        int along = wider->axes[axis];
        if (!stays_put(chooser->job, positions, index, axis, &found, &keep[along], error))
            return NULL;
        keep[along] &= shape->dims[axis] > 1;
        bool differs = !keep[along] && axis + 2 < shape->rank && shape->dims[axis] > 1;
        bool is_of_faces = false;
        if (differs && !runs_through_time(chooser->array->labels, along) &&
            !has_faces(chooser->job, positions, index, axis, &is_of_faces, error))
            return NULL;
        if (differs && !is_of_faces && shape->rank == 3)
            return choose_at_each_time(chooser, positions, wider->axes, wanted, error);
        if (differs && !is_of_faces)
            return fail_null(error, ENOENT,
                             "its grid moves along axis %d; choose one index of that axis first",
                             along);
        if (!keep[along])
            slab.axes[along] = (Span){index[axis], 1, 1};
    }
    return check_reach(chooser->job, positions, &found, error)
               ? slice_with_repeats(chooser, positions, wider->axes, found.holders[0], slab, keep,
                                    error)
               : NULL;
}
