#include "h5mount/file_io.h"

#include <errno.h>

bool file_read_exactly(int fd, uint64_t offset, size_t length, void *out, Error *error) {
    for (size_t done = 0; done < length;) {
        ssize_t got = 0;
        if (offset <= INT64_MAX - length)
            got = TEMP_FAILURE_RETRY(
                pread(fd, (uint8_t *)out + done, length - done, (off_t)(offset + done)));
        if (got < 0)
            return fail_as(error, CAUSE_TRANSIENT, EIO, "cannot read: %s", g_strerror(errno));
        if (got == 0)
            return fail(error, EIO, "the file is truncated or damaged: data lies past its end");
        done += (size_t)got;
    }
    return true;
}
