/* Archives keep their members whole, so one of those can lie where a user block would end. */
#pragma once

#include "h5mount/foreign.h"

#define MOUNT_ARCHIVE "mount it with 'archivemount -o readonly IN DIR && h5mount DIR MOUNTPOINT'"
#define OR_UNPACK(command) ", or unpack it with '" command "'"
#define ARCHIVE(article, name, command)                                                            \
    { name, "it is " article " " name " archive; " MOUNT_ARCHIVE OR_UNPACK(command), true }

/* Whether the file starts as a tar, ar, cpio or zip, and that goes on as far as `place`. One that
 * has ended before it is just what a user block holds. */
bool archive_reaches(int fd, uint64_t place);
/* What kind of archive the file is, or NULL if it is none. */
const ForeignFormat *archive_format(int fd);
