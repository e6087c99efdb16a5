/* The steps that say how the next reduction is done: @by, @per, @unweighted and @range. */
#include "../naming.h"
#include "reducing.h"

#include <errno.h>
#include <math.h>

static bool add_key(const Binding *binding, const char *name, bool is_period, Labels *keys,
                    GPtrArray *named, Error *error) {
    g_auto(Named) found = {0};
    if (!(is_period ? find_period(binding->value, name, true, &found, error)
                    : find_named(binding->value, name, &found, error)))
        return false;
    Coordinate key = found.coordinate;
    g_autofree char *judged = g_strconcat(is_period ? START_VERDICT : "", name, NULL);
    const Coordinate *of_members =
        found.is_period ? verdict_of(binding->value->array, judged) : NULL;
    /* Starts that have a zone are those of every member, and keep it for a later step. */
    if (of_members && !(is_period && *type_resolved(key.values->type)->time.zone) &&
        coordinate_axes(of_members) == coordinate_axes(&key))
        key.values = of_members->values;
    key.name = is_period ? found.source : (char *)name;
    /* The latitudes of stations do not become a grid's, which a later mean would weigh. */
    if (key.sense == SENSE_LATITUDE && key.role != ROLE_AXIS)
        key.sense = SENSE_NONE;
    key.role = ROLE_AXIS;
    key.is_scattered = false;
    EACH_COORDINATE (earlier, keys)
        if (strcmp(earlier->name, key.name) == 0)
            return fail(error, ENOENT, "%s is a key twice", key.name);
    labels_add(keys, &key);
    g_ptr_array_add(named, g_strdup(found.source));
    return true;
}

bool find_keys(const Binding *binding, Labels *keys, GPtrArray *named, Error *error) {
    for (unsigned i = 0; i < binding->asked.groupings->len; i++) {
        const Step *step = binding->asked.groupings->pdata[i];
        for (char **item = step->items; *item; item++) {
            g_autofree char *name = step_unescape(*item);
            if (!question_leaves_out(binding->question, name) &&
                !add_key(binding, name, strcmp(step->word, "per") == 0, keys, named, error))
                return false;
        }
    }
    return true;
}

static void prepare_grouping(const Step *step, ColumnChoice *choice) {
    for (char **item = step->items; item && *item; item++)
        g_ptr_array_add(choice->keys, step_unescape(*item));
}

static bool bind_grouping(Binding *binding, const Step *step, Error *error) {
    g_ptr_array_add(binding->asked.groupings, (void *)step);
    return step->items ||
           fail(error, ENOENT, "@%s takes a key, as in @by=type@mean or @per=month@mean",
                step->word);
}

static bool bind_unweighted(Binding *binding, const Step *step G_GNUC_UNUSED,
                            Error *error G_GNUC_UNUSED) {
    return binding->asked.is_unweighted = true;
}

static bool bind_range(Binding *binding, const Step *step, Error *error) {
    Qualifiers *asked = &binding->asked;
    g_auto(GStrv) ends = g_strsplit(step->items && !step->items[1] ? *step->items : "", "..", 2);
    asked->has_range = g_strv_length(ends) == 2;
    for (int side = 0; asked->has_range && side < 2; side++) {
        char *end = NULL;
        asked->range[side] = g_ascii_strtod(ends[side], &end);
        asked->has_range = end > ends[side] && !*end;
    }
    return (asked->has_range && asked->range[0] < asked->range[1] &&
            isfinite(asked->range[1] - asked->range[0])) ||
           fail(error, ENOENT, "@range= takes two numbers from low to high, as in @range=0..100");
}

const StepKind grouping_step = {.words = (const char *const[]){"by", "per", NULL},
                                .prepare = prepare_grouping,
                                .usage = "by=KEY @per=month",
                                .basis = BASIS_INTERPRETED,
                                .effect = EFFECT_QUALIFY,
                                .traits = COMPUTES | MIXES_ROWS | KEEPS_SIEVE | OPENS_OTHERS,
                                .bind = bind_grouping};
const StepKind unweighted_step = {
    .word = "unweighted", .effect = EFFECT_QUALIFY, .traits = KEEPS_SIEVE, .bind = bind_unweighted};
const StepKind range_step = {.words = (const char *const[]){"range", NULL},
                             .usage = "range=LOW..HIGH",
                             .effect = EFFECT_QUALIFY,
                             .traits = KEEPS_SIEVE | COMPUTES | MIXES_ROWS,
                             .bind = bind_range};
