/* Has a reader parse a pickle, so that no such parsing is done outside the sandbox. */
#include "h5mount/object.h"
#include "h5mount/pool.h"

#include <errno.h>

static void unpickled_clear(void *self) {
    buffer_clear(&((Unpickled *)self)->message);
}

Unpickled *unpickle(Job *job, const Object *holder, const uint8_t *bytes, size_t length,
                    Error *error) {
    Request request = {.kind = REQUEST_UNPICKLE,
                       .address_count = 1,
                       .addresses = &holder->description.address,
                       .given = bytes,
                       .given_length = length};
    g_auto(Reply) reply = {0};
    if (!pool_ask(job, holder->file, &request, &reply, error))
        return NULL;
    g_autoptr(Unpickled) unpickled = shared_new(sizeof *unpickled, unpickled_clear);
    if (!pickle_decode(&reply.body, &unpickled->pickle) && !fail_on_reply(error))
        return NULL;
    unpickled->message = reply.message;
    unpickled->shared.bytes += reply.message.capacity;
    reply.message = (Buffer){0};
    return g_steal_pointer(&unpickled);
}
