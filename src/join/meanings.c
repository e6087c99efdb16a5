/* What the attributes of a member say that its values are. */
#include "finding.h"
#include "h5mount/sort.h"
#include "h5mount/text.h"

#define MOST_ITEMS 4096

char **attribute_words(Job *job, const Subject *subject, const char *name, Error *error) {
    g_autoptr(Attribute) attribute = subject_attribute(job, subject, name, error);
    if (!attribute && is_transient(error))
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (uint64_t i = 0; attribute && i < MIN(values_count(&attribute->values), MOST_ITEMS); i++) {
        g_autofree char *text = values_text_at(&attribute->values, i);
        char *rest = NULL;
        for (char *word = strtok_r(text, " \t\n", &rest); word;
             word = strtok_r(NULL, " \t\n", &rest))
            g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}

/* It takes over the text. `name` is that of a coordinate or column, or NULL for the values. */
static void note(Finding *finding, const char *what, const char *name, char *text) {
    if (text && *g_strstrip(text))
        g_hash_table_insert(finding->meanings, g_strjoin(" of ", what, name, NULL), text);
    else
        g_free(text);
}

/* "area: time: mean (interval: 1 hour)" gives "mean". */
static char *time_method(char **words, const Coordinate *time) {
    GString *methods = g_string_new("");
    g_autofree char *own = g_strconcat(time ? time->name : "time", ":", NULL);
    for (bool is_of_time = false, is_comment = false; *words; words++) {
        is_comment |= **words == '(';
        if (!is_comment && g_str_has_suffix(*words, ":")) {
            is_of_time |= strcmp(*words, "time:") == 0 || strcmp(*words, own) == 0;
        } else if (!is_comment && is_of_time) {
            g_string_append_printf(methods, " %.*s", (int)strcspn(*words, "(,"), *words);
            is_of_time = false;
        }
        is_comment &= !strchr(*words, ')');
    }
    return g_string_free(methods, false);
}

/* The order in which flags are listed means nothing, so each is paired with its number. */
static bool note_flags(Job *job, Finding *finding, const char *name, const Subject *subject,
                       Error *error) {
    g_auto(GStrv) flags = attribute_words(job, subject, "flag_meanings", error);
    static const char *const lists[] = {"flag_values", "flag_masks"};
    for (unsigned list = 0; flags && *flags && list < G_N_ELEMENTS(lists); list++) {
        g_auto(GStrv) numbers = attribute_words(job, subject, lists[list], error);
        if (!numbers)
            return false;
        for (unsigned i = 0; flags[i] && numbers[i]; i++) {
            g_autofree char *flag = flags[i];
            flags[i] = g_strdup_printf("%.17g=%s", g_ascii_strtod(numbers[i], NULL), flag);
        }
    }
    if (!flags)
        return false;
    qsort(flags, g_strv_length(flags), sizeof *flags, compare_strings);
    note(finding, "flag_meanings", name, g_strjoinv(" ", flags));
    return true;
}

static bool note_dataset(Job *job, const JoinPlan *plan, Finding *finding, const char *name,
                         const Type *type, const Subject *subject, Error *error) {
    g_auto(GStrv) units = attribute_words(job, subject, "units", error);
    if (units && !*units) {
        g_strfreev(units);
        units = attribute_words(job, subject, "unit", error);
    }
    /* Times carry their units with them, so theirs may differ. */
    if (units && !type_has_ticks(type_resolved(type)))
        note(finding, "units", name, g_strjoinv(" ", units));
    if (!units || only_shows(plan))
        return units;
    g_auto(GStrv) standard = attribute_words(job, subject, "standard_name", error);
    g_auto(GStrv) methods = standard ? attribute_words(job, subject, "cell_methods", error) : NULL;
    if (!methods)
        return false;
    if (g_strcmp0(*standard, "unknown") != 0)
        note(finding, "standard_name", name, g_strjoinv(" ", standard));
    note(finding, "time's method in cell_methods", name,
         time_method(methods, only_time(finding->opened->given.array)));
    return note_flags(job, finding, name, subject, error);
}

/* Notes the dataset of which so many reductions have made a column. `ice_area_mean` may be the mean
 * of `ice_area` or of `ice`, so both count. */
static bool note_column(Job *job, const JoinPlan *plan, Finding *finding, const Children *children,
                        const char *column, const Type *type, Error *error) {
    bool is_named = finding->opened->array->type->class == TYPE_COMPOUND;
    for (int by_area = 0; by_area <= !!strstr(column, "_area_mean"); by_area++) {
        g_autofree char *name = g_strdup(column);
        for (unsigned i = 0; i < plan->recipe->reductions && strchr(name, '_'); i++)
            *(by_area && g_str_has_suffix(name, "_area_mean") ? g_strrstr(name, "_area_mean")
                                                              : strrchr(name, '_')) = '\0';
        g_auto(Child) child = {0};
        if (!children->ops->find(job, children, name, &child, error) ||
            (child.subject &&
             !note_dataset(job, plan, finding, is_named ? name : NULL, type, child.subject, error)))
            return false;
    }
    return true;
}

static void note_inner(Finding *finding, const JoinPlan *inner) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, inner->meanings);
    for (void *name = NULL, *first = NULL; g_hash_table_iter_next(&each, &name, &first);)
        note(finding, name, NULL, g_strdup(((FirstMeaning *)first)->text));
}

/* A join that is a member has the units of its own members, even where they differ. */
static void note_inner_units(Finding *finding, const char *column) {
    GHashTable *inner = finding->opened->given.schema.meanings;
    g_autofree char *about = g_strjoin(" of ", "units", column, NULL);
    const FirstMeaning *units = inner ? g_hash_table_lookup(inner, about) : NULL;
    if (units)
        note(finding, about, NULL, g_strjoin(" and ", units->text, units->rival, NULL));
}

bool join_agrees_in_units(const Schema *schema, const char *column) {
    g_autofree char *about = g_strjoin(" of ", "units", column, NULL);
    const FirstMeaning *units = g_hash_table_lookup(schema->meanings, about);
    return units && !is_disputed(units);
}

bool note_meanings(Job *job, const JoinPlan *plan, Finding *finding, Error *error) {
    const Subject *subject = finding->opened->subject;
    const Array *array = finding->opened->array;
    finding->meanings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const Array *labelled = plan->remedy.takes_rows ? finding->opened->given.array : array;
    EACH_COORDINATE (own, labelled->labels)
        if (!type_has_ticks(type_resolved(own->values->type)))
            note(finding, "units", own->name, g_strdup(own->units));
    const JoinPlan *inner = (const JoinPlan *)finding->opened->given.plan;
    if (inner && inner->recipe->reductions > 0)
        note_inner(finding, inner);
    note(finding, WEIGHTS_MEANING, NULL, g_strdup(finding->opened->given.schema.weights));
    if (subject->is_join)
        note(finding, "units", NULL, g_strdup(finding->opened->given.schema.units));
    if (plan->recipe->has_counted)
        return true;
    note_inner_units(finding, NULL);
    for (size_t i = 0; array->type->class == TYPE_COMPOUND && i < array->type->member_count; i++)
        note_inner_units(finding, array->type->members[i].name);
    /* Values that are spread over a group have their attributes on its datasets. So have the
     * coordinates of a variable, which @fields may have made its values. */
    bool is_spread = subject_is_spread(subject) && !subject_is_made(subject);
    if (!is_spread && (!plan->recipe->has_fields || only_shows(plan) || subject->is_join ||
                       g_strcmp0(subject->convention, "netCDF") != 0 || !subject->parent))
        return note_dataset(job, plan, finding, NULL, array->type, subject, error);
    g_autoptr(Children) children =
        subject_open_links(job, is_spread ? subject : subject->parent, CHILDREN_BY_NAME, error);
    bool has_columns = array->type->class == TYPE_COMPOUND;
    const char *value_name = array->labels ? array->labels->value_name : NULL;
    for (size_t i = 0; children && i < (has_columns ? array->type->member_count : !!value_name);
         i++)
        if (!note_column(job, plan, finding, children,
                         has_columns ? array->type->members[i].name : value_name,
                         has_columns ? array->type->members[i].type : array->type, error))
            return false;
    return children;
}
