#include "program.h"

#include <glib.h>

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define ENDING_SIGNALS (SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP))
#define ENDING_MICROSECONDS 3000000
#define HARMLESS_SIGNALS                                                                           \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |       \
     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

char *program_read(pid_t thread, const char *name, size_t *length) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", thread, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, length, NULL) ? text : NULL;
}

static uint64_t signal_set(const char *status, const char *field) {
    const char *line = strstr(status, field);
    return line ? g_ascii_strtoull(line + strlen(field), NULL, 16) : 0;
}

/* An editor takes these to mean that it must end, but only notes them while it waits, and when a
 * call is interrupted it makes the next. So once it has been asked to end, its waits all end. */
static bool is_editor_asked_to_end(pid_t thread, const char *status, uint64_t pending) {
    static const char *const editors[] = {"vi", "vim", "view", "ex", "vimdiff", "nvim", NULL};
    static _Atomic pid_t last_asked;
    static _Atomic int64_t asked_until;
    const char *start = status + strlen("Name:\t");
    g_autofree char *name = g_strndup(start, strcspn(start, ".\n"));
    if (!g_strv_contains(editors, name))
        return false;
    int64_t now = g_get_monotonic_time();
    if (pending & ENDING_SIGNALS) {
        last_asked = thread;
        asked_until = now + ENDING_MICROSECONDS;
    }
    return last_asked == thread && now < asked_until;
}

/* A signal that is handled does not count, because EINTR would fail an open which SA_RESTART should
 * have kept going. Ctrl-C is the exception: Python and shells handle it, and their users mean it.
 */
Fate program_fate(pid_t thread) {
    g_autofree char *status = program_read(thread, "status", NULL);
    if (!status)
        return thread > 0 && kill(thread, 0) != 0 && errno == ESRCH ? FATE_DYING : FATE_UNKNOWN;
    uint64_t pending = signal_set(status, "\nSigPnd:") | signal_set(status, "\nShdPnd:");
    uint64_t handled = signal_set(status, "\nSigCgt:") & ~SIGNAL_BIT(SIGINT);
    uint64_t survived = HARMLESS_SIGNALS | handled | signal_set(status, "\nSigBlk:") |
                        signal_set(status, "\nSigIgn:");
    return is_editor_asked_to_end(thread, status, pending) || pending & ~survived ? FATE_DYING
                                                                                  : FATE_LIVING;
}

bool program_is_ourselves(pid_t thread) {
    return thread > 0 && tgkill(getpid(), thread, 0) == 0;
}
