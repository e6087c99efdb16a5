/* The only way to standard output and standard error, which `make lint-output` sees to. A pipe or
 * a file gets the bytes as they are. A terminal gets \xNN for each byte that is part of a control
 * character or of no character at all, so whatever comes from a file is safe to pass. A function
 * that fails sets errno. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { TO_OUTPUT = 1, TO_ERRORS } Outlet;

bool output_is_terminal(Outlet outlet);
/* Whether it could end a line or drive a terminal. Unicode has more of those than ASCII. */
bool character_is_control(gunichar character);

/* The text and then `end`. Any thread may call these. */
bool output_item(Outlet outlet, const char *text, char end);
bool output_line(Outlet outlet, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Replaces the last line of the terminal that is standard error, and stays on it. */
void output_redraw(const char *text);

/* A part of a text for standard output, in which tabs and line breaks keep their meaning. A part
 * may end within a character. Only one thread may call this. */
bool output_text(const void *bytes, size_t length);
