/* Tells file servers and FUSE stores from local disks. */
#include "h5mount/cache.h"
#include "h5mount/source.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#define ZFS_MAGIC 0x2fc12fc1

typedef struct {
    Shared shared;
    bool is_distant;
} Device;
DEFINE_SHARED(Device)

static Device *examine_device(const char *path) {
    static const uint32_t local[] = {BTRFS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, RAMFS_MAGIC,
                                     TMPFS_MAGIC, ZFS_MAGIC};
    g_auto(Descriptor) fd = path_open(path, O_PATH);
    if (fd < 0)
        return NULL;
    struct statfs facts = {0};
    fstatfs(fd, &facts);
    Device *device = shared_new(sizeof *device, NULL);
    device->is_distant = true;
    for (size_t i = 0; i < G_N_ELEMENTS(local); i++)
        device->is_distant &= (uint32_t)facts.f_type != local[i];
    return device;
}

bool path_is_distant(const char *path, const struct stat *status) {
    static Cache devices = CACHE_INIT("devices");
    /* Only a filesystem on a block device has a major number. */
    if (major(status->st_dev) != 0)
        return false;
    Key key = key_with_number((Key){0}, status->st_dev);
    /* Threads do not wait for each other here, since the storage of one may have stalled. */
    g_autoptr(Device) device = cache_peek(&devices, key);
    if (!device && (device = examine_device(path)))
        cache_put(&devices, key, device);
    return device && device->is_distant;
}
