/* rclone takes whatever answers a request for a range to be that range. A server that sends the
 * whole file instead would give wrong bytes, so one is refused at the start. rclone_log.c
 * finds out one that begins to do so later.
 */
#include "remote.h"

#include <string.h>

static char *first_group(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

char *server_time_in(const char *said) {
    return first_group("^Date: ([ -~]+)", said);
}

bool sample_take(const char *path, Sample *sample, Error *error) {
    g_autofree char *said =
        rclone_run((const char *[]){"cat", "-vv", "--dump=headers", "--offset=1", "--count=1",
                                    "--discard", "--retries=1", "--no-traverse",
                                    "--files-from-raw=-", (RCLONE_SOURCE ":"), NULL},
                   path, error);
    if (!said)
        return false;
    /* Earlier exchanges are redirections and logins. A backend that is not HTTP has none. */
    const char *last = g_strrstr(said, "HTTP REQUEST");
    const char *answer = last ? strstr(last, "HTTP RESPONSE") : NULL;
    if (!answer || !strstr(last, "\nRange: bytes=1-"))
        return true;
    sample->size = first_group("^Content-Range: bytes 1-\\d+/(\\d+|\\*)", answer);
    sample->modified = first_group("^Last-Modified: ([ -~]+)", answer);
    sample->tag = first_group("^ETag: \"([!#-~]*)\"", answer);
    sample->now = server_time_in(answer);
    sample->ignores_ranges = !sample->size;
    sample->is_page = strstr(answer, "\nContent-Type: text/html") && sample->ignores_ranges;
    return true;
}

void sample_clear(Sample *sample) {
    g_free(sample->size);
    g_free(sample->modified);
    g_free(sample->tag);
    g_free(sample->now);
}
