#include "asker.h"

#include "h5mount/settings.h"

#include <signal.h>
#include <string.h>

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define HARMLESS_SIGNALS                                                                           \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |       \
     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

/* NULL if it cannot be read, as for a process of another PID namespace. */
static char *read_proc(fuse_req_t request, const char *name, size_t *length) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", fuse_req_ctx(request)->pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, length, NULL) ? text : NULL;
}

static uint64_t signal_set(const char *status, const char *field) {
    const char *line = strstr(status, field);
    return line ? g_ascii_strtoull(line + strlen(field), NULL, 16) : 0;
}

/* EINTR for a signal that is handled would fail an open which SA_RESTART should have kept going.
 * Ctrl-C is the exception: Python and shells handle it, and their users mean it. */
static bool is_dying(const Job *job) {
    fuse_req_t request = job->context;
    if (!fuse_req_interrupted(request))
        return false;
    g_autofree char *status = read_proc(request, "status", NULL);
    if (!status)
        return true;
    uint64_t pending = signal_set(status, "\nSigPnd:") | signal_set(status, "\nShdPnd:");
    uint64_t handled = signal_set(status, "\nSigCgt:") & ~SIGNAL_BIT(SIGINT);
    return pending & ~(HARMLESS_SIGNALS | handled | signal_set(status, "\nSigBlk:") |
                       signal_set(status, "\nSigIgn:"));
}

Job request_job(fuse_req_t request) {
    return (Job){.is_cancelled = is_dying, .context = request};
}

void identity_init(Identity *identity, fuse_req_t request) {
    const struct fuse_ctx *context = fuse_req_ctx(request);
    *identity = (Identity){.job = request_job(request),
                           .caller = {.uid = context->uid, .gid = context->gid}};
    if (!settings.allow_other || context->uid == 0 || context->uid == geteuid())
        return;
    int count = MAX(fuse_req_getgroups(request, 0, NULL), 0);
    identity->caller.groups = g_new(gid_t, count + 1);
    int found = fuse_req_getgroups(request, count, identity->caller.groups);
    identity->caller.group_count = (size_t)CLAMP(found, 0, count);
    identity->asker.caller = &identity->caller;
}

void identity_clear(Identity *identity) {
    g_free(identity->caller.groups);
}

/* With a count like `-n -1`, `-c-1` or `--lines=-1`, head works back from the size. */
static bool has_negative_count(fuse_req_t request) {
    size_t length = 0;
    g_autofree char *arguments = read_proc(request, "cmdline", &length);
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

bool request_is_from_streamer(fuse_req_t request) {
    g_autofree char *name = read_proc(request, "comm", NULL);
    if (!name || !g_strv_contains((const char *const *)settings.streamers, g_strchomp(name)))
        return false;
    return strcmp(name, "head") != 0 || !has_negative_count(request);
}

bool request_is_our_own(fuse_req_t request) {
    pid_t thread = fuse_req_ctx(request)->pid;
    return thread > 0 && tgkill(getpid(), thread, 0) == 0;
}
