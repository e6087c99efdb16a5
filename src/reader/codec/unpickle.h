/* Reads a Python pickle as data. Nothing in it is ever run or imported: a call is recognised by its
 * name if it only makes plain data, and any other call leaves a node that has just that name. */
#pragma once

#include "h5mount/error.h"
#include "h5mount/pickle.h"

/* Replaces `out` with the wire form of pickle.h. */
bool unpickle_bytes(const uint8_t *bytes, size_t length, Buffer *out, Error *error);

/* The rest is shared by the machine and the calls that it knows. Nodes are named by number. */

#define NODE_NONE 0 /* It is also what a failed step gives. */

typedef struct {
    Cursor input;
    Buffer nodes, pool;
    GPtrArray *containers;     /* of Buffer; until the end, a container's `at` counts these */
    Buffer stack, marks, memo; /* These, and each container, hold uint32_t. */
    GHashTable *arguments;     /* for a PICKLE_OBJECT that was called: the node of its arguments */
    uint64_t bytes_used;
    const char *fault;
} Machine;

static inline uint32_t *numbers_of(const Buffer *buffer) {
    return (uint32_t *)buffer->data;
}

static inline uint32_t count_of(const Buffer *buffer) {
    return (uint32_t)(buffer->length / sizeof(uint32_t));
}

static inline PickleNode *machine_node(const Machine *machine, uint32_t number) {
    return (PickleNode *)machine->nodes.data + number;
}

uint32_t machine_add(Machine *machine, PickleKind kind, const void *bytes, size_t length);
uint32_t machine_add_text(Machine *machine, PickleKind kind, const char *text);
uint32_t machine_add_container(Machine *machine, PickleKind kind, const uint32_t *items,
                               size_t count);
/* NODE_NONE if there is no such item. */
uint32_t machine_item(const Machine *machine, uint32_t container, size_t position);
size_t machine_item_count(const Machine *machine, uint32_t container);
/* A copy of a node's bytes, which the caller frees. It is empty for a container. */
char *machine_text(const Machine *machine, uint32_t node);
/* False unless the node is an integer that fits. */
bool machine_integer(const Machine *machine, uint32_t node, int64_t *number);
/* A little-endian integer of any length. */
uint32_t machine_add_integer(Machine *machine, const uint8_t *bytes, size_t length, bool is_signed);

/* What calling `callable` would give. */
uint32_t machine_call(Machine *machine, uint32_t callable, uint32_t arguments);
/* What setting the state of `object` would do to it. */
void machine_build(Machine *machine, uint32_t object, uint32_t state);
/* NODE_NONE unless the call makes a time zone, or a part of one. */
uint32_t machine_call_zone(Machine *machine, const char *class, uint32_t arguments);
/* The seconds by which a zone is always ahead of UTC. False if that is not known. */
bool machine_fixed_offset(const Machine *machine, uint32_t zone, int64_t *seconds);
/* The same for pytz, which gives each time a zone that has the offset then in force. */
bool machine_pytz_offset(const Machine *machine, uint32_t zone, int64_t *seconds);
/* dateutil's fixed offset is told only by its state. */
void machine_build_tzoffset(Machine *machine, uint32_t object, uint32_t state);

uint32_t machine_call_date(Machine *machine, uint32_t arguments);
uint32_t machine_call_time(Machine *machine, uint32_t arguments);
uint32_t machine_call_datetime(Machine *machine, uint32_t arguments);
uint32_t machine_call_timestamp(Machine *machine, uint32_t arguments);
