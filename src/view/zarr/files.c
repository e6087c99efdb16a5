/* The files of a store. A reader takes a chunk that it cannot open for fill values, so none of them
 * rests on a source that could refuse it at `open`. The read checks the versions that it meets. */
#include "h5mount/compose.h"
#include "store.h"

/* A few bytes of the store's text, or a cause. */
typedef struct {
    Content content;
    Store *store;
    const uint8_t *bytes;
    char *cause;
} Excerpt;

static void excerpt_clear(void *self) {
    content_clear(self);
    shared_unref(((Excerpt *)self)->store);
    g_free(((Excerpt *)self)->cause);
}

static bool copy(Job *job G_GNUC_UNUSED, const Content *content, uint64_t offset, size_t length,
                 uint8_t *out, HeldPiece *held G_GNUC_UNUSED, Error *error) {
    const Excerpt *excerpt = (const Excerpt *)content;
    if (excerpt->cause)
        return fail(error, EIO, "%s", excerpt->cause);
    if (out)
        memcpy(out, excerpt->bytes + offset, length);
    return true;
}

static const ContentOps excerpt_ops = {.copy = copy};

Content *content_that_fails(const char *cause) {
    Excerpt *excerpt = content_new(sizeof *excerpt, excerpt_clear, &excerpt_ops);
    excerpt->cause = g_strdup(cause);
    excerpt->content.size = UNREADABLE_SIZE;
    excerpt->content.id = excerpt->content.data = key_with_text((Key){0}, cause);
    return &excerpt->content;
}

static bool find_metadata(const Store *store, const Part *part, const char *name, Range *range) {
    if (strcmp(name, ".zattrs") == 0)
        *range = part->attributes_text;
    else if (strcmp(name, part->meant ? ".zarray" : ".zgroup") == 0)
        *range = part->own_text;
    else if (strcmp(name, ".zmetadata") == 0 && !*part->path)
        *range = (Range){0, store->text.length};
    else
        return false;
    return true;
}

/* `box` gets the values that it has, which are none if it lies past the end. */
static bool find_chunk(const Part *part, const char *name, Slab *box) {
    g_auto(GStrv) numbers = g_strsplit(name, ".", -1);
    box->rank = part->chunk.rank;
    if (!part->meant || box->rank == 0 || g_strv_length(numbers) != box->rank)
        return part->meant && box->rank == 0 && strcmp(name, "0") == 0;
    for (unsigned axis = 0; axis < box->rank; axis++) {
        uint64_t number = 0;
        uint64_t length = part->meant->shape.dims[axis];
        if (!g_ascii_string_to_unsigned(numbers[axis], 10, 0, UINT64_MAX, &number, NULL))
            return false;
        uint64_t start = MIN(saturating_multiply(number, part->chunk.dims[axis]), length);
        box->axes[axis] = (Span){start, 1, MIN(part->chunk.dims[axis], length - start)};
    }
    return true;
}

StoreHas store_look(const Store *store, const char *directory, const char *name) {
    const Part *part = g_hash_table_lookup(store->by_path, directory);
    g_autofree char *path = path_in_store(directory, name);
    Slab box;
    if (g_hash_table_contains(store->by_path, path))
        return STORE_HAS_DIRECTORY;
    if (g_hash_table_contains(store->omitted_paths, path) || !part)
        return STORE_HAS_OMISSION;
    if (find_metadata(store, part, name, &(Range){0}))
        return STORE_HAS_METADATA;
    if (!find_chunk(part, name, &box))
        return STORE_HAS_NOTHING;
    return slab_elements(&box) == 0 ||
                   (part->open_axis != NO_AXIS &&
                    box.axes[part->open_axis].count < part->chunk.dims[part->open_axis])
               ? STORE_HAS_OPEN_CHUNK
               : STORE_HAS_CHUNK;
}

static char *chunk_name(const Part *part, uint64_t index) {
    g_autoptr(GString) name = g_string_new(part->chunk.rank > 0 ? "" : "0");
    for (unsigned axis = part->chunk.rank; axis-- > 0;) {
        uint64_t count = divide_up(part->meant->shape.dims[axis], part->chunk.dims[axis]);
        if (count == 0)
            return NULL;
        g_autofree char *number =
            g_strdup_printf("%s%" G_GUINT64_FORMAT, axis > 0 ? "." : "", index % count);
        g_string_prepend(name, number);
        index /= count;
    }
    return index == 0 ? g_strdup(name->str) : NULL;
}

char *store_name_at(const Store *store, const char *directory, uint64_t index) {
    const Part *part = g_hash_table_lookup(store->by_path, directory);
    if (!part)
        return NULL;
    const char *metadata[] = {part->meant ? ".zarray" : ".zgroup", ".zattrs", ".zmetadata"};
    uint64_t count = *directory ? 2 : 3;
    if (index < count)
        return g_strdup(metadata[index]);
    index -= count;
    if (part->meant)
        return chunk_name(part, index);
    return index < part->parts->len ? g_strdup(((Part *)part->parts->pdata[index])->name) : NULL;
}

static Content *chunk_content(const Part *part, const Slab *box) {
    if (slab_elements(box) == 0)
        return content_that_fails("this chunk lies past the end of its array");
    bool keep[MAX_RANK];
    memset(keep, true, sizeof keep);
    g_autoptr(Array) values = array_slice(part->encoded.values, box, keep);
    g_autoptr(Array) padded = array_pad(values, &part->chunk);
    return packed_new(padded, &(Buffer){0});
}

static Content *content_within(const Store *store, const char *directory, const char *name) {
    const Part *part = g_hash_table_lookup(store->by_path, directory);
    Range range;
    Slab box;
    if (part && find_chunk(part, name, &box))
        return chunk_content(part, &box);
    if (!part || !find_metadata(store, part, name, &range))
        return content_that_fails(g_hash_table_lookup(store->omitted_paths, directory)
                                      ?: "the store no longer has this array");
    Excerpt *excerpt = content_new(sizeof *excerpt, excerpt_clear, &excerpt_ops);
    excerpt->store = shared_ref(store);
    excerpt->bytes = store->text.data + range.first;
    excerpt->content.size = range.count;
    return &excerpt->content;
}

Content *store_content(const Store *store, const char *directory, const char *name) {
    Content *content = content_within(store, directory, name);
    content->data = key_with_text(store->version, directory);
    content->id = key_with_text(content->data, name);
    content->mtime = store->sources->mtime;
    return content;
}
