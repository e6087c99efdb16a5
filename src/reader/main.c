/* h5mount-reader: answers the front's requests, one at a time. See message.h. */
#include "allowance.h"
#include "chunks.h"
#include "driver.h"
#include "filters.h"
#include "plugins.h"
#include "sandbox.h"
#include "serve.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <unistd.h>

#define IDLE_MILLISECONDS 3000 /* then files are closed, so that their disks can be unmounted */
#define MOST_KEPT_HEAP_BYTES (4 * MIB)
#define SURVEY_SECONDS 1 /* An object that makes libhdf5 loop must not hold up its siblings. */
#define EXIT_USAGE 2
#define FILTER_MEMORY (512 * MIB) /* A plugin may start threads, or map a large dictionary. */

static uint8_t *window;
static size_t window_bytes; /* The front chose it, as the measure of all that we may keep. */
static time_t cpu_seconds;

static bool serve_slab(OpenFile *file, const Request *request, int own_memory, Buffer *body,
                       Error *error) {
    uint64_t bytes = saturating_multiply(slab_elements(&request->slab), request->element_size);
    const Dataset *dataset = files_dataset(file, request->addresses[0], error);
    if (!dataset)
        return false;
    sandbox_count_memory();
    allow_memory_for_values(
        request, saturating_add(saturating_add(bytes + request->heap_limit, dataset->chunk_bytes),
                                dataset->stage_count > 0 ? FILTER_MEMORY / VALUE_GROWTH : 0));
    if (bytes <= window_bytes)
        return serve_read(file, request, window, body, error);
    uint8_t *out = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, own_memory, 0);
    if (out == MAP_FAILED)
        return fail_as(error, CAUSE_TRANSIENT, EIO, "no memory for %" PRIu64 " bytes", bytes);
    bool done = serve_read(file, request, out, body, error);
    munmap(out, bytes);
    return done;
}

static bool dispatch(OpenFile *file, const Request *request, int own_memory, Buffer *body,
                     Error *error) {
    const Format *format = file->format;
    if (!format->decodes_values &&
        (request->kind == REQUEST_READ || request->kind == REQUEST_UNPICKLE ||
         request->kind == REQUEST_LOCATE))
        return fail(error, EIO, "it has no values to decode");
    switch (request->kind) {
    case REQUEST_STORED_BYTES:
        return format->stored_bytes(file, request, body, error);
    case REQUEST_SURVEY:
        return serve_survey(file, request, body);
    case REQUEST_UNPICKLE:
        return serve_pickle(file, request, body, error);
    case REQUEST_LOCATE:
        return serve_locate(file, request, body, error);
    case REQUEST_LINKS:
        return format->links(file, request, body, error);
    case REQUEST_DESCRIBE:
        return format->describe(file, request, body, error);
    case REQUEST_ATTRIBUTE_NAMES:
        return format->attribute_names(file, request, body, error);
    case REQUEST_ATTRIBUTE:
        if (file->id > 0 && files_object(file, request->addresses[0], error) < 0)
            return false;
        sandbox_count_memory();
        allow_memory_for_values(request, 0);
        return format->attribute_within(file, request, UINT64_MAX, body, error);
    default:
        return serve_slab(file, request, own_memory, body, error);
    }
}

static bool serve(const Request *request, int own_memory, Buffer *body, Error *error) {
    sandbox_count_memory();
    allow_memory_for_metadata(request);
    if (request->kind == REQUEST_SURVEY)
        driver_expect_all();
    bool is_classic = request->files[0].format == FILE_FORMAT_CLASSIC;
    OpenFile *file = files_open(request, is_classic ? &classic_format : &hdf5_format, error);
    if (!file)
        return false;
    file->by_address = request->by_address;
    bool done = dispatch(file, request, own_memory, body, error);
    /* Storage that failed spoils a success, and explains a failure. */
    if (library_check_storage(error) && done)
        return true;
    /* The storage may have failed halfway through the walk that found the paths. */
    if (is_transient(error))
        g_clear_pointer(&file->paths, g_hash_table_unref);
    return false;
}

/* A request runs under ITIMER_PROF, and the tidying between requests under ITIMER_VIRTUAL. So the
 * signal tells the front whether the request is to blame. */
static void restart_cpu_limit(int timer, time_t seconds) {
    setitimer(timer == ITIMER_PROF ? ITIMER_VIRTUAL : ITIMER_PROF, &(struct itimerval){0}, NULL);
    setitimer(timer, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

static bool answer_next(void) {
    g_auto(Buffer) message = {0};
    int fds[MAX_MESSAGE_FDS];
    size_t fd_count = 0;
    if (!message_receive(READER_SOCKET_FD, &message, fds, &fd_count))
        return false;
    Request request;
    uint64_t addresses[MAX_DESCRIBED];
    Cursor cursor = {message.data, message.length, false};
    if (!request_decode(&cursor, &request, addresses) || fd_count < request.file_count)
        return false;

    restart_cpu_limit(ITIMER_PROF, request.kind == REQUEST_SURVEY ? SURVEY_SECONDS : cpu_seconds);
    library_begin_request();
    driver_begin_request(&request, fds);
    g_auto(Buffer) head = {0};
    g_auto(Buffer) body = {0};
    Error error;
    if (!serve(&request, fds[fd_count - 1], &body, &error)) {
        reply_head.error = error;
        body.length = 0;
    }
    sandbox_allow_memory(UINT64_MAX);
    for (size_t i = 0; i < fd_count; i++)
        close(fds[i]);
    chunks_trim(window_bytes);
    reply_head_encode(&reply_head, &head);
    return message_send(READER_SOCKET_FD, &head, &body, NULL, 0);
}

/* The kernel itself sends the signal, so it also ends a reader that is stopped or spinning. */
static bool die_with_front(void) {
    return fcntl(READER_LIFELINE_FD, F_SETOWN, getpid()) == 0 &&
           fcntl(READER_LIFELINE_FD, F_SETSIG, SIGKILL) == 0 &&
           fcntl(READER_LIFELINE_FD, F_SETFL, O_ASYNC) == 0;
}

/* Whatever the front inherited comes to us too, and may be open for writing. */
static void close_inherited(void) {
    g_autoptr(GDir) directory = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        int fd = (int)g_ascii_strtoll(name, NULL, 10);
        if (fd > READER_LIFELINE_FD && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
}

static bool start(void) {
    close_inherited();
    window_bytes = (size_t)lseek(READER_WINDOW_FD, 0, SEEK_END);
    /* Left alone, malloc raises both limits after one large chunk, and then keeps what is freed. */
    mallopt(M_MMAP_THRESHOLD, (int)MIN(window_bytes, MOST_KEPT_HEAP_BYTES));
    mallopt(M_TRIM_THRESHOLD, (int)MIN(window_bytes, MOST_KEPT_HEAP_BYTES));
    window = mmap(NULL, window_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, READER_WINDOW_FD, 0);
    if (window == MAP_FAILED || !die_with_front() || chdir("/") != 0 || !library_start())
        return false;
    prctl(PR_SET_NAME, "h5mount-reader"); /* else that of the descriptor it was run from */
    filters_register();
    plugins_start();
    g_auto(Buffer) lacking = {0};
    g_auto(Buffer) greeting = {0};
    sandbox_enter(&lacking);
    buffer_put_char(&lacking, '\0');
    wire_put_string(&greeting, (const char *)lacking.data);
    return message_send(READER_SOCKET_FD, &greeting, NULL, NULL, 0);
}

/* It always ends with _exit(), since exit handlers would run into the sandbox. */
int main(int argc, char **argv) {
    cpu_seconds = argc == 2 ? (time_t)g_ascii_strtoull(argv[1], NULL, 10) : 0;
    if (cpu_seconds <= 0 || !start()) {
        fputs("h5mount-reader: this program is for h5mount to run\n", stderr);
        _exit(EXIT_USAGE);
    }
    do {
        restart_cpu_limit(ITIMER_VIRTUAL, cpu_seconds);
        files_release_if_due();
        if (poll(&(struct pollfd){READER_SOCKET_FD, POLLIN, 0}, 1, IDLE_MILLISECONDS) == 0) {
            restart_cpu_limit(ITIMER_VIRTUAL, cpu_seconds);
            files_close_all();
            chunks_trim(0);
        }
    } while (answer_next());
    _exit(0);
}
