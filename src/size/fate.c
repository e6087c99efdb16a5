/* Whether a program that waits has been asked to end. */
#include "internal.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define ENDING_SIGNALS (SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP))
#define ENDING_MICROSECONDS 3000000
#define HARMLESS_SIGNALS                                                                           \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |       \
     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

static uint64_t signal_set(const char *status, const char *field) {
    const char *line = strstr(status, field);
    return line ? g_ascii_strtoull(line + strlen(field), NULL, 16) : 0;
}

/* An editor or a pager only notes these signals while it waits, and when a call is interrupted it
 * makes the next. So once it has been asked to end, its waits all end. */
static bool was_asked_to_end(pid_t thread, uint64_t pending) {
    static _Atomic pid_t last_asked;
    static _Atomic int64_t asked_until;
    ProgramKind kind = program_kind(thread);
    if (kind != PROGRAM_EDITOR && kind != STREAMER_PAGER)
        return false;
    int64_t now = g_get_monotonic_time();
    if (pending & ENDING_SIGNALS) {
        last_asked = thread;
        asked_until = now + ENDING_MICROSECONDS;
    }
    return last_asked == thread && now < asked_until;
}

/* A signal that is handled does not count, because EINTR would fail an open which SA_RESTART should
 * have kept going. Those that ask a program to end are the exception: their senders mean it. */
Fate program_fate(pid_t thread) {
    g_autofree char *status = process_read(thread, "status", NULL);
    if (!status)
        return thread > 0 && kill(thread, 0) != 0 && errno == ESRCH ? FATE_DYING : FATE_UNKNOWN;
    uint64_t pending = signal_set(status, "\nSigPnd:") | signal_set(status, "\nShdPnd:");
    uint64_t handled = signal_set(status, "\nSigCgt:") & ~ENDING_SIGNALS;
    uint64_t survived = HARMLESS_SIGNALS | handled | signal_set(status, "\nSigBlk:") |
                        signal_set(status, "\nSigIgn:");
    return was_asked_to_end(thread, pending) || pending & ~survived ? FATE_DYING : FATE_LIVING;
}
