#include "addresses.h"

#include "h5mount/cache.h"
#include "h5mount/pool.h"

/* Each node of the index is a request to the storage, and has up to 64 chunks. */
#define LEAST_IN_BATCH 64
#define MOST_IN_BATCH 1024
#define BYTES_OF_BATCH (4 * MIB)

struct AddressBatch {
    Shared shared;
    uint64_t first, count;
    ChunkAddress addresses[];
};

typedef struct {
    const Route *route;
    uint64_t first, count;
} BatchLoad;

static Cache batches = CACHE_INIT_AS("addresses of chunks", CACHE_BLOCKS);

static BatchLoad batch_of(const Route *route, uint64_t number) {
    uint64_t most = CLAMP(BYTES_OF_BATCH / route_cell_bytes(route), LEAST_IN_BATCH, MOST_IN_BATCH);
    uint64_t first = number / most * most;
    return (BatchLoad){route, first, MIN(most, route->length - first)};
}

static Key key_of(BatchLoad load) {
    return key_with_number(load.route->key, load.first);
}

static ChunkAddress decode_address(Cursor *cursor, uint64_t file_bytes) {
    uint64_t offset = wire_number(cursor);
    uint64_t length = wire_number(cursor);
    return offset > file_bytes || length > file_bytes - offset
               ? (ChunkAddress){.is_lost = true}
               : (ChunkAddress){offset, length, false};
}

static void *load_batch(Job *job, void *context, Error *error) {
    const BatchLoad *load = context;
    const Route *route = load->route;
    const Object *dataset = route->dataset;
    g_auto(Buffer) corners = {0};
    for (uint64_t i = 0; i < load->count; i++) {
        Slab part;
        route_part(route, load->first + i, &part);
        for (unsigned axis = 0; axis < part.rank; axis++)
            wire_put_number(&corners,
                            part.axes[axis].start / route->cell[axis] * route->cell[axis]);
    }
    Request request = {.kind = REQUEST_LOCATE,
                       .address_count = 1,
                       .addresses = &dataset->description.address,
                       .given = corners.data,
                       .given_length = corners.length};
    g_auto(Reply) reply = {0};
    if (!pool_ask(job, dataset->file, &request, &reply, error))
        return NULL;
    g_autoptr(AddressBatch) batch =
        shared_new(sizeof *batch + load->count * sizeof(ChunkAddress), NULL);
    batch->first = load->first;
    batch->count = load->count;
    for (uint64_t i = 0; i < load->count; i++)
        batch->addresses[i] = decode_address(&reply.body, dataset->file->bytes);
    if (!reply.body.failed && reply.body.left == 0)
        return g_steal_pointer(&batch);
    (void)fail_on_reply(error);
    return NULL;
}

bool address_find(Job *job, const Route *route, uint64_t number, AddressBatch **batch,
                  ChunkAddress *address, Error *error) {
    if (!*batch || number < (*batch)->first || number >= (*batch)->first + (*batch)->count) {
        BatchLoad load = batch_of(route, number);
        shared_unref(*batch);
        if (!(*batch = cache_get(job, &batches, key_of(load), load_batch, &load, error)))
            return false;
    }
    *address = (*batch)->addresses[number - (*batch)->first];
    return true;
}

void address_batch_of(const Route *route, uint64_t number, uint64_t *first, uint64_t *end) {
    BatchLoad load = batch_of(route, number);
    *first = load.first;
    *end = load.first + load.count;
}

bool address_is_awaited(const Route *route, uint64_t number) {
    return cache_is_loading(&batches, key_of(batch_of(route, number)));
}
