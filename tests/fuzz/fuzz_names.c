/* What users type: file names with their steps, and mount options. */
#include "cli/cli.h"
#include "fuzz.h"
#include "h5mount/binding.h"
#include "h5mount/logical.h"
#include "h5mount/pool.h"
#include "h5mount/settings.h"
#include "step/choice/criterion.h"
#include "tree/names/names.h"

#include <string.h>

/* A condition is read anew for each type of value that it meets. */
static void try_conditions(char *const *parts) {
    static const uint8_t zero[sizeof(int64_t)];
    g_autoptr(GArray) conditions = conditions_parse(parts);
    Type *types[] = {type_new_number(NUMBER_I64),
                     type_new_number(NUMBER_F16),
                     type_new_number(NUMBER_F64),
                     type_new_boolean(),
                     type_new_duration(9),
                     type_new_instant((TimeScale){.decimals = 9, .zone = "Europe/Oslo"})};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        for (unsigned each = 0; each < conditions->len; each++) {
            g_autoptr(Criterion) criterion = criterion_new(
                &g_array_index(conditions, Condition, each), types[i], each % 2, &(Error){0});
            if (criterion)
                criterion_match(criterion, zero, NULL);
        }
        type_unref(types[i]);
    }
}

static void try_steps(const char *text) {
    const Shape shape = {3, {5, 0, MAX_ELEMENTS}};
    Error error;
    g_autoptr(GArray) steps = steps_parse(text, &error);
    for (unsigned i = 0; steps && i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        if (step->kind == &label_step)
            try_conditions(step->items);
        SlicePicks picks;
        if (step->kind != &slice_step || !step_picks(step, &shape, &picks, &error))
            continue;
        for (unsigned axis = 0; axis < shape.rank; axis++)
            g_assert_true(picks.slab.axes[axis].count == 0 ||
                          span_last(picks.slab.axes[axis]) < shape.dims[axis]);
    }
}

/* A directory whose one child leads nowhere, and so needs no reader. */
typedef struct {
    Children children;
    const char *name;
} OneChild;

static bool find_child(Job *job G_GNUC_UNUSED, const Children *children, const char *name,
                       Child *child, Error *error G_GNUC_UNUSED) {
    bool is_it = strcmp(name, ((const OneChild *)children)->name) == 0;
    *child = (Child){.name = is_it ? g_strdup(name) : NULL};
    return true;
}

static bool names_starting(Job *job G_GNUC_UNUSED, const Children *children, const char *start,
                           GPtrArray *names, Error *error G_GNUC_UNUSED) {
    const char *name = ((const OneChild *)children)->name;
    if (g_str_has_prefix(name, start))
        g_ptr_array_add(names, g_strdup(name));
    return true;
}

/* Whatever a child is called, its name in the mount is legal and leads back to it. */
static void try_name(const char *text) {
    static const ChildrenOps ops = {.find = find_child, .names_starting = names_starting};
    OneChild directory = {{.ops = &ops}, text};
    Namespace space = {&directory.children, &(SyntheticName){0}};
    Job job = {0};
    Error error;
    g_auto(Entry) entry = {0};
    g_auto(Entry) found = {0};
    g_assert_true(entry_find_child(&job, space.children, text, &entry, &error));
    g_autofree char *name = name_of_entry(&job, &space, &entry, &error);
    g_assert_true(strlen(name) <= NAME_MAX && strcmp(name, ".") != 0 && strcmp(name, "..") != 0);
    g_assert_true(entry_of_name(&job, &space, name, &found, &error));
    g_assert_cmpstr(found.child.name, ==, text);
    entry_clear(&found);
    entry_of_name(&job, &space, text, &found, &error);
}

static void try_options(const char *text) {
    g_autoptr(GPtrArray) for_libfuse = g_ptr_array_new_with_free_func(g_free);
    options_set_defaults();
    if (options_parse(text, for_libfuse, &(Error){0}))
        g_assert_true(settings.cache_size >= MIB && settings.listed_views &&
                      (settings.readers ?: pool_default_readers(&settings)) > 0);
    g_ptr_array_unref(settings.allowed_paths);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup((const char *)data, size);
    if (!text || !*text)
        return 0;
    g_autofree char *choice = g_strconcat("x=", text, NULL);
    try_steps(text);
    try_steps(choice);
    try_name(text);
    try_options(text);
    return 0;
}
