/* Before 3.17, libfuse accepts the capability but leaves it out of its answer to the kernel's INIT.
 * From 3.14 it lets us write the answers, so the flag is added to that one on its way out. */
#include "parallel.h"

#if FUSE_VERSION >= FUSE_MAKE_VERSION(3, 14) && FUSE_VERSION < FUSE_MAKE_VERSION(3, 17)

#include <linux/fuse.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

static ssize_t write_answer(int fd, struct iovec *parts, int count, void *unused) {
    (void)unused;
    /* The kernel sends nothing else until INIT has its answer, which is a header and a body. */
    static atomic_bool is_past_init;
    if (!is_past_init && count == 2)
        ((struct fuse_init_out *)parts[1].iov_base)->flags |= FUSE_PARALLEL_DIROPS;
    is_past_init = true;
    return writev(fd, parts, count);
}

static ssize_t read_request(int fd, void *buffer, size_t room, void *unused) {
    (void)unused;
    return read(fd, buffer, room);
}

void parallel_lookups_enable(struct fuse_session *session) {
    static const struct fuse_custom_io io = {.writev = write_answer, .read = read_request};
    fuse_session_custom_io(session, &io, fuse_session_fd(session));
}

#else

void parallel_lookups_enable(struct fuse_session *session) {
    (void)session;
}

#endif
