/* netCDF-4 and the CF conventions, and HDF5's dimension scales, on which they are built. */
#include "group.h"
#include "stations.h"

static const char *dimension_name(Study *study, const Variable *variable, unsigned axis) {
    char **own = study_texts(study, variable->dataset, "DIMENSION_LABELS");
    if (own && axis < g_strv_length(own) && *own[axis])
        return own[axis];
    return variable->scales[axis] ? variable->scales[axis]->name : NULL;
}

/* The coordinate variable of an axis, or NULL. A group may have its own for a dimension that it
 * inherits, so the nearest one counts. */
static const Variable *coordinate_of(Study *study, const Variable *variable, unsigned axis) {
    const Subject *scale = variable->scales[axis];
    if (!is_dataset(scale))
        return NULL;
    for (const Subject *group = variable->dataset->parent;
         group && scale->parent && scale->name && group != scale->parent; group = group->parent) {
        const Subject *dataset = variable_in(study, group, scale->name);
        const Variable *own = dataset ? variable_of(study, dataset) : NULL;
        if (own && own->rank == 1 && is_same_object(own->scales[0], scale))
            return own;
    }
    const Variable *own = is_bare_dimension(study, scale) ? NULL : variable_of(study, scale);
    return own && own->rank == 1 ? own : NULL;
}

static bool is_coordinate_variable(Study *study, const Variable *variable) {
    const Variable *own = variable->rank == 1 ? coordinate_of(study, variable, 0) : NULL;
    return own && is_same_object(own->dataset, variable->dataset);
}

/* `shown` holds the addresses of the variables that have a column, and `coordinates` gains the
 * Variable of each that labels an axis. */
static void label_dimensions(Study *study, Labels *labels, const Variable *variable,
                             const Array *array, GHashTable *shown, GPtrArray *coordinates) {
    for (unsigned axis = 0; axis < array->shape.rank; axis++) {
        const Variable *own = axis < variable->rank ? coordinate_of(study, variable, axis) : NULL;
        const char *name = axis < variable->rank ? dimension_name(study, variable, axis) : NULL;
        Coordinate coordinate = {.name = (char *)name};
        if (own) {
            coordinate.name = (char *)(name ? name : study_format(study, "index%u", axis));
            coordinate.values = variable_open(study, own);
            coordinate.units = (char *)study_text(study, own->dataset, "units");
            coordinate.sense = variable_sense(study, own);
            coordinate.heading = variable_heading(study, own);
            coordinate.role =
                is_same_object(own->dataset, variable->dataset) ? ROLE_KEY : ROLE_AXIS;
            g_hash_table_add(shown, &own->dataset->object->description.address);
            g_ptr_array_add(coordinates, (void *)own);
        }
        study_label_axis(study, labels, array, axis, coordinate);
    }
}

/* A variable on a UGRID mesh may leave it to the mesh to name its coordinates. */
static char **coordinate_names(Study *study, const Subject *dataset) {
    const char *location = study_text(study, dataset, "location");
    if (!location || study_has(study, dataset, "coordinates"))
        return names_listed(study, dataset, "coordinates");
    const Subject *mesh = find_variable(study, dataset->parent, study_text(study, dataset, "mesh"));
    return names_listed(study, mesh, study_format(study, "%s_coordinates", location));
}

/* Adds a variable that has one value for each station, unless it is shown already. */
static void add_of_stations(Study *study, Labels *labels, const Stations *stations,
                            const Variable *own, GHashTable *shown) {
    if (own->rank != 1 || !is_same_object(own->scales[0], stations->scale))
        return;
    const Array *values = variable_open(study, own);
    if (!values || values->shape.rank != 1 || values->type->class == TYPE_COMPOUND ||
        !g_hash_table_add(shown, &own->dataset->object->description.address))
        return;
    Coordinate coordinate = {
        .name = (char *)own->name, .role = ROLE_BEFORE, .axes = {stations->axis}};
    coordinate.units = (char *)study_text(study, own->dataset, "units");
    coordinate.sense = variable_sense(study, own);
    coordinate.values = stations_spread(study, stations, values);
    if (!study->has_failed)
        labels_add(labels, &coordinate);
}

/* Gives ragged observations the coordinate or else the index of their station, and its id. */
static const GArray *label_stations(Study *study, Labels *labels, const Variable *variable,
                                    GHashTable *shown) {
    const GArray *levels = stations_of(study, variable);
    const Subject *group = variable->dataset->parent;
    for (unsigned level = 0; level < levels->len; level++) {
        const Stations *stations = &g_array_index(levels, Stations, level);
        Coordinate index = {.name = (char *)variable_name(stations->scale),
                            .role = ROLE_BEFORE,
                            .axes = {stations->axis}};
        if (!is_bare_dimension(study, stations->scale))
            add_of_stations(study, labels, stations, variable_of(study, stations->scale), shown);
        else if ((index.values = stations_indices(study, stations)))
            labels_add(labels, &index);
        const Listing *listing = study_listing(study, group);
        for (size_t i = 0; listing && i < listing->count; i++) {
            const Subject *id = listing->links[i].kind == LINK_HARD
                                    ? study_child(study, group, listing->links[i].name)
                                    : NULL;
            if (is_dataset(id) && study_has(study, id, "cf_role"))
                add_of_stations(study, labels, stations, variable_of(study, id), shown);
        }
    }
    return levels;
}

/* Names that lead nowhere are passed over, since cutting variables out of a file leaves such names
 * behind. */
static void add_named_coordinates(Study *study, Labels *labels, const Variable *variable,
                                  const GArray *levels, GHashTable *shown, GPtrArray *coordinates) {
    for (char **name = coordinate_names(study, variable->dataset); *name; name++) {
        const Subject *dataset = find_variable(study, variable->dataset->parent, *name);
        const Variable *own = dataset ? variable_of(study, dataset) : NULL;
        for (unsigned level = 0; own && level < levels->len; level++)
            add_of_stations(study, labels, &g_array_index(levels, Stations, level), own, shown);
        Coordinate coordinate = {.role = ROLE_BEFORE};
        if (!own || is_coordinate_variable(study, own) ||
            !match_axes(own, variable, coordinate.axes) ||
            !g_hash_table_add(shown, &dataset->object->description.address))
            continue;
        coordinate.name = (char *)own->name;
        coordinate.units = (char *)study_text(study, dataset, "units");
        coordinate.sense = variable_sense(study, own);
        coordinate.values = variable_open(study, own);
        if (study->has_failed || coordinate.values->shape.rank != own->rank)
            continue;
        labels_add(labels, &coordinate);
        g_ptr_array_add(coordinates, (void *)own);
    }
}

static bool has_named_along(const Labels *labels, Sense sense, int axis) {
    for (unsigned i = 0; i < labels->coordinates->len; i++) {
        const Coordinate *named = &g_array_index(labels->coordinates, Coordinate, i);
        for (unsigned own = 0; own < named->values->shape.rank; own++)
            if (named->role == ROLE_BEFORE && named->sense == sense && named->axes[own] == axis)
                return true;
    }
    return false;
}

/* An axis in degrees is no position where `coordinates` names one along it: GEOS gives its cubed
 * sphere such axes only to please GrADS. One that is called `lat` or `lon` has no other name. */
static void prefer_named_positions(Labels *labels) {
    for (unsigned i = 0; i < labels->coordinates->len; i++) {
        Coordinate *axis = &g_array_index(labels->coordinates, Coordinate, i);
        if (axis->role == ROLE_AXIS &&
            (axis->sense == SENSE_LATITUDE || axis->sense == SENSE_LONGITUDE) &&
            strcmp(axis->name, axis->sense == SENSE_LATITUDE ? "lat" : "lon") != 0 &&
            has_named_along(labels, axis->sense, axis->axes[0]))
            axis->sense = SENSE_NONE;
    }
}

/* What decides the areas of a variable's cells, beside its dimensions. */
static const char *source_of_areas(Study *study, const Variable *variable) {
    const char *measures = study_text(study, variable->dataset, "cell_measures");
    g_autofree char *names = g_strjoinv(" ", coordinate_names(study, variable->dataset));
    return study_format(study, "%s/%s", measures ? measures : "", names);
}

/* Each variable has the areas that it would have alone. */
static void add_own_areas(Study *study, Labels *labels, const GPtrArray *variables,
                          const GPtrArray *coordinates) {
    bool are_shared = true;
    for (unsigned i = 1; i < variables->len; i++)
        are_shared &= strcmp(source_of_areas(study, variables->pdata[0]),
                             source_of_areas(study, variables->pdata[i])) == 0;
    for (unsigned i = 0; i < variables->len && (i == 0 || !are_shared); i++) {
        const Variable *variable = variables->pdata[i];
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        for (unsigned k = 0; k < coordinates->len; k++) {
            const Variable *coordinate = coordinates->pdata[k];
            if (are_shared || is_coordinate_variable(study, coordinate) ||
                g_strv_contains((const char **)coordinate_names(study, variable->dataset),
                                coordinate->name))
                g_ptr_array_add(own, (void *)coordinate);
        }
        unsigned added = labels->coordinates->len;
        add_cell_areas(study, labels, variable, own);
        for (; !are_shared && added < labels->coordinates->len; added++)
            g_array_index(labels->coordinates, Coordinate, added).column = g_strdup(variable->name);
    }
}

/* The labels of variables that have the same dimensions, and so the shape of `array`. */
static void label_variables(Study *study, Labels *labels, const Variable *const *variables,
                            unsigned count, const Array *array, GHashTable *shown) {
    g_autoptr(GPtrArray) coordinates = g_ptr_array_new();
    label_dimensions(study, labels, *variables, array, shown, coordinates);
    const GArray *levels = label_stations(study, labels, *variables, shown);
    for (unsigned i = 0; i < count; i++)
        add_named_coordinates(study, labels, variables[i], levels, shown, coordinates);
    if (study->has_failed)
        return;
    prefer_named_positions(labels);
    add_wrf_times(study, labels, *variables);
    /* In a table, those that are shown as coordinates have no cells of their own. */
    g_autoptr(GPtrArray) data = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++)
        if (count == 1 ||
            !g_hash_table_contains(shown, &variables[i]->dataset->object->description.address))
            g_ptr_array_add(data, (void *)variables[i]);
    if (study->wants_weights)
        add_own_areas(study, labels, data, coordinates);
    for (unsigned i = 0; i < coordinates->len; i++)
        add_time_cells(study, labels, data, coordinates->pdata[i]);
}

static Array *open_variable(Study *study, const Subject *dataset) {
    const Variable *variable = variable_of(study, dataset);
    Array *array = variable_open(study, variable);
    if (!array)
        return NULL;
    Labels *labels = study_labels(study, variable->name);
    g_autoptr(GHashTable) shown = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_hash_table_add(shown, &dataset->object->description.address);
    label_variables(study, labels, &variable, 1, array, shown);
    return MAKE(study, array_with_labels(array, labels, study->error));
}

static bool has_scales(Study *study, const Subject *dataset) {
    return study_has(study, dataset, "DIMENSION_LIST") ||
           study_has(study, dataset, "_Netcdf4Coordinates") ||
           study_says(study, dataset, "CLASS", "DIMENSION_SCALE");
}

/* Nothing marks a scalar, so its file has to tell. Before netCDF 4.4.1, only its dimensions do. */
static bool is_netcdf_file(Study *study, const Subject *dataset) {
    const Subject *root = study_root(study, dataset);
    const char *conventions = study_text(study, root, "Conventions");
    if (study_has(study, root, "_NCProperties") || study_has(study, root, "_nc3_strict") ||
        (conventions && strstr(conventions, "CF")))
        return true;
    return dataset->object->description.shape.rank == 0 &&
           (has_netcdf_dimensions(study, root) || has_netcdf_dimensions(study, dataset->parent));
}

static Array *open_stored(Study *study, const Subject *dataset) {
    return study_open(study, dataset);
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    if (!is_dataset(subject) || subject->object->description.is_null ||
        !(has_scales(study, subject) || is_netcdf_file(study, subject)))
        return false;
    meaning->is_hidden = is_bare_dimension(study, subject);
    meaning->open = meaning->is_hidden ? open_stored : open_variable;
    meaning->name =
        subject->name && variable_name(subject) != subject->name ? variable_name(subject) : NULL;
    return true;
}

static const char *signature_of(Study *study, const Variable *variable) {
    const char *signature = "";
    for (unsigned axis = 0; axis < variable->rank; axis++) {
        if (!variable->scales[axis])
            return NULL;
        signature = study_format(study, "%s %" G_GUINT64_FORMAT, signature,
                                 variable->scales[axis]->object->description.address);
    }
    return variable->rank > 0 ? signature : NULL;
}

/* What makes one set of dimensions better for a table than another, in order. */
enum { MERIT_IS_DATA, MERIT_RANK, MERIT_COUNT, MERIT_SIZE, MERITS };

static bool is_better(const uint64_t *merits, const uint64_t *others) {
    unsigned first = 0;
    while (first < MERITS - 1 && merits[first] == others[first])
        first++;
    return merits[first] > others[first];
}

/* The variables that share the best dimensions. With `@fields=`, only those that it names take
 * part, and then they may be geometry. A coordinate variable gets its column as a dimension. */
static const GPtrArray *table_variables(Study *study, const Subject *group,
                                        const Listing *listing) {
    GHashTable *sets = study_own(
        study,
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        (GDestroyNotify)g_hash_table_unref);
    const GPtrArray *best = NULL;
    uint64_t best_merits[MERITS] = {0};
    for (size_t i = 0; listing && i < listing->count; i++) {
        listing_prepare(study->job, listing, i);
        const Subject *dataset = listing->links[i].kind == LINK_HARD
                                     ? study_child(study, group, listing->links[i].name)
                                     : NULL;
        const Variable *variable = is_dataset(dataset) &&
                                           study_has(study, dataset, "DIMENSION_LIST") &&
                                           study_wants(study, variable_name(dataset))
                                       ? variable_of(study, dataset)
                                       : NULL;
        const char *signature = variable ? signature_of(study, variable) : NULL;
        if (!signature || is_coordinate_variable(study, variable))
            continue;
        Purpose purpose = purpose_of(study, dataset);
        if (purpose == PURPOSE_GEOMETRY && !study->fields)
            continue;
        if (!g_hash_table_contains(sets, signature))
            g_hash_table_insert(sets, (char *)signature, g_ptr_array_new());
        GPtrArray *set = g_hash_table_lookup(sets, signature);
        g_ptr_array_add(set, (void *)variable);
        uint64_t merits[MERITS] = {purpose == PURPOSE_DATA, variable->rank, set->len,
                                   shape_elements(&dataset->object->description.shape)};
        if (is_better(merits, best_merits)) {
            best = set;
            memcpy(best_merits, merits, sizeof merits);
        }
    }
    return best;
}

static char *names_left_out(Study *study, const Subject *group, const Listing *listing,
                            GHashTable *shown) {
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < listing->count; i++) {
        const Link *link = &listing->links[i];
        if (link->kind == LINK_HARD &&
            (g_hash_table_contains(shown, &link->address) ||
             is_bare_dimension(study, study_child(study, group, link->name))))
            continue;
        names_append(names, link->name);
    }
    return g_strdup(names->str);
}

static Array *open_table(Study *study, const Subject *group) {
    const Listing *listing = study_listing(study, group);
    const GPtrArray *variables = table_variables(study, group, listing);
    if (!variables)
        return NULL;
    const Variable *first = variables->pdata[0];
    g_autoptr(GHashTable) shown = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_auto(Columns) columns = {0};
    Shape shape = {.rank = first->rank};
    for (unsigned axis = 0; axis < first->rank; axis++) {
        shape.dims[axis] = variable_length(study, first, axis);
        g_hash_table_add(shown, &first->scales[axis]->object->description.address);
    }
    Labels *labels = study_labels(study, NULL);
    label_variables(study, labels, (const Variable *const *)variables->pdata, variables->len,
                    &(Array){.shape = shape}, shown);
    for (unsigned i = 0; i < variables->len; i++) {
        const Variable *variable = variables->pdata[i];
        if (g_hash_table_add(shown, &variable->dataset->object->description.address))
            study_add_column(study, &columns, variable->name, variable_open(study, variable));
    }
    Array *table = MAKE(study, columns_join(&columns, &shape, study->error));
    if (table)
        study->schema->omitted = names_left_out(study, group, listing, shown);
    return MAKE(study, array_with_labels(table, labels, study->error));
}

const Convention netcdf_convention = {"netCDF", .claim = claim, .open_table = open_table,
                                      .link_prefix = NETCDF_NAMESAKE_PREFIX};
