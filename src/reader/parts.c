#include "parts.h"

#include "h5mount/file_io.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    int fd;
    uint64_t version, number;
} kept = {.fd = -1};

void parts_release(void) {
    if (kept.fd >= 0)
        close(kept.fd);
    kept.fd = -1;
}

static bool fetch(const RequestFile *file, uint64_t number, Error *error) {
    if (kept.fd >= 0 && kept.version == file->version && kept.number == number)
        return true;
    parts_release();
    ReplyHead need = {0};
    error_set(&need.error, CAUSE_NEEDS_PART, EIO, "%" G_GUINT64_FORMAT, number);
    g_auto(Buffer) message = {0};
    int fds[MAX_MESSAGE_FDS];
    size_t fd_count = 0;
    reply_head_encode(&need, &message);
    if (!message_send(READER_SOCKET_FD, &message, NULL, NULL, 0) ||
        !message_receive(READER_SOCKET_FD, &message, fds, &fd_count))
        _exit(0);
    if (fd_count == 0)
        return fail(error, EIO, "%s", wire_string(&(Cursor){message.data, message.length, false}));
    kept.fd = fds[0];
    kept.version = file->version;
    kept.number = number;
    return true;
}

bool parts_read(const RequestFile *file, int first_fd, uint64_t address, size_t length,
                uint8_t *out, Error *error) {
    while (length > 0) {
        uint64_t number = address / file->part_span;
        uint64_t offset = address % file->part_span;
        size_t count = MIN(length, file->part_span - offset);
        if ((number > 0 && !fetch(file, number, error)) ||
            !file_read_exactly(number > 0 ? kept.fd : first_fd, offset, count, out, error))
            return false;
        address += count;
        out += count;
        length -= count;
    }
    return true;
}

uint64_t parts_end_of(const RequestFile *file, int first_fd, unsigned kind) {
    uint64_t number = kind < UINT64_MAX / file->part_span ? kind : 0;
    struct stat status;
    bool is_there = (number == 0 || fetch(file, number, &(Error){0})) &&
                    fstat(number > 0 ? kept.fd : first_fd, &status) == 0;
    /* If the part is not there, the read will say so. */
    return is_there ? number * file->part_span + (uint64_t)status.st_size : UINT64_MAX - 1;
}
