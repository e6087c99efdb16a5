#include "extents.h"

#include "addresses.h"
#include "h5mount/settings.h"

#include <errno.h>
#include <string.h>

#define WORTHLESS_GAP (4 * KIB) /* cheaper to read than to skip with another system call */
#define SIEVE_BYTES (256 * KIB)
#define LEAST_CHUNK_BYTES (4 * KIB)
#define LEAST_CHUNKED_BYTES MIB /* Less takes a reader one request anyway. */

/* The dataset's bytes from `start` to `end`. */
typedef struct {
    uint64_t start, end;
    SourceFile *file; /* NULL where they are missing */
    uint64_t offset;
} Extent;

struct Extents {
    Shared shared;
    Object *dataset;
    GArray *present, *missing;
    Route *chunks; /* through all of them, or NULL */
};
DEFINE_SHARED(Extents)

static void extents_clear(void *self) {
    Extents *extents = self;
    for (unsigned i = 0; i < extents->present->len; i++)
        shared_unref(g_array_index(extents->present, Extent, i).file);
    g_array_unref(extents->present);
    g_array_unref(extents->missing);
    g_free(extents->chunks);
    shared_unref(extents->dataset);
}

/* Cuts the extent down to what the file holds. False, with the cause, if that is not all of it. */
static bool find_part(Job *job, const Object *dataset, const ExternalPart *part, Extent *extent,
                      Error *error) {
    uint64_t wanted = extent->end - extent->start;
    extent->end = extent->start;
    extent->file = source_find(job, dataset->file, part->file, NAMED_AS_STORAGE, error);
    g_auto(Descriptor) fd = extent->file ? source_open(extent->file, error) : -1;
    if (fd < 0)
        return false;
    uint64_t size = (uint64_t)extent->file->status.st_size;
    extent->end += MIN(wanted, size - MIN(size, part->offset));
    return extent->end - extent->start == wanted || fail(error, EIO, "it is too short");
}

static bool add_externals(Job *job, Extents *extents, uint64_t bytes, bool missing_is_fill,
                          SourceSet *sources, Error *error) {
    const Description *description = &extents->dataset->description;
    size_t size = description->type->size;
    uint64_t start = 0;
    for (size_t i = 0; i < description->external_count && start < bytes; i++) {
        const ExternalPart *part = &description->externals[i];
        uint64_t end = start + MIN(part->size, bytes - start);
        Extent extent = {start, end, NULL, part->offset};
        bool whole = start == end || find_part(job, extents->dataset, part, &extent, error);
        if (extent.file) {
            source_set_add(sources, extent.file);
            g_array_append_val(extents->present, extent);
        }
        if (!whole && (!missing_is_fill || is_transient(error)))
            return fail_within(error, "external data file %s", part->file);
        /* An element that is partly missing is wholly missing. */
        Extent gap = {.start = extent.end / size * size, .end = divide_up(end, size) * size};
        if (!whole)
            g_array_append_val(extents->missing, gap);
        sources->has_gaps |= !whole;
        start = end;
    }
    return start == bytes || fail(error, EIO, "its external storage is smaller than its shape");
}

bool extents_suit_chunks(const Object *dataset) {
    const Description *description = &dataset->description;
    const Shape *shape = &description->shape;
    if (description->layout != LAYOUT_CHUNKED || description->filter_count > 0 ||
        description->type->variable || description->external_count > 0 ||
        dataset->file->is_growing || dataset->file->part_span > 0 || shape->rank == 0)
        return false;
    uint64_t row_bytes = description->type->size;
    for (unsigned axis = 1; axis < shape->rank; axis++) {
        if (description->chunk[axis] != shape->dims[axis])
            return false;
        row_bytes = saturating_multiply(row_bytes, shape->dims[axis]);
    }
    uint64_t chunk_bytes = saturating_multiply(row_bytes, description->chunk[0]);
    uint64_t bytes = saturating_multiply(row_bytes, shape->dims[0]);
    return chunk_bytes >= LEAST_CHUNK_BYTES && bytes > LEAST_CHUNKED_BYTES &&
           MAX(chunk_bytes, bytes) <= INT64_MAX;
}

Extents *extents_new(Job *job, const Object *dataset, bool missing_is_fill, SourceSet *sources,
                     Error *error) {
    const Description *description = &dataset->description;
    uint64_t bytes = shape_elements(&description->shape) * description->type->size;
    if (description->record_stride > 0)
        bytes = description->shape.dims[0] * description->record_stride;
    g_autoptr(Extents) extents = shared_new(sizeof *extents, extents_clear);
    extents->dataset = shared_ref(dataset);
    extents->present = g_array_new(false, false, sizeof(Extent));
    extents->missing = g_array_new(false, false, sizeof(Extent));
    if (description->layout == LAYOUT_CHUNKED) {
        Slab whole;
        slab_whole(&whole, &description->shape);
        route_init(extents->chunks = g_new(Route, 1), dataset, &whole, NULL);
    } else if (description->external_count == 0) {
        Extent all = {0, bytes, shared_ref(dataset->file), description->data_offset};
        g_array_append_val(extents->present, all);
    } else if (!add_externals(job, extents, bytes, missing_is_fill, sources, error)) {
        return NULL;
    }
    return g_steal_pointer(&extents);
}

const SourceFile *extents_find(const Extents *extents, uint64_t *offset, uint64_t *length) {
    for (unsigned i = 0; i < extents->present->len; i++) {
        Extent extent = g_array_index(extents->present, Extent, i);
        if (*offset >= extent.start && *offset < extent.end) {
            *length = MIN(*length, extent.end - *offset);
            *offset += extent.offset - extent.start;
            return extent.file;
        }
    }
    return NULL;
}

typedef struct {
    Job *job;
    const Extents *extents;
    AddressBatch *batch;
    const SourceFile *file; /* the one that is open */
    int fd;
    unsigned next; /* reads only go forward */
    uint8_t *sieve;
    Error *error;

    /* By axis, in bytes: for the slab's box from that axis on. */
    unsigned rank;
    uint64_t counts[MAX_RANK];
    size_t strides[MAX_RANK], packed_strides[MAX_RANK];
    uint64_t spans[MAX_RANK + 1], useful[MAX_RANK + 1];
    bool is_dense[MAX_RANK + 1];
} ExtentRead;

static bool finish_file(ExtentRead *read) {
    bool unchanged = read->fd < 0 || source_verify(read->file, read->fd, read->error);
    descriptor_clear(&read->fd);
    return unchanged;
}

static void fill_gaps(const Extents *extents, uint64_t start, uint64_t end, uint8_t *out) {
    const Buffer *fill = &extents->dataset->description.fill;
    for (unsigned i = 0; i < extents->missing->len; i++) {
        Extent gap = g_array_index(extents->missing, Extent, i);
        for (uint64_t at = MAX(start, gap.start); at < MIN(end, gap.end); at++)
            out[at - start] = fill->length ? fill->data[at % fill->length] : 0;
    }
}

static bool read_from(ExtentRead *read, const SourceFile *file, uint64_t offset, uint64_t length,
                      uint8_t *out) {
    if (file != read->file &&
        (!finish_file(read) || (read->fd = source_open(file, read->error)) < 0))
        return false;
    read->file = file;
    stats.bytes_read += length;
    return file_read_exactly(read->fd, offset, length, out, read->error);
}

static void fill_elements(const Description *description, uint64_t length, uint8_t *out) {
    size_t size = description->type->size;
    if (description->fill.length == 0)
        memset(out, 0, length);
    else
        strided_copy(out, &size, description->fill.data, &(size_t){0}, &(uint64_t){length / size},
                     1, size);
}

/* Chunks that follow one another in the file are read with one call. */
static bool read_chunks(ExtentRead *read, uint64_t start, uint64_t length, uint8_t *out) {
    const Route *route = read->extents->chunks;
    const SourceFile *file = route->dataset->file;
    uint64_t chunk_bytes = route_cell_bytes(route);
    uint64_t offset = 0;
    uint64_t owed = 0; /* the bytes before `out` that are still to be read, from `offset` */
    for (uint64_t end = start + length, step = 0; start < end; start += step, out += step) {
        uint64_t within = start % chunk_bytes;
        step = MIN(end - start, chunk_bytes - within);
        ChunkAddress chunk;
        if (!address_find(read->job, route, start / chunk_bytes, &read->batch, &chunk, read->error))
            return false;
        bool is_written = chunk.length > 0 || chunk.is_lost;
        if (is_written && within + step > chunk.length)
            return fail(read->error, EIO, "a chunk is damaged, or lies past the end of the file");
        if (!is_written || chunk.offset + within != offset + owed) {
            if (owed > 0 && !read_from(read, file, offset, owed, out - owed))
                return false;
            offset = chunk.offset + within;
            owed = 0;
        }
        if (is_written)
            owed += step;
        else
            fill_elements(&route->dataset->description, step, out);
    }
    return owed == 0 || read_from(read, file, offset, owed, out - owed);
}

static bool read_bytes(ExtentRead *read, uint64_t start, uint64_t length, uint8_t *out) {
    if (read->extents->chunks)
        return read_chunks(read, start, length, out);
    const GArray *present = read->extents->present;
    for (unsigned i = read->next; i < present->len; i++) {
        Extent extent = g_array_index(present, Extent, i);
        uint64_t from = MAX(start, extent.start);
        uint64_t to = MIN(start + length, extent.end);
        if (extent.start >= start + length)
            break;
        read->next = i;
        if (from < to && !read_from(read, extent.file, extent.offset + from - extent.start,
                                    to - from, out + from - start))
            return false;
    }
    fill_gaps(read->extents, start, start + length, out);
    return true;
}

static bool read_sieved(ExtentRead *read, unsigned axis, uint64_t start, uint8_t *out) {
    uint64_t counts[MAX_RANK];
    memcpy(counts, read->counts, sizeof counts);
    size_t stride = read->strides[axis];
    if (!read->sieve)
        read->sieve = g_malloc(SIEVE_BYTES);
    for (uint64_t done = 0; done < read->counts[axis]; done += counts[axis]) {
        counts[axis] = MIN(read->counts[axis] - done, SIEVE_BYTES / stride);
        if (!read_bytes(read, start + done * stride,
                        (counts[axis] - 1) * stride + read->spans[axis + 1], read->sieve))
            return false;
        strided_copy(out + done * read->packed_strides[axis], read->packed_strides + axis,
                     read->sieve, read->strides + axis, counts + axis, read->rank - axis,
                     read->spans[read->rank]);
    }
    return true;
}

static bool read_box(ExtentRead *read, unsigned axis, uint64_t start, uint8_t *out) {
    if (read->spans[axis] == read->useful[axis])
        return read_bytes(read, start, read->spans[axis], out);
    if (read->is_dense[axis] && read->counts[axis] > 1 && read->strides[axis] <= SIEVE_BYTES)
        return read_sieved(read, axis, start, out);
    for (uint64_t i = 0; i < read->counts[axis]; i++)
        if (!read_box(read, axis + 1, start + i * read->strides[axis],
                      out + i * read->packed_strides[axis]))
            return false;
    return true;
}

bool extents_read(Job *job, const Extents *extents, const Slab *slab, uint8_t *out, Error *error) {
    const Description *description = &extents->dataset->description;
    ExtentRead read = {
        .job = job, .extents = extents, .fd = -1, .error = error, .rank = slab->rank};
    uint64_t stride = description->type->size;
    uint64_t start = 0;
    read.spans[slab->rank] = read.useful[slab->rank] = stride;
    read.is_dense[slab->rank] = true;
    for (unsigned axis = slab->rank; axis-- > 0;) {
        Span span = slab->axes[axis];
        if (axis == 0 && description->record_stride > 0)
            stride = description->record_stride;
        start += span.start * stride;
        read.counts[axis] = span.count;
        read.strides[axis] = span.step * stride;
        read.packed_strides[axis] = read.useful[axis + 1];
        read.useful[axis] = span.count * read.useful[axis + 1];
        read.spans[axis] = (span.count - 1) * read.strides[axis] + read.spans[axis + 1];
        read.is_dense[axis] =
            read.is_dense[axis + 1] &&
            (span.count == 1 || read.strides[axis] - read.spans[axis + 1] <= WORTHLESS_GAP);
        stride *= description->shape.dims[axis];
    }
    bool done = read_box(&read, 0, start, out);
    g_free(read.sieve);
    shared_unref(read.batch);
    if (done && description->is_swapped)
        swap_bytes(out, slab_elements(slab), description->type->size);
    return finish_file(&read) && done;
}
