#include "h5mount/output.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_CHARACTER 4

/* The end of the last part of a text, if the next part may yet make a character of it. */
static char unfinished[LONGEST_CHARACTER];
static size_t unfinished_length;

bool output_is_terminal(Outlet outlet) {
    return isatty((int)outlet);
}

bool character_is_control(gunichar character) {
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

static bool write_all(Outlet outlet, const char *bytes, size_t length) {
    while (length > 0) {
        ssize_t written = write((int)outlet, bytes, length);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = (int)outlet, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        bytes += MAX(written, 0);
        length -= (size_t)MAX(written, 0);
    }
    return true;
}

static void append_escaped(GString *shown, const char *text, size_t length, bool keeps_layout) {
    for (const char *end = text + length; text < end;) {
        gunichar character = g_utf8_get_char_validated(text, end - text);
        bool is_layout = keeps_layout && (*text == '\t' || *text == '\n');
        if (g_unichar_validate(character) && (is_layout || !character_is_control(character))) {
            g_string_append_unichar(shown, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(shown, "\\x%02x", (unsigned char)*text++);
        }
    }
}

bool output_item(Outlet outlet, const char *text, char end) {
    g_autoptr(GString) shown = g_string_new(NULL);
    if (output_is_terminal(outlet))
        append_escaped(shown, text, strlen(text), false);
    else
        g_string_append(shown, text);
    g_string_append_c(shown, end);
    return write_all(outlet, shown->str, shown->len);
}

bool output_line(Outlet outlet, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return output_item(outlet, text, '\n');
}

void output_redraw(const char *text) {
    g_autoptr(GString) shown = g_string_new("\r");
    append_escaped(shown, text, strlen(text), false);
    g_string_append(shown, "\033[K");
    write_all(TO_ERRORS, shown->str, shown->len);
}

static bool show_text(const char *text, size_t length) {
    g_autoptr(GString) shown = g_string_new(NULL);
    append_escaped(shown, text, length, true);
    return write_all(TO_OUTPUT, shown->str, shown->len);
}

static size_t count_unfinished(const GString *text) {
    for (size_t count = 1; count < LONGEST_CHARACTER && count <= text->len; count++) {
        const char *start = text->str + text->len - count;
        if ((*start & 0xC0) != 0x80)
            return (size_t)(g_utf8_next_char(start) - start) > count ? count : 0;
    }
    return 0;
}

bool output_text(const void *bytes, size_t length) {
    static int is_terminal = -1; /* A fast stream has many parts, so this is asked once. */
    if (is_terminal < 0)
        is_terminal = output_is_terminal(TO_OUTPUT);
    if (!is_terminal || length == 0)
        return write_all(TO_OUTPUT, bytes, length);
    g_autoptr(GString) text = g_string_new_len(unfinished, (gssize)unfinished_length);
    g_string_append_len(text, bytes, (gssize)length);
    unfinished_length = count_unfinished(text);
    memcpy(unfinished, text->str + text->len - unfinished_length, unfinished_length);
    return show_text(text->str, text->len - unfinished_length);
}

__attribute__((destructor)) static void show_unfinished(void) {
    show_text(unfinished, unfinished_length);
}
