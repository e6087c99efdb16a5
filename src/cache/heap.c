/* malloc keeps the pages of what is freed in the middle of its heap. Values of one size leave holes
 * that those of the next do not fit, and neither a reader nor a mapping can use them. */
#include "heap.h"

#include "h5mount/limits.h"

#include <fcntl.h>
#include <glib.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define BYTES_BETWEEN_LOOKS MIB
#define UNTRIMMED_BYTES (32 * MIB) /* beside the budget */
#define TRIMMING_BYTES (32 * MIB)  /* To fill so many takes far longer than a trim. */
/* A page that was given back costs a fault when it is used again, so a process that reuses its
 * holes without growing is left alone. */
#define LEAST_GROWTH_BYTES (2 * MIB)
#define BUDGET_PARTS_FOR_GROWTH 64

static uint64_t resident_bytes(void) {
    char text[128] = "";
    int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const char *second = read(fd, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;
    close(fd);
    return second ? g_ascii_strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

/* Where another library has taken the place of malloc, it is the first trim that sets up the C
 * library's own heap. A second thread would find that half done, and crash. */
static void trim(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    malloc_trim(0);
    pthread_mutex_unlock(&lock);
}

void heap_expect(uint64_t bytes, uint64_t budget) {
    static atomic_uint_least64_t since_look, after_trim;
    if (atomic_fetch_add(&since_look, bytes) + bytes < BYTES_BETWEEN_LOOKS)
        return;
    since_look = 0;
    uint64_t growth = MAX(LEAST_GROWTH_BYTES, budget / BUDGET_PARTS_FOR_GROWTH);
    uint64_t resident = resident_bytes();
    if (resident < after_trim)
        after_trim = resident;
    if (bytes < TRIMMING_BYTES && (resident + bytes < budget + UNTRIMMED_BYTES ||
                                   (resident < after_trim + growth && bytes < 2 * growth)))
        return;
    trim();
    after_trim = resident_bytes();
}
