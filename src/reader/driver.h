/* A libhdf5 file driver that reads the descriptors of the request in hand, and can open nothing
 * else. It takes no locks, and fails past the end of a file, where libhdf5's own give zeros. */
#pragma once

#include "library.h"

/* A file access list that uses the driver. It lives as long as the process. */
hid_t driver_access_list(void);
void driver_begin_request(const Request *request, const int *fds);
/* Most of the request's first file will be wanted, so a tiny one is read now, in one call. */
void driver_expect_all(void);
/* Opens the request's first file. */
hid_t driver_open_first(void);
/* While set, libhdf5 may also open the request's later files, and asks the front for others. */
void driver_allow_others(bool allowed);

uint64_t driver_file_size(void);
/* Reads the request's first file. */
bool driver_read(uint64_t offset, size_t length, void *out, Error *error);

typedef struct {
    uint64_t offset, length;
} Extent;

/* Until called with NULL, a read of raw data only notes where the data lies. This is the one way
 * to get a chunk's address in constant time from every release of libhdf5. */
void driver_capture(Extent *extent);

/* These two are about the first file of the request. */
bool driver_has_parts(void);
bool driver_is_salvaging(void);
/* Whether the storage has kept the present request waiting for longer than that. */
bool driver_has_waited(int64_t microseconds);
