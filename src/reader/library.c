#include "library.h"

#include <string.h>

#if HAS_HDF5_2
#define NEWER_FORMAT " (damaged, or too new for " H5_VERS_INFO ")"
#else
#define NEWER_FORMAT                                                                               \
    " (too new for " H5_VERS_INFO                                                                  \
    ", as what libhdf5 1.14 or 2 writes with libver=latest can be, or else damaged); "             \
    "packaging/conda-install builds h5mount with libhdf5 2, and needs no root"
#endif

ReplyHead reply_head;
static Error blamed;

bool library_start(void) {
    H5dont_atexit();
    return H5open() >= 0 && H5Eset_auto2(H5E_DEFAULT, NULL, NULL) >= 0;
}

void library_begin_request(void) {
    reply_head.chunks_decoded = reply_head.bytes_read = 0;
    reply_head.error.code = blamed.code = 0;
}

void library_blame(const Error *cause) {
    blamed = *cause;
}

void library_forget_blame(void) {
    blamed.code = 0;
}

static herr_t take_innermost(unsigned depth, const H5E_error2_t *entry, void *text) {
    if (depth == 0)
        *(const char **)text = entry->desc;
    return 0;
}

static const char *innermost_error(void) {
    const char *text = NULL;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, &text);
    return text ? text : "libhdf5 gives no reason";
}

void library_explain(Error *error, const char *what) {
    if (blamed.code == 0) {
        bool may_be_new = library_error_mentions("version");
        error_set(error, CAUSE_OTHER, EIO, "%s: %s%s", what, innermost_error(),
                  may_be_new ? NEWER_FORMAT : "");
        return;
    }
    *error = blamed;
    blamed.code = 0;
    if (error->cause != CAUSE_NEEDS_FILE)
        error_prefix(error, "%s", what);
}

bool library_check_storage(Error *error) {
    return blamed.code == 0 || !is_transient(&blamed) || library_fail(error, "cannot read");
}

bool library_error_mentions(const char *words) {
    return blamed.code == 0 && strstr(innermost_error(), words);
}

hid_t library_open_object(hid_t file, uint64_t address) {
    if (address == ROOT_ADDRESS)
        return H5Gopen2(file, "/", H5P_DEFAULT);
#if HAS_TOKENS
    H5O_token_t token;
    if (H5VLnative_addr_to_token(file, address, &token) < 0)
        return H5I_INVALID_HID;
    return H5Oopen_by_token(file, token);
#else
    return H5Oopen_by_addr(file, address);
#endif
}

bool library_object_info(hid_t object, ObjectInfo *info) {
    H5O_info_t found;
    haddr_t address = HADDR_UNDEF;
#if HAS_TOKENS
    if (H5Oget_info3(object, &found, H5O_INFO_BASIC | H5O_INFO_TIME) < 0 ||
        H5VLnative_token_to_addr(object, found.token, &address) < 0)
        return false;
#else
    if (H5Oget_info2(object, &found, H5O_INFO_BASIC | H5O_INFO_TIME) < 0)
        return false;
    address = found.addr;
#endif
    /* Old object headers hold one time, which libhdf5 reports as the change time. */
    *info = (ObjectInfo){found.type, address, found.rc, found.mtime ? found.mtime : found.ctime};
    return true;
}

static herr_t stop_at_first(hid_t object G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                            const H5A_info_t *info G_GNUC_UNUSED, void *unused G_GNUC_UNUSED) {
    return 1;
}

/* libhdf5's count of them is 0 in a header that has no message about them, as Julia writes it. */
bool library_lacks_attributes(hid_t object) {
    return H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, stop_at_first, NULL) == 0;
}

uint64_t library_link_address(hid_t group, const H5L_info_t *link) {
    haddr_t address = HADDR_UNDEF;
#if HAS_TOKENS
    H5VLnative_token_to_addr(group, link->u.token, &address);
#else
    (void)group;
    address = link->u.address;
#endif
    /* No object lies where the superblock does, and that address would be taken for the root. */
    return address == ROOT_ADDRESS ? HADDR_UNDEF : address;
}

hid_t library_decode_type(const uint8_t *encoded, size_t length) {
#if HAS_HDF5_2
    return H5Tdecode2(encoded, length);
#else
    (void)length;
    return H5Tdecode(encoded);
#endif
}
