#include "portable.h"

#include "h5mount/key.h"

#include <stdlib.h>
#include <string.h>

#define ILLEGAL "<>:\"/\\|?*"
#define LONGEST_STEM 200
#define LONGEST_SUFFIX 10

struct Register {
    GHashTable *turns; /* for each folded name, the last mark that was tried on it */
};

Register *register_new(void) {
    Register *taken = g_new(Register, 1);
    taken->turns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return taken;
}

void register_free(Register *taken) {
    g_hash_table_unref(taken->turns);
    g_free(taken);
}

/* macOS also takes composed and decomposed letters for the same. */
static char *folded(const char *name) {
    if (g_str_is_ascii(name))
        return g_ascii_strdown(name, -1);
    g_autofree char *lower = g_utf8_casefold(name, -1);
    return g_utf8_normalize(lower, -1, G_NORMALIZE_DEFAULT);
}

/* Windows takes these for devices, with any suffix. */
static bool is_device(const char *name) {
    static const char *const devices[] = {"con", "prn", "aux", "nul", NULL};
    g_autofree char *stem = g_strchomp(g_ascii_strdown(name, (gssize)strcspn(name, ".")));
    return g_strv_contains(devices, stem) ||
           ((g_str_has_prefix(stem, "com") || g_str_has_prefix(stem, "lpt")) &&
            g_ascii_isdigit(stem[3]) && !stem[4]);
}

/* The bytes of the character at `at`, or 0 if its first has to be escaped. */
static size_t legal_length(const char *name, const char *at) {
    gunichar letter = g_utf8_get_char_validated(at, -1);
    bool is_illegal = !g_unichar_validate(letter) || g_unichar_iscntrl(letter) ||
                      strchr(ILLEGAL, *at) || (at == name && (*at == '.' || is_device(name))) ||
                      (!at[1] && strchr(". ", *at));
    return is_illegal ? 0 : (size_t)(g_utf8_next_char(at) - at);
}

bool register_keep(Register *taken, const char *name) {
    size_t length = 1;
    for (const char *at = name; *at && length > 0; at += length)
        length = legal_length(name, at);
    g_autofree char *key = length > 0 ? folded(name) : NULL;
    return key && !g_hash_table_contains(taken->turns, key) &&
           g_hash_table_insert(taken->turns, g_steal_pointer(&key), NULL);
}

/* The last dot and the letters and digits after it, or else the end of the name. */
static const char *suffix_of(const char *name) {
    const char *end = name + strlen(name);
    const char *dot = strrchr(name, '.');
    if (!dot || dot == name || !g_ascii_isalpha(dot[1]) || end - dot > LONGEST_SUFFIX)
        return end;
    for (const char *at = dot + 1; *at; at++)
        if (!g_ascii_isalnum(*at))
            return end;
    return dot;
}

/* An `@` is escaped too, since the result could otherwise be taken for a name with steps. */
static char *escaped_stem(const char *name, const char *end) {
    GString *stem = g_string_new("");
    const char *at = name;
    while (at < end && stem->len < LONGEST_STEM) {
        size_t length = *at == '@' ? 0 : legal_length(name, at);
        if (length > 0)
            g_string_append_len(stem, at, (gssize)length);
        else
            g_string_append_printf(stem, "%%%02X", (unsigned char)*at);
        at += MAX(length, 1);
    }
    if (at < end)
        g_string_append_printf(stem, "~%016" G_GINT64_MODIFIER "x", stable_hash(0, name));
    return g_string_free(stem, false);
}

char *register_make(Register *taken, const char *name, NameInUse *test, void *context,
                    Error *error) {
    const char *suffix = suffix_of(name);
    g_autofree char *stem = escaped_stem(name, suffix);
    g_autofree char *first = g_strconcat(stem, suffix, NULL);
    g_autofree char *key = folded(first);
    for (unsigned turn = GPOINTER_TO_UINT(g_hash_table_lookup(taken->turns, key));; turn++) {
        g_autofree char *made =
            turn == 0 ? g_strdup(first) : g_strdup_printf("%s~%u%s", stem, turn, suffix);
        bool is_used = false;
        if (test && !test(context, made, &is_used, error))
            return NULL;
        if (!is_used && register_keep(taken, made)) {
            g_hash_table_insert(taken->turns, g_steal_pointer(&key), GUINT_TO_POINTER(turn));
            return g_steal_pointer(&made);
        }
    }
}

static bool is_real(void *names, const char *name, bool *is_used, Error *error G_GNUC_UNUSED) {
    *is_used = g_hash_table_contains(names, name);
    return true;
}

GPtrArray *portable_host_names(const GPtrArray *names) {
    g_autoptr(Register) taken = register_new();
    g_autoptr(GHashTable) real = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *listed = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < names->len; i++) {
        g_hash_table_add(real, names->pdata[i]);
        g_ptr_array_add(listed,
                        register_keep(taken, names->pdata[i]) ? g_strdup(names->pdata[i]) : NULL);
    }
    for (unsigned i = 0; i < names->len; i++)
        if (!listed->pdata[i] && *(const char *)names->pdata[i] != '.')
            listed->pdata[i] = register_make(taken, names->pdata[i], is_real, real, NULL);
    return listed;
}
