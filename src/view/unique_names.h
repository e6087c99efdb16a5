/* NumPy and the readers of Parquet refuse a column's name that repeats, so it takes a mark like
 * that of a file's name. */
#pragma once

#include <glib.h>

/* How often each name has been asked for. */
static inline GHashTable *name_uses_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* The name, or `name~1` and so on if it is taken. The caller frees it. */
static inline char *name_unused(GHashTable *uses, const char *wanted) {
    char *name = g_strdup(wanted);
    for (unsigned count = 1; count > 0;) {
        char *tried = name;
        count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, tried));
        name = count > 0 ? g_strdup_printf("%s~%u", tried, count) : g_strdup(tried);
        g_hash_table_insert(uses, tried, GUINT_TO_POINTER(count + 1));
    }
    return name;
}
