/* A Python pickle as plain data: a list of nodes, and a pool of bytes that they point into. A node
 * may be an item of several containers, or even of itself, so whoever walks them limits the depth.
 *
 *      ['a', None, 'a']      node 0  LIST  count 3, at 1        pool  "a", then the uint32 1, 2, 1
 *                            node 1  TEXT  count 1, at 0
 *                            node 2  NONE
 */
#pragma once

#include "h5mount/buffer.h"

#define PICKLE_MOST_COUNT ((1U << 28) - 1)
/* The name of an object that is a time zone is this, and then the zone. */
#define PICKLE_ZONE_PREFIX "datetime.tzinfo of "
/* That of pandas' weekly offset ends with this, and then the number of its weekday. */
#define PICKLE_WEEK_NAME "Week to day "
#define PICKLE_ORDINAL_OF_1970 719163 /* Python counts days from 0001-01-01, which is day 1. */

typedef enum {
    PICKLE_NONE,
    PICKLE_TRUE,
    PICKLE_FALSE,
    /* These have `count` bytes. */
    PICKLE_TEXT,    /* a string in UTF-8, or bytes; also a date, a time or a decimal */
    PICKLE_INTEGER, /* in decimal */
    PICKLE_FLOAT,   /* a float or a double, in host byte order */
    PICKLE_OBJECT,  /* the name of a class or function; nothing more is known of it */
    /* These have `count` items. */
    PICKLE_LIST,  /* also a tuple or a set */
    PICKLE_DICT,  /* keys and values in turn */
    PICKLE_ARRAY, /* a list of its lengths, and a list of its elements in C order */
    PICKLE_KIND_COUNT,
} PickleKind;

typedef struct {
    uint32_t kind : 4, count : 28;
    uint32_t at;
} PickleNode;

/* It borrows its memory. On the wire it is the rest of a message: the pool, the nodes, the pool's
 * length and the root's number. The pool comes first so that the parser need not copy it. */
typedef struct {
    const uint8_t *nodes, *pool;
    PickleNode root;
} Pickle;

/* Checks that every node and item lies within the message. */
bool pickle_decode(Cursor *cursor, Pickle *pickle);

static inline PickleNode pickle_node(const Pickle *pickle, uint32_t number) {
    PickleNode node;
    memcpy(&node, pickle->nodes + (size_t)number * sizeof node, sizeof node);
    return node;
}

static inline uint32_t pickle_item_number(const Pickle *pickle, PickleNode container,
                                          uint64_t position) {
    uint32_t number = 0;
    memcpy(&number, pickle->pool + container.at + position * sizeof number, sizeof number);
    return number;
}

/* A node of kind PICKLE_NONE if there is no such item. */
static inline PickleNode pickle_item(const Pickle *pickle, PickleNode container,
                                     uint64_t position) {
    if (container.kind < PICKLE_LIST || position >= container.count)
        return (PickleNode){0};
    return pickle_node(pickle, pickle_item_number(pickle, container, position));
}

/* The value for a key that is a string, or PICKLE_NONE. */
PickleNode pickle_find(const Pickle *pickle, PickleNode dict, const char *key);
/* The elements of an array as a list. Any other node is given back as it is. */
PickleNode pickle_elements(const Pickle *pickle, PickleNode node);
/* A whole number that is not negative, or else UINT64_MAX. */
uint64_t pickle_count(const Pickle *pickle, PickleNode node);
