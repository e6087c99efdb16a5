/* pages FILE asked|pushed MOUNTPOINT: a filesystem with one file, x.csv, whose bytes are those of
 * FILE and cost nothing to make. Its pages are either filled as the kernel asks for them, or stored
 * from the moment of `open`. So it shows what FUSE itself costs a program such as grep. */
#include <errno.h>
#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

enum { FILE_ID = 2, PIECE_BYTES = 1 << 20, SECONDS_VALID = 60 };

static struct fuse_session *session;
static char *text;
static size_t size;
static bool pushes;

static struct stat status_of(fuse_ino_t id) {
    return (struct stat){.st_ino = id,
                         .st_mode = id == FILE_ID ? S_IFREG | S_IRUSR : S_IFDIR | S_IRWXU,
                         .st_size = (off_t)size,
                         .st_blksize = PIECE_BYTES};
}

static void on_init(void *unused, struct fuse_conn_info *connection) {
    (void)unused;
    connection->want &= ~(unsigned)FUSE_CAP_AUTO_INVAL_DATA;
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name) {
    struct fuse_entry_param entry = {
        .ino = FILE_ID, .attr = status_of(FILE_ID), .attr_timeout = SECONDS_VALID};
    if (parent == FUSE_ROOT_ID && strcmp(name, "x.csv") == 0)
        fuse_reply_entry(request, &entry);
    else
        fuse_reply_err(request, ENOENT);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    (void)file;
    struct stat status = status_of(id);
    fuse_reply_attr(request, &status, SECONDS_VALID);
}

static void *push(void *unused) {
    for (size_t offset = 0; offset < size; offset += PIECE_BYTES) {
        struct fuse_bufvec piece =
            FUSE_BUFVEC_INIT(size - offset < PIECE_BYTES ? size - offset : PIECE_BYTES);
        piece.buf[0].mem = text + offset;
        if (fuse_lowlevel_notify_store(session, FILE_ID, (off_t)offset, &piece, 0) != 0)
            break;
    }
    return unused;
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    pthread_t thread;
    file->keep_cache = id == FILE_ID;
    if (pushes && pthread_create(&thread, NULL, push, NULL) == 0)
        pthread_detach(thread);
    fuse_reply_open(request, file);
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t length, off_t offset,
                    struct fuse_file_info *file) {
    (void)id;
    (void)file;
    size_t start = (size_t)offset < size ? (size_t)offset : size;
    fuse_reply_buf(request, text + start, length < size - start ? length : size - start);
}

int main(int argc, char **argv) {
    static const struct fuse_lowlevel_ops operations = {.init = on_init,
                                                        .lookup = on_lookup,
                                                        .getattr = on_getattr,
                                                        .open = on_open,
                                                        .read = on_read};
    struct stat status;
    int fd = argc == 4 ? open(argv[1], O_RDONLY) : -1;
    if (fd < 0 || fstat(fd, &status) != 0)
        return 2;
    size = (size_t)status.st_size;
    text = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
    pushes = strcmp(argv[2], "pushed") == 0;
    struct fuse_args arguments = FUSE_ARGS_INIT(1, argv);
    session = fuse_session_new(&arguments, &operations, sizeof operations, NULL);
    if (text == MAP_FAILED || !session || fuse_set_signal_handlers(session) != 0 ||
        fuse_session_mount(session, argv[3]) != 0)
        return 1;
    fuse_session_loop(session);
    fuse_session_unmount(session);
    return 0;
}
