#include "chunks.h"

#include "codec/codec.h"
#include "filters.h"

#define MOST_SPAN_BYTES (4 * MIB) /* that are read for the sake of some of them */

/* The part of a slab that lies in one chunk. */
typedef struct {
    const Dataset *dataset;
    const Output *output;
    hsize_t corner[MAX_RANK];
    Slab slab;
    uint64_t counts[MAX_RANK];
    uint8_t *out;
    const size_t *out_strides;
    /* Within the decoded chunk. */
    size_t first_byte, byte_span, strides[MAX_RANK];
    bool is_edge;
    bool is_one_run; /* in the chunk and in the output alike */
} ChunkPart;

static Buffer scratch[2];

bool chunks_are_decodable(const Dataset *dataset) {
    for (size_t i = 0; i < dataset->stage_count; i++)
        if (!codec_find(dataset->stages[i].id))
            return false;
    return dataset->layout == LAYOUT_CHUNKED;
}

uint64_t chunks_count(const Dataset *dataset, const Slab *slab) {
    uint64_t count = dataset->layout == LAYOUT_CHUNKED;
    for (unsigned axis = 0; count > 0 && axis < slab->rank; axis++) {
        Span span = slab->axes[axis];
        uint64_t length = dataset->chunk[axis];
        count *= MIN(span.count, span_last(span) / length - span.start / length + 1);
    }
    return count;
}

void chunks_trim(size_t bytes) {
    if (scratch[0].capacity + scratch[1].capacity <= bytes)
        return;
    buffer_clear(&scratch[0]);
    buffer_clear(&scratch[1]);
}

static void scatter(const ChunkPart *part, const uint8_t *from, const size_t *strides) {
    strided_copy(part->out, part->out_strides, from, strides, part->counts, part->slab.rank,
                 part->output->size);
}

static bool locate(const Dataset *dataset, const hsize_t *corner, Extent *extent,
                   uint32_t *skipped_filters) {
    uint8_t unused = 0;
    *extent = (Extent){0};
    driver_capture(extent);
#if HAS_HDF5_2
    size_t room = SIZE_MAX;
    herr_t status =
        H5Dread_chunk2(dataset->id, H5P_DEFAULT, corner, skipped_filters, &unused, &room);
#else
    herr_t status = H5Dread_chunk(dataset->id, H5P_DEFAULT, corner, skipped_filters, &unused);
#endif
    driver_capture(NULL);
    return status >= 0 && extent->length > 0;
}

/* An unwritten chunk fails as damage does, and only the words tell them apart. */
static bool was_unwritten(void) {
    return library_error_mentions("chunk address isn't defined") ||
           library_error_mentions("storage is not initialized");
}

Extent chunks_locate(const Dataset *dataset, const hsize_t *corner) {
    Extent extent;
    if (locate(dataset, corner, &extent, &(uint32_t){0}))
        return extent;
    return (Extent){was_unwritten() ? 0 : NO_OFFSET, 0};
}

static const size_t repeat[MAX_RANK];

static bool read_by_library(const ChunkPart *part, Error *error) {
    const Output *output = part->output;
    size_t strides[MAX_RANK];
    uint8_t *packed = buffer_reserve(&scratch[0], slab_elements(&part->slab) * output->size);
    slab_strides(&part->slab, output->size, strides);
    strided_copy(packed, strides, output->fill, repeat, part->counts, part->slab.rank,
                 output->size);
    if (!dataset_read(part->dataset, &part->slab, output->type_id, output->transfer, packed, error))
        return false;
    scatter(part, packed, strides);
    return true;
}

/* Unless the words are known, H5Dread() decides. */
static bool read_unlocated(const ChunkPart *part, Error *error) {
    if (!was_unwritten())
        return read_by_library(part, error);
    scatter(part, part->output->fill, repeat);
    return true;
}

static bool fail_on_size(const ChunkPart *part, uint64_t length, Error *error) {
    return fail(error, EIO, "a chunk is damaged: it holds %" PRIu64 " bytes instead of %" PRIu64,
                length, part->dataset->chunk_bytes);
}

/* Some writers store a chunk at the end only up to its last element within the dataset. */
static uint64_t needed_bytes(const ChunkPart *part) {
    const Dataset *dataset = part->dataset;
    uint64_t last = 0;
    for (unsigned axis = 0; axis < part->slab.rank; axis++)
        last = last * dataset->chunk[axis] +
               MIN(dataset->chunk[axis], dataset->shape.dims[axis] - part->corner[axis]) - 1;
    return (last + 1) * dataset->element_size;
}

static bool read_unfiltered(const ChunkPart *part, Extent extent, Error *error) {
    if (extent.length < needed_bytes(part))
        return fail_on_size(part, extent.length, error);
    /* Columns of a huge chunk: libhdf5 reads them run by run. */
    if (!part->is_one_run && part->byte_span > MOST_SPAN_BYTES)
        return read_by_library(part, error);
    uint8_t *bytes = part->is_one_run ? part->out : buffer_reserve(&scratch[0], part->byte_span);
    if (!driver_read(extent.offset + part->first_byte, part->byte_span, bytes, error))
        return false;
    if (!part->is_one_run)
        scatter(part, bytes, part->strides);
    return true;
}

/* libhdf5 takes the start of a deflate stream that is longer than its chunk, and so do we. */
static bool inflate_longer(Decoding *decoding, Buffer *room) {
    enum { BEST_RATIO = 1032 };
    decoding->capacity = MIN(BEST_RATIO * (uint64_t)decoding->in_length,
                             MAX(16 * (uint64_t)decoding->capacity, 16 * MIB));
    decoding->capacity = MIN(decoding->capacity, MAX_CHUNK_BYTES);
    decoding->out = buffer_reserve(room, decoding->capacity);
    return codec_find(H5Z_FILTER_DEFLATE)->decode(decoding);
}

/* `applied` has a bit for each filter that the chunk went through. */
static bool read_filtered(const ChunkPart *part, Extent extent, uint32_t applied, Error *error) {
    const Dataset *dataset = part->dataset;
    uint64_t room = filters_room_for(dataset->chunk_bytes);
    if (extent.length > room + MIB)
        return fail_on_size(part, extent.length, error);
    uint8_t *bytes = buffer_reserve(&scratch[0], extent.length);
    size_t length = extent.length;
    if (!driver_read(extent.offset, length, bytes, error))
        return false;
    bool in_place = part->is_one_run && part->byte_span == dataset->chunk_bytes;
    bool is_inflated = false;
    for (unsigned turn = 1; applied; turn++) {
        int index = g_bit_nth_msf(applied, -1);
        const Stage *stage = &dataset->stages[index];
        applied ^= 1U << index;
        Decoding decoding = {stage->parameters, stage->parameter_count, bytes, length,
                             .capacity = length > dataset->chunk_bytes && is_inflated
                                             ? MAX(length, room)
                                         : applied ? room
                                                   : dataset->chunk_bytes};
        decoding.out = decoding.capacity == dataset->chunk_bytes && in_place
                           ? part->out
                           : buffer_reserve(&scratch[turn % 2], decoding.capacity);
        if (!codec_decode(codec_find(stage->id), &decoding, error) &&
            !(stage->id == H5Z_FILTER_DEFLATE && inflate_longer(&decoding, &scratch[turn % 2])))
            return false;
        is_inflated |= stage->id == H5Z_FILTER_DEFLATE;
        bytes = decoding.out;
        length = decoding.out_length;
    }
    if (length < needed_bytes(part) || (length > dataset->chunk_bytes && !is_inflated))
        return fail_on_size(part, length, error);
    if (bytes != part->out)
        scatter(part, bytes + part->first_byte, part->strides);
    return true;
}

static bool read_part(const ChunkPart *part, Error *error) {
    const Dataset *dataset = part->dataset;
    Extent extent;
    uint32_t skipped = 0;
    if (!locate(dataset, part->corner, &extent, &skipped))
        return read_unlocated(part, error);
    reply_head.chunks_decoded++;
    if (!part->output->is_as_stored)
        return read_by_library(part, error);
    uint32_t applied = (uint32_t)((UINT64_C(1) << dataset->stage_count) - 1) & ~skipped;
    if (!applied || (part->is_edge && dataset->edges_unfiltered))
        return read_unfiltered(part, extent, error);
    return read_filtered(part, extent, applied, error);
}

/* Describes the part that starts at `position`, counted in the slab's own elements. */
static void place_part(ChunkPart *part, const Slab *slab, const uint64_t *position, uint8_t *out) {
    const Dataset *dataset = part->dataset;
    size_t stride = dataset->element_size;
    size_t run = dataset->element_size;
    part->out = out;
    part->first_byte = 0;
    part->byte_span = dataset->element_size;
    part->is_edge = false;
    part->is_one_run = true;
    for (unsigned axis = slab->rank; axis-- > 0;) {
        Span span = slab->axes[axis];
        uint64_t length = dataset->chunk[axis];
        uint64_t corner = (span.start + position[axis] * span.step) / length * length;
        span = span_clip(span, corner, corner + length, NULL);
        part->corner[axis] = corner;
        part->slab.axes[axis] = span;
        part->counts[axis] = span.count;
        part->out += position[axis] * part->out_strides[axis];
        part->strides[axis] = stride * span.step;
        part->first_byte += stride * (span.start - corner);
        part->byte_span += part->strides[axis] * (span.count - 1);
        part->is_edge |= corner + length > dataset->shape.dims[axis];
        part->is_one_run &=
            span.count == 1 || (part->strides[axis] == run && part->out_strides[axis] == run);
        run *= span.count;
        stride *= length;
    }
}

bool chunks_read(const Dataset *dataset, const Slab *slab, const Output *output, uint8_t *out,
                 Error *error) {
    size_t out_strides[MAX_RANK];
    slab_strides(slab, output->size, out_strides);
    ChunkPart part = {
        .dataset = dataset, .output = output, .slab.rank = slab->rank, .out_strides = out_strides};
    uint64_t position[MAX_RANK] = {0};
    do {
        place_part(&part, slab, position, out);
        if (!read_part(&part, error))
            return false;
    } while (slab_next_part(position, part.counts, slab));
    return true;
}
