#include "h5mount/log.h"

#include "h5mount/lock.h"
#include "h5mount/output.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <syslog.h>

/* A line costs one second, and a place may run a hundred lines into debt. So it logs a hundred
 * lines at once, and from then on one a second. */
#define COST_OF_LINE ((int64_t)G_USEC_PER_SEC)
#define MOST_DEBT (100 * COST_OF_LINE)

#define RECENT_BYTES 60000 /* They must fit an extended attribute. */

static bool uses_syslog;
static bool is_quiet;

static struct {
    pthread_mutex_t lock;
    Buffer text;
    uint64_t forgotten; /* bytes that came before `text` */
} recent = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Guards every LogLimit and the list. Nothing is written under it, because writing can block. */
static pthread_mutex_t limits_lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *limits_with_drops;

void log_to_syslog(void) {
    openlog("h5mount", LOG_PID, LOG_DAEMON);
    uses_syslog = true;
}

static char *as_one_line(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(line, character_is_control(character) ? '?' : character);
    }
    return g_string_free(line, false);
}

void log_quietly(void) {
    is_quiet = true;
}

static void remember(const char *line) {
    LOCKED(&recent.lock);
    Buffer *text = &recent.text;
    buffer_printf(text, "%.4096s\n", line);
    if (text->length <= RECENT_BYTES)
        return;
    size_t gone =
        (size_t)((uint8_t *)rawmemchr(text->data + text->length - RECENT_BYTES / 2, '\n') + 1 -
                 text->data);
    memmove(text->data, text->data + gone, text->length -= gone);
    recent.forgotten += gone;
}

void log_put_recent(uint64_t since, Buffer *out) {
    LOCKED(&recent.lock);
    size_t seen = MIN(since - MIN(since, recent.forgotten), recent.text.length);
    buffer_printf(out, "%" PRIu64 "\n", recent.forgotten + recent.text.length);
    if (seen < recent.text.length)
        buffer_put(out, recent.text.data + seen, recent.text.length - seen);
}

static void write_line(const char *text) {
    g_autofree char *line = as_one_line(text);
    remember(line);
    if (uses_syslog)
        syslog(LOG_WARNING, "%s", line);
    else if (!is_quiet)
        output_line(TO_ERRORS, "h5mount: %s", line);
}

void log_trace(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_line(text);
}

/* Whether the line may be logged. If not, it is counted. */
static bool admit(LogLimit *limit, const char *text) {
    LOCKED(&limits_lock);
    int64_t now = g_get_monotonic_time();
    int64_t paid_until = MAX(limit->paid_until, now) + COST_OF_LINE;
    if (paid_until - now <= MOST_DEBT) {
        limit->paid_until = paid_until;
        return true;
    }
    if (limit->dropped++ == 0)
        limits_with_drops = g_slist_prepend(limits_with_drops, limit);
    g_free(limit->last_dropped);
    limit->last_dropped = g_strdup(text);
    return false;
}

/* Takes one line for each place that has dropped some, and starts their counts again. */
static GPtrArray *take_drops(void) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    LOCKED(&limits_lock);
    for (GSList *item = limits_with_drops; item; item = item->next) {
        LogLimit *limit = item->data;
        g_ptr_array_add(lines, g_strdup_printf("dropped %" PRIu64 " lines, the last of them: %s",
                                               limit->dropped, limit->last_dropped));
        limit->dropped = 0;
        g_clear_pointer(&limit->last_dropped, g_free);
    }
    g_clear_slist(&limits_with_drops, NULL);
    return lines;
}

/* Runs before each line that is logged, and at exit, so that no dropped line goes uncounted. */
__attribute__((destructor)) static void report_drops(void) {
    g_autoptr(GPtrArray) lines = take_drops();
    for (guint i = 0; i < lines->len; i++)
        write_line(lines->pdata[i]);
}

void log_within_limit(LogLimit *limit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (admit(limit, text)) {
        report_drops();
        write_line(text);
    }
}
