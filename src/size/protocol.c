/* The kernel keeps one size for a file, which all programs share. It pads the file with NULs up to
 * a size that is too large, and ends it at one that is too small. So there is one rule: the
 * kernel's size only ever rises, never passes the true one, and stays ahead of every reader.
 *
 *      request                     answer                  the kernel's size
 *      LOOKUP                      0, not to be kept       0
 *      GETATTR by ls               about 5 MB              0: the answer is discarded first
 *      OPEN by grep                at once                 32 KiB: we store the byte before that
 *      READ of 16 to 32 KiB        the bytes               1 MiB, stored before we answer
 *      GETATTR or OPEN by tar      after measuring         5,204,117: we store the last byte
 *
 * `stat` returns what the answer says, even if the kernel discards it. A stored byte raises the
 * size at once, also for splice() and mmap(), which never ask. A streamer cannot find the end
 * early, because the page below the kernel's size is filled only after that size has been raised.
 *
 * A store needs the lock of its page, which a READ of that page holds until it is answered. So a
 * size that is not exact never lies in the text's last page, and no READ has to store into itself.
 *
 * A shell in `streamers=` opens as grep does, whoever will read. A program that inherits the
 * descriptor and asks for the size, seeks from the end or reads past the kernel's size sends a
 * GETATTR, and waits there. Only splice(), its kin and a page fault send nothing when a seek has
 * led past that size.
 */
#include "h5mount/settings.h"
#include "internal.h"
#include "pages.h"

#include <errno.h>
#include <unistd.h>

static const Notices *notices;

void size_start(const Notices *given) {
    notices = given;
}

static void learn(FileSize *size, uint64_t bytes) {
    size->bytes = bytes;
    size->is_exact = true;
}

void size_recall(Job *job, FileSize *size, const Content *content) {
    uint64_t bytes = size->is_exact ? NOT_SET : content_known_size(job, content, false);
    if (bytes != NOT_SET)
        learn(size, bytes);
}

static SizeAnswer withhold(const void *node, const FileSize *size, uint64_t bytes) {
    if (bytes > 0 || size->is_streamed)
        notices->discard_answers(node);
    return (SizeAnswer){bytes, false};
}

SizeAnswer size_for_walk(const void *node, FileSize *size) {
    /* This is marked first, so that an open which finds the size meanwhile cannot miss it. */
    if (!size->is_exact)
        size->was_withheld = true;
    return size->is_exact ? (SizeAnswer){size->bytes, true} : withhold(node, size, 0);
}

static bool store(const void *node, uint64_t offset, uint8_t byte, Error *error) {
    return notices->store(node, offset, &byte, 1) ||
           fail_as(error, CAUSE_TRANSIENT, EIO, "the kernel did not take the size of the file");
}

static bool store_end(Job *job, const void *node, const Content *content, uint64_t size,
                      Error *error) {
    uint8_t byte = 0;
    return size == 0 ||
           (content_last_byte(job, content, &byte, error) && store(node, size - 1, byte, error));
}

static bool measure(Job *job, const SizeQuestion *question, uint64_t *bytes, Error *error) {
    g_auto(Wait) wait;
    wait_begin(&wait, job, question);
    return content_measure(&wait.job, question->content, bytes, error);
}

/* Whether a streamer or lister needs the exact size after all, for a file that it has open. */
static bool needs_size(ProgramKind kind, const SizeQuestion *question, const Descriptors *held) {
    if (!held->are_any)
        return held->are_hidden;
    /* It starts with a seek to byte 1, and then goes back. */
    if (kind == STREAMER_PAGER)
        return held->furthest > 1 ||
               (held->furthest == 0 && question->size->pager != question->thread);
    /* The `source` of bash, for one, reads as many bytes as fstat() says. */
    return is_lister(kind) || held->has_passed_size ||
           (held->has_standard_input && program_skips_input(question->thread));
}

/* The program that asks about a size that is not exact. */
typedef struct {
    ProgramKind kind; /* as which it counts this time */
    bool has_file_open;
} Asker;

static Asker asker_of(const SizeQuestion *question) {
    ProgramKind kind = program_kind(question->thread);
    if (!question->size->is_handed_on && kind != STREAMER_PAGER)
        return (Asker){kind, false};
    Descriptors held = descriptors_of(question->thread, question->inode_number);
    return (Asker){needs_size(kind, question, &held) ? PROGRAM_OTHER : kind,
                   held.are_any || held.are_hidden};
}

/* It leaves the size inexact, and succeeds, if that kind of program does not wait so long. */
static bool settle(Job *job, const SizeQuestion *question, ProgramKind kind, Error *error) {
    Content *content = question->content;
    uint64_t bytes = content_known_size(job, content, true);
    if (content_is_small(content))
        kind = PROGRAM_OTHER;
    if (bytes == NOT_SET && !is_streamer(kind) &&
        !(is_lister(kind) ? measure_if_affordable(job, content, &bytes, error)
                          : measure(job, question, &bytes, error)))
        return false;
    if (bytes != NOT_SET)
        learn(question->size, bytes);
    return true;
}

static bool estimate(Job *job, const SizeQuestion *question, uint64_t *bytes, Error *error) {
    uint64_t sampled = question->size->estimate;
    if (sampled == 0 && !sample_if_affordable(job, question->content, &sampled, error) &&
        error->code == EINTR)
        return false;
    question->size->estimate = sampled;
    *bytes = CLAMP(sampled > 0 ? sampled : question->content->size, 1, INT64_MAX);
    return true;
}

static bool awaits_size(ProgramKind kind) {
    return !is_lister(kind) && !is_streamer(kind);
}

bool size_is_awaited(const SizeQuestion *question) {
    return awaits_size(asker_of(question).kind);
}

bool size_for_stat(Job *job, const SizeQuestion *question, SizeAnswer *answer, Error *error) {
    FileSize *size = question->size;
    Asker asker = size->is_exact ? (Asker){0} : asker_of(question);
    ProgramKind kind = asker.kind;
    bool is_sound = question->content && (size->is_exact || settle(job, question, kind, error));
    if (is_sound)
        *error = (Error){0};
    if (size->is_exact) {
        *answer = (SizeAnswer){size->bytes, true};
        /* This program may have inherited a streamer's descriptor, and be about to seek or map. */
        return !size->is_streamed || !is_sound ||
               store_end(job, question->node, question->content, answer->bytes, error);
    }
    /* A program would go by a made-up size if it has the file open, or may well open it because the
     * failure is a passing one. */
    if (error->code == EINTR || (awaits_size(kind) && (asker.has_file_open || is_transient(error))))
        return false;
    /* To a pager, any size is where the file ends. */
    if (kind == STREAMER_PAGER && asker.has_file_open)
        return fail_as(error, CAUSE_TRANSIENT, ENODATA, "the size is not known yet");
    uint64_t bytes = is_streamer(kind) ? 0 : UNREADABLE_SIZE;
    if (is_lister(kind) && is_sound && !estimate(job, question, &bytes, error))
        return false;
    *answer = withhold(question->node, size, bytes);
    return true;
}

struct OpenFile {
    Shared shared;
    Pages *pages;
    Content *content;
    Stream *stream;
    bool takes_short_reads;
    /* Only for a reader that may learn the size and then jump, which `stream` could follow only by
     * making all of the text in between. The size is the node's, which `pages` holds. */
    const FileSize *size;
    Stream *_Atomic measured;
};

static void open_file_clear(void *self) {
    shared_unref(((OpenFile *)self)->pages);
    shared_unref(((OpenFile *)self)->content);
    shared_unref(((OpenFile *)self)->stream);
    if (((OpenFile *)self)->measured)
        stream_close(((OpenFile *)self)->measured);
}

static Stream *stream_to_read(Job *job, OpenFile *file, Error *error) {
    if (!file->size || !file->size->is_exact || stream_size(file->stream) != NOT_SET)
        return file->stream;
    if (!file->measured) {
        Stream *opened = stream_open(job, file->content, STREAM_MEASURED, error);
        if (opened && !atomic_compare_exchange_strong(&file->measured, &(Stream *){NULL}, opened))
            stream_close(opened);
    }
    return file->measured;
}

/* Raises the kernel's size past `end`, which is where a page starts, as far as the text is made. */
static bool stay_ahead(Job *job, OpenFile *file, Stream *stream, uint64_t end, Error *error) {
    Pages *pages = file->pages;
    if (pages->raised_to > end)
        return true;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    g_auto(Slices) ahead = {0};
    if (!stream_read(job, stream, end, page + 1, READ_WHOLE, &ahead, error))
        return false;
    uint64_t size = stream_size(stream);
    if (size != NOT_SET) {
        if (size > end && !store_end(job, pages->node, file->content, size, error))
            return false;
        pages_note_size(pages, size > end ? NOT_SET : 0);
        return true;
    }
    size = MAX(end + page, (MAX(stream_bytes_made(stream), 1) - 1) / page * page);
    g_auto(Slices) last = {0};
    if (!stream_read(job, stream, size - 1, 1, READ_WHOLE, &last, error) ||
        !store(pages->node, size - 1, *(const uint8_t *)last.parts[0].iov_base, error))
        return false;
    pages_note_size(pages, size);
    return true;
}

static Stream *open_measured(Job *job, const SizeQuestion *question, Error *error) {
    g_auto(Wait) wait;
    wait_begin(&wait, job, question);
    Stream *stream = stream_open(&wait.job, question->content, STREAM_MEASURED, error);
    g_autofree char *name = stream && question->content->kind == CONTENT_MEASURED &&
                                    !content_is_small(question->content)
                                ? thread_name(question->thread)
                                : NULL;
    if (g_strcmp0(name, MEASURING_THREAD) == 0)
        content_keep_size(question->content);
    return stream;
}

OpenFile *open_file_new(Job *job, const SizeQuestion *question, bool *is_direct, Error *error) {
    FileSize *size = question->size;
    ProgramKind kind = program_kind(question->thread);
    bool hands_on = kind == PROGRAM_SHELL && !size->is_exact &&
                    !content_is_small(question->content) &&
                    content_known_size(job, question->content, true) == NOT_SET;
    if (hands_on) {
        /* Only a file in the page cache can be mapped. */
        kind = STREAMER_PAGED;
        size->is_handed_on = true;
    }
    if (kind == STREAMER_PAGER)
        size->pager = question->thread;
    Stream *stream = is_streamer(kind)
                         ? stream_open(job, question->content, STREAM_UNMEASURED, error)
                         : open_measured(job, question, error);
    if (!stream)
        return NULL;
    OpenFile *file = shared_new(sizeof *file, open_file_clear);
    file->pages = pages_new(notices, question->node);
    file->content = shared_ref(question->content);
    file->stream = stream;
    file->takes_short_reads = kind == STREAMER_DIRECT || kind == STREAMER_PAGER;
    file->size = hands_on || kind == STREAMER_PAGER ? size : NULL;
    *is_direct = is_streamer(kind) && kind != STREAMER_PAGED;
    if (kind == STREAMER_PAGED)
        stream_push_to(stream, &file->pages->sink);
    if (stream_size(stream) != NOT_SET)
        learn(size, stream_size(stream));
    bool is_ready = false;
    if (size->is_exact) {
        pages_note_size(file->pages, NOT_SET);
        is_ready = !size->was_withheld ||
                   store_end(job, question->node, file->content, size->bytes, error);
    } else {
        size->is_streamed = true;
        /* One that only reads needs no size, and would have to wait for a whole page of text. If
         * its copy_file_range() finds the file empty, it reads instead, as it must for /proc. */
        is_ready = file->takes_short_reads || stay_ahead(job, file, stream, 0, error);
    }
    if (!is_ready)
        g_clear_pointer(&file, open_file_close);
    return file;
}

bool open_file_read(Job *job, OpenFile *file, uint64_t offset, size_t length, bool fills_page_cache,
                    Slices *slices, Error *error) {
    Stream *stream = stream_to_read(job, file, error);
    if (!stream)
        return false;
    /* To the page cache, a short read is the end of the file. */
    if (fills_page_cache) {
        file->pages->asked_to = offset + length;
        return stream_read(job, stream, offset, length, READ_WHOLE, slices, error) &&
               stay_ahead(job, file, stream, offset + length, error);
    }
    /* This reader gets what comes before a failure, and meets the failure with its next read. */
    return stream_read(job, stream, offset, length,
                       file->takes_short_reads ? READ_SOON : READ_WHOLE, slices, error) ||
           slices->count > 0;
}

void open_file_close(OpenFile *file) {
    stream_close(shared_ref(file->stream));
    shared_unref(file);
}
