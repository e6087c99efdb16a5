#include "group.h"

#include "h5mount/cache.h"

/* Any file with a scalar is asked for dimensions, so a large group is not searched to its end. */
#define MEMBERS_ASKED_FOR_DIMENSIONS 64
#define BYTES_IN_ENTRY 64

typedef struct {
    Shared shared;
    GHashTable *purposes; /* by the name of a variable */
    GHashTable *bounded;  /* from the name of bounds to the link of what they bound */
    bool has_dimensions;
} Survey;

static void survey_clear(void *shared) {
    Survey *survey = shared;
    g_hash_table_unref(survey->purposes);
    g_hash_table_unref(survey->bounded);
}

char **names_listed(Study *study, const Subject *dataset, const char *attribute) {
    const char *text = study_text(study, dataset, attribute);
    static char *none[] = {NULL};
    return text ? study_own(study, g_strsplit_set(text, " \t\n,", -1), (GDestroyNotify)g_strfreev)
                : none;
}

static void note_purposes(Study *study, Survey *survey, const Subject *dataset) {
    static const struct {
        const char *attribute;
        Purpose purpose;
        bool names_bounds;
    } pointers[] = {
        {"coordinates", PURPOSE_COORDINATE, false},
        {"node_coordinates", PURPOSE_COORDINATE, false},
        {"edge_coordinates", PURPOSE_COORDINATE, false},
        {"face_coordinates", PURPOSE_COORDINATE, false},
        {"bounds", PURPOSE_GEOMETRY, true},
        {"climatology", PURPOSE_GEOMETRY, true},
        {"node_count", PURPOSE_GEOMETRY, false},
        {"part_node_count", PURPOSE_GEOMETRY, false},
        {"interior_ring", PURPOSE_GEOMETRY, false},
        {"edge_node_connectivity", PURPOSE_GEOMETRY, false},
        {"edge_face_connectivity", PURPOSE_GEOMETRY, false},
        {"face_node_connectivity", PURPOSE_GEOMETRY, false},
        {"face_edge_connectivity", PURPOSE_GEOMETRY, false},
        {"face_face_connectivity", PURPOSE_GEOMETRY, false},
        {"boundary_node_connectivity", PURPOSE_GEOMETRY, false},
        {"volume_node_connectivity", PURPOSE_GEOMETRY, false},
    };
    if (study_has(study, dataset, "cf_role") &&
        !g_hash_table_contains(survey->purposes, dataset->name))
        g_hash_table_insert(survey->purposes, g_strdup(dataset->name),
                            GUINT_TO_POINTER(PURPOSE_COORDINATE));
    if (study_has(study, dataset, "sample_dimension") ||
        study_has(study, dataset, "instance_dimension"))
        g_hash_table_insert(survey->purposes, g_strdup(dataset->name),
                            GUINT_TO_POINTER(PURPOSE_GEOMETRY));
    for (size_t i = 0; i < G_N_ELEMENTS(pointers); i++)
        for (char **path = names_listed(study, dataset, pointers[i].attribute); *path; path++) {
            const char *name = strrchr(*path, '/') ? strrchr(*path, '/') + 1 : *path;
            if (pointers[i].purpose > GPOINTER_TO_UINT(g_hash_table_lookup(survey->purposes, name)))
                g_hash_table_insert(survey->purposes, g_strdup(name),
                                    GUINT_TO_POINTER(pointers[i].purpose));
            if (pointers[i].names_bounds && !g_hash_table_contains(survey->bounded, name))
                g_hash_table_insert(survey->bounded, g_strdup(name), g_strdup(dataset->name));
        }
}

static void note_dimension(Study *study, Survey *survey, const Subject *dataset) {
    const char *name = study_text(study, dataset, "NAME");
    survey->has_dimensions |= study_has(study, dataset, "_Netcdf4Dimid") ||
                              study_has(study, dataset, "_Netcdf4Coordinates") ||
                              (name && g_str_has_prefix(name, "This is a netCDF dimension"));
}

typedef struct {
    const Subject *group;
    void (*note)(Study *study, Survey *survey, const Subject *dataset);
    size_t most_members;
} SurveyOrder;

/* A damaged member says nothing, and does not fail the others. */
static void *make_survey(Job *job, void *context, Error *error) {
    const SurveyOrder *plan = context;
    g_autoptr(Listing) listing = listing_get(job, plan->group->object, error);
    if (!listing)
        return NULL;
    Survey *survey = shared_new(sizeof *survey, survey_clear);
    survey->purposes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    survey->bounded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < MIN(listing->count, plan->most_members); i++) {
        g_auto(SourceSet) sources = {0};
        g_auto(Study) study = {.job = job, .sources = &sources, .error = error};
        listing_prepare(job, listing, i);
        const Subject *member = listing->links[i].kind == LINK_HARD
                                    ? study_child(&study, plan->group, listing->links[i].name)
                                    : NULL;
        if (is_dataset(member))
            plan->note(&study, survey, member);
        if (study.has_failed && is_transient(error)) {
            shared_unref(survey);
            return NULL;
        }
    }
    survey->shared.bytes += (size_t)BYTES_IN_ENTRY * (g_hash_table_size(survey->purposes) +
                                                      g_hash_table_size(survey->bounded));
    return survey;
}

static const Survey *survey_of(Study *study, Cache *cache, SurveyOrder plan) {
    if (!is_group(plan.group))
        return NULL;
    Key key = object_key(plan.group->file, plan.group->object->description.address);
    return MAKE(study, cache_get(study->job, cache, key, make_survey, &plan, study->error));
}

static const Survey *purposes_beside(Study *study, const Subject *dataset) {
    static Cache cache = CACHE_INIT("purposes of variables");
    return dataset->name
               ? survey_of(study, &cache, (SurveyOrder){dataset->parent, note_purposes, SIZE_MAX})
               : NULL;
}

Purpose purpose_of(Study *study, const Subject *dataset) {
    const Survey *survey = purposes_beside(study, dataset);
    return survey ? GPOINTER_TO_UINT(g_hash_table_lookup(survey->purposes, dataset->name))
                  : PURPOSE_DATA;
}

const Subject *bounded_by(Study *study, const Subject *dataset) {
    const Survey *survey = purposes_beside(study, dataset);
    return survey ? study_child(study, dataset->parent,
                                g_hash_table_lookup(survey->bounded, dataset->name))
                  : NULL;
}

bool has_netcdf_dimensions(Study *study, const Subject *group) {
    static Cache cache = CACHE_INIT("signs of netCDF");
    const Survey *survey = survey_of(
        study, &cache, (SurveyOrder){group, note_dimension, MEMBERS_ASKED_FOR_DIMENSIONS});
    return survey && survey->has_dimensions;
}
