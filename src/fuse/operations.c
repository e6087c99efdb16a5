/* One handler for each request of the kernel. call.h tells who answers. Writing needs none: the
 * mount is read-only, so the kernel gives EROFS by itself. */
#include "operations.h"

#include "activity.h"
#include "call.h"
#include "h5mount/settings.h"
#include "h5mount/tree.h"

#include <errno.h>
#include <string.h>

#define XATTR_PREFIX "user."
#define MOST_BACKGROUND_REQUESTS 64

struct fuse_session *session;

static Node *node_of(fuse_ino_t id) {
    return id == FUSE_ROOT_ID ? served->root : (Node *)(uintptr_t)id;
}

static bool store(const void *node, uint64_t offset, const uint8_t *bytes, size_t length) {
    struct fuse_bufvec vector = FUSE_BUFVEC_INIT(length);
    vector.buf[0].mem = (void *)bytes;
    return fuse_lowlevel_notify_store(session, (uintptr_t)node, (off_t)offset, &vector, 0) == 0;
}

static void discard_answers(const void *node) {
    fuse_lowlevel_notify_inval_inode(session, (uintptr_t)node, -1, 0);
}

static const Notices notices = {store, discard_answers};

static void on_init(void *unused G_GNUC_UNUSED, struct fuse_conn_info *connection) {
    /* Listing has to describe every entry anyway, to name it. */
    connection->want &= ~(unsigned)FUSE_CAP_READDIRPLUS_AUTO;
    connection->want |= connection->capable & FUSE_CAP_PARALLEL_DIROPS;
    /* A file's node never changes, and with this every read would ask for its status first. */
    connection->want &= ~(unsigned)FUSE_CAP_AUTO_INVAL_DATA;
    connection->max_background = MOST_BACKGROUND_REQUESTS;
    activity_note();
    size_start(&notices);
    calls_start();
}

static struct fuse_entry_param entry_for(Node *node, const NodeStatus *status) {
    return (struct fuse_entry_param){.ino = (uintptr_t)node,
                                     .generation = status->generation,
                                     .attr = status->status,
                                     .attr_timeout = status->status_seconds,
                                     .entry_timeout = status->name_seconds};
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name) {
    g_auto(Call) call;
    NodeStatus status = {0};
    Error error;
    if (!call_begin(&call, request, "lookup", parent, name))
        return;
    Node *node = tree_lookup(&call.job, node_of(parent), name, &call.caller, &status, &error);
    /* An entry without a node lets the kernel remember that the name is absent. */
    bool is_absent = !node && error.code == ENOENT;
    if (is_absent)
        status.name_seconds = node_absence_seconds(node_of(parent));
    struct fuse_entry_param entry = entry_for(node, &status);
    g_autofree char *found =
        served->settings->debug
            ? g_strdup_printf("%s -> %" G_GINT64_MODIFIER "x", name, (uint64_t)entry.ino)
            : NULL;
    call.detail = found;
    bool is_delivered =
        call_finish(&call, node || is_absent, &error) && fuse_reply_entry(request, &entry) == 0;
    if (node && !is_delivered)
        calls_forget(entry.ino, 1);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups) {
    calls_forget(id, lookups);
    fuse_reply_none(request);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id,
                       struct fuse_file_info *file G_GNUC_UNUSED) {
    g_auto(Call) call;
    NodeStatus status;
    Error error;
    if (!call_begin(&call, request, "getattr", id, NULL))
        return;
    bool done = node_status(&call.job, node_of(id), &call.caller, &status, &error);
    if (call_finish(&call, done, &error))
        fuse_reply_attr(request, &status.status, status.status_seconds);
}

static void on_readlink(fuse_req_t request, fuse_ino_t id) {
    g_auto(Call) call;
    Error error;
    if (!call_begin(&call, request, "readlink", id, NULL))
        return;
    const char *target = node_link_target(node_of(id), &call.caller, &error);
    if (call_finish(&call, target, &error))
        fuse_reply_readlink(request, target);
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    g_auto(Call) call;
    Error error;
    if (!call_begin(&call, request, "open", id, NULL))
        return;
    bool is_direct = false;
    OpenFile *open = node_open(&call.job, node_of(id), &call.caller, &is_direct, &error);
    file->fh = open ? handle_add(open) : 0;
    file->direct_io = is_direct;
    file->keep_cache = true;
    bool is_delivered = call_finish(&call, open, &error) && fuse_reply_open(request, file) == 0;
    if (open && !is_delivered)
        open_file_close(handle_remove(file->fh));
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t length, off_t offset,
                    struct fuse_file_info *file) {
    /* If the call is abandoned, the file can be closed while it is still being read. */
    g_autoptr(OpenFile) open = shared_ref((OpenFile *)(uintptr_t)file->fh);
    g_autofree char *range = served->settings->debug
                                 ? g_strdup_printf("%zu bytes at %jd", length, (intmax_t)offset)
                                 : NULL;
    g_auto(Call) call;
    g_auto(Slices) slices = {0};
    Error error;
    if (!call_begin(&call, request, "read", id, range))
        return;
    /* Only a direct read has an owner. splice() fills the cache even for a file that bypasses it.
     */
    call.fills_page_cache = file->lock_owner == 0;
    bool done = open_file_read(&call.job, open, (uint64_t)offset, length, call.fills_page_cache,
                               &slices, &error);
    if (!done)
        node_note_failure(&call.job, node_of(id), &error);
    if (call_finish(&call, done, &error))
        fuse_reply_iov(request, slices.parts, (int)slices.count);
}

static void on_release(fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED,
                       struct fuse_file_info *file) {
    open_file_close(handle_remove(file->fh));
    fuse_reply_err(request, 0);
}

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    g_auto(Call) call;
    Error error;
    if (!call_begin(&call, request, "opendir", id, NULL))
        return;
    Directory *directory = directory_open(&call.job, node_of(id), &call.caller, &error);
    file->fh = directory ? handle_add(directory) : 0;
    file->cache_readdir = file->keep_cache = directory && directory_is_lasting(directory);
    bool is_delivered =
        call_finish(&call, directory, &error) && fuse_reply_open(request, file) == 0;
    if (directory && !is_delivered)
        shared_unref(handle_remove(file->fh));
}

/* The entries of one answer to readdir. libfuse's functions for them make no use of the request. */
typedef struct {
    bool is_plus;
    char *bytes;
    size_t length, room;
    GPtrArray *nodes; /* the lookups that the entries stand for */
} Page;

static bool page_has_room(void *context, const char *name) {
    const Page *page = context;
    size_t needed = page->is_plus ? fuse_add_direntry_plus(NULL, NULL, 0, name, NULL, 0)
                                  : fuse_add_direntry(NULL, NULL, 0, name, NULL, 0);
    return needed <= page->room - page->length;
}

static void page_take(void *context, const char *name, Node *node, const NodeStatus *status,
                      uint64_t next_offset) {
    Page *page = context;
    struct fuse_entry_param entry = entry_for(node, status);
    char *at = page->bytes + page->length;
    size_t room = page->room - page->length;
    page->length += page->is_plus
                        ? fuse_add_direntry_plus(NULL, at, room, name, &entry, (off_t)next_offset)
                        : fuse_add_direntry(NULL, at, room, name, &entry.attr, (off_t)next_offset);
    if (node)
        g_ptr_array_add(page->nodes, node);
}

static void list(fuse_req_t request, fuse_ino_t id, size_t room, off_t offset,
                 const struct fuse_file_info *file, bool is_plus) {
    /* If the call is abandoned, the directory can be closed while it is still being read. */
    g_autoptr(Directory) directory = shared_ref((Directory *)(uintptr_t)file->fh);
    g_auto(Call) call;
    if (!call_begin(&call, request, is_plus ? "readdirplus" : "readdir", id, NULL))
        return;
    g_autofree char *bytes = g_malloc(room);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    Page page = {is_plus, bytes, 0, room, nodes};
    Error error;
    /* A failure after some entries is met again by the next request, which has none before it. */
    bool done = directory_read(&call.job, directory, (uint64_t)offset,
                               &(EntrySink){page_has_room, page_take, &page}, &error) ||
                page.length > 0;
    if (!done && error.code != ESTALE && error.code != EACCES)
        error.code = EIO; /* To readdir(), ENOENT would mean the end of the directory. */
    bool is_delivered =
        call_finish(&call, done, &error) && fuse_reply_buf(request, bytes, page.length) == 0;
    for (unsigned i = 0; !(is_plus && is_delivered) && i < nodes->len; i++)
        calls_forget((uintptr_t)nodes->pdata[i], 1);
}

static void on_readdir(fuse_req_t request, fuse_ino_t id, size_t room, off_t offset,
                       struct fuse_file_info *file) {
    list(request, id, room, offset, file, false);
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t room, off_t offset,
                           struct fuse_file_info *file) {
    list(request, id, room, offset, file, true);
}

static void on_releasedir(fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED,
                          struct fuse_file_info *file) {
    shared_unref(handle_remove(file->fh));
    fuse_reply_err(request, 0);
}

static void reply_sized(fuse_req_t request, const Buffer *value, size_t room) {
    if (room == 0)
        fuse_reply_xattr(request, value->length);
    else if (value->length > room)
        fuse_reply_err(request, ERANGE);
    else
        fuse_reply_buf(request, (const char *)value->data, value->length);
}

static void on_getxattr(fuse_req_t request, fuse_ino_t id, const char *name, size_t room) {
    /* With this answer, ls stops asking for the labels and access lists of every file. */
    if (!g_str_has_prefix(name, XATTR_PREFIX)) {
        fuse_reply_err(request, EOPNOTSUPP);
        return;
    }
    g_auto(Call) call;
    g_auto(Buffer) value = {0};
    Error error;
    if (!call_begin(&call, request, "getxattr", id, name))
        return;
    bool done = node_get_xattr(&call.job, node_of(id), name + strlen(XATTR_PREFIX), &call.caller,
                               &value, &error);
    if (call_finish(&call, done, &error))
        reply_sized(request, &value, room);
}

static void on_listxattr(fuse_req_t request, fuse_ino_t id, size_t room) {
    g_auto(Call) call;
    g_auto(Buffer) names = {0};
    Error error;
    if (!call_begin(&call, request, "listxattr", id, NULL))
        return;
    bool done = node_list_xattrs(&call.job, node_of(id), &call.caller, &names, &error);
    if (call_finish(&call, done, &error))
        reply_sized(request, &names, room);
}

static void on_statfs(fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED) {
    fuse_reply_statfs(request,
                      &(struct statvfs){.f_bsize = MIB, .f_frsize = MIB, .f_namemax = NAME_MAX});
}

const struct fuse_lowlevel_ops operations = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .getattr = on_getattr,
    .readlink = on_readlink,
    .open = on_open,
    .read = on_read,
    .release = on_release,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .readdirplus = on_readdirplus,
    .releasedir = on_releasedir,
    .getxattr = on_getxattr,
    .listxattr = on_listxattr,
    .statfs = on_statfs,
};
