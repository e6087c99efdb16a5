/* `h5cat --check`: the rows of `.errors.csv` for all paths, as one table. */
#include "../cli/cli.h"
#include "h5cat.h"
#include "h5mount/host.h"
#include "h5mount/settings.h"
#include "h5mount/text.h"

#define MOST_PERCENT 99

/* A sound archive gives no output to go by, so progress is the share of its bytes that is read. */
typedef struct {
    const char *name;
    uint64_t read_before, bytes;
} Watch;

/* A job is asked this several times a second, whether it works or waits. */
static bool show_progress(const Job *job) {
    const Watch *watch = job->context;
    progress_show(watch->name,
                  (unsigned)MIN((stats.bytes_read - watch->read_before) / (watch->bytes / 100 + 1),
                                MOST_PERCENT));
    return false;
}

static uint64_t bytes_beneath(Job *job) {
    Error ignored;
    g_autoptr(Subject) source = subject_of_host(job, job->mount->source, &ignored);
    if (!source || !S_ISDIR(source->file->status.st_mode))
        return source ? (uint64_t)source->file->status.st_size : 0;
    g_autoptr(GArray) files = host_files(job, source, own_caller(), NULL, &ignored);
    uint64_t bytes = 0;
    for (unsigned i = 0; files && i < files->len; i++)
        bytes += g_array_index(files, HostFile, i).bytes;
    return bytes;
}

bool check_begin(Error *error) {
    static const char header[] = "path,error\n";
    settings.continues = true;
    return settings.no_header || write_out((const uint8_t *)header, strlen(header), error);
}

bool check_path(Job *job, const char *inside, const char *operand, bool *is_sound, Error *error) {
    Watch watch = {operand, stats.bytes_read, 0};
    Job watched = *job;
    if (output_is_terminal(TO_ERRORS)) {
        watch.bytes = bytes_beneath(job);
        watched.is_cancelled = show_progress;
        watched.context = &watch;
    }
    g_autofree char *path = g_build_filename(inside, ".errors.csv", NULL);
    uint64_t before = bytes_written();
    bool done = copy_out(&watched, path, NULL, error);
    *is_sound = bytes_written() == before;
    return done;
}

static bool put_row(const char *path, const char *cause, Error *error) {
    g_autoptr(Type) type = type_new_string();
    g_auto(Lines) lines = {0};
    g_auto(Buffer) heap = {0};
    g_auto(Buffer) text = {0};
    uint64_t slots[2];
    slots[0] = heap_add(&heap, path, strlen(path), 1);
    slots[1] = heap_add(&heap, cause, strlen(cause), 1);
    if (!lines_init(&lines, (Dialect){.guards_formulas = settings.guard_formulas}, type,
                    &(Shape){2, {1, 2}}, (Headings){0}, error))
        return false;
    lines_put(&lines, (Elements){0, 2, (const uint8_t *)slots, heap.data}, &text);
    return write_out(text.data, text.length, error);
}

int check_unopened(Job *job, const char *operand, Error *error) {
    const Mount *mount = job->mount;
    const ForeignFormat *format = error->code == EXIT_NOT_HDF5
                                      ? foreign_format_of(job, mount->source, mount->link_directory)
                                      : NULL;
    if (format) {
        audit_note_passed(mount->audit, mount->source, operand, format);
        return 0;
    }
    audit_note_file(mount->audit, mount->source, true);
    g_autofree char *start = g_strconcat(operand, ": ", NULL);
    const char *cause = error->text + (g_str_has_prefix(error->text, start) ? strlen(start) : 0);
    if (!put_row(operand, cause, error))
        report(error);
    return EXIT_OTHER;
}
