/* Where a program stands in a file that it has open. The kernel tells us of no seek, and not which
 * programs have inherited a descriptor, so /proc has to. */
#include "internal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

Descriptors descriptors_of(pid_t thread, uint64_t inode_number) {
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", thread);
    g_autoptr(GDir) listing = program_is_visible(thread) ? g_dir_open(folder, 0, NULL) : NULL;
    Descriptors found = {.are_hidden = !listing};
    for (const char *number; listing && (number = g_dir_read_name(listing));) {
        g_autofree char *link = g_build_filename(folder, number, NULL);
        struct statx status;
        /* This sends no request, and gives the kernel's size. */
        if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_INO | STATX_SIZE, &status) != 0 ||
            status.stx_ino != inode_number)
            continue;
        g_autofree char *name = g_build_filename("fdinfo", number, NULL);
        g_autofree char *facts = process_read(thread, name, NULL);
        if (!facts || !g_str_has_prefix(facts, "pos:"))
            return (Descriptors){.are_hidden = true};
        uint64_t position = g_ascii_strtoull(facts + strlen("pos:"), NULL, 10);
        found.are_any = true;
        found.has_standard_input |= strcmp(number, "0") == 0;
        found.has_passed_size |= position > 0 && position >= status.stx_size;
        found.furthest = MAX(found.furthest, position);
    }
    return found;
}
