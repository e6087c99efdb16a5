/* What another user may read. */
#include "h5mount/source.h"

#include <fcntl.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#ifdef SYS_setgroups32
#define SYS_SET_GROUPS SYS_setgroups32
#else
#define SYS_SET_GROUPS SYS_setgroups
#endif

/* Root can take on the caller's identity, in this thread alone, and let the kernel decide. The C
 * library's setgroups() would change every thread. */
static bool opens_as(const char *path, const Caller *caller) {
    int own_count = getgroups(0, NULL);
    g_autofree gid_t *own = g_new(gid_t, MAX(own_count, 0) + 1);
    own_count = getgroups(own_count, own);
    if (own_count < 0 || syscall(SYS_SET_GROUPS, caller->group_count, caller->groups) != 0)
        return false;
    setfsgid(caller->gid);
    setfsuid(caller->uid);
    /* They report no failure, but give the value before the call. */
    bool became =
        (gid_t)setfsgid(caller->gid) == caller->gid && (uid_t)setfsuid(caller->uid) == caller->uid;
    g_auto(Descriptor) fd = became ? path_open(path, O_RDONLY) : -1;
    setfsuid(geteuid());
    setfsgid(getegid());
    syscall(SYS_SET_GROUPS, own_count, own);
    return fd >= 0;
}

/* `wanted` is S_IROTH or S_IXOTH. An access list could take away what the mode gives. */
static bool mode_permits(const char *path, const Caller *caller, mode_t wanted) {
    struct stat status;
    Error ignored;
    if (!path_stat(path, &status, &ignored))
        return false;
    if (status.st_uid == caller->uid)
        return status.st_mode & wanted << 6;
    bool in_group = status.st_gid == caller->gid;
    for (size_t i = 0; i < caller->group_count; i++)
        in_group |= status.st_gid == caller->groups[i];
    return status.st_mode & (in_group ? wanted << 3 : wanted) &&
           lgetxattr(path, "system.posix_acl_access", NULL, 0) < 0;
}

bool caller_is_trusted(const Caller *caller) {
    return caller->uid == 0 || caller->uid == geteuid();
}

Key caller_key(const Caller *caller) {
    if (caller_is_trusted(caller))
        return (Key){0};
    return key_with_bytes(key_with_number(key_with_number((Key){0}, caller->uid), caller->gid),
                          caller->groups, caller->group_count * sizeof *caller->groups);
}

static bool modes_permit(const char *path, const Caller *caller) {
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *directory = g_strndup(path, MAX(slash - path, 1));
        if (!mode_permits(directory, caller, S_IXOTH))
            return false;
    }
    return mode_permits(path, caller, S_IROTH);
}

bool path_permits(const char *path, const Caller *caller) {
    return caller_is_trusted(caller) ||
           (geteuid() == 0 ? opens_as(path, caller) : modes_permit(path, caller));
}

bool path_is_public(const char *path) {
    return modes_permit(path, &(Caller){.uid = (uid_t)-1, .gid = (gid_t)-1});
}
