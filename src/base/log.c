#include "h5mount/log.h"

#include "h5mount/error.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <syslog.h>

static bool uses_syslog;

void log_to_syslog(void) {
    openlog("h5mount", LOG_PID, LOG_DAEMON);
    uses_syslog = true;
}

void log_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    keep_to_one_line(line);
    if (uses_syslog)
        syslog(LOG_WARNING, "%s", line);
    else
        fprintf(stderr, "h5mount: %s\n", line);
}
