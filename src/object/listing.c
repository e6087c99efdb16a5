#include "h5mount/object.h"
#include "surveyed.h"

#include <errno.h>
#include <string.h>

#define LARGE_LISTING_BYTES (3 * MIB)

static Cache listings = CACHE_INIT("listings");

static void listing_clear(void *self) {
    Listing *listing = self;
    shared_unref(listing->file);
    buffer_clear(&listing->strings);
    g_free(listing->links);
    g_free(listing->by_name);
}

static int compare_links(const void *a, const void *b) {
    const Link *left = a;
    const Link *right = b;
    if (left->order != right->order)
        return left->order < right->order ? -1 : 1;
    return strcmp(left->name, right->name);
}

static int compare_positions(const void *a, const void *b, void *links) {
    const Link *all = links;
    return strcmp(all[*(const size_t *)a].name, all[*(const size_t *)b].name);
}

static void sort(Listing *listing) {
    if (listing->count < 2)
        return;
    qsort(listing->links, listing->count, sizeof(Link), compare_links);
    if (listing->links[0].order == listing->links[listing->count - 1].order)
        return;
    listing->by_name = g_new(size_t, listing->count);
    for (size_t i = 0; i < listing->count; i++)
        listing->by_name[i] = i;
    qsort_r(listing->by_name, listing->count, sizeof(size_t), compare_positions, listing->links);
}

static bool names_are_sound(const Listing *listing) {
    const char *previous = "";
    for (size_t rank = 0; rank < listing->count; rank++) {
        const char *name = listing_by_name(listing, rank)->name;
        if (strcmp(name, previous) == 0 || strchr(name, '/'))
            return false;
        previous = name;
    }
    return true;
}

typedef struct {
    const Object *group;
    const char *name; /* NULL for all links */
} ListingLoad;

static void *load_listing(Job *job, void *context, Error *error) {
    const ListingLoad *load = context;
    const Object *group = load->group;
    Request request = {.kind = REQUEST_LINKS,
                       .address_count = 1,
                       .addresses = &group->description.address,
                       .name = load->name};
    g_auto(Reply) reply = {0};
    if (!surveyed_ask(job, group->file, &request, &reply, error))
        return NULL;
    bool is_whole = wire_number(&reply.body) || !load->name;
    Buffer links = {0};
    Link link;
    while (reply.body.left > 0 && link_decode(&reply.body, &link))
        buffer_put(&links, &link, sizeof link);

    g_autoptr(Listing) listing = shared_new(sizeof *listing, listing_clear);
    listing->file = shared_ref(group->file);
    listing->address = group->description.address;
    listing->is_whole = is_whole;
    listing->strings = reply.message;
    reply.message = (Buffer){0};
    listing->links = (Link *)links.data;
    listing->count = links.length / sizeof link;
    listing->shared.bytes += sizeof(SourceFile) + listing->strings.capacity + links.capacity;
    sort(listing);
    if (reply.body.failed || !names_are_sound(listing))
        return fail_null(error, EIO, "the group is damaged: it holds an impossible name");
    return g_steal_pointer(&listing);
}

/* A few huge groups must not push each other out, nor be pushed out by small ones. */
static Cache large_listings = CACHE_INIT_AS("large listings", CACHE_COSTLY);

static bool check_group(const Object *group, Error *error) {
    return object_check(group, error) && (group->description.kind == OBJECT_GROUP ||
                                          fail(error, ENOENT, "a dataset is not a group"));
}

Listing *listing_get(Job *job, const Object *group, Error *error) {
    if (!check_group(group, error))
        return NULL;
    Key key = object_key(group->file, group->description.address);
    Listing *listing = cache_peek(&large_listings, key);
    if (listing)
        return listing;
    Request request = {.kind = REQUEST_LINKS, .addresses = &group->description.address};
    listing = surveyed_get(job, group->file, &request, &listings, key, load_listing,
                           &(ListingLoad){group, NULL}, error);
    if (listing && listing->shared.bytes > LARGE_LISTING_BYTES) {
        cache_put(&large_listings, key, listing);
        cache_drop(&listings, key);
    }
    return listing;
}

Listing *listing_for_name(Job *job, const Object *group, const char *name, Error *error) {
    if (!check_group(group, error))
        return NULL;
    Key key = object_key(group->file, group->description.address);
    Listing *listing = cache_peek(&listings, key);
    if (listing || (listing = cache_peek(&large_listings, key)))
        return listing;
    /* libhdf5 cannot be asked for a link called `.`, though a file may hold one. */
    if (!*name || strcmp(name, ".") == 0)
        return listing_get(job, group, error);
    Key name_key = key_with_text(key, name);
    listing = cache_get(job, &listings, name_key, load_listing, &(ListingLoad){group, name}, error);
    if (listing && listing->is_whole) {
        cache_put(&listings, key, listing);
        cache_drop(&listings, name_key);
    }
    return listing;
}

const Link *listing_by_name(const Listing *listing, size_t rank) {
    if (rank >= listing->count)
        return NULL;
    return &listing->links[listing->by_name ? listing->by_name[rank] : rank];
}

size_t listing_rank(const Listing *listing, const char *name) {
    size_t low = 0;
    size_t high = listing->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(listing_by_name(listing, middle)->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Link *listing_find(const Listing *listing, const char *name) {
    const Link *link = listing_by_name(listing, listing_rank(listing, name));
    return link && strcmp(link->name, name) == 0 ? link : NULL;
}
