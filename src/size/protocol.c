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

/* It leaves the size inexact, and succeeds, if that kind of program does not wait so long. */
static bool settle(Job *job, const SizeQuestion *question, Error *error) {
    Content *content = question->content;
    uint64_t bytes = content_known_size(job, content, true);
    ProgramKind kind = bytes != NOT_SET || content_is_small(content)
                           ? PROGRAM_OTHER
                           : program_kind(question->thread);
    if (bytes == NOT_SET && !is_streamer(kind) &&
        !(kind == PROGRAM_LISTER ? measure_if_affordable(job, content, &bytes, error)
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

bool size_is_awaited(pid_t thread) {
    ProgramKind kind = program_kind(thread);
    return kind != PROGRAM_LISTER && !is_streamer(kind);
}

bool size_for_stat(Job *job, const SizeQuestion *question, SizeAnswer *answer, Error *error) {
    FileSize *size = question->size;
    bool is_sound = question->content && (size->is_exact || settle(job, question, error));
    if (is_sound)
        *error = (Error){0};
    if (size->is_exact) {
        *answer = (SizeAnswer){size->bytes, true};
        /* This program may have inherited a streamer's descriptor, and be about to seek or map. */
        return !size->is_streamed || !is_sound ||
               store_end(job, question->node, question->content, answer->bytes, error);
    }
    ProgramKind kind = program_kind(question->thread);
    /* After a passing failure `open` may well succeed, and the program go by a made-up size. */
    if (error->code == EINTR || (is_transient(error) && size_is_awaited(question->thread)))
        return false;
    uint64_t bytes = is_streamer(kind) ? 0 : UNREADABLE_SIZE;
    if (kind == PROGRAM_LISTER && is_sound && !estimate(job, question, &bytes, error))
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
};

static void open_file_clear(void *self) {
    shared_unref(((OpenFile *)self)->pages);
    shared_unref(((OpenFile *)self)->content);
    shared_unref(((OpenFile *)self)->stream);
}

/* Raises the kernel's size past `end`, which is where a page starts, as far as the text is made. */
static bool stay_ahead(Job *job, OpenFile *file, uint64_t end, Error *error) {
    Pages *pages = file->pages;
    if (pages->raised_to > end)
        return true;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    g_auto(Slices) ahead = {0};
    if (!stream_read(job, file->stream, end, page + 1, READ_WHOLE, &ahead, error))
        return false;
    uint64_t size = stream_size(file->stream);
    if (size != NOT_SET) {
        if (size > end && !store_end(job, pages->node, file->content, size, error))
            return false;
        pages_note_size(pages, size > end ? NOT_SET : 0);
        return true;
    }
    size = MAX(end + page, (MAX(stream_bytes_made(file->stream), 1) - 1) / page * page);
    g_auto(Slices) last = {0};
    if (!stream_read(job, file->stream, size - 1, 1, READ_WHOLE, &last, error) ||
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
                                ? process_name(question->thread)
                                : NULL;
    if (g_strcmp0(name, MEASURING_THREAD) == 0)
        content_keep_size(question->content);
    return stream;
}

OpenFile *open_file_new(Job *job, const SizeQuestion *question, bool *is_direct, Error *error) {
    FileSize *size = question->size;
    ProgramKind kind = program_kind(question->thread);
    Stream *stream = is_streamer(kind)
                         ? stream_open(job, question->content, STREAM_UNMEASURED, error)
                         : open_measured(job, question, error);
    if (!stream)
        return NULL;
    OpenFile *file = shared_new(sizeof *file, open_file_clear);
    file->pages = pages_new(notices, question->node);
    file->content = shared_ref(question->content);
    file->stream = stream;
    file->takes_short_reads = kind == STREAMER_DIRECT;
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
        is_ready = kind == STREAMER_DIRECT || stay_ahead(job, file, 0, error);
    }
    if (!is_ready)
        g_clear_pointer(&file, open_file_close);
    return file;
}

bool open_file_read(Job *job, OpenFile *file, uint64_t offset, size_t length, bool fills_page_cache,
                    Slices *slices, Error *error) {
    /* To the page cache, a short read is the end of the file. */
    if (fills_page_cache) {
        file->pages->asked_to = offset + length;
        return stream_read(job, file->stream, offset, length, READ_WHOLE, slices, error) &&
               stay_ahead(job, file, offset + length, error);
    }
    /* This reader gets what comes before a failure, and meets the failure with its next read. */
    return stream_read(job, file->stream, offset, length,
                       file->takes_short_reads ? READ_SOON : READ_WHOLE, slices, error) ||
           slices->count > 0;
}

void open_file_close(OpenFile *file) {
    stream_close(shared_ref(file->stream));
    shared_unref(file);
}
