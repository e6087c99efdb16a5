#include "h5mount/session.h"

#include "call.h"
#include "h5mount/file_io.h"
#include "h5mount/program.h"
#include "h5mount/settings.h"
#include "operations.h"
#include "workarounds.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* A handler blocks while it waits, so there must be threads to spare. */
#define MOST_THREADS 2000
#define MOST_IDLE_THREADS 16

static dev_t device;

const char *session_library_version(void) {
    return fuse_pkgversion();
}

/* Sends no request, which nothing might be there to answer. */
static dev_t device_at_mount_point(void) {
    struct statx status;
    if (statx(AT_FDCWD, served->settings->mount_point, AT_STATX_DONT_SYNC, 0, &status) != 0)
        return 0;
    return makedev(status.stx_dev_major, status.stx_dev_minor);
}

bool session_is_attached(void) {
    return !g_str_has_prefix(served->settings->mount_point, "/dev/fd/") &&
           device_at_mount_point() == device;
}

static bool create_and_mount(const GPtrArray *options) {
    char *list = NULL;
    g_autofree char *name = g_strconcat("fsname=", served->source, NULL);
    fuse_opt_add_opt_escaped(&list, name);
    for (unsigned i = 0; i < options->len; i++)
        fuse_opt_add_opt_escaped(&list, options->pdata[i]);
    fuse_opt_add_opt(&list, "ro,nodev,nosuid,subtype=h5mount");
    if (served->settings->allow_other)
        fuse_opt_add_opt(&list, "allow_other,default_permissions");
    struct fuse_args arguments = FUSE_ARGS_INIT(3, ((char *[]){"h5mount", "-o", list, NULL}));
    session = fuse_session_new(&arguments, &operations, sizeof operations, NULL);
    fuse_opt_free_args(&arguments);
    free(list);
    return session && fuse_session_mount(session, served->settings->mount_point) == 0;
}

bool session_mount(const Mount *mount, const GPtrArray *options, Error *error) {
    served = mount;
    path_set_mount_point(mount->settings->mount_point);
    programs_start(mount->settings);
    /* libfuse and fusermount3 print their own complaints, which belong in our one line. */
    g_auto(Descriptor) complaints = memfd_create("complaints", MFD_CLOEXEC);
    g_auto(Descriptor) own_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(complaints, STDERR_FILENO);
    bool mounted = create_and_mount(options);
    dup2(own_stderr, STDERR_FILENO);
    if (mounted) {
        device = device_at_mount_point();
        workarounds_install(session);
        return true;
    }
    char said[sizeof error->text] = "";
    if (pread(complaints, said, sizeof said - 1, 0) <= 0)
        return fail(error, EIO, "libfuse gives no reason");
    return fail(error, EIO, "%s", g_strdelimit(g_strchomp(said), "\n", ';'));
}

bool session_serve(void) {
#if FUSE_USE_VERSION >= 312
    struct fuse_loop_config *config = fuse_loop_cfg_create();
    fuse_loop_cfg_set_max_threads(config, MOST_THREADS);
    fuse_loop_cfg_set_idle_threads(config, MOST_IDLE_THREADS);
    int result = fuse_session_loop_mt(session, config);
    fuse_loop_cfg_destroy(config);
    return result == 0;
#else
    return fuse_session_loop_mt(session, &(struct fuse_loop_config){0, MOST_IDLE_THREADS}) == 0;
#endif
}
