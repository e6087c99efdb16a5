#include "h5mount/key.h"

#include <string.h>
#include <sys/random.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t process_seed;

__attribute__((constructor)) static void choose_seed(void) {
    if (getrandom(&process_seed, sizeof process_seed, GRND_NONBLOCK) < 0)
        process_seed = (uint64_t)g_get_real_time();
}

static Key hash(const void *bytes, size_t length) {
    XXH128_hash_t digest = XXH3_128bits_withSeed(bytes, length, process_seed);
    return (Key){digest.low64, digest.high64};
}

Key key_with_key(Key key, Key other) {
    return hash((uint64_t[]){key.low, key.high, other.low, other.high}, 2 * sizeof key);
}

Key key_with_bytes(Key key, const void *bytes, size_t length) {
    return key_with_key(key, hash(bytes, length));
}

Key key_with_number(Key key, uint64_t number) {
    return key_with_key(key, (Key){number, 0});
}

Key key_with_text(Key key, const char *text) {
    return key_with_bytes(key, text, strlen(text));
}

static guint table_hash(const void *key) {
    return (guint)((const Key *)key)->low;
}

static gboolean table_equal(const void *a, const void *b) {
    return key_equal(*(const Key *)a, *(const Key *)b);
}

GHashTable *key_table_new(void) {
    return g_hash_table_new(table_hash, table_equal);
}

uint64_t stable_hash(uint64_t seed, const char *text) {
    return XXH64(text, strlen(text), seed);
}

Key lasting_key(const void *bytes, size_t length) {
    XXH128_hash_t digest = XXH3_128bits(bytes, length);
    return (Key){digest.low64, digest.high64};
}
