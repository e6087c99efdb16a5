/* Recognises pandas' frames and series. */
#include "pandas.h"

#include "../netcdf/variable.h"

static bool has_other_links(Study *study, const Subject *group) {
    static const char own[] =
        "^((axis\\d|index|block\\d+_items)(_(level|label)\\d+)?|block\\d+_values|values)$";
    static GRegex *regex;
    if (g_once_init_enter(&regex))
        g_once_init_leave(&regex, g_regex_new(own, G_REGEX_RAW, 0, NULL));
    const Listing *listing = study_listing(study, group);
    for (size_t i = 0; listing && i < listing->count; i++)
        if (!g_regex_match(regex, listing->links[i].name, 0, NULL))
            return true;
    return false;
}

static bool claim(Study *study, const Subject *subject, Meaning *meaning) {
    const char *type = is_group(subject) ? study_text(study, subject, "pandas_type") : NULL;
    if (!type)
        return false;
    if (strcmp(type, "frame") == 0 || strcmp(type, "series") == 0) {
        meaning->open = pandas_open_fixed;
        meaning->has_others = has_other_links(study, subject);
    } else if (strcmp(type, "frame_table") == 0 || strcmp(type, "series_table") == 0) {
        meaning->open = pandas_open_table;
        meaning->has_others =
            study_has_others(study, subject, (const char *[]){"table", "meta", "_i_table", NULL});
    }
    return meaning->open;
}

/* What was stored under the key `/` has no name, so it is the table of the root. */
static bool has_table(Study *study, const Subject *group) {
    return study_has(study, group, "pandas_type") &&
           is_same_object(group, study_root(study, group)) && claim(study, group, &(Meaning){0});
}

static Array *open_table(Study *study, const Subject *group) {
    Meaning meaning = {0};
    return claim(study, group, &meaning) ? meaning.open(study, group) : NULL;
}

const Convention pandas_convention = {"pandas", .claim = claim, .open_table = open_table,
                                      .has_table = has_table};
