/* One handler for each request of the kernel. Each replies exactly once. Writing needs none: the
 * mount is read-only, so the kernel gives EROFS by itself. */
#include "operations.h"

#include "activity.h"
#include "asker.h"
#include "h5mount/lock.h"
#include "h5mount/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define XATTR_PREFIX "user."
#define MOST_BACKGROUND_REQUESTS 64

static Node *node_of(fuse_ino_t id) {
    activity_note();
    return id == FUSE_ROOT_ID ? tree_root() : (Node *)(uintptr_t)id;
}

/* The one place where an error becomes an errno. */
static void reply_error(fuse_req_t request, const Error *error) {
    static const int passed[] = {ENOENT, EACCES, ESTALE, EINTR, ENODATA, E2BIG, ENOMEM};
    int code = EIO;
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++)
        code = error->code == passed[i] ? passed[i] : code;
    fuse_reply_err(request, code);
}

/* Replies by itself if it returns false. */
static bool identify(fuse_req_t request, Identity *identity) {
    identity_init(identity, request);
    if (!request_is_our_own(request))
        return true;
    fuse_reply_err(request, EACCES);
    return false;
}

static void on_init(void *unused G_GNUC_UNUSED, struct fuse_conn_info *connection) {
    /* Listing has to describe every entry anyway, to name it. */
    connection->want &= ~(unsigned)FUSE_CAP_READDIRPLUS_AUTO;
    connection->max_background = MOST_BACKGROUND_REQUESTS;
    activity_note();
}

static struct fuse_entry_param entry_for(Node *node, const NodeStatus *status) {
    return (struct fuse_entry_param){.ino = (uintptr_t)node,
                                     .attr = status->status,
                                     .attr_timeout = status->status_seconds,
                                     .entry_timeout = status->name_seconds};
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name) {
    g_auto(Identity) identity;
    NodeStatus status = {0};
    Error error;
    if (!identify(request, &identity))
        return;
    Node *node =
        tree_lookup(&identity.job, node_of(parent), name, &identity.asker, &status, &error);
    if (!node && error.code != ENOENT) {
        reply_error(request, &error);
        return;
    }
    if (!node)
        status.name_seconds = node_absence_seconds(node_of(parent));
    struct fuse_entry_param entry = entry_for(node, &status);
    if (fuse_reply_entry(request, &entry) != 0 && node)
        node_forget(node, 1);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups) {
    if (id != FUSE_ROOT_ID)
        node_forget((Node *)(uintptr_t)id, lookups);
    fuse_reply_none(request);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id,
                       struct fuse_file_info *file G_GNUC_UNUSED) {
    g_auto(Identity) identity;
    NodeStatus status;
    Error error;
    if (!identify(request, &identity))
        return;
    identity.asker.is_streamer = id != FUSE_ROOT_ID && request_is_from_streamer(request);
    if (node_status(&identity.job, node_of(id), &identity.asker, &status, &error))
        fuse_reply_attr(request, &status.status, status.status_seconds);
    else
        reply_error(request, &error);
}

static void on_readlink(fuse_req_t request, fuse_ino_t id) {
    g_auto(Identity) identity;
    Error error;
    if (!identify(request, &identity))
        return;
    const char *target = node_link_target(node_of(id), &identity.asker, &error);
    if (target)
        fuse_reply_readlink(request, target);
    else
        reply_error(request, &error);
}

/* Under a bound, a cached read is padded with NULs. This notice makes the kernel discard every size
 * that is on its way, exact ones too, so it must be sent only once, and before any open returns. */
static void retract_bound(fuse_ino_t id) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    LOCKED(&lock);
    if (node_retract_bound(node_of(id)))
        fuse_lowlevel_notify_inval_inode(session, id, -1, 0);
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    g_auto(Identity) identity;
    Error error;
    if (!identify(request, &identity))
        return;
    identity.asker.is_streamer = request_is_from_streamer(request);
    Stream *stream = node_open(&identity.job, node_of(id), &identity.asker, &error);
    if (!stream) {
        reply_error(request, &error);
        return;
    }
    retract_bound(id);
    /* Streamers read much at a time, which is fastest past the page cache, and may have only a
     * bound, with which the page cache would pad. Others read little at a time, or map the file. */
    file->fh = handle_add(stream);
    file->direct_io = identity.asker.is_streamer;
    file->keep_cache = true;
    if (fuse_reply_open(request, file) != 0)
        stream_close(handle_remove(file->fh));
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t length, off_t offset,
                    struct fuse_file_info *file) {
    g_auto(Slices) slices = {0};
    Job job = request_job(request);
    Error error;
    if (stream_read(&job, (Stream *)(uintptr_t)file->fh, (uint64_t)offset, length, &slices,
                    &error)) {
        fuse_reply_iov(request, slices.parts, (int)slices.count);
        return;
    }
    node_note_failure(&job, node_of(id), &error);
    reply_error(request, &error);
}

static void on_release(fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED,
                       struct fuse_file_info *file) {
    stream_close(handle_remove(file->fh));
    fuse_reply_err(request, 0);
}

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    g_auto(Identity) identity;
    Error error;
    if (!identify(request, &identity))
        return;
    Directory *directory = directory_open(&identity.job, node_of(id), &identity.asker, &error);
    file->fh = directory ? handle_add(directory) : 0;
    if (!directory)
        reply_error(request, &error);
    else if (fuse_reply_open(request, file) != 0)
        shared_unref(handle_remove(file->fh));
}

typedef struct {
    fuse_req_t request;
    bool is_plus;
    char *bytes;
    size_t length, room;
} Page;

static bool page_has_room(void *context, const char *name) {
    const Page *page = context;
    size_t needed = page->is_plus ? fuse_add_direntry_plus(page->request, NULL, 0, name, NULL, 0)
                                  : fuse_add_direntry(page->request, NULL, 0, name, NULL, 0);
    return needed <= page->room - page->length;
}

static void page_take(void *context, const char *name, Node *node, const NodeStatus *status,
                      uint64_t next_offset) {
    Page *page = context;
    struct fuse_entry_param entry = entry_for(node, status);
    char *at = page->bytes + page->length;
    size_t room = page->room - page->length;
    page->length +=
        page->is_plus
            ? fuse_add_direntry_plus(page->request, at, room, name, &entry, (off_t)next_offset)
            : fuse_add_direntry(page->request, at, room, name, &entry.attr, (off_t)next_offset);
    if (node && !page->is_plus)
        node_forget(node, 1);
}

/* A failure after some entries is met again by the next request, which has none before it. */
static void list(fuse_req_t request, size_t room, off_t offset, const struct fuse_file_info *file,
                 bool is_plus) {
    g_autofree char *bytes = g_malloc(room);
    Job job = request_job(request);
    Page page = {request, is_plus, bytes, 0, room};
    Error error;
    if (directory_read(&job, (Directory *)(uintptr_t)file->fh, (uint64_t)offset,
                       &(EntrySink){page_has_room, page_take, &page}, &error) ||
        page.length > 0)
        fuse_reply_buf(request, bytes, page.length);
    else /* to readdir(), ENOENT means the end */
        fuse_reply_err(request, error.code == ESTALE || error.code == EACCES ? error.code : EIO);
}

static void on_readdir(fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED, size_t room, off_t offset,
                       struct fuse_file_info *file) {
    list(request, room, offset, file, false);
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED, size_t room,
                           off_t offset, struct fuse_file_info *file) {
    list(request, room, offset, file, true);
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
    g_auto(Identity) identity;
    g_auto(Buffer) value = {0};
    Error error;
    if (!identify(request, &identity))
        return;
    if (node_get_xattr(&identity.job, node_of(id), name + strlen(XATTR_PREFIX), &identity.asker,
                       &value, &error))
        reply_sized(request, &value, room);
    else
        reply_error(request, &error);
}

static void on_listxattr(fuse_req_t request, fuse_ino_t id, size_t room) {
    g_auto(Identity) identity;
    g_auto(Buffer) names = {0};
    Error error;
    if (!identify(request, &identity))
        return;
    if (node_list_xattrs(&identity.job, node_of(id), &identity.asker, &names, &error))
        reply_sized(request, &names, room);
    else
        reply_error(request, &error);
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
