#include "h5mount/sort.h"

#include <glib.h>

#define DIGITS "0123456789"

static int rank_of(char letter) {
    return letter == '/' ? 1 : letter ? (unsigned char)letter + 1 : 0;
}

int compare_naturally(const char *a, const char *b) {
    const char *left = a;
    const char *right = b;
    while (*left || *right) {
        int order = rank_of(*left) - rank_of(*right);
        size_t length = 1;
        if (g_ascii_isdigit(*left) && g_ascii_isdigit(*right)) {
            left += strspn(left, "0");
            right += strspn(right, "0");
            length = strspn(left, DIGITS);
            size_t other = strspn(right, DIGITS);
            order =
                length != other ? (length > other) - (length < other) : memcmp(left, right, length);
        }
        if (order != 0)
            return order;
        left += length;
        right += length;
    }
    return strcmp(a, b);
}
