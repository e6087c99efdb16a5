/* Lets grep and awk start on a text at once, through the page cache.
 *
 * The page cache needs a size. Under an upper bound it would pad the text with NULs, so this node
 * gives a lower bound, in whole pages, and raises it before the reader gets there:
 *
 *      GETATTR              size 1 MiB, which the kernel may keep
 *      READ ... READ        served from the cache, 4 KiB at a time, without asking us
 *      READ up to 1 MiB     we first make the kernel forget the size, and then answer
 *      GETATTR              size 2 MiB, and so on until the size is exact
 *
 * No read can find the end early, because the last page under a bound is given only after that
 * bound has been withdrawn, and every answer is larger than the one before.
 *
 * A program that trusted such a size would lose data. So each lookup by a streamer makes a new node
 * that nobody else is sent to, and any other program that reaches it all the same measures it. */
#include "growing_node.h"

#include "file_node.h"
#include "h5mount/lock.h"
#include "status.h"

#define FOREVER_SECONDS 86400.0

struct Growth {
    Shared shared;
    atomic_bool is_claimed;
    pthread_mutex_t lock; /* guards the rest, and is not held while a piece is made */
    Stream *stream;
    uint64_t given;     /* the largest lower bound so far */
    GHashTable *bounds; /* all that were given */
};

static void growth_clear(void *self) {
    shared_unref(((Growth *)self)->stream);
    g_hash_table_unref(((Growth *)self)->bounds);
}

Node *growing_node_new(const Node *shared) {
    static _Atomic uint64_t count;
    Growth *growth = shared_new(sizeof *growth, growth_clear);
    pthread_mutex_init(&growth->lock, NULL);
    growth->bounds = g_hash_table_new(NULL, NULL);
    g_auto(Place) place = node_place(shared);
    Node *node = node_intern(&(Node){.ops = shared->ops,
                                     .key = key_with_number(shared->key, ++count),
                                     .inode_number = shared->inode_number,
                                     .parent = shared->parent,
                                     .name = shared->name,
                                     .steps = shared->steps,
                                     .view = shared->view,
                                     .is_growing = shared->is_growing,
                                     .content_id = shared->content_id,
                                     .data = shared->data,
                                     .own_content = shared->own_content,
                                     .audience = shared->audience,
                                     .growth = growth},
                             &place);
    shared_unref(growth);
    return node;
}

bool growing_node_claim(Node *node) {
    return !atomic_exchange(&node->growth->is_claimed, true);
}

void growing_node_set_stream(Node *node, Stream *stream) {
    LOCKED(&node->growth->lock);
    node->growth->stream = shared_ref(stream);
}

void growing_node_drop_stream(Node *node, const Stream *stream) {
    LOCKED(&node->growth->lock);
    if (node->growth->stream == stream)
        g_clear_pointer(&node->growth->stream, shared_unref);
}

static Stream *stream_and_bound(Growth *growth, uint64_t *given) {
    LOCKED(&growth->lock);
    *given = growth->given;
    return shared_ref(growth->stream);
}

/* False if another answer has overtaken this one, which must then be worked out again. */
static bool give_bound(Growth *growth, uint64_t size) {
    LOCKED(&growth->lock);
    if (size <= growth->given)
        return false;
    growth->given = size;
    g_hash_table_add(growth->bounds, GSIZE_TO_POINTER(size));
    return true;
}

/* Leaves `size` alone before the file is opened, and once the node's size is exact. */
static bool raise_bound(Job *job, Node *node, uint64_t *size, Error *error) {
    do {
        uint64_t given = 0;
        bool is_exact = false;
        g_autoptr(Stream) stream = stream_and_bound(node->growth, &given);
        if (!stream)
            return given == 0 || file_node_measure(job, node, error);
        if (!stream_lower_bound(job, stream, given, size, &is_exact, error))
            return false;
        if (is_exact) {
            node->size = *size;
            node->is_exact = true;
        }
    } while (!node->is_exact && !give_bound(node->growth, *size));
    return true;
}

bool growing_node_status(Job *job, Node *node, const Caller *caller, bool is_for_read,
                         NodeStatus *status, Error *error) {
    uint64_t bound = 0;
    if (!node->is_exact &&
        !(caller_habit(caller) == HABIT_PAGED ? raise_bound(job, node, &bound, error)
                                              : file_node_measure(job, node, error))) {
        node_note_failure(job, node, error);
        return false;
    }
    node_fill_status(node, status);
    if (status->status_seconds == 0) {
        status->status.st_size = (off_t)bound;
        status->status.st_blocks = (blkcnt_t)divide_up(bound, S_BLKSIZE);
        status->status_seconds = is_for_read ? FOREVER_SECONDS : 0;
    }
    return true;
}

/* The kernel discards an answer that crosses another, so it may hold any bound that was given. It
 * cuts its reads off at the bound that it holds, so a read that reaches one ends exactly there. */
bool growing_node_is_outgrown(Node *node, uint64_t end) {
    Growth *growth = node->growth;
    LOCKED(&growth->lock);
    return g_hash_table_contains(growth->bounds, GSIZE_TO_POINTER(end));
}
