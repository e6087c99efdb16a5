/* What /proc says of a process. */
#include "internal.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* After `unshare --pid`, /proc still has the numbers of the namespace outside. */
bool program_is_visible(pid_t thread) {
    static _Atomic pid_t own_number;
    if (own_number == 0) {
        g_autofree char *self = g_file_read_link("/proc/self", NULL);
        own_number = self ? (pid_t)g_ascii_strtoll(self, NULL, 10) : -1;
    }
    return thread > 0 && own_number == getpid();
}

char *process_read(pid_t thread, const char *name, size_t *length) {
    if (!program_is_visible(thread))
        return NULL;
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", thread, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, length, NULL) ? text : NULL;
}

char *thread_name(pid_t thread) {
    char *name = process_read(thread, "comm", NULL);
    return name ? g_strchomp(name) : NULL;
}

char *process_name(pid_t thread) {
    g_autofree char *status = process_read(thread, "status", NULL);
    const char *line = status ? strstr(status, "\nTgid:") : NULL;
    return line ? thread_name((pid_t)g_ascii_strtoll(line + strlen("\nTgid:"), NULL, 10)) : NULL;
}

bool program_is_ourselves(pid_t thread) {
    return thread > 0 && tgkill(getpid(), thread, 0) == 0;
}
