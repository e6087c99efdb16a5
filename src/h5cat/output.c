/* Writes files, growing datasets and listings to standard output. */
#include "../cli/cli.h"
#include "h5cat.h"
#include "h5mount/row_counter.h"
#include "h5mount/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define READ_BYTES MIB
#define FOLLOW_MILLISECONDS 200

/* SIGPIPE is ignored for the sake of the readers' sockets, so we end by it ourselves. */
static void end_on_closed_pipe(void) {
    signal(SIGPIPE, SIG_DFL);
    raise(SIGPIPE);
}

static uint64_t written_in_all;

uint64_t bytes_written(void) {
    return written_in_all;
}

int report(Error *error) {
    keep_to_one_line(error->text);
    output_line(TO_ERRORS, "h5cat: %s", error->text);
    return error->code;
}

static bool fail_to_write(int code, Error *error) {
    if (code == EPIPE)
        end_on_closed_pipe();
    return fail(error, EIO, "cannot write: %s", g_strerror(code));
}

bool write_out(const uint8_t *bytes, size_t length, Error *error) {
    written_in_all += length;
    return output_text(bytes, length) || fail_to_write(errno, error);
}

static void show_pass(const Job *job, unsigned percent) {
    progress_show(job->about, percent);
}

static bool copy_stream(Job *job, Stream *stream, const char *shown_name, Error *error) {
    bool shows_progress =
        shown_name && output_is_terminal(TO_ERRORS) && !output_is_terminal(TO_OUTPUT);
    for (uint64_t offset = 0;;) {
        g_auto(Slices) slices = {0};
        bool done = stream_read(job, stream, offset, READ_BYTES, READ_SOON, &slices, error);
        if (!shows_progress)
            progress_clear(); /* A row must not share its line with the bar of a pass. */
        for (size_t i = 0; i < slices.count; i++)
            if (!write_out(slices.parts[i].iov_base, slices.parts[i].iov_len, error))
                return false;
        if (!done || slices.count == 0)
            return done;
        offset += slices_length(&slices);
        if (shows_progress)
            progress_show(shown_name, stream_progress(stream, offset));
    }
}

bool copy_content(Job *job, Content *content, const char *shown_name, Error *error) {
    Stream *stream = stream_open(job, content, STREAM_UNMEASURED, error);
    if (!stream)
        return false;
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)READ_BYTES); /* A larger pipe needs fewer turns. */
    bool done = copy_stream(job, stream, shown_name, error);
    progress_clear();
    stream_close(stream);
    return done;
}

/* What has no view is a file's own bytes. */
static bool suits_output(const View *view, Error *error) {
    return (view && !view->is_binary) || !output_is_terminal(TO_OUTPUT) ||
           fail(error, EINVAL,
                "it is binary, and the output is a terminal; add > FILE%s, or a pipe",
                view ? view->suffix : "");
}

static void report_left_out(const Job *job, const char *shown_name, LeftOut left_out) {
    unsigned count = left_out.by_name + left_out.others;
    if (count == 0)
        return;
    g_autoptr(GString) reasons = g_string_new("");
    if (left_out.by_name > 0)
        g_string_append_printf(reasons, ", %u %s", left_out.by_name, left_out.reason);
    if (left_out.others > 0)
        g_string_append_printf(reasons, ", %u %swithout what is asked for", left_out.others,
                               job->mount->settings->missing_is_fill ? "unreadable or " : "");
    Error note;
    error_set(&note, CAUSE_OTHER, 0, "%s: left out %u member%s:%s", shown_name, count,
              count > 1 ? "s" : "", reasons->str + 1);
    report(&note);
}

/* What is open is of the counted files if those are still in place after the opening. */
static bool copy_checked(Job *job, const char *path, const char *shown_name,
                         const RowCounter *counter, Error *error) {
    Job watched = *job;
    watched.on_progress = shown_name && output_is_terminal(TO_ERRORS) ? show_pass : NULL;
    watched.about = shown_name;
    job = &watched;
    g_auto(Trail) trail = {0};
    g_autoptr(Content) content = trail_follow(job, path, &trail, error)
                                     ? node_content(job, trail_end(&trail), own_caller(), error)
                                     : NULL;
    bool done = content && suits_output(node_view(trail_end(&trail)), error) &&
                row_counter_check(counter, error) && copy_content(job, content, shown_name, error);
    progress_clear();
    if (done && shown_name)
        report_left_out(job, shown_name, content->left_out);
    return done;
}

bool copy_out(Job *job, const char *path, const char *shown_name, Error *error) {
    return copy_checked(job, path, shown_name, &(RowCounter){0}, error);
}

void fetch_if_small(Job *job, const char *path) {
    Error ignored;
    g_auto(Trail) trail = {0};
    if (!trail_follow(job, path, &trail, &ignored))
        return;
    Job hurried = *job;
    hurried.allowance = &(uint64_t){READ_BYTES};
    g_autoptr(Content) content = node_content(&hurried, trail_end(&trail), own_caller(), &ignored);
    Stream *stream = content && content_is_small(content)
                         ? stream_open(job, content, STREAM_UNMEASURED, &ignored)
                         : NULL;
    if (!stream)
        return;
    g_auto(Slices) slices = {0};
    stream_read(job, stream, 0, READ_BYTES, READ_SOON, &slices, &ignored);
    stream_close(stream);
}

static bool count_rows(Job *job, const char *path, RowCounter *counter, uint64_t *rows,
                       Error *error) {
    g_auto(Trail) trail = {0};
    return trail_follow(job, path, &trail, error) &&
           row_counter_count(job, counter, trail_end(&trail), rows, error);
}

/* A file that is replaced fails in many ways, none of which says so. */
static bool fail_to_follow(const RowCounter *counter, Error *error) {
    row_counter_check(counter, error);
    return false;
}

/* New rows are one more selection of the same name, so only they are read. */
bool follow_rows(Job *job, const char *path, Error *error) {
    const char *suffix = strrchr(path, '.');
    if (!suffix || !g_strv_contains((const char *[]){".csv", ".tsv", ".raw", NULL}, suffix))
        return fail(error, EIO, "-f follows only the csv, tsv and raw views");
    /* Later rows have no header. These are static, as workers may borrow them to the end. */
    static Settings continuing;
    static Mount later;
    continuing = *job->mount->settings;
    continuing.continues = true;
    later = *job->mount;
    later.settings = &continuing;
    g_auto(RowCounter) counter = {0};
    for (uint64_t given = 0;;) {
        uint64_t rows = given;
        bool is_counted = count_rows(job, path, &counter, &rows, error);
        if (!is_counted && (error->code != ESTALE || !row_counter_check(&counter, error)))
            return fail_to_follow(&counter, error);
        if (rows < given)
            return fail(error, EIO, "it has lost rows since they were written out");
        g_autofree char *part =
            g_strdup_printf("%.*s@%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT "%s",
                            (int)(suffix - path), path, given, rows, suffix);
        if (is_counted && (job->mount != &later || rows > given)) {
            if (!copy_checked(job, part, NULL, &counter, error))
                return fail_to_follow(&counter, error);
            job->mount = &later;
        }
        given = rows;
        if (poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, FOLLOW_MILLISECONDS) > 0)
            end_on_closed_pipe();
    }
}

static bool always_has_room(void *context G_GNUC_UNUSED, const char *name G_GNUC_UNUSED) {
    return true;
}

typedef struct {
    Job *job;
    Node *directory;
    const char *prefix;
    char end;
    int failure; /* the errno of a write */
} Names;

static void print_path(Names *names, const char *name, const char *suffix) {
    g_autofree char *path = g_strconcat(names->prefix, name, suffix, NULL);
    if (!names->failure && !output_item(TO_OUTPUT, path, names->end))
        names->failure = errno;
}

/* A file of the host comes with no node, since only a look inside tells whether it is HDF5. */
static void print_name(void *context, const char *name, Node *node, const NodeStatus *given,
                       uint64_t next_offset G_GNUC_UNUSED) {
    Names *names = context;
    NodeStatus status = *given;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return;
    if (!node)
        node = tree_lookup(names->job, names->directory, name, own_caller(), &status, &(Error){0});
    if (!names->end || !strchr(name, names->end))
        print_path(names, name, S_ISDIR(status.status.st_mode) ? "/" : "");
    if (node)
        node_forget(node, 1);
}

/* Gives whether there were any. */
static bool print_offers(Names *names, const char *path, const char *operand) {
    Job *job = names->job;
    const char *typed = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    g_autofree char *directory = g_strndup(path, (size_t)(typed - path));
    g_auto(Trail) trail = {0};
    if (!g_str_has_suffix(operand, typed) || !trail_follow(job, directory, &trail, &(Error){0}) ||
        !trail.is_directory)
        return false;
    g_autoptr(GPtrArray) offers = node_offers(job, trail_end(&trail), typed, own_caller());
    g_autofree char *prefix = g_strndup(operand, strlen(operand) - strlen(typed));
    Names offered = {.prefix = prefix, .end = names->end};
    for (unsigned i = 0; i < offers->len; i++)
        print_path(&offered, offers->pdata[i], "");
    names->failure = offered.failure;
    return offers->len > 0;
}

bool list_names(Job *job, const char *path, const char *operand, char end, Error *error) {
    g_autofree char *prefix = g_strconcat(operand, g_str_has_suffix(operand, "/") ? "" : "/", NULL);
    g_auto(Trail) trail = {0};
    bool exists = trail_follow(job, path, &trail, error);
    Names names = {.job = job, .prefix = prefix, .end = end};
    if (!(exists && trail.is_directory) && print_offers(&names, path, operand))
        return !names.failure || fail_to_write(names.failure, error);
    if (!exists)
        return false;
    g_autoptr(Directory) directory =
        trail.is_directory ? directory_open(job, trail_end(&trail), own_caller(), error)
                           : fail_null(error, ENOTDIR, "it is not a group");
    names.directory = trail_end(&trail);
    return directory &&
           directory_read(job, directory, 0, &(EntrySink){always_has_room, print_name, &names},
                          error) &&
           (!names.failure || fail_to_write(names.failure, error));
}
