/* What a file says of the areas of its cells: CF's cell measures, or else the bounds of latitude
 * and longitude. Only a measure has a unit, in which the members of a join must agree. */
#include "group.h"
#include "variable.h"

#include <math.h>

#define RADIANS_IN_DEGREE (G_PI / 180)
#define MOST_CORNERS 64

/* A coordinate, and its bounds if the file has them. */
typedef struct {
    const Variable *variable;
    int axes[MAX_RANK];
    Array *bounds;
    uint64_t corner_count;
} Angle;

/* Element N of a member that is a list of degrees. */
static double degrees_at(const Batch *batch, size_t record, unsigned member, uint64_t corner) {
    const Member *list = &batch->from->members[member];
    const Type *type = list->type->class == TYPE_ARRAY ? list->type->base : list->type;
    return datum_number(datum_resolve(
        type, batch->in + record * batch->from->size + list->offset + corner * type->size, NULL));
}

static void put_area(const Batch *batch, size_t record, double area) {
    memcpy(batch->out + record * sizeof area, &area, sizeof area);
}

static double sine_of_latitude(double degrees) {
    return sin(CLAMP(degrees, -90, 90) * RADIANS_IN_DEGREE);
}

static bool to_heights(const void *unused G_GNUC_UNUSED, const Batch *batch,
                       Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++)
        put_area(batch, i,
                 fabs(sine_of_latitude(degrees_at(batch, i, 0, 1)) -
                      sine_of_latitude(degrees_at(batch, i, 0, 0))));
    return true;
}

/* Bounds of 359 and 1 could be either way round the earth, and the cell's own longitude decides. */
static bool to_widths(const void *unused G_GNUC_UNUSED, const Batch *batch,
                      Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++) {
        double ends[] = {degrees_at(batch, i, 0, 0), degrees_at(batch, i, 0, 1)};
        double width = fabs(ends[1] - ends[0]);
        double off_centre = remainder(degrees_at(batch, i, 1, 0) - (ends[0] + ends[1]) / 2, 360);
        put_area(batch, i,
                 width > 180 && width < 360 && fabs(off_centre) > 90 ? 360 - width : width);
    }
    return true;
}

typedef struct {
    double x, y, z;
} Point;

static double dot(Point a, Point b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* By the formula of Van Oosterom and Strackee. It is negative if the corners go clockwise. */
static double triangle_area(Point a, Point b, Point c) {
    Point u = {b.x - a.x, b.y - a.y, b.z - a.z};
    Point v = {c.x - a.x, c.y - a.y, c.z - a.z};
    Point normal = {u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
    return 2 * atan2(dot(a, normal), 1 + dot(a, b) + dot(b, c) + dot(c, a));
}

/* The edges are great circles. A cell with fewer corners than others has missing ones. */
static bool to_polygon_areas(const void *unused G_GNUC_UNUSED, const Batch *batch,
                             Error *error G_GNUC_UNUSED) {
    for (size_t i = 0; i < batch->count; i++) {
        Point corners[MOST_CORNERS];
        unsigned count = 0;
        for (uint64_t corner = 0; corner < batch->from->members[0].type->dims[0]; corner++) {
            double north = degrees_at(batch, i, 0, corner) * RADIANS_IN_DEGREE;
            double east = degrees_at(batch, i, 1, corner) * RADIANS_IN_DEGREE;
            if (isfinite(north + east))
                corners[count++] =
                    (Point){cos(north) * cos(east), cos(north) * sin(east), sin(north)};
        }
        double area = 0;
        for (unsigned last = 2; last < count; last++)
            area += triangle_area(corners[0], corners[last - 1], corners[last]);
        put_area(batch, i, fabs(area));
    }
    return true;
}

static void add_weight(Labels *labels, const char *name, const char *units, Array *values,
                       const int *axes) {
    Coordinate weight = {
        .name = (char *)name, .units = (char *)units, .role = ROLE_WEIGHT, .values = values};
    memcpy(weight.axes, axes, sizeof weight.axes);
    if (values)
        labels_add(labels, &weight);
}

/* NULL unless it is a variable of numbers. */
static Array *open_numbers(Study *study, const Variable *variable) {
    Array *array = variable ? variable_open(study, variable) : NULL;
    return array && type_is_number(type_resolved(array->type)) &&
                   array->shape.rank == variable->rank
               ? array
               : NULL;
}

static const Variable *variable_named(Study *study, const Variable *user, const char *name) {
    const Subject *dataset = find_variable(study, user->dataset->parent, name);
    return dataset ? variable_of(study, dataset) : NULL;
}

/* The attribute is like `area: areacella volume: volcello`. The variable is often in another file.
 */
static bool add_measure(Study *study, Labels *labels, const Variable *variable) {
    const char *text = study_text(study, variable->dataset, "cell_measures");
    const char *entry = text ? strstr(text, "area:") : NULL;
    if (!entry)
        return false;
    entry += strlen("area:");
    entry += strspn(entry, " \t");
    const Variable *measure = variable_named(
        study, variable, study_format(study, "%.*s", (int)strcspn(entry, " \t\n,"), entry));
    int axes[MAX_RANK] = {0};
    Array *areas =
        measure && match_axes(measure, variable, axes) ? open_numbers(study, measure) : NULL;
    if (areas)
        add_weight(labels, "the area of the cells", study_text(study, measure->dataset, "units"),
                   areas, axes);
    return areas;
}

/* Positions that `coordinates` names are the last, and count before the axes. */
static Angle angle_of(Study *study, const GPtrArray *coordinates, const Variable *variable,
                      Sense sense) {
    Angle angle = {0};
    for (unsigned i = coordinates->len; !angle.bounds && i-- > 0;) {
        const Variable *own = coordinates->pdata[i];
        if (variable_sense(study, own) != sense || own->rank == 0 ||
            !match_axes(own, variable, angle.axes))
            continue;
        Array *bounds = open_numbers(
            study, variable_named(study, own, study_text(study, own->dataset, "bounds")));
        const Array *centres = bounds ? open_numbers(study, own) : NULL;
        if (!centres || bounds->shape.rank != own->rank + 1 ||
            memcmp(bounds->shape.dims, centres->shape.dims, own->rank * sizeof(uint64_t)) != 0)
            continue;
        angle.variable = own;
        angle.bounds = bounds;
        angle.corner_count = bounds->shape.dims[own->rank];
    }
    return angle;
}

/* The formula gets records of the angle's bounds and of `other`. */
static void add_formula(Study *study, Labels *labels, const char *name, const Angle *angle,
                        Array *other, Conversion *formula) {
    Shape shape = angle->bounds->shape;
    shape.rank--;
    g_auto(Columns) columns = {0};
    study_add_column(study, &columns, "bounds", angle->bounds);
    if (other)
        study_add_column(study, &columns, "other", other);
    Array *records = MAKE(study, columns_join(&columns, &shape, study->error));
    g_autoptr(Type) real = type_new_number(NUMBER_F64);
    add_weight(labels, name, NULL, MAKE(study, array_convert(records, real, formula, NULL)),
               angle->axes);
}

void add_cell_areas(Study *study, Labels *labels, const Variable *variable,
                    const GPtrArray *coordinates) {
    if (!study->wants_weights || study->has_failed || add_measure(study, labels, variable))
        return;
    Angle north = angle_of(study, coordinates, variable, SENSE_LATITUDE);
    Angle east = angle_of(study, coordinates, variable, SENSE_LONGITUDE);
    if (north.corner_count == 2)
        add_formula(study, labels, "the bounds of latitude", &north, NULL, to_heights);
    Array *centres = east.corner_count == 2 ? open_numbers(study, east.variable) : NULL;
    if (centres)
        add_formula(study, labels, "the bounds of longitude", &east, centres, to_widths);
    if (north.corner_count > 2 && north.corner_count <= MOST_CORNERS &&
        north.corner_count == east.corner_count && north.variable->rank == east.variable->rank &&
        memcmp(north.axes, east.axes, north.variable->rank * sizeof *north.axes) == 0)
        add_formula(study, labels, "the corners of the cells", &north, east.bounds,
                    to_polygon_areas);
}
