/* docs/security.md says what this promises. */
#include "sandbox.h"

#include "h5mount/file_io.h"
#include "library.h"
#include "plugins.h"

#include <fcntl.h>
#include <link.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define MEMORY_LIMIT (12 * GIB) /* room for the largest chunk, between two filters */
#define DESCRIPTOR_LIMIT 256

static void note(Buffer *lacking, const char *feature) {
    buffer_printf(lacking, "%s%s (%s)", lacking->length ? ", " : "", feature, g_strerror(errno));
}

static void lower_limit(int resource, rlim_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, most);
        setrlimit(resource, &limit);
    }
}

static int memory_status; /* /proc/self/statm, which cannot be opened from inside the sandbox */
static struct rlimit address_space;
static uint64_t in_use;

void sandbox_count_memory(void) {
    char pages[32] = "";
    in_use = pread(memory_status, pages, sizeof pages - 1, 0) > 0
                 ? g_ascii_strtoull(pages, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE)
                 : 0;
}

/* Sanitizers reserve terabytes before main() runs, so every limit counts from what is in use. */
static uint64_t address_space_with(uint64_t more) {
    return in_use > 0 ? in_use + MIN(more, MEMORY_LIMIT) : MEMORY_LIMIT;
}

void sandbox_allow_memory(uint64_t bytes) {
    address_space.rlim_cur = MIN(address_space_with(bytes), address_space.rlim_max);
    setrlimit(RLIMIT_AS, &address_space);
}

void sandbox_allow_more_memory(size_t bytes) {
    address_space.rlim_cur = MIN(address_space.rlim_cur + bytes, address_space.rlim_max);
    setrlimit(RLIMIT_AS, &address_space);
}

static bool drop_privileges(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_capset, &header, none) == 0;
}

static void allow_reading(int ruleset, const char *path) {
    g_auto(Descriptor) fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {LANDLOCK_ACCESS_FS_READ_FILE, fd};
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        rule.allowed_access |= LANDLOCK_ACCESS_FS_READ_DIR;
    syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static int allow_library_folder(struct dl_phdr_info *library, size_t size G_GNUC_UNUSED,
                                void *ruleset) {
    if (library->dlpi_name[0] == '/') {
        g_autofree char *folder = g_path_get_dirname(library->dlpi_name);
        allow_reading(*(int *)ruleset, folder);
    }
    return 0;
}

/* Data comes as descriptors, so all that is left to open is plugins and their libraries. */
static void allow_plugins(int ruleset) {
    g_autoptr(GPtrArray) of_plugins = plugins_readable_folders();
    for (unsigned i = 0; i < of_plugins->len; i++)
        allow_reading(ruleset, of_plugins->pdata[i]);
    const char *search = g_getenv("LD_LIBRARY_PATH");
    g_auto(GStrv) folders = g_strsplit(search ? search : "", ":", -1);
    for (char **folder = folders; *folder; folder++)
        if (g_path_is_absolute(*folder))
            allow_reading(ruleset, *folder);
    dl_iterate_phdr(allow_library_folder, &ruleset);
    allow_reading(ruleset, "/usr/local/lib");
    allow_reading(ruleset, "/etc/ld.so.cache");
}

static bool restrict_files(void) {
    /* Every right of Landlock's first version. The system call filter covers the later ones. */
    struct landlock_ruleset_attr handled = {.handled_access_fs =
                                                2 * LANDLOCK_ACCESS_FS_MAKE_SYM - 1};
    g_auto(Descriptor) ruleset =
        (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return false;
    allow_plugins(ruleset);
    return syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}

/* Names that an architecture lacks are passed over. */
static const char harmless_calls[] =
    "read readv pread64 write writev close lseek _llseek recvmsg recvfrom recv sendmsg poll ppoll "
    "fstat fstat64 newfstatat fstatat64 stat stat64 lstat lstat64 statx getdents64 getcwd "
    "readlink readlinkat access faccessat faccessat2 "
    "brk mmap mmap2 munmap mremap mprotect madvise futex set_robust_list rseq membarrier "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigreturn sigaltstack restart_syscall setitimer "
    "clock_gettime clock_gettime64 gettimeofday time nanosleep clock_nanosleep getrusage "
    "getpid gettid getuid geteuid getgid getegid uname sysinfo getrandom sched_yield "
    "sched_getaffinity exit exit_group";

static bool allow_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition) {
    return seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 1, condition) == 0;
}

static bool add_rules(scmp_filter_ctx filter) {
    g_auto(GStrv) names = g_strsplit(harmless_calls, " ", -1);
    for (char **name = names; *name; name++)
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(*name), 0);
    const scmp_datum_t writing = O_ACCMODE | O_CREAT | O_TRUNC;
    /* The flags of clone3 cannot be examined; without it the C library uses clone. */
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0) == 0 &&
           allow_if(filter, SCMP_SYS(clone),
                    SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD)) &&
           allow_if(filter, SCMP_SYS(openat), SCMP_A2(SCMP_CMP_MASKED_EQ, writing, O_RDONLY)) &&
           allow_if(filter, SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid(), 0)) &&
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 2,
                            SCMP_A0(SCMP_CMP_EQ, 0, 0), SCMP_A1(SCMP_CMP_EQ, RLIMIT_AS, 0)) == 0 &&
           allow_if(filter, SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_DUPFD_CLOEXEC, 0)) &&
           allow_if(filter, SCMP_SYS(fcntl64), SCMP_A1(SCMP_CMP_EQ, F_DUPFD_CLOEXEC, 0));
}

static bool restrict_calls(void) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    if (!filter)
        return false;
    bool loaded = add_rules(filter) && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return loaded;
}

void sandbox_enter(Buffer *lacking) {
    memory_status = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    sandbox_count_memory();
    lower_limit(RLIMIT_AS, address_space_with(MEMORY_LIMIT));
    getrlimit(RLIMIT_AS, &address_space);
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_NOFILE, DESCRIPTOR_LIMIT);
    if (!drop_privileges())
        note(lacking, "no-new-privileges");
    if (!restrict_files())
        note(lacking, "Landlock");
    if (!restrict_calls())
        note(lacking, "seccomp");
}
