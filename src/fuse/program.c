#include "program.h"

#include "h5mount/settings.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define HARMLESS_SIGNALS                                                                           \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |       \
     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

/* NULL if it cannot be read, as for a process of another PID namespace. */
static char *read_proc(pid_t thread, const char *name, size_t *length) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", thread, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, length, NULL) ? text : NULL;
}

static uint64_t signal_set(const char *status, const char *field) {
    const char *line = strstr(status, field);
    return line ? g_ascii_strtoull(line + strlen(field), NULL, 16) : 0;
}

/* A signal that is handled does not count, because EINTR would fail an open which SA_RESTART should
 * have kept going. Ctrl-C is the exception: Python and shells handle it, and their users mean it.
 */
Fate program_fate(pid_t thread) {
    g_autofree char *status = read_proc(thread, "status", NULL);
    if (!status)
        return thread > 0 && kill(thread, 0) != 0 && errno == ESRCH ? FATE_DYING : FATE_UNKNOWN;
    uint64_t pending = signal_set(status, "\nSigPnd:") | signal_set(status, "\nShdPnd:");
    uint64_t handled = signal_set(status, "\nSigCgt:") & ~SIGNAL_BIT(SIGINT);
    uint64_t survived = HARMLESS_SIGNALS | handled | signal_set(status, "\nSigBlk:") |
                        signal_set(status, "\nSigIgn:");
    return pending & ~survived ? FATE_DYING : FATE_LIVING;
}

/* With a count like `-n -1`, `-c-1` or `--lines=-1`, head works back from the size. */
static bool has_negative_count(pid_t thread) {
    size_t length = 0;
    g_autofree char *arguments = read_proc(thread, "cmdline", &length);
    bool wants_count = false;
    for (const char *word = arguments; word && word < arguments + length;
         word += strlen(word) + 1) {
        if (*word == '-' &&
            (wants_count || strstr(word, "=-") || (word[1] != '-' && strchr(word + 1, '-'))))
            return true;
        wants_count =
            *word == '-' &&
            (word[1] == '-' ? strchr("lb", word[2]) && word[2] && !strchr(word, '=')
                            : strchr("nc", word[strlen(word) - 1]) && !g_ascii_isdigit(word[1]));
    }
    return !arguments;
}

bool program_is_streamer(pid_t thread) {
    g_autofree char *name = read_proc(thread, "comm", NULL);
    if (!name || !g_strv_contains((const char *const *)settings.streamers, g_strchomp(name)))
        return false;
    return strcmp(name, "head") != 0 || !has_negative_count(thread);
}

bool program_is_ourselves(pid_t thread) {
    return thread > 0 && tgkill(getpid(), thread, 0) == 0;
}
