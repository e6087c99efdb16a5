/* nothing SIZE MOUNTPOINT: a filesystem with one file, x.raw, that costs only what FUSE costs. */
#include <errno.h>
#include <fuse_lowlevel.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_ID = 2, LARGEST_READ = 1 << 20, SECONDS_VALID = 60 };

static off_t size;

static struct stat status_of(fuse_ino_t id) {
    return (struct stat){.st_ino = id,
                         .st_mode = id == FILE_ID ? S_IFREG | S_IRUSR : S_IFDIR | S_IRWXU,
                         .st_size = size,
                         .st_blksize = LARGEST_READ};
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name) {
    struct fuse_entry_param entry = {
        .ino = FILE_ID, .attr = status_of(FILE_ID), .attr_timeout = SECONDS_VALID};
    if (parent == FUSE_ROOT_ID && strcmp(name, "x.raw") == 0)
        fuse_reply_entry(request, &entry);
    else
        fuse_reply_err(request, ENOENT);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    (void)file;
    struct stat status = status_of(id);
    fuse_reply_attr(request, &status, SECONDS_VALID);
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    file->direct_io = id == FILE_ID;
    fuse_reply_open(request, file);
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t length, off_t offset,
                    struct fuse_file_info *file) {
    static char zeros[LARGEST_READ];
    (void)id;
    (void)file;
    size_t left = offset < size ? (size_t)(size - offset) : 0;
    fuse_reply_buf(request, zeros, length < left ? length : left);
}

int main(int argc, char **argv) {
    static const struct fuse_lowlevel_ops operations = {
        .lookup = on_lookup, .getattr = on_getattr, .open = on_open, .read = on_read};
    if (argc != 3)
        return 2;
    size = strtoll(argv[1], NULL, 0);
    struct fuse_args arguments = FUSE_ARGS_INIT(1, argv);
    struct fuse_session *session =
        fuse_session_new(&arguments, &operations, sizeof operations, NULL);
    if (!session || fuse_set_signal_handlers(session) != 0 ||
        fuse_session_mount(session, argv[2]) != 0)
        return 1;
    fuse_session_loop(session);
    fuse_session_unmount(session);
    return 0;
}
