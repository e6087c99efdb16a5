#include "h5mount/object.h"
#include "surveyed.h"

#include <errno.h>
#include <string.h>

#define LARGE_LISTING_BYTES (3 * MIB)
#define UNCOUNTED_BYTES (4 * MIB) /* A reader may take these for a listing without a wait. */
#define REMEMBERED_GROUPS 64
#define LINKS_FOR_ONE_SEARCH 32 /* So many are listed in the time of a request for one. */
#define BYTES_BESIDE_CACHE (32 * MIB)

static Cache listings = CACHE_INIT("listings");

static void listing_clear(void *self) {
    Listing *listing = self;
    shared_unref(listing->file);
    buffer_clear(&listing->strings);
    g_free(listing->links);
    g_free(listing->by_name);
    room_clear(&listing->room);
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

/* Asks again with more room until the links fit. The reply is left at the first of them. */
static bool ask_for_links(Job *job, const ListingLoad *load, Room *room, Reply *reply,
                          bool *is_whole, Error *error) {
    uint64_t most = budget_total() + BYTES_BESIDE_CACHE;
    Request request = {.kind = REQUEST_LINKS,
                       .address_count = 1,
                       .addresses = &load->group->description.address,
                       .name = load->name,
                       .heap_limit = UNCOUNTED_BYTES};
    while (surveyed_ask(job, load->group->file, &request, reply, error)) {
        uint64_t kind = wire_number_upto(&reply->body, LINKS_TOO_LARGE);
        *is_whole = kind == LINKS_ALL || !load->name;
        if (kind != LINKS_TOO_LARGE)
            return true;
        if (request.heap_limit == most)
            return fail(error, EIO,
                        "the group's links are past the limit of %" G_GUINT64_FORMAT
                        " MiB; raise cache_size, or open its members by name",
                        (uint64_t)(most / MIB));
        uint64_t needed = wire_number(&reply->body);
        request.heap_limit = MIN(MAX(needed, request.heap_limit / 2 * 3), most);
        room_clear(room);
        if (!room_take(job, room, request.heap_limit, error))
            return false;
    }
    return false;
}

static void *load_listing(Job *job, void *context, Error *error) {
    const ListingLoad *load = context;
    const Object *group = load->group;
    g_auto(Room) room = {0};
    g_auto(Reply) reply = {0};
    bool is_whole = false;
    if (!ask_for_links(job, load, &room, &reply, &is_whole, error))
        return NULL;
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
    sort(listing);
    uint64_t bytes = listing->strings.length + links.length +
                     (listing->by_name ? listing->count * sizeof(size_t) : 0);
    if (bytes > LARGE_LISTING_BYTES)
        room_set(&listing->room, bytes);
    else
        listing->shared.bytes += listing->strings.capacity + links.capacity;
    listing->shared.bytes += sizeof(SourceFile);
    if (reply.body.failed || !names_are_sound(listing))
        return fail_null(error, EIO, "the group is damaged: it holds an impossible name");
    return g_steal_pointer(&listing);
}

/* A few huge groups must not push each other out, nor be pushed out by small ones. */
static Cache large_listings = CACHE_INIT_AS("large listings", CACHE_COSTLY);

/* A large group that was listed, and may have left the cache since. Once the searches in it have
 * cost what listing it does, it is listed again. */
typedef struct {
    Key key;
    size_t searches_left;
} Listed;

static pthread_mutex_t listed_lock = PTHREAD_MUTEX_INITIALIZER; /* guards `listed` */
static Listed listed[REMEMBERED_GROUPS];

static void note_listed(Key key, size_t count) {
    LOCKED(&listed_lock);
    listed[key.low % REMEMBERED_GROUPS] = (Listed){key, count / LINKS_FOR_ONE_SEARCH};
}

static bool is_due_again(Key key) {
    LOCKED(&listed_lock);
    Listed *group = &listed[key.low % REMEMBERED_GROUPS];
    return key_equal(group->key, key) && group->searches_left > 0 && --group->searches_left == 0;
}

static bool check_group(const Object *group, Error *error) {
    return object_check(group, error) && (group->description.kind == OBJECT_GROUP ||
                                          fail(error, ENOENT, "a dataset is not a group"));
}

Listing *listing_get(Job *job, const Object *group, Error *error) {
    if (!check_group(group, error))
        return NULL;
    Key key = group->key;
    Listing *listing = cache_peek(&large_listings, key);
    if (listing)
        return listing;
    Question question = {REQUEST_LINKS, group->description.address, "", false};
    listing = surveyed_get(job, group->file, question, &listings, key, load_listing,
                           &(ListingLoad){group, NULL}, error);
    if (listing && listing->count > FEW_LINKS)
        note_listed(key, listing->count);
    if (listing && listing->room.bytes > 0) {
        cache_put(&large_listings, key, listing);
        cache_drop(&listings, key);
    }
    return listing;
}

Listing *listing_for_name(Job *job, const Object *group, const char *name, Error *error) {
    if (!check_group(group, error))
        return NULL;
    Key key = group->key;
    Listing *listing = cache_peek(&listings, key);
    if (listing || (listing = cache_peek(&large_listings, key)))
        return listing;
    /* libhdf5 cannot be asked for a link called `.`, though a file may hold one. */
    if (!*name || strcmp(name, ".") == 0 || is_due_again(key))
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
