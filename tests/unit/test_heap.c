#include "cache/heap.h"
#include "h5mount/limits.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 2
#define PROCESSES 100

static atomic_int arrived;

static void *trim(void *unused) {
    arrived++;
    while (arrived < THREADS)
        continue;
    heap_expect(1024 * MIB, 0);
    return unused;
}

/* Only the first trims of a process can collide, and only where a sanitizer or another library has
 * taken the place of malloc. */
static void test_first_trims_at_once(void) {
    for (int i = 0; i < PROCESSES; i++) {
        pid_t child = fork();
        if (child == 0) {
            pthread_t other;
            g_assert_cmpint(pthread_create(&other, NULL, trim, NULL), ==, 0);
            trim(NULL);
            _exit(pthread_join(other, NULL));
        }
        int status;
        g_assert_cmpint(waitpid(child, &status, 0), ==, child);
        g_assert_cmpint(status, ==, 0);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/heap/first-trims-at-once", test_first_trims_at_once);
    return g_test_run();
}
