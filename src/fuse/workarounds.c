/* From 3.14, libfuse lets us read its requests and write its answers. The library that runs may be
 * newer than the one we were built with, so both mendings are made for any version. */
#include "workarounds.h"

#if FUSE_VERSION >= FUSE_MAKE_VERSION(3, 14)

#include <linux/fuse.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

/* Headers before Linux 6.6 do not name FUSE_STATX. No request has the opcode 0. */
enum { OPCODE_UNKNOWN = 0, OPCODE_STATX = 52 };

/* Before 3.17, libfuse accepts FUSE_CAP_PARALLEL_DIROPS but leaves it out of its answer to INIT.
 * Without it, a lookup that stalls blocks every other in its directory. */
static ssize_t write_answer(int fd, struct iovec *parts, int count, void *unused) {
    (void)unused;
    /* The kernel sends nothing else until INIT has its answer, which is a header and a body. */
    static atomic_bool is_past_init;
    if (!is_past_init && count == 2)
        ((struct fuse_init_out *)parts[1].iov_base)->flags |= FUSE_PARALLEL_DIROPS;
    is_past_init = true;
    return writev(fd, parts, count);
}

/* A libfuse 3.18 that was built on a C library without statx, as conda-forge's is, drops FUSE_STATX
 * before any handler sees it, and the caller then hangs beyond the reach of SIGKILL. A request that
 * libfuse does not know gets ENOSYS instead, after which the kernel asks by GETATTR. */
static ssize_t read_request(int fd, void *buffer, size_t room, void *unused) {
    (void)unused;
    ssize_t size = read(fd, buffer, room);
    struct fuse_in_header *header = buffer;
    if (size >= (ssize_t)sizeof *header && header->opcode == OPCODE_STATX)
        header->opcode = OPCODE_UNKNOWN;
    return size;
}

void workarounds_install(struct fuse_session *session) {
    static const struct fuse_custom_io io = {.writev = write_answer, .read = read_request};
    fuse_session_custom_io(session, &io, fuse_session_fd(session));
}

#else

void workarounds_install(struct fuse_session *session) {
    (void)session;
}

#endif
