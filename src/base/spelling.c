#include "h5mount/spelling.h"

#include <glib.h>
#include <string.h>

#define BYTES_FOR_AN_EDIT 3
#define MOST_EDITS 3
#define SHORTEST_START 3

/* The letters to add, drop, change or swap, whatever their case. Three rows of the table do. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][MOST_SPELLED_BYTES + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *last = rows[(i + 2) % 3];
        const size_t *before_last = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = row[j - 1] + 1;
            if (i == 0)
                continue;
            bool differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            row[j] = MIN(row[j], last[j] + 1);
            row[j] = MIN(row[j], last[j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], before_last[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void spelling_consider(Spelling *spelling, const char *name) {
    const char *typed = spelling->typed;
    size_t typed_length = strlen(typed);
    size_t length = strlen(name);
    size_t allowed = MIN(MAX(typed_length, length) / BYTES_FOR_AN_EDIT, MOST_EDITS);
    bool is_start =
        typed_length >= SHORTEST_START && g_ascii_strncasecmp(typed, name, typed_length) == 0;
    size_t gap = MAX(typed_length, length) - MIN(typed_length, length);
    if (MAX(typed_length, length) > MOST_SPELLED_BYTES || (gap > allowed && !is_start))
        return;
    size_t edits = count_edits(typed, typed_length, name, length);
    size_t distance = strcmp(typed, name) == 0 ? 0 : edits + 1;
    if ((edits <= allowed || is_start) && (!*spelling->nearest || distance < spelling->distance)) {
        g_strlcpy(spelling->nearest, name, sizeof spelling->nearest);
        spelling->distance = distance;
    }
}

bool spelling_suggest(const Spelling *spelling, const char *before, const char *after,
                      Error *error) {
    if (!*spelling->nearest || spelling->distance == 0)
        return false;
    g_autofree char *question =
        g_strdup_printf("; did you mean %s%s%s?", before, spelling->nearest, after);
    if (strlen(question) < sizeof error->text / 2)
        error_set(error, error->cause, error->code, "%.*s%s",
                  (int)(sizeof error->text - strlen(question) - 1), error->text, question);
    return false;
}
