#include "driver.h"

#include "h5mount/file_io.h"
#include "parts.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRIVER_VALUE 511 /* from the range kept for private drivers */
#define METADATA_CACHE_BYTES (2 * MIB)
#define CHUNK_CACHE_BYTES (8 * MIB)
#define CHUNK_CACHE_SLOTS 521
#define TINY_FILE_BYTES (64 * KIB)

typedef struct {
    H5FD_t public;
    int fd;
    uint64_t version;
    bool is_split;     /* Each kind of data is in a part of its own. */
    bool is_unbounded; /* Only a read can tell where it ends. */
    haddr_t end_of_addresses, size;
} DriverFile;

static const Request *current;
static const int *current_fds;
static bool opening_first, others_allowed;
static Extent *capture;
static int64_t waited;
static long earlier_sleeps;
static uint8_t whole[TINY_FILE_BYTES]; /* the request's first file, if `whole_length` is not 0 */
static size_t whole_length;

static long count_sleeps(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

void driver_begin_request(const Request *request, const int *fds) {
    current = request;
    current_fds = fds;
    waited = 0;
    earlier_sleeps = count_sleeps();
    whole_length = 0;
}

/* A read that never slept has waited only for a busy processor. */
bool driver_has_waited(int64_t microseconds) {
    return waited > microseconds && count_sleeps() > earlier_sleeps;
}

void driver_allow_others(bool allowed) {
    others_allowed = allowed;
}

void driver_capture(Extent *extent) {
    capture = extent;
}

static uint64_t size_of(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

bool driver_has_parts(void) {
    return current->files[0].part_span > 0;
}

bool driver_is_salvaging(void) {
    return current->files[0].is_salvaged;
}

uint64_t driver_file_size(void) {
    return current->files[0].growing && !driver_has_parts() ? size_of(current_fds[0])
                                                            : current->files[0].bytes;
}

static bool read_counted(int fd, bool has_parts, uint64_t offset, size_t length, void *out,
                         Error *error) {
    reply_head.bytes_read += length;
    int64_t start = g_get_monotonic_time();
    bool done = has_parts ? parts_read(current->files, fd, offset, length, out, error)
                          : file_read_exactly(fd, offset, length, out, error);
    waited += g_get_monotonic_time() - start;
    return done;
}

static bool read_first(int fd, uint64_t offset, size_t length, void *out, Error *error) {
    if (offset >= whole_length || length > whole_length - offset)
        return read_counted(fd, driver_has_parts(), offset, length, out, error);
    memcpy(out, whole + offset, length);
    return true;
}

/* If this fails, each later read succeeds or fails by itself. */
void driver_expect_all(void) {
    const RequestFile *facts = current->files;
    if (facts->bytes <= sizeof whole && !facts->growing && !driver_has_parts() &&
        read_counted(current_fds[0], false, 0, facts->bytes, whole, &(Error){0}))
        whole_length = facts->bytes;
}

bool driver_read(uint64_t offset, size_t length, void *out, Error *error) {
    return read_first(current_fds[0], offset, length, out, error);
}

static H5FD_t *open_numbered(size_t index) {
    int fd = fcntl(current_fds[index], F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return NULL;
    DriverFile *file = g_new(DriverFile, 1);
    const RequestFile *facts = &current->files[index];
    *file = (DriverFile){.fd = fd,
                         .version = facts->version,
                         .is_split = facts->part_span > facts->bytes,
                         .is_unbounded = facts->is_salvaged || facts->part_span > facts->bytes,
                         .size = facts->part_span ? facts->bytes : size_of(fd)};
    return &file->public;
}

static H5FD_t *open_file(const char *name, unsigned flags G_GNUC_UNUSED, hid_t access G_GNUC_UNUSED,
                         haddr_t max_address G_GNUC_UNUSED) {
    if (opening_first)
        return open_numbered(0);
    if (!others_allowed)
        return NULL;
    for (size_t i = 1; i < current->file_count; i++)
        if (strcmp(name, current->files[i].name) == 0)
            return open_numbered(i);
    Error need;
    error_set(&need, CAUSE_NEEDS_FILE, EIO, "%s", name);
    library_blame(&need);
    return NULL;
}

static herr_t close_file(H5FD_t *file) {
    close(((DriverFile *)file)->fd);
    g_free(file);
    return 0;
}

static int compare_files(const H5FD_t *a, const H5FD_t *b) {
    uint64_t left = ((const DriverFile *)a)->version;
    uint64_t right = ((const DriverFile *)b)->version;
    return (left > right) - (left < right);
}

static herr_t query(const H5FD_t *file G_GNUC_UNUSED, unsigned long *flags) {
    *flags = H5FD_FEAT_SUPPORTS_SWMR_IO;
    return 0;
}

/* libhdf5 guesses at the length of an object header or a local heap, and cuts its guess at the end
 * that this gives. It must be the true end: zeros in place of lost bytes could pass for metadata.
 */
static haddr_t get_eoa(const H5FD_t *file, H5FD_mem_t type) {
    const DriverFile *own = (const DriverFile *)file;
    if (!own->is_unbounded)
        return own->end_of_addresses;
    if ((type == H5FD_MEM_OHDR || type == H5FD_MEM_LHEAP) && !current->files[0].growing)
        return own->is_split ? parts_end_of(current->files, own->fd, type - H5FD_MEM_SUPER)
                             : own->size;
    return opening_first ? own->end_of_addresses : HADDR_MAX;
}

static herr_t set_eoa(H5FD_t *file, H5FD_mem_t type G_GNUC_UNUSED, haddr_t address) {
    ((DriverFile *)file)->end_of_addresses = address;
    return 0;
}

static haddr_t get_eof(const H5FD_t *file, H5FD_mem_t type G_GNUC_UNUSED) {
    const DriverFile *own = (const DriverFile *)file;
    return own->is_unbounded ? HADDR_MAX : own->size;
}

static herr_t read_file(H5FD_t *public, H5FD_mem_t type, hid_t transfer G_GNUC_UNUSED,
                        haddr_t address, size_t length, void *out) {
    const DriverFile *file = (const DriverFile *)public;
    if (capture && type == H5FD_MEM_DRAW) {
        *capture = (Extent){address, length};
        return 0;
    }
    /* A SWMR reader guesses at the length of metadata with no regard to the end of the file. All
     * metadata of such a file has checksums. */
    if (type != H5FD_MEM_DRAW && current->files[0].growing && address <= INT64_MAX &&
        !driver_has_parts()) {
        uint64_t size = size_of(file->fd);
        memset(out, 0, length);
        length = MIN(length, size > address ? size - address : length);
    }
    Error error;
    if (file->version == current->files[0].version
            ? read_first(file->fd, address, length, out, &error)
            : read_counted(file->fd, false, address, length, out, &error))
        return 0;
    library_blame(&error);
    return -1;
}

static herr_t refuse_write(H5FD_t *file G_GNUC_UNUSED, H5FD_mem_t type G_GNUC_UNUSED,
                           hid_t transfer G_GNUC_UNUSED, haddr_t address G_GNUC_UNUSED,
                           size_t length G_GNUC_UNUSED, const void *bytes G_GNUC_UNUSED) {
    return -1;
}

static const H5FD_class_t driver_class = {
#ifdef H5FD_CLASS_VERSION
    .version = H5FD_CLASS_VERSION,
#endif
    .maxaddr = HADDR_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .open = open_file,
    .close = close_file,
    .cmp = compare_files,
    .query = query,
    .get_eoa = get_eoa,
    .set_eoa = set_eoa,
    .get_eof = get_eof,
    .read = read_file,
    .write = refuse_write,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

/* Entries take many times their stored size in memory, so the cache is not left to grow. */
static void fix_metadata_cache(hid_t access) {
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &config);
    config.set_initial_size = true;
    config.initial_size = config.min_size = config.max_size = METADATA_CACHE_BYTES;
    H5Pset_mdc_config(access, &config);
}

static hid_t access_list_new(const char *name, unsigned value G_GNUC_UNUSED) {
    H5FD_class_t class = driver_class;
    class.name = name;
#ifdef H5FD_CLASS_VERSION
    class.value = (H5FD_class_value_t)value;
#endif
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_driver(access, H5FDregister(&class), NULL);
    H5Pset_cache(access, 0, CHUNK_CACHE_SLOTS, CHUNK_CACHE_BYTES, 1);
    fix_metadata_cache(access);
#ifdef H5F_RFIC_UNUSUAL_NUM_UNUSED_NUMERIC_BITS
    /* Newer releases take a 9-bit number in 4 bytes for damage, as N-bit files have. */
    H5Pset_relax_file_integrity_checks(access, H5F_RFIC_UNUSUAL_NUM_UNUSED_NUMERIC_BITS);
#endif
    return access;
}

/* A file in parts names its driver, and libhdf5 opens it only with a driver of that name. */
typedef enum { NAME_OWN, NAME_FAMILY, NAME_MULTI, NAME_COUNT } DriverName;

static hid_t access_list(DriverName name) {
    static const char *const names[NAME_COUNT] = {"h5mount", "family", "multi"};
    static hid_t lists[NAME_COUNT];
    if (lists[name] <= 0)
        lists[name] = access_list_new(names[name], DRIVER_VALUE - name);
    return lists[name];
}

hid_t driver_access_list(void) {
    static hid_t list; /* Its own, since opening a first file changes that file's list. */
    if (list <= 0) {
        list = H5Pcopy(access_list(NAME_OWN));
        H5Pset(list, "clear_status_flags", &(hbool_t){false});
    }
    return list;
}

static hid_t open_as(DriverName name) {
    const RequestFile *facts = current->files;
    hbool_t clears = facts->is_salvaged && !facts->growing;
    /* h5clear sets this property too. In a file that is open for reading it changes only memory. */
    H5Pset(access_list(name), "clear_status_flags", &clears);
    opening_first = true;
    hid_t file =
        H5Fopen("/h5mount", facts->growing ? H5F_ACC_SWMR_READ : H5F_ACC_RDONLY, access_list(name));
    opening_first = false;
    return file;
}

hid_t driver_open_first(void) {
    hid_t file =
        open_as(current->files[0].part_span > current->files[0].bytes ? NAME_MULTI : NAME_OWN);
    return file < 0 && library_error_mentions("family driver should be used") ? open_as(NAME_FAMILY)
                                                                              : file;
}
