/* Archives keep their members whole, so one of those can lie where a user block would end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the file starts as a tar, ar, cpio or zip, and that goes on as far as `place`. One that
 * has ended before it is just what a user block holds. */
bool archive_reaches(int fd, uint64_t place);
/* What kind of archive the file is and how to unpack it, or NULL if it is none. */
const char *archive_advice(int fd);
