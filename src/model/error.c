#include "h5mount/error.h"

#include <errno.h>
#include <glib.h>
#include <stdarg.h>
#include <stdio.h>

void keep_to_one_line(char *text) {
    for (; *text; text++)
        if (g_ascii_iscntrl(*text))
            *text = '?';
}

void error_set(Error *error, ErrorCause cause, int code, const char *format, ...) {
    char text[sizeof error->text]; /* an argument may point into the error */
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    keep_to_one_line(text);
    error->code = code;
    error->cause = cause;
    g_strlcpy(error->text, text, sizeof error->text);
}

void error_set_stale(Error *error) {
    error_set(error, CAUSE_TRANSIENT, ESTALE, "the file has changed");
}

void error_prefix(Error *error, const char *format, ...) {
    char context[sizeof error->text / 2];
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)g_vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    /* The cause matters more than the way to it. */
    if (MIN(length, sizeof context) + strlen(error->text) + 3 <= sizeof error->text)
        error_set(error, error->cause, error->code, "%s: %s", context, error->text);
}
