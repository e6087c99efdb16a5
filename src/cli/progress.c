#include "cli.h"

#include <string.h>

#define BAR_WIDTH 30
#define NAME_WIDTH 40
#define REDRAW_MICROSECONDS 200000

static int64_t drawn_at;
static bool is_drawn;

/* The first call only starts the clock, so quick work shows no bar. */
void progress_show(const char *name, unsigned percent) {
    int64_t now = g_get_monotonic_time();
    drawn_at = drawn_at ? drawn_at : now;
    if (now - drawn_at < REDRAW_MICROSECONDS)
        return;
    g_autofree char *end =
        g_utf8_make_valid(name + strlen(name) - MIN(strlen(name), NAME_WIDTH), -1);
    g_autofree char *bar = g_strnfill(MIN(percent, 100) * BAR_WIDTH / 100, '#');
    g_autofree char *line = g_strdup_printf("[%-*s] %3u%% %s", BAR_WIDTH, bar, percent, end);
    output_redraw(line);
    drawn_at = now;
    is_drawn = true;
}

void progress_clear(void) {
    if (is_drawn)
        output_redraw("");
    is_drawn = false;
    drawn_at = 0;
}
