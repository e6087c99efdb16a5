/* One line to stderr or, once the process is a daemon, to syslog. */
#pragma once

void log_to_syslog(void);
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
