/* Asks readers: the files that a request needs, the exchange, and what a reader's death means. */
#include "h5mount/settings.h"
#include "slots.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define MOST_QUEUED_FILES 128 /* for all callers together, as each holds a descriptor */

typedef struct {
    Request *request;
    SourceFile *files[MAX_REQUEST_FILES];
    char *names[MAX_REQUEST_FILES];
    int own_memory; /* for elements that exceed the window, else -1 */
    Memory *elements;
    Reply *reply;
    bool deserves_fresh_reader; /* the last one died, perhaps through no fault of the file */
} Exchange;

static void exchange_clear(Exchange *exchange) {
    for (size_t i = 0; i < exchange->request->file_count; i++) {
        shared_unref(exchange->files[i]);
        g_free(exchange->names[i]);
    }
    descriptor_clear(&exchange->own_memory);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exchange, exchange_clear)

static void add_file(Exchange *exchange, const SourceFile *file, const char *name) {
    size_t index = exchange->request->file_count++;
    exchange->files[index] = shared_ref(file);
    exchange->names[index] = g_strdup(name);
    exchange->request->files[index] = (RequestFile){file->version.low,
                                                    file->is_growing,
                                                    exchange->names[index],
                                                    file->mount->settings->salvage,
                                                    file->part_span,
                                                    file->bytes,
                                                    file->format};
}

static bool explain_death(Exchange *exchange, Process *process, Error *error) {
    int status = process_end(process);
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    stats.reader_restarts++;
    bool was_killed = signal == SIGKILL || signal == SIGTERM;
    /* That timer runs only during a request, so SIGPROF is this request's doing. After a survey
     * that crashes, each object is asked for by itself anyway. */
    exchange->deserves_fresh_reader =
        was_killed || (signal != SIGPROF && exchange->request->kind != REQUEST_SURVEY);
    if (was_killed)
        return fail_as(error, CAUSE_TRANSIENT, EIO, "the reader was killed");
    if (signal == SIGPROF)
        return fail(error, EIO,
                    "the reader took over %" G_GUINT64_FORMAT
                    " s of CPU time: the file is damaged, or needs a larger -o reader_timeout",
                    pool_settings->reader_timeout);
    return fail(error, EIO, "the reader crashed (%s): the file is damaged, or a filter is faulty",
                signal ? g_strsignal(signal) : "it exited");
}

/* If the reader has gone, the next receive finds that out. */
static bool send_part(const SourceFile *file, const char *number, const Process *process) {
    Error refusal;
    g_auto(Descriptor) fd = source_open_part(file, g_ascii_strtoull(number, NULL, 10), &refusal);
    g_auto(Buffer) message = {0};
    wire_put_string(&message, fd < 0 ? refusal.text : "");
    message_send(process->socket, &message, NULL, &fd, fd >= 0);
    return true;
}

static bool send_request(Exchange *exchange, Process *process, const int *fds, size_t fd_count,
                         Error *error) {
    if (process->pid == 0 && !(process_start(process, error) && process_await(process, error)))
        return false;
    g_auto(Buffer) message = {0};
    request_encode(exchange->request, &message);
    return message_send(process->socket, &message, NULL, fds, fd_count) ||
           explain_death(exchange, process, error);
}

static bool receive_reply(Exchange *exchange, Slot *slot, Error *error) {
    Process *process = &slot->process;
    Reply *reply = exchange->reply;
    if (!process_await_reply(process))
        slot_note_stall(slot);
    ReplyHead head;
    do {
        if (!message_receive(process->socket, &reply->message, NULL, NULL))
            return explain_death(exchange, process, error);
        reply->body = (Cursor){reply->message.data, reply->message.length, false};
        if (!reply_head_decode(&reply->body, &head)) {
            explain_death(exchange, process, error);
            return fail_on_reply(error);
        }
    } while (head.error.code != 0 && head.error.cause == CAUSE_NEEDS_PART &&
             send_part(exchange->files[0], head.error.text, process));
    stats.requests++;
    stats.chunks_decoded += head.chunks_decoded;
    stats.bytes_read += head.bytes_read;
    if (head.error.code != 0) {
        *error = head.error;
        return false;
    }
    if (exchange->elements)
        memcpy(exchange->elements->data, process->window, exchange->elements->length);
    return true;
}

static bool talk(Exchange *exchange, Slot *slot, const int *fds, size_t fd_count, Error *error) {
    return send_request(exchange, &slot->process, fds, fd_count, error) &&
           receive_reply(exchange, slot, error);
}

/* With allow_other, each owner of files is a tenant. Where references lead to files of other
 * owners, that company is a tenant of its own, since any of its files could take the reader over.
 */
static Key tenant_of(const Exchange *exchange) {
    Key tenant = {0};
    for (size_t i = 0; pool_settings->allow_other && i < exchange->request->file_count; i++) {
        uid_t owner = exchange->files[i]->status.st_uid;
        if (i == 0 || owner != exchange->files[0]->status.st_uid)
            tenant = key_with_number(tenant, owner);
    }
    return tenant;
}

/* A reader can die of what an earlier file did to it, or of a signal. So a file is blamed only if
 * it also kills a reader that has seen nothing else. */
static bool ask_reader(Job *job, Exchange *exchange, const int *fds, size_t fd_count,
                       Error *error) {
    Slot *slot = slot_take(job, exchange->files[0], tenant_of(exchange), error);
    if (!slot)
        return false;
    exchange->deserves_fresh_reader = false;
    bool done = talk(exchange, slot, fds, fd_count, error) ||
                (exchange->deserves_fresh_reader && talk(exchange, slot, fds, fd_count, error));
    slot_return(slot);
    return done;
}

/* The files are opened and checked while no reader is held, since that can stall. */
static bool ask_about_files(Job *job, Exchange *exchange, Error *error) {
    int fds[MAX_MESSAGE_FDS];
    size_t count = exchange->request->file_count;
    size_t opened = 0;
    while (opened < count && (fds[opened] = source_open(exchange->files[opened], error)) >= 0)
        opened++;
    fds[count] = exchange->own_memory;
    bool done = opened == count && ask_reader(job, exchange, fds, count + (fds[count] >= 0), error);
    /* A file that changed meanwhile spoils a success, and explains a failure. */
    for (size_t i = 0; i < opened; i++) {
        done &= source_verify(exchange->files[i], fds[i], error);
        close(fds[i]);
    }
    return done;
}

/* What references say is cached for all users, so with several it must be open to all. */
static bool add_needed_file(Job *job, Exchange *exchange, Error *error) {
    g_autofree char *name = g_strdup(error->text);
    if (exchange->request->file_count == MAX_REQUEST_FILES)
        return fail(error, EIO, "references to other files are past the limit of %d in one piece",
                    MAX_REQUEST_FILES - 1);
    g_autoptr(SourceFile) file = source_find(job, exchange->files[0], name, NAMED_BY_LINK, error);
    if (!file || !source_check_hdf5(file, error)) {
        error->code = error->code == ESTALE ? ESTALE : EIO;
        return fail_within(error, "cannot follow a reference to %s", name);
    }
    if (pool_settings->allow_other && !path_is_public(file->path))
        return fail(error, EIO, "a reference leads to %s, which not every user may read", name);
    add_file(exchange, file, name);
    return true;
}

static bool run(Job *job, Exchange *exchange, const SourceFile *file, Error *error) {
    exchange->request->file_count = 0;
    add_file(exchange, file, "");
    if (!source_check_hdf5(file, error))
        return false;
    while (!ask_about_files(job, exchange, error))
        if (error->cause != CAUSE_NEEDS_FILE || !add_needed_file(job, exchange, error))
            return false;
    return true;
}

bool pool_ask(Job *job, const SourceFile *file, Request *request, Reply *reply, Error *error) {
    g_auto(Exchange) exchange = {.request = request, .own_memory = -1, .reply = reply};
    return run(job, &exchange, file, error);
}

typedef struct {
    Exchange exchange;
    Request request;
    Reply reply;
    int fd;
    bool is_answered;
} Queued;

static atomic_uint queued_files;

static void queued_clear(void *self) {
    Queued *queued = self;
    exchange_clear(&queued->exchange);
    reply_clear(&queued->reply);
    descriptor_clear(&queued->fd);
    queued_files--;
    g_free(queued);
}

static void enqueue(GPtrArray *queue, const SourceFile *file, const Request *request) {
    Queued *queued = g_new(Queued, 1);
    *queued = (Queued){{.request = &queued->request, .own_memory = -1, .reply = &queued->reply},
                       *request,
                       .fd = -1};
    queued->request.file_count = 0;
    add_file(&queued->exchange, file, "");
    const Queued *first = queue->len > 0 ? queue->pdata[0] : queued;
    Error ignored;
    /* A reader would take the next request for the part of a file that it had asked for. */
    if (++queued_files <= MOST_QUEUED_FILES && file->part_span == 0 &&
        key_equal(tenant_of(&queued->exchange), tenant_of(&first->exchange)) &&
        source_check_hdf5(file, &ignored) && (queued->fd = source_open(file, &ignored)) >= 0)
        g_ptr_array_add(queue, queued);
    else
        queued_clear(queued);
}

/* A reader that dies takes the rest of the queue with it. */
static void ask_in_a_row(Job *job, Queued *const *queue, unsigned count) {
    Error ignored;
    Slot *slot =
        slot_take(job, queue[0]->exchange.files[0], tenant_of(&queue[0]->exchange), &ignored);
    if (!slot)
        return;
    unsigned sent = 0;
    while (sent < count &&
           send_request(&queue[sent]->exchange, &slot->process, &queue[sent]->fd, 1, &ignored))
        sent++;
    for (unsigned i = 0; i < sent && slot->process.pid > 0; i++)
        queue[i]->is_answered = receive_reply(&queue[i]->exchange, slot, &ignored);
    slot_return(slot);
}

void pool_ask_each(Job *job, const GPtrArray *files, const Request *request, Answered *answered) {
    g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(queued_clear);
    for (unsigned i = 0; i < files->len; i++)
        enqueue(queue, files->pdata[i], request);
    if (queue->len > 0)
        ask_in_a_row(job, (Queued *const *)queue->pdata, queue->len);
    for (unsigned i = 0; i < queue->len; i++) {
        const Queued *queued = queue->pdata[i];
        const SourceFile *file = queued->exchange.files[0];
        if (queued->is_answered && source_verify(file, queued->fd, &(Error){0}))
            answered(file, &queued->reply);
    }
}

static bool map_sealed(int fd, size_t length, Memory *memory, Error *error) {
    void *data = fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE) == 0
                     ? mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0)
                     : MAP_FAILED;
    if (data == MAP_FAILED)
        return fail_as(error, CAUSE_TRANSIENT, EIO, "cannot map a block: %s", g_strerror(errno));
    *memory = (Memory){data, length, true};
    return true;
}

bool pool_read(Job *job, const SourceFile *file, Request *request, Memory *elements, Buffer *heap,
               Error *error) {
    size_t length = slab_elements(&request->slab) * request->element_size;
    g_auto(Reply) reply = {0};
    request->file_count = 0;
    g_auto(Exchange) exchange = {.request = request, .own_memory = -1, .reply = &reply};
    if (length <= pool_window_bytes)
        memory_allocate(exchange.elements = elements, length);
    else if ((exchange.own_memory = process_new_memory(length, error)) < 0)
        return false;
    if (!run(job, &exchange, file, error))
        return false;
    buffer_put(heap, reply.body.at, reply.body.left);
    return exchange.elements || map_sealed(exchange.own_memory, length, elements, error);
}
