/* Makes the nodes of a pickle, within its limits. */
#include "h5mount/limits.h"
#include "unpickle.h"

#include <string.h>

#define CONTAINER_BYTES 64 /* about what one takes before it has items */
#define MOST_INTEGER_BYTES 256

static bool has_room(Machine *machine, size_t count, size_t bytes) {
    machine->bytes_used += bytes + sizeof(PickleNode);
    if (count > PICKLE_MOST_COUNT || machine->bytes_used > MAX_PICKLE_BYTES)
        machine->fault = "it is past the limit of 1 GiB";
    return !machine->fault;
}

static uint32_t append_node(Machine *machine, PickleNode node) {
    memcpy(buffer_reserve(&machine->nodes, sizeof node), &node, sizeof node);
    machine->nodes.length += sizeof node;
    return (uint32_t)(machine->nodes.length / sizeof node - 1);
}

uint32_t machine_add(Machine *machine, PickleKind kind, const void *bytes, size_t length) {
    if (!has_room(machine, length, length))
        return NODE_NONE;
    PickleNode node = {kind, (uint32_t)length, (uint32_t)machine->pool.length};
    buffer_put(&machine->pool, bytes, length);
    return append_node(machine, node);
}

uint32_t machine_add_text(Machine *machine, PickleKind kind, const char *text) {
    return machine_add(machine, kind, text, strlen(text));
}

uint32_t machine_add_container(Machine *machine, PickleKind kind, const uint32_t *items,
                               size_t count) {
    if (!has_room(machine, count, CONTAINER_BYTES + count * sizeof *items))
        return NODE_NONE;
    Buffer *container = g_new0(Buffer, 1);
    buffer_put(container, items, count * sizeof *items);
    g_ptr_array_add(machine->containers, container);
    return append_node(machine, (PickleNode){kind, 0, machine->containers->len - 1});
}

size_t machine_item_count(const Machine *machine, uint32_t container) {
    const PickleNode *node = machine_node(machine, container);
    return node->kind >= PICKLE_LIST ? count_of(machine->containers->pdata[node->at]) : 0;
}

uint32_t machine_item(const Machine *machine, uint32_t container, size_t position) {
    if (position >= machine_item_count(machine, container))
        return NODE_NONE;
    return numbers_of(machine->containers->pdata[machine_node(machine, container)->at])[position];
}

char *machine_text(const Machine *machine, uint32_t node) {
    const PickleNode *own = machine_node(machine, node);
    return own->kind >= PICKLE_LIST || own->count == 0
               ? g_strdup("")
               : g_strndup((const char *)machine->pool.data + own->at, MIN(own->count, KIB));
}

bool machine_integer(const Machine *machine, uint32_t node, int64_t *number) {
    g_autofree char *text = machine_text(machine, node);
    return machine_node(machine, node)->kind == PICKLE_INTEGER &&
           g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, number, NULL);
}

/* Each long division by ten gives one more digit, from the right. */
uint32_t machine_add_integer(Machine *machine, const uint8_t *bytes, size_t length,
                             bool is_signed) {
    if (length > MOST_INTEGER_BYTES)
        return machine_add_text(machine, PICKLE_OBJECT, "int (past the limit of 256 bytes)");
    uint8_t magnitude[MOST_INTEGER_BYTES];
    bool is_negative = is_signed && length > 0 && bytes[length - 1] > INT8_MAX;
    unsigned carry = is_negative;
    for (size_t i = 0; i < length; i++, carry >>= 8) {
        carry += is_negative ? (uint8_t)~bytes[i] : bytes[i];
        magnitude[i] = (uint8_t)carry;
    }
    char digits[3 * MOST_INTEGER_BYTES];
    size_t start = sizeof digits;
    do {
        unsigned rest = 0;
        for (size_t i = length; i-- > 0; rest %= 10) {
            rest = rest << 8 | magnitude[i];
            magnitude[i] = (uint8_t)(rest / 10);
        }
        digits[--start] = (char)('0' + rest);
        while (length > 0 && magnitude[length - 1] == 0)
            length--;
    } while (length > 0);
    if (is_negative)
        digits[--start] = '-';
    return machine_add(machine, PICKLE_INTEGER, digits + start, sizeof digits - start);
}
