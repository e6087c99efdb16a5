/* The axes of a signal: those that its group names, those of NXcanSAS, and the alternatives. */
#include "nexus.h"

#define INDICES "_indices"

static Array *as_bins(Study *study, const Array *edges) {
    uint64_t count = edges->shape.dims[0] - 1;
    g_auto(Columns) columns = {0};
    study_add_column(study, &columns, "low",
                     MAKE(study, array_narrow(edges, 0, (Span){0, 1, count}, true)));
    study_add_column(study, &columns, "high",
                     MAKE(study, array_narrow(edges, 0, (Span){1, 1, count}, true)));
    return study_join(study, &columns, count);
}

bool nexus_is_being_written(const Study *study, const Plot *plot, unsigned axis) {
    const Description *signal = &plot->signal->object->description;
    return source_set_is_growing(study->sources) &&
           signal->max_dims[axis] > signal->shape.dims[axis];
}

/* One value more than the signal has are the edges of bins. In a scan that is being written it is
 * rather the position of the next point, so there the lengths that both may reach decide. */
static bool holds_edges(const Study *study, const Plot *plot, const Subject *values,
                        unsigned axis) {
    const Description *own = &values->object->description;
    const Description *signal = &plot->signal->object->description;
    if (own->shape.rank != 1 || own->shape.dims[0] == 0 || axis >= signal->shape.rank)
        return false;
    return nexus_is_being_written(study, plot, axis)
               ? own->max_dims[0] - 1 == signal->max_dims[axis]
               : own->shape.dims[0] - 1 == signal->shape.dims[axis];
}

static char **indices_of(Study *study, const Subject *group, const char *name) {
    return nexus_list(study, group, NULL, study_format(study, "%s" INDICES, name));
}

/* -1, which fits no signal, unless it is the number of an axis. */
static int axis_numbered(const char *text) {
    int64_t number = -1;
    g_ascii_string_to_signed(text, 10, 0, MAX_RANK, &number, NULL);
    return (int)number;
}

static bool is_q(const char *name) {
    return name && g_strv_contains((const char *[]){"Q", "Qx", "Qy", "Qz", NULL}, name);
}

static char **scattering_axis_names(Study *study, const Plot *plot) {
    const Subject *group = plot->signal->parent;
    return nexus_list(study, group, group, study_format(study, "%s_axes", plot->signal->name));
}

/* Writers of canSAS declare `Qx,Qy` for an image whose rows run along Qy. So a Q that does not fit
 * its axis is on the only one that it fits. It may also have the length of the edges of its own
 * axis, and then it moves only to an axis that is declared for a Q too. */
static unsigned axis_of_q(Study *study, const Plot *plot, const Subject *q, unsigned declared) {
    const Shape *shape = &plot->array->shape;
    uint64_t length = q->object->description.shape.dims[0];
    if (declared < shape->rank &&
        (shape->dims[declared] == length || nexus_is_being_written(study, plot, declared)))
        return declared;
    unsigned found = declared;
    unsigned count = 0;
    for (unsigned axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] == length) {
            found = axis;
            count++;
        }
    char **names = scattering_axis_names(study, plot);
    bool is_for_q = names && found < g_strv_length(names) && is_q(names[found]);
    return count == 1 && (is_for_q || !holds_edges(study, plot, q, declared)) ? found : declared;
}

/* It runs along `axis` unless `indices` says otherwise. It has no values if the study fails. */
static Coordinate open_axis(Study *study, const Plot *plot, const Subject *values, char **indices,
                            unsigned axis) {
    Coordinate coordinate = {.name = values->name,
                             .units = (char *)study_text(study, values, "units"),
                             .values = nexus_open_field(study, values, NULL)};
    if (study->has_failed || !coordinate.values)
        return (Coordinate){0};
    const Shape *shape = &coordinate.values->shape;
    for (unsigned own = 0; own < shape->rank; own++)
        coordinate.axes[own] = indices && g_strv_length(indices) == shape->rank
                                   ? axis_numbered(indices[own])
                                   : (int)(shape->rank == 1 ? axis : own);
    if (shape->rank == 1 && is_q(values->name) &&
        study_has(study, plot->signal->parent, "canSAS_class"))
        coordinate.axes[0] = (int)axis_of_q(study, plot, values, (unsigned)coordinate.axes[0]);
    if (holds_edges(study, plot, values, (unsigned)coordinate.axes[0]))
        coordinate.values = as_bins(study, coordinate.values);
    return coordinate;
}

static bool fits(const Study *study, const Plot *plot, const Subject *values,
                 const Coordinate *coordinate) {
    const Shape *shape = &plot->array->shape;
    uint64_t used = 0;
    for (unsigned own = 0; own < coordinate->values->shape.rank; own++) {
        unsigned axis = (unsigned)coordinate->axes[own];
        if (axis >= shape->rank || used >> axis & 1)
            return false;
        used |= UINT64_C(1) << axis;
        bool may_catch_up = nexus_is_being_written(study, plot, axis) &&
                            values->object->description.max_dims[own] >= shape->dims[axis];
        if (coordinate->values->shape.dims[own] != shape->dims[axis] && !may_catch_up)
            return false;
    }
    return used != 0;
}

static bool is_shown(const Plot *plot, const char *name) {
    for (unsigned i = 0; i < plot->coordinates->len; i++)
        if (strcmp(g_array_index(plot->coordinates, Coordinate, i).name, name) == 0)
            return true;
    return is_named(plot->signal, name);
}

/* The signal does not depend on these, so one that cannot be opened or does not fit is left out. */
static void add_if_fitting(Study *study, Plot *plot, const Subject *values, char **indices,
                           unsigned axis, Role role) {
    if (study->has_failed || !is_dataset(values) || is_shown(plot, values->name))
        return;
    Coordinate coordinate = open_axis(study, plot, values, indices, axis);
    coordinate.role = role;
    study->has_failed = study->has_failed && is_transient(study->error);
    if (coordinate.values &&
        (!indices || g_strv_length(indices) == coordinate.values->shape.rank) &&
        fits(study, plot, values, &coordinate))
        g_array_append_val(plot->coordinates, coordinate);
}

/* NXcanSAS names the axes in `I_axes`. There `Q` may stand for its components, and a spectrum of
 * transmission always runs along `lambda`. */
static void find_scattering_axes(Study *study, Plot *plot) {
    static const char *const components[] = {"Qx", "Qy", "Qz"};
    const Subject *group = plot->signal->parent;
    char **names = scattering_axis_names(study, plot);
    if (study_says(study, group, "canSAS_class", "SAStransmission_spectrum"))
        add_if_fitting(study, plot, nexus_sound_child(study, group, "lambda"), NULL, 0, ROLE_AXIS);
    for (unsigned axis = 0; names && axis < MAX_RANK && names[axis]; axis++) {
        char **indices = indices_of(study, group, names[axis]);
        add_if_fitting(study, plot, nexus_sound_child(study, group, names[axis]), indices, axis,
                       ROLE_AXIS);
        bool has_components = strcmp(names[axis], "Q") == 0 && !is_shown(plot, "Q");
        for (size_t i = 0; has_components && i < G_N_ELEMENTS(components); i++) {
            const Subject *component = nexus_sound_child(study, group, components[i]);
            char **own = indices_of(study, group, components[i]) ?: indices;
            /* Without indices, only a component that has every axis is sure to be in place. */
            if (own ||
                (component && component->object->description.shape.rank == plot->array->shape.rank))
                add_if_fitting(study, plot, component, own, axis, ROLE_AXIS);
        }
    }
}

/* Any field with `NAME_indices` is an axis, unless it is a signal or a mask. */
static void find_alternatives(Study *study, Plot *plot) {
    const Subject *group = plot->signal->parent;
    const Listing *listing = study_listing(study, group);
    char **signals = study_texts(study, group, "auxiliary_signals");
    for (size_t i = 0; listing && i < listing->count; i++) {
        const char *name = listing->links[i].name;
        char **indices = indices_of(study, group, name);
        if (indices && g_strcmp0(nexus_signal_name(study, group), name) != 0 &&
            !study_says(study, group, "mask", name) &&
            !(signals && g_strv_contains((const char *const *)signals, name)))
            add_if_fitting(study, plot, nexus_sound_child(study, group, name), indices, 0,
                           ROLE_BEFORE);
    }
}

void nexus_find_axes(Study *study, Plot *plot) {
    const Subject *group = plot->signal->parent;
    const Subject *found[MAX_RANK] = {0};
    g_autoptr(GArray) others = g_array_new(false, false, sizeof(Numbered));
    char **names = nexus_axis_names(study, plot->signal);
    if (!names)
        nexus_find_numbered(study, group, &plot->array->shape, found, others);
    for (unsigned i = 0; names && i < MAX_RANK && names[i]; i++)
        if (*names[i] && strcmp(names[i], ".") != 0)
            found[i] = study_need(study, group, names[i]);
    for (unsigned i = 0; i < MAX_RANK; i++) {
        Coordinate axis = found[i]
                              ? open_axis(study, plot, found[i],
                                          indices_of(study, found[i]->parent, found[i]->name), i)
                              : (Coordinate){0};
        if (axis.values)
            g_array_append_val(plot->coordinates, axis);
    }
    if (!names)
        find_scattering_axes(study, plot);
    for (unsigned i = 0; i < others->len; i++) {
        Numbered other = g_array_index(others, Numbered, i);
        add_if_fitting(study, plot, other.values, NULL, other.axis, ROLE_BEFORE);
    }
    find_alternatives(study, plot);
}
