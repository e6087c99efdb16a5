/* empty_tree DAYS MOUNTPOINT: the names that h5mount shows for the archive of surveys.py, at only
 * what FUSE costs. It is threaded, and tells the kernel to keep names for a second, as h5mount
 * does.
 *
 * A node's number is its parent's with one more byte, which is its position plus 1. */
#include <errno.h>
#include <fuse_lowlevel.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS_A_DAY = 100, NAME_BYTES = 32, DOTS = 2, BITS = 8, POSITION_MASK = 0xff };
enum { IN_ROOT, IN_DAY, IN_RUN, IN_DETECTOR };

static unsigned days;

static unsigned depth_of(fuse_ino_t id) {
    return id == FUSE_ROOT_ID ? 0 : 1 + depth_of(id >> BITS);
}

static struct stat status_of(fuse_ino_t id) {
    unsigned depth = depth_of(id);
    bool is_directory = depth <= IN_RUN || (depth == IN_DETECTOR && (id & POSITION_MASK) == 1);
    return (struct stat){
        .st_ino = id, .st_nlink = 1, .st_mode = (is_directory ? S_IFDIR : S_IFREG) | S_IRWXU};
}

static struct fuse_entry_param entry_of(fuse_ino_t parent, unsigned position) {
    fuse_ino_t id = parent << BITS | (position + 1);
    return (struct fuse_entry_param){
        .ino = id, .attr = status_of(id), .attr_timeout = 1, .entry_timeout = 1};
}

/* False past the last name. */
static bool name_at(fuse_ino_t id, unsigned position, char *name) {
    static const char *const in_run[] = {"detector", "pressure.csv", "temperature.csv"};
    unsigned day = (unsigned)(id & POSITION_MASK) - 1;
    switch (depth_of(id)) {
    case IN_ROOT:
        return position < days && sprintf(name, "day%02u", position);
    case IN_DAY:
        return position < RUNS_A_DAY && sprintf(name, "run%u.h5", day * RUNS_A_DAY + position);
    case IN_RUN:
        return position < 3 && sprintf(name, "%s", in_run[position]);
    default:
        return position < 2 && sprintf(name, "%s", position ? "time.csv" : "counts.csv");
    }
}

static void on_init(void *unused, struct fuse_conn_info *connection) {
    (void)unused;
    connection->want &= ~(unsigned)(FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_AUTO_INVAL_DATA);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *wanted) {
    char name[NAME_BYTES];
    for (unsigned position = 0; name_at(parent, position, name); position++)
        if (strcmp(name, wanted) == 0) {
            struct fuse_entry_param entry = entry_of(parent, position);
            fuse_reply_entry(request, &entry);
            return;
        }
    fuse_reply_err(request, ENOENT);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    (void)file;
    struct stat status = status_of(id);
    fuse_reply_attr(request, &status, 1);
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t room, off_t offset,
                           struct fuse_file_info *file) {
    (void)file;
    char *page = malloc(room);
    char name[NAME_BYTES];
    size_t length = 0;
    for (unsigned at = (unsigned)offset; at < DOTS || name_at(id, at - DOTS, name); at++) {
        struct fuse_entry_param entry =
            at < DOTS ? (struct fuse_entry_param){.attr = status_of(id)} : entry_of(id, at - DOTS);
        size_t needed = fuse_add_direntry_plus(request, page + length, room - length,
                                               at < DOTS ? &".."[1 - at] : name, &entry, at + 1);
        if (needed > room - length)
            break;
        length += needed;
    }
    fuse_reply_buf(request, page, length);
    free(page);
}

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file) {
    (void)id;
    fuse_reply_open(request, file);
}

int main(int argc, char **argv) {
    static const struct fuse_lowlevel_ops operations = {.init = on_init,
                                                        .lookup = on_lookup,
                                                        .getattr = on_getattr,
                                                        .opendir = on_opendir,
                                                        .readdirplus = on_readdirplus};
    if (argc != 3)
        return 2;
    days = (unsigned)strtoul(argv[1], NULL, 0);
    struct fuse_args arguments = FUSE_ARGS_INIT(2, ((char *[]){argv[0], "-oro", NULL}));
    struct fuse_session *session =
        fuse_session_new(&arguments, &operations, sizeof operations, NULL);
    if (!session || fuse_set_signal_handlers(session) != 0 ||
        fuse_session_mount(session, argv[2]) != 0)
        return 1;
    fuse_session_loop_mt(session, &(struct fuse_loop_config){.max_idle_threads = RUNS_A_DAY});
    fuse_session_unmount(session);
    return 0;
}
