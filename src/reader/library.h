/* libhdf5, with its errors as ours and the differences between its releases hidden. */
#pragma once

#include "h5mount/description.h"
#include "h5mount/message.h"

#include <errno.h>
#include <hdf5.h>

#define HAS_TOKENS H5_VERSION_GE(1, 12, 0) /* also the newer references */
#define HAS_HDF5_2 H5_VERSION_GE(2, 0, 0)

/* An identifier of any kind, for g_auto(). */
typedef hid_t Handle;

static inline void handle_clear(Handle *handle) {
    if (*handle > 0)
        H5Idec_ref(*handle);
    *handle = H5I_INVALID_HID;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Handle, handle_clear)

/* The reply to the request in hand, whose counters grow as it is served. */
extern ReplyHead reply_head;

bool library_start(void);
void library_begin_request(void);
/* For a driver or filter of ours: a better cause than libhdf5 will give for the failure. */
void library_blame(const Error *cause);
void library_forget_blame(void);
/* Fails if the storage failed in a call whose failure was taken for damage, and passed over. */
bool library_check_storage(Error *error);
/* Sets "WHAT: the cause of the last call's failure". Call it before any other libhdf5 function. */
void library_explain(Error *error, const char *what);
#define library_fail(error, what) (library_explain(error, what), false)
bool library_error_mentions(const char *words);

typedef struct {
    H5O_type_t type;
    uint64_t address, link_count;
    int64_t mtime;
} ObjectInfo;

hid_t library_open_object(hid_t file, uint64_t address);
bool library_object_info(hid_t object, ObjectInfo *info);
/* False if it has some, or if that cannot be told. */
bool library_lacks_attributes(hid_t object);
uint64_t library_link_address(hid_t group, const H5L_info_t *link);
hid_t library_decode_type(const uint8_t *encoded, size_t length);
