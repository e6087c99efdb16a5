/* rclone gives a read to any download that has come within a MiB of it, and a download asks for one
 * range after another, each twice as long as the last. Reads that are near each other so wait in
 * line, or start downloads that overlap. Instead the file is cut into lanes, and a thread for each
 * reads it from front to back:
 *
 *      lane      0               1               2
 *           |-|--|----|--------|-|--|----|--------|-|--|----|--------|
 *                       ^ the pass   ^ a thread         ^ a thread
 *
 * A download asks for the next range as soon as it has used up one, so a lane ends just short of
 * its fourth. */
#include "lanes.h"

#include "h5mount/cache.h"
#include "h5mount/limits.h"
#include "h5mount/settings.h"
#include "h5mount/shape.h"
#include "h5mount/share.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define WAY_BEFORE_LANES (9 * MIB / 2)
#define FIRST_RANGES_IN_LANE (1 + 2 + 4 + 8)
#define LANES_AHEAD 12
#define STRIDE_BYTES (4 * REQUEST_BYTES) /* well within that MiB */
#define MOST_THREADS (2 * LANES_AHEAD)

typedef struct {
    Shared shared;
    bool is_brief;
    atomic_bool has_ended;
} Pass;
DEFINE_SHARED(Pass)

/* Only the share of the pass holds this, so it is cleared when that ends. */
typedef struct {
    Shared shared;
    Pass *pass;
} Tether;
DEFINE_SHARED(Tether)

typedef struct {
    Pass *pass;
    const SourceFile *file; /* only until it has begun */
    uint64_t start, end;
    int fd;
} Lane;

static atomic_uint under_way;

static void tether_clear(void *self) {
    Tether *tether = self;
    tether->pass->has_ended = true;
    shared_unref(tether->pass);
}

/* Nothing but its name tells that a program will stop early. A wrong guess costs only time. */
static bool is_head(unsigned thread) {
    g_autofree char *path = g_strdup_printf("/proc/%u/comm", thread);
    g_autofree char *name = NULL;
    return g_file_get_contents(path, &name, NULL, NULL) && g_str_equal(name, "head\n");
}

static void *pass_new(Job *job, void *context G_GNUC_UNUSED, Error *error G_GNUC_UNUSED) {
    Pass *pass = shared_new(sizeof *pass, NULL);
    pass->is_brief = is_head(job->client);
    g_autoptr(Tether) tether = shared_new(sizeof *tether, tether_clear);
    tether->pass = shared_ref(pass);
    share_hold(job, tether);
    return pass;
}

static bool await_byte(const Lane *lane, uint64_t offset) {
    char byte = 0;
    return !lane->pass->has_ended && pread(lane->fd, &byte, 1, (off_t)offset) == 1;
}

/* The kernel sends rclone only twelve reads for its own cache at a time, for all files together. So
 * the server is waited for with direct reads, which do not count, and the kernel is told of bytes
 * that have arrived. A failure is left for the pass, if it comes so far. */
static void follow_lane(const Lane *lane) {
    if (!await_byte(lane, lane->start))
        return;
    for (uint64_t at = lane->start; at < lane->end;) {
        uint64_t end = MIN(at + STRIDE_BYTES, lane->end);
        if (!await_byte(lane, end - 1))
            return;
        for (; at < end; at += REQUEST_BYTES)
            posix_fadvise(lane->fd, (off_t)at, (off_t)MIN(end - at, REQUEST_BYTES),
                          POSIX_FADV_WILLNEED);
    }
}

static void run_lane(void *self, void *unused G_GNUC_UNUSED) {
    g_autofree Lane *lane = self;
    follow_lane(lane);
    close(lane->fd);
    shared_unref(lane->pass);
    under_way--;
}

/* The scheduler's workers are as few as the cores, and these do little but wait. */
static void *make_threads(void *unused G_GNUC_UNUSED) {
    return g_thread_pool_new(run_lane, NULL, MOST_THREADS, false, NULL);
}

/* What is cached is only that the lane has been begun. */
static void *begin_lane(Job *job G_GNUC_UNUSED, void *context, Error *error) {
    static GOnce threads = G_ONCE_INIT;
    Lane *lane = context;
    /* Nothing is queued behind lanes that stall. */
    if (++under_way > MOST_THREADS || (lane->fd = source_open_direct(lane->file)) < 0) {
        under_way--;
        error_set(error, CAUSE_TRANSIENT, EAGAIN, "it cannot be fetched now");
        return NULL;
    }
    shared_ref(lane->pass);
    g_thread_pool_push(g_once(&threads, make_threads, NULL), g_memdup2(lane, sizeof *lane), NULL);
    return shared_new(sizeof(Shared), NULL);
}

bool lanes_are_open(const Job *job, const SourceFile *file) {
    return file->mount->first_range > 0 && share_pass_number(job->share) != 0;
}

void lanes_fetch(Job *job, const SourceFile *file, const Course *course) {
    static Cache passes = CACHE_INIT("passes with lanes");
    static Cache begun = CACHE_INIT("lanes");
    uint64_t number = share_pass_number(job->share);
    if (number == 0 || MAX(course->behind, course->sure) < WAY_BEFORE_LANES)
        return;
    Error ignored;
    g_autoptr(Pass) pass =
        cache_get(job, &passes, key_with_number((Key){0}, number), pass_new, NULL, &ignored);
    if (!pass)
        return;
    bool goes_on = course->behind >= WAY_BEFORE_LANES && !pass->is_brief;
    uint64_t lane_bytes = FIRST_RANGES_IN_LANE * file->mount->first_range - REQUEST_BYTES;
    uint64_t next = (course->offset / lane_bytes + 1) * lane_bytes;
    uint64_t end = saturating_add(course->offset, goes_on ? course->left : course->sure);
    end = MIN(MIN(end, file->bytes), next + LANES_AHEAD * lane_bytes);
    for (uint64_t start = next; start < end; start += lane_bytes) {
        Lane lane = {pass, file, start, MIN(start + lane_bytes, end), -1};
        /* The last lane is begun again if it turns out to be longer. */
        uint64_t facts[] = {number, lane.start, divide_up(lane.end, MIB)};
        shared_unref(cache_get(job, &begun, key_with_bytes(file->version, facts, sizeof facts),
                               begin_lane, &lane, &ignored));
    }
}
