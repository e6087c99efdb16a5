/* rclone leaves a file out of a listing if it cannot learn its size, and takes any answer to a
 * request for a range to be that range. Only its debug log tells of either. It writes that before
 * it answers the kernel, so whoever empties the pipe after an answer knows of all that went into
 * it. The log has secrets in it, and is never stored. */
#include "h5mount/lock.h"
#include "h5mount/source.h"
#include "h5mount/witness.h"
#include "remote.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#define STAMP "2000/01/01 00:00:00 "
#define DEBUG "DEBUG : "
#define SKIPPING ": skipping because of error: "
#define NOT_FOUND "object not found\n"
#define MOST_COMPLAINT_BYTES (1 << 16)
#define PAUSE_MICROSECONDS 2000

static int log_pipe = -1;
static char *mounted_on, *listed_in;

/* Guards all that follows, and the reading of the pipe. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GString *line, *message, *complaints;
static bool is_debug;
static char *exchange;      /* rclone's name for the request whose headers come next */
static GHashTable *starts;  /* of the ranges that await an answer, by exchange */
static GHashTable *omitted; /* by directory: a table from a name to the reason */
static bool has_wrong_bytes;

static uint64_t number_after(const char *header, const char *headers, uint64_t otherwise) {
    const char *found = strcasestr(headers, header);
    return found ? g_ascii_strtoull(found + strlen(header), NULL, 10) : otherwise;
}

/* Headers are logged under a lock, each set after a line that names its exchange. */
static void note_exchange(const char *text) {
    if (g_str_has_prefix(text, "HTTP REQUEST (") || g_str_has_prefix(text, "HTTP RESPONSE (")) {
        g_free(exchange);
        exchange = g_strdup(strchr(text, '('));
    } else if (exchange && g_str_has_prefix(text, "Error: ")) {
        g_hash_table_remove(starts, exchange);
    } else if (exchange && strstr(text, "\r\n") && !g_str_has_prefix(text, "HTTP/")) {
        uint64_t start = number_after("\nRange: bytes=", text, UINT64_MAX);
        g_hash_table_insert(starts, g_strdup(exchange), g_memdup2(&start, sizeof start));
    } else if (exchange && strstr(text, "\r\n")) {
        const uint64_t *start = g_hash_table_lookup(starts, exchange);
        /* The whole file is a sound answer for a range at its start. */
        has_wrong_bytes |= start && *start != UINT64_MAX && number_after(" ", text, 0) / 100 == 2 &&
                           number_after("\nContent-Range: bytes ", text, 0) != *start;
        g_hash_table_remove(starts, exchange);
    }
}

static void note_omission(const char *text) {
    const char *reason = strstr(text, SKIPPING);
    if (!reason || strcmp(reason + strlen(SKIPPING), NOT_FOUND) == 0)
        return;
    g_autofree char *beneath = g_strndup(text, (size_t)(reason - text));
    g_autofree char *path = g_build_filename(listed_in, beneath, NULL);
    g_autofree char *directory = g_path_get_dirname(path);
    GHashTable *names = g_hash_table_lookup(omitted, directory);
    if (!names) {
        names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_insert(omitted, g_steal_pointer(&directory), names);
    }
    const char *cause = rclone_cause(reason);
    g_hash_table_insert(names, g_path_get_basename(path),
                        (char *)(cause ? cause : "the server fails to tell its size"));
}

/* A message may have several lines, and only the first has a stamp. Headers are always followed
 * by a message that rules them off. */
static void take_line(const char *text, size_t length) {
    if (length > strlen(STAMP) && text[4] == '/' && text[7] == '/' && text[13] == ':') {
        note_exchange(message->str);
        g_string_truncate(message, 0);
        is_debug = g_str_has_prefix(text + strlen(STAMP), DEBUG);
        text += is_debug ? strlen(STAMP DEBUG) : 0;
    }
    if (is_debug)
        g_string_append(message, text);
    else if (complaints->len < MOST_COMPLAINT_BYTES)
        g_string_append(complaints, text);
    if (is_debug && strstr(text, SKIPPING))
        note_omission(message->str);
}

/* Takes in all that had been written when it was called. Gives false at the end of the log. */
static bool catch_up(void) {
    static char bytes[1 << 16];
    ssize_t got = 0;
    do {
        got = read(log_pipe, bytes, sizeof bytes);
        for (ssize_t at = 0; at < got;) {
            const char *end = memchr(bytes + at, '\n', (size_t)(got - at));
            ssize_t length = end ? end + 1 - (bytes + at) : got - at;
            g_string_append_len(line, bytes + at, length);
            at += length;
            if (end) {
                take_line(line->str, line->len);
                g_string_truncate(line, 0);
            }
        }
    } while (got == sizeof bytes);
    return got != 0;
}

/* rclone's cache cannot be told to drop them, and a redirection hides which file has them. */
static bool check_bytes(const char *path, Error *error) {
    if (!path_is_within(path, mounted_on))
        return true;
    LOCKED(&lock);
    catch_up();
    return !has_wrong_bytes ||
           fail_as(error, CAUSE_TRANSIENT, EIO,
                   "the server has ignored a request for a part of a file; mount it anew");
}

static bool check_absence(const char *path, Error *error) {
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    LOCKED(&lock);
    catch_up();
    GHashTable *names = g_hash_table_lookup(omitted, directory);
    const char *cause = names ? g_hash_table_lookup(names, name) : NULL;
    return !cause || fail_as(error, CAUSE_TRANSIENT, EIO,
                             "when its directory was listed, %s; mount it anew", cause);
}

static void add_name(void *name, void *cause G_GNUC_UNUSED, void *names) {
    g_ptr_array_add(names, g_strdup(name));
}

static void add_omitted(const char *directory, GPtrArray *names) {
    LOCKED(&lock);
    catch_up();
    GHashTable *own = g_hash_table_lookup(omitted, directory);
    if (!own)
        return;
    /* A listing that was interrupted is made again, and may then have the name. */
    for (unsigned i = 0; i < names->len; i++)
        g_hash_table_remove(own, names->pdata[i]);
    g_hash_table_foreach(own, add_name, names);
}

static bool take_more(void) {
    poll(&(struct pollfd){.fd = log_pipe, .events = POLLIN}, 1, -1);
    LOCKED(&lock);
    return catch_up();
}

/* rclone stands still while the pipe is full. The pause saves a wakeup for each line. */
static void *keep_empty(void *unused) {
    while (take_more())
        g_usleep(PAUSE_MICROSECONDS);
    return unused;
}

void rclone_log_watch(int log, const char *root, const char *listed) {
    static const Witness witness = {check_bytes, check_absence, add_omitted};
    log_pipe = log;
    mounted_on = g_strdup(root);
    listed_in = g_build_filename(root, listed, NULL);
    line = g_string_new("");
    message = g_string_new("");
    complaints = g_string_new("");
    starts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    omitted = g_hash_table_new(g_str_hash, g_str_equal);
    witness_set(&witness);
    g_thread_unref(g_thread_new("rclone-log", keep_empty, NULL));
}

char *rclone_log_complaints(void) {
    LOCKED(&lock);
    catch_up();
    return g_strdup(complaints->str);
}
