/* What users type: file names with their steps, and mount options. */
#include "cli/cli.h"
#include "fuzz.h"
#include "h5mount/settings.h"
#include "step/steps.h"
#include "tree/names.h"

#include <string.h>

static void try_steps(const char *text) {
    const Shape shape = {3, {5, 0, MAX_ELEMENTS}};
    Error error;
    g_autoptr(GArray) steps = steps_parse(text, &error);
    for (unsigned i = 0; steps && i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        Slab slab;
        bool keep[MAX_RANK];
        if (step->kind != &slice_step || !step_slab(step, &shape, &slab, keep, &error))
            continue;
        for (unsigned axis = 0; axis < shape.rank; axis++)
            g_assert_true(slab.axes[axis].count == 0 ||
                          span_last(slab.axes[axis]) < shape.dims[axis]);
    }
}

/* Whatever a link is called, its name in the mount is legal and leads back to it. Links that lead
 * nowhere need no reader. */
static void try_name(const char *text) {
    Link link = {.name = text, .kind = LINK_USER_DEFINED};
    Listing listing = {.count = 1, .links = &link};
    Error error;
    g_auto(Entry) found = {0};
    g_autofree char *name =
        entry_name(&(Job){0}, &listing, &(Entry){.link = &link, .view = VIEW_BARE}, &error);
    g_assert_true(strlen(name) <= NAME_MAX && strcmp(name, ".") != 0 && strcmp(name, "..") != 0);
    g_assert_true(entry_of_name(&(Job){0}, &listing, name, &found, &error) && found.link == &link);
    entry_clear(&found);
    entry_of_name(&(Job){0}, &listing, text, &found, &error);
}

static void try_options(const char *text) {
    g_autoptr(GPtrArray) for_libfuse = g_ptr_array_new_with_free_func(g_free);
    options_set_defaults();
    if (options_parse(text, for_libfuse, &(Error){0}))
        g_assert_true(settings.cache_size >= MIB && settings.readers > 0 && settings.listed_views);
    g_ptr_array_unref(settings.allowed_paths);
    settings.cache_size = MIB;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup((const char *)data, size);
    if (!text || !*text)
        return 0;
    try_steps(text);
    try_name(text);
    try_options(text);
    return 0;
}
