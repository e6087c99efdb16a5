/* What a person at a terminal is told of a new mount. */
#include "cli.h"

#include <string.h>

static bool is_printable(const char *text) {
    if (!g_utf8_validate(text, -1, NULL))
        return false;
    for (; *text; text = g_utf8_next_char(text))
        if (!g_unichar_isprint(g_utf8_get_char(text)))
            return false;
    return true;
}

/* Names come from files, so each is written as one word that a shell and a terminal take as text.
 */
static char *quoted(const char *path) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_@%+=:,./-";
    if (strspn(path, plain) == strlen(path))
        return g_strdup(path);
    if (is_printable(path))
        return g_shell_quote(path);
    GString *word = g_string_new("$'");
    for (; *path; path++)
        g_string_append_printf(word, strchr(plain, *path) ? "%c" : "\\%03o", (unsigned char)*path);
    return g_string_free(g_string_append_c(word, '\''), false);
}

static void show(const char *command, const char *place, const char *path, const char *rest) {
    g_autofree char *whole = g_build_filename(place, path, NULL);
    g_autofree char *word = quoted(whole);
    output_line(TO_OUTPUT, "  %s %s%s", command, word, rest);
}

void welcome_print(const char *source, const Examples *examples) {
    g_autofree char *here = realpath(".", NULL);
    const char *place = settings.mount_point;
    if (here && path_is_within(place, here) && strlen(place) > strlen(here) + 1 &&
        strcmp(here, "/") != 0 && place[strlen(here) + 1] != '-')
        place += strlen(here) + 1;
    g_autofree char *source_word = quoted(source);
    g_autofree char *place_word = quoted(place);
    output_line(TO_OUTPUT, "Mounted %s on %s. Try:", source_word, place_word);
    char *const *paths = examples->paths;
    if (paths[EXAMPLE_SLICE])
        show("cat", place, paths[EXAMPLE_SLICE], "");
    else
        show("head", place, ".contents.csv", "");
    if (paths[EXAMPLE_PICTURE])
        show("cp", place, paths[EXAMPLE_PICTURE], " .");
    if (paths[EXAMPLE_TABLE])
        show("cp", place, paths[EXAMPLE_TABLE], " .");
    output_line(TO_OUTPUT, "h5mount --help shows more, and h5mount -u %s unmounts.", place_word);
}
