/* The class `string` saves a whole array as 64-bit numbers: a version, the number of axes, their
 * lengths, the length of each string, and then all their UTF-16 end to end. A string starts where
 * the lengths before it add up to. That sum is kept for every few strings, so any number of them
 * can be read in little memory, from anywhere. */
#include "h5mount/budget.h"
#include "h5mount/cache.h"
#include "matlab.h"

#define STRINGS_IN_STRETCH 256
#define LENGTHS_AT_ONCE (STRINGS_IN_STRETCH * UINT64_C(256))
#define MOST_STRINGS GIB
#define UNITS_IN_WORD 4
#define MISSING_LENGTH UINT64_MAX
enum { VERSION, RANK, FIRST_LENGTH };

typedef struct {
    Shared shared;
    Array *words;
    Key key;
    uint64_t first_length, count; /* The characters follow the lengths. */
} Packed;
DEFINE_SHARED(Packed)

typedef struct {
    Shared shared;
    uint64_t units_before[];
} Stretches;
DEFINE_SHARED(Stretches)

static void packed_clear(void *self) {
    shared_unref(((Packed *)self)->words);
}

static uint64_t units_of(uint64_t length) {
    return length == MISSING_LENGTH ? 0 : length;
}

static uint64_t *read_words(Job *job, const Packed *packed, uint64_t first, uint64_t count,
                            Error *error) {
    if (saturating_add(first, count) > packed->words->shape.dims[0])
        return fail_null_on_lie(error, "the length of a string is out of range");
    budgeted uint64_t *words = budget_new(job, count + 1, sizeof *words, error);
    return words &&
                   array_read_range(job, packed->words, first, count, (uint8_t *)words, NULL, error)
               ? g_steal_pointer(&words)
               : NULL;
}

static void *sum_lengths(Job *job, void *context, Error *error) {
    const Packed *packed = context;
    g_autoptr(Stretches) stretches = shared_new(
        sizeof *stretches + divide_up(packed->count, STRINGS_IN_STRETCH) * sizeof(uint64_t), NULL);
    for (uint64_t first = 0, sum = 0; first < packed->count; first += LENGTHS_AT_ONCE) {
        uint64_t count = MIN(packed->count - first, LENGTHS_AT_ONCE);
        budgeted uint64_t *lengths =
            job_check(job, error)
                ? read_words(job, packed, packed->first_length + first, count, error)
                : NULL;
        if (!lengths)
            return NULL;
        for (uint64_t i = 0; i < count; sum = saturating_add(sum, units_of(lengths[i++])))
            if (i % STRINGS_IN_STRETCH == 0)
                stretches->units_before[(first + i) / STRINGS_IN_STRETCH] = sum;
    }
    return g_steal_pointer(&stretches);
}

/* Each result is a sequence of code units, and then a byte that says whether it is missing. */
static bool read_run(const Packed *packed, const Stretches *stretches, Span run, const Batch *batch,
                     uint8_t *out, Error *error) {
    uint64_t skipped = run.start % STRINGS_IN_STRETCH;
    budgeted uint64_t *lengths = read_words(
        batch->job, packed, packed->first_length + run.start - skipped, skipped + run.count, error);
    if (!lengths)
        return false;
    uint64_t start = stretches->units_before[run.start / STRINGS_IN_STRETCH];
    uint64_t total = 0;
    for (uint64_t i = 0; i < skipped + run.count; i++)
        *(i < skipped ? &start : &total) =
            saturating_add(i < skipped ? start : total, units_of(lengths[i]));
    if (total > (batch->job->heap_limit ? batch->job->heap_limit : MAX_HEAP_BYTES))
        return fail_as(error, CAUSE_TOO_LARGE, EIO, "its strings are too large to read at once");
    budgeted uint64_t *words =
        read_words(batch->job, packed, packed->first_length + packed->count + start / UNITS_IN_WORD,
                   divide_up(start % UNITS_IN_WORD + total, UNITS_IN_WORD), error);
    const uint16_t *units = words ? (const uint16_t *)words + start % UNITS_IN_WORD : NULL;
    for (uint64_t i = skipped; units && i < skipped + run.count; i++, out += batch->to->size) {
        uint64_t length = units_of(lengths[i]);
        memcpy(out, &(uint64_t){heap_add(batch->heap, units, length, sizeof *units)}, SLOT_BYTES);
        out[SLOT_BYTES] = lengths[i] == MISSING_LENGTH;
        units += length;
    }
    return units;
}

static uint64_t position_at(const Batch *batch, size_t i) {
    uint64_t position = 0;
    memcpy(&position, batch->in + i * sizeof position, sizeof position);
    return position;
}

static bool read_strings(const void *context, const Batch *batch, Error *error) {
    static Cache cache = CACHE_INIT_AS("starts of MATLAB's strings", CACHE_COSTLY);
    const Packed *packed = context;
    g_autoptr(Stretches) stretches =
        cache_get(batch->job, &cache, packed->key, sum_lengths, (void *)packed, error);
    for (size_t done = 0, count = 0; stretches && done < batch->count; done += count) {
        for (count = 1; done + count < batch->count &&
                        position_at(batch, done + count) == position_at(batch, done) + count;)
            count++;
        if (!read_run(packed, stretches, (Span){position_at(batch, done), 1, count}, batch,
                      batch->out + done * batch->to->size, error))
            return false;
    }
    return stretches;
}

/* Gives the shape as it is stored, with its axes reversed. */
static Shape read_header(Study *study, Packed *packed) {
    uint64_t length = packed->words->shape.dims[0];
    Array *start =
        MAKE(study, array_narrow(packed->words, 0,
                                 (Span){0, 1, MIN(length, FIRST_LENGTH + MAX_RANK)}, true));
    const Values *header = study_load(study, start);
    double rank = values_number(header, RANK);
    Shape shape = {
        rank >= 1 && rank <= MAX_RANK && rank + FIRST_LENGTH <= (double)length ? (unsigned)rank : 0,
        {0}};
    for (unsigned axis = 0; axis < shape.rank; axis++)
        memcpy(&shape.dims[shape.rank - 1 - axis],
               header->data.data + (FIRST_LENGTH + axis) * sizeof(uint64_t), sizeof(uint64_t));
    packed->first_length = FIRST_LENGTH + shape.rank;
    packed->count = shape_elements(&shape);
    if (shape.rank == 0 || values_number(header, VERSION) != 1 ||
        packed->count > length - packed->first_length)
        study_refuse(study, "its strings have a header that is out of range");
    if (packed->count > MOST_STRINGS)
        study_refuse(study, "its strings are past the limit of 2^30");
    return shape;
}

Array *matlab_open_strings(Study *study, const Subject *dataset) {
    Array *stored = study_open(study, dataset);
    g_autoptr(Type) word = type_new_number(NUMBER_U64);
    if (!stored || !type_equal(stored->type, word) || G_BYTE_ORDER != G_LITTLE_ENDIAN)
        return study_refuse(study, "its strings are not little-endian 64-bit numbers");
    Packed *packed = study_take(study, shared_new(sizeof *packed, packed_clear));
    packed->words = array_flatten(stored);
    packed->key = dataset->key;
    Shape shape = read_header(study, packed);
    g_autoptr(Type) unit = type_new_number(NUMBER_U16);
    g_autoptr(Type) units = type_new_sequence(unit, study->error);
    g_autoptr(Type) flag = type_new_boolean();
    g_autoptr(Type) record = type_new(TYPE_COMPOUND, 0);
    type_append_member(record, "units", units);
    type_append_member(record, "is_missing", flag);
    type_finish(record, study->error);
    Array *positions = MAKE(study, array_positions(&shape));
    Array *records = MAKE(study, array_convert_with(positions, record, read_strings, packed));
    if (records) {
        records->is_resident = false;
        records->heap_guess = SLOT_BYTES + (packed->words->shape.dims[0] - packed->count) *
                                               sizeof(uint64_t) / MAX(packed->count, 1);
    }
    Array *sequences = MAKE(study, array_member(records, &record->members[0], study->error));
    Array *texts = MAKE(study, array_sequences_as_text(sequences, study->error));
    Array *flags = MAKE(study, array_member(records, &record->members[1], study->error));
    Array *masked = MAKE(study, array_mask(texts, flags, study->error));
    Array *turned = MAKE(study, array_transpose(masked));
    return MAKE(study, array_renumbered(turned));
}
