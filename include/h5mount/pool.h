/* The front's side of the readers. More start as they are needed, and one that dies is replaced. */
#pragma once

#include "h5mount/message.h"
#include "h5mount/settings.h"
#include "h5mount/source.h"

/* One more than the cores, if the memory bound has room for so many. */
uint64_t pool_default_readers(const Settings *settings);
/* It keeps the settings, and starts no reader yet. */
bool pool_start(const Settings *given, Error *error);
/* Starts the first few readers, so that no caller has to wait for them. */
bool pool_warm_up(Error *error);
/* Kills every reader and waits for it. Later requests never return. */
void pool_stop(void);

typedef struct {
    Buffer message;
    Cursor body;
} Reply;

static inline void reply_clear(Reply *reply) {
    buffer_clear(&reply->message);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)

/* Sets the request's files itself. */
bool pool_ask(Job *job, const SourceFile *file, Request *request, Reply *reply, Error *error);

/* Sends a short request about each of a few SourceFiles before it waits for any reply, so that the
 * reader never sleeps between them. It gives only the successes, and may leave any file out. */
typedef void Answered(const SourceFile *file, const Reply *reply);
void pool_ask_each(Job *job, const GPtrArray *files, const Request *request, Answered *answered);

/* The elements that a read gave. No reader can change them. */
typedef struct {
    uint8_t *data;
    size_t length;
    bool is_mapped;
} Memory;

/* Tunes the allocator for blocks and pieces. Call it before any thread starts. */
void memory_start(void);
void memory_allocate(Memory *memory, size_t length);
void memory_clear(Memory *memory);

/* Clear `elements` whatever the result. */
bool pool_read(Job *job, const SourceFile *file, Request *request, Memory *elements, Buffer *heap,
               Error *error);

#define fail_on_reply(error)                                                                       \
    fail(error, EIO, "the file is damaged: a reader's reply makes no sense")
