/* A 128-bit name for something cached. Seeded, so that no file can be made to collide. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t low, high;
} Key;

Key key_with_bytes(Key key, const void *bytes, size_t length);
Key key_with_number(Key key, uint64_t number);
Key key_with_text(Key key, const char *text);
Key key_with_key(Key key, Key other);

static inline bool key_equal(Key a, Key b) {
    return a.low == b.low && a.high == b.high;
}

/* Its keys are pointers to a Key, which it does not own. */
GHashTable *key_table_new(void);

/* Unlike a key, the same in every process: for names and inode numbers. */
uint64_t stable_hash(uint64_t seed, const char *text);

/* The same in every process too, for what is kept on disk. */
Key lasting_key(const void *bytes, size_t length);
