/* Decides what rclone is to mount for an address, and finds the source in that mount. */
#include "remote.h"
#include "h5mount/limits.h"
#include "h5mount/witness.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define DEEPEST_SEARCH 32
/* Of many files only the start is read. In a single one, a larger range saves a round trip on the
 * way to the first few MB, and still leaves `head` within 4 MB of what it needs. */
#define FIRST_RANGE_IN_DIRECTORY (256 * KIB)
#define FIRST_RANGE_IN_FILE (384 * KIB)
#define FILE_REMOTE "h5mountfile"
#define BESIDE_REMOTE "h5mountbeside"

static void define_http(const char *remote, const char *url) {
    rclone_define(remote, "type", "http");
    rclone_define(remote, "url", url);
}

static void define_alias(const char *target) {
    rclone_define(RCLONE_SOURCE, "type", "alias");
    rclone_define(RCLONE_SOURCE, "remote", target);
}

/* Reads are scattered, so a request starts small, and doubles only while it is read on. */
static void set_first_range(Mount *mount, uint64_t bytes) {
    g_autofree char *size = g_strdup_printf("%" PRIu64 "B", bytes);
    rclone_tune("RCLONE_VFS_READ_CHUNK_SIZE", size);
    mount->first_range = bytes;
}

static bool check_ranges(const Sample *sample, Error *error) {
    return !sample->ignores_ranges ||
           fail(error, EXIT_UNREADABLE,
                "the server ignores requests for a part of a file; download it, and mount that");
}

/* The path beneath `root` of some file that has a second byte, or NULL. */
static char *find_file(const char *root, const char *beneath, unsigned depth) {
    g_autofree char *path = g_build_filename(root, beneath, NULL);
    g_autoptr(GDir) directory = depth < DEEPEST_SEARCH ? g_dir_open(path, 0, NULL) : NULL;
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *whole = g_build_filename(path, name, NULL);
        struct stat status;
        if (strpbrk(name, "\r\n") || lstat(whole, &status) != 0)
            continue;
        if (S_ISREG(status.st_mode) && status.st_size > 1)
            return g_build_filename(beneath, name, NULL);
        if (S_ISDIR(status.st_mode))
            g_ptr_array_add(folders, g_build_filename(beneath, name, NULL));
    }
    char *found = NULL;
    for (unsigned i = 0; !found && i < folders->len; i++)
        found = find_file(root, folders->pdata[i], depth + 1);
    return found;
}

/* Tells why no file was found, if it is that rclone could not learn of those that are there. */
static bool check_omissions(const char *root, const char *leaf, Error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    witness_add_omitted(root, names);
    const char *name = *leaf || names->len == 0 ? leaf : names->pdata[0];
    g_autofree char *path = g_build_filename(root, name, NULL);
    return witness_check_absence(path, error) || fail(error, EXIT_UNREADABLE, "%s", error->text);
}

/* Mounts RCLONE_SOURCE. The source is the file `leaf` in it, or with "" all of it. */
static bool mount_listed(const char *leaf, const char *now, Mount *mount, Error *error) {
    set_first_range(mount, *leaf ? FIRST_RANGE_IN_FILE : FIRST_RANGE_IN_DIRECTORY);
    g_autofree char *root = keeper_start(now, "", error);
    if (!root)
        return false;
    g_autofree char *source = g_build_filename(root, leaf, NULL);
    g_autofree char *file = *leaf ? g_strdup(leaf) : find_file(root, "", 0);
    if (!file || !g_file_test(source, G_FILE_TEST_EXISTS)) {
        if (!check_omissions(root, leaf, error))
            return false;
        /* The mount gives only an errno, and a command the reason. */
        g_autofree char *said =
            rclone_run((const char *[]){"lsf", (RCLONE_SOURCE ":"), NULL}, "", error);
        return said && fail(error, EXIT_UNREADABLE, "the server lists no file there");
    }
    g_auto(Sample) sample = {0};
    return sample_take(file, &sample, error) && check_ranges(&sample, error) &&
           source_resolve(source, mount, error);
}

/* The file is alone in one folder. The server's own directory is another, which stands where that
 * of a symlink would, so it is listed only if a name in the file leads there. */
static bool mount_unlisted(const Address *address, const Sample *sample, Mount *mount,
                           Error *error) {
    if (!check_ranges(sample, error))
        return false;
    if (!sample->size || !g_ascii_isdigit(*sample->size))
        return fail(error, EXIT_UNREADABLE, "the server does not tell its size");
    g_autofree char *signpost = signpost_open(address, sample, error);
    if (!signpost)
        return false;
    define_http(FILE_REMOTE, signpost);
    if (sample->tag) {
        g_autofree char *header = g_strdup_printf("If-Match,\"\"\"%s\"\"\"", sample->tag);
        rclone_define(FILE_REMOTE, "headers", header);
    }
    define_http(BESIDE_REMOTE, address->parent);
    rclone_define(RCLONE_SOURCE, "type", "combine");
    rclone_define(RCLONE_SOURCE, "upstreams", "file=" FILE_REMOTE ": beside=" BESIDE_REMOTE ":");
    set_first_range(mount, FIRST_RANGE_IN_FILE);
    g_autofree char *root = keeper_start(sample->now, "beside", error);
    if (!root)
        return false;
    signpost_serve();
    g_autofree char *source = g_build_filename(root, "file", address->leaf, NULL);
    if (!source_resolve(source, mount, error))
        return false;
    mount->link_directory = g_build_filename(root, "beside", NULL);
    return true;
}

static bool mount_url(const Address *address, Mount *mount, Error *error) {
    /* rclone adds a name to the URL. After a # that is not sent, and the query is. */
    g_autofree char *exactly = g_strconcat(address->whole, "#/", NULL);
    g_auto(Sample) sample = {0};
    define_http(RCLONE_SOURCE, exactly);
    rclone_define(RCLONE_SOURCE, "no_head", "true");
    if (!sample_take("file", &sample, error))
        return false;
    if (*address->leaf && !sample.is_page)
        return mount_unlisted(address, &sample, mount, error);
    if (address->has_query)
        return fail(error, EXIT_UNREADABLE,
                    "it is a directory or a web page, and only the URL of a file may have a query");
    define_http(RCLONE_SOURCE, address->whole);
    rclone_define(RCLONE_SOURCE, "no_head", "false");
    return mount_listed("", sample.now, mount, error);
}

static bool mount_remote(const Address *address, Mount *mount, Error *error) {
    define_alias(address->parent);
    g_autofree char *name = g_strconcat(RCLONE_SOURCE ":", address->leaf, NULL);
    g_autofree char *said = rclone_run(
        (const char *[]){"lsjson", "-vv", "--dump=headers", "--stat", name, NULL}, "", error);
    if (!said)
        return false;
    /* S3 takes a condition that is not signed. Other services sign it, or mean something else. */
    g_autofree char *now = strstr(said, "\nX-Amz-") ? server_time_in(said) : NULL;
    if (g_regex_match_simple("\"IsDir\": *false", said, G_REGEX_RAW, 0))
        return mount_listed(address->leaf, now, mount, error);
    define_alias(address->whole);
    return mount_listed("", now, mount, error);
}

bool remote_resolve(const Address *address, Mount *mount, Error *error) {
    if (settings.allow_other)
        return fail(error, EXIT_USAGE,
                    "allow_other cannot be used with %s: a server does not tell who else may read",
                    address->shown);
    /* A size and a time in seconds cannot tell the next mount that a file is the same. */
    g_clear_pointer(&settings.index_directory, g_free);
    return (rclone_find(error) && (address->is_url ? mount_url(address, mount, error)
                                                   : mount_remote(address, mount, error))) ||
           fail_within(error, "cannot read %s", address->shown);
}
