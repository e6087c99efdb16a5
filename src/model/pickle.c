#include "h5mount/pickle.h"

#include <string.h>

bool pickle_decode(Cursor *cursor, Pickle *pickle) {
    size_t length = cursor->left - MIN(cursor->left, 2 * sizeof(uint64_t));
    pickle->pool = cursor->at;
    cursor->at += length;
    cursor->left -= length;
    size_t pool_length = wire_number_upto(cursor, length);
    uint64_t root = wire_number(cursor);
    size_t count = (length - pool_length) / sizeof(PickleNode);
    pickle->nodes = pickle->pool + pool_length;
    if (cursor->failed || root >= count || count > UINT32_MAX)
        return false;
    uint64_t item_bytes = 0;
    for (uint32_t number = 0; number < count; number++) {
        PickleNode node = pickle_node(pickle, number);
        uint64_t items = node.kind >= PICKLE_LIST ? node.count : 0;
        item_bytes += items * sizeof number;
        if (node.kind >= PICKLE_KIND_COUNT || item_bytes > pool_length ||
            node.at + (items ? items * sizeof number : node.count) > pool_length ||
            (node.kind == PICKLE_FLOAT && node.count != sizeof(float) &&
             node.count != sizeof(double)))
            return false;
        for (uint64_t i = 0; i < items; i++)
            if (pickle_item_number(pickle, node, i) >= count)
                return false;
    }
    pickle->root = pickle_node(pickle, (uint32_t)root);
    return true;
}

PickleNode pickle_find(const Pickle *pickle, PickleNode dict, const char *key) {
    for (uint64_t i = 0; dict.kind == PICKLE_DICT && i < dict.count; i += 2) {
        PickleNode own = pickle_item(pickle, dict, i);
        if (own.kind == PICKLE_TEXT && own.count == strlen(key) &&
            memcmp(pickle->pool + own.at, key, own.count) == 0)
            return pickle_item(pickle, dict, i + 1);
    }
    return (PickleNode){0};
}

PickleNode pickle_elements(const Pickle *pickle, PickleNode node) {
    return node.kind == PICKLE_ARRAY ? pickle_item(pickle, node, 1) : node;
}

uint64_t pickle_count(const Pickle *pickle, PickleNode node) {
    g_autofree char *text = node.kind == PICKLE_INTEGER
                                ? g_strndup((const char *)pickle->pool + node.at, node.count)
                                : NULL;
    uint64_t number = UINT64_MAX;
    return text && g_ascii_string_to_unsigned(text, 10, 0, INT64_MAX, &number, NULL) ? number
                                                                                     : UINT64_MAX;
}
