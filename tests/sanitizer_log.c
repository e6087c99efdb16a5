/* Linked into sanitized builds. A daemon has no stderr, and a sandboxed reader can open no file,
 * so each opens one shared log as it starts. tests/run fails if anything is written there. */
#include <fcntl.h>
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>
#include <stdint.h>

static int log_fd;

static void report_to_log(void) {
    __sanitizer_set_report_fd((void *)(intptr_t)log_fd);
}

__attribute__((constructor)) static void open_log(void) {
    log_fd = open(SANITIZER_LOG, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (log_fd < 0)
        return; /* not under tests/run: reports go to stderr */
    report_to_log();
    pthread_atfork(NULL, NULL, report_to_log); /* the runtime drops its descriptor at a fork */
}
