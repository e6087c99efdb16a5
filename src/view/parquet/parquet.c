/* The parquet view. The file is made in pieces, so a query on one column reads only that:
 *
 *      PAR1 | group 0: a | group 0: b | group 1: a | group 1: b | footer, its length, PAR1
 *
 * If every column has a width, the place of each piece follows from the shape. Otherwise pieces are
 * measured like those of a text, and the footer uses the lengths that were noted on the way.
 * Whether strings are UTF-8 is noted too, because the footer must say so. */
#include "../unique_names.h"
#include "h5mount/cache.h"
#include "h5mount/compose.h"
#include "h5mount/convention.h"
#include "h5mount/scheduler.h"
#include "parquet_file.h"
#include "parquet_rows.h"

#define MOST_GROUP_ROWS (120 * KIB)
#define GROUP_BYTES (16 * MIB)
#define MOST_PIECES_IN_GROUP 16
#define MOST_FOOTER_BYTES (256 * MIB)

static void parquet_clear(void *self) {
    Parquet *parquet = self;
    content_clear(self);
    shared_unref(parquet->array);
    g_clear_pointer(&parquet->columns, g_array_unref);
    g_clear_pointer(&parquet->leaves, g_array_unref);
    g_free(parquet->starts[0]);
    g_free(parquet->starts[1]);
}

static void *notes_new(Job *job G_GNUC_UNUSED, void *context, Error *error G_GNUC_UNUSED) {
    const Parquet *parquet = context;
    uint64_t count = parquet->group_count * parquet->columns->len;
    return shared_new(sizeof(Notes) + count * sizeof *((Notes *)NULL)->chunks, NULL);
}

static bool needs_notes(const ParquetColumn *column) {
    return column->width == 0 || column->is_unchecked;
}

/* What is read for the piece that starts with this column, and where the column lies in it. */
static Array *array_for(const Parquet *parquet, uint64_t column, size_t *offset) {
    const Leaf *leaf = &column_at(parquet, column)->leaf;
    *offset = leaf->offset;
    return parquet->columns_in_piece == 1 ? array_holding(parquet->array, offset, leaf->type->size)
                                          : shared_ref(parquet->array);
}

static bool is_shared(const Parquet *parquet, const Array *array) {
    return parquet->pieces_in_group > 1 && array->type == parquet->array->type && !array->is_cached;
}

/* `notes` may be NULL. Without `out`, it only takes the notes that the footer needs. */
static bool put_chunks(Job *job, const Parquet *parquet, uint64_t number, Notes *notes, Buffer *out,
                       Error *error) {
    uint64_t group = number / parquet->pieces_in_group;
    uint64_t first = number % parquet->pieces_in_group * parquet->columns_in_piece;
    size_t offset = 0;
    g_autoptr(Array) array = array_for(parquet, first, &offset);
    Range rows = rows_of(parquet, group);
    if (!job_check(job, error))
        return false;
    g_autoptr(GroupRows) loaded =
        is_shared(parquet, array)
            ? group_rows_share(job, &parquet->content, array, rows, parquet->group_rows, error)
            : group_rows_read(job, array, rows, error);
    if (!loaded)
        return false;
    for (uint64_t c = first; c < MIN(first + parquet->columns_in_piece, parquet->columns->len);
         c++) {
        const ParquetColumn *column = column_at(parquet, c);
        Elements values = {0, rows.count,
                           loaded->data.data + (c == first ? offset : column->leaf.offset),
                           loaded->heap.data};
        ChunkFacts facts;
        if (!out && !needs_notes(column))
            continue;
        if (!(out ? parquet_put_chunk(column, values, array->type->size, &facts, out, error)
                  : parquet_study_chunk(column, values, array->type->size, &facts, error)))
            return false;
        if (notes) {
            notes->chunks[group * parquet->columns->len + c].entries = facts.entries;
            notes->chunks[group * parquet->columns->len + c].is_binary = facts.is_binary;
            notes->chunks[group * parquet->columns->len + c].bytes = facts.bytes;
        }
    }
    return true;
}

typedef struct {
    const Parquet *parquet;
    Notes *notes;
} Noting;

static bool complete_notes(Job *job, void *context, uint64_t group, Error *error) {
    const Parquet *parquet = ((Noting *)context)->parquet;
    Notes *notes = ((Noting *)context)->notes;
    for (uint64_t c = 0; c < parquet->columns->len; c++) {
        uint64_t number = group * parquet->pieces_in_group + c / parquet->columns_in_piece;
        if (needs_notes(column_at(parquet, c)) &&
            notes->chunks[group * parquet->columns->len + c].bytes == 0 &&
            !put_chunks(job, parquet, number, notes, NULL, error))
            return false;
    }
    return true;
}

static bool render(Job *job, const Content *content, uint64_t piece, Buffer *out, Error *error) {
    static Cache cache = CACHE_INIT_AS("lengths of Parquet chunks", CACHE_COSTLY);
    const Parquet *parquet = (const Parquet *)content;
    if (piece == 0) {
        buffer_put_text(out, MAGIC);
        return true;
    }
    g_autoptr(Notes) notes = parquet->takes_notes ? cache_get(job, &cache, content->id, notes_new,
                                                              (void *)parquet, error)
                                                  : NULL;
    if (parquet->takes_notes && !notes)
        return false;
    if (piece + 1 < content->piece_count)
        return put_chunks(job, parquet, piece - 1, notes, out, error);
    if (notes && !scheduler_for_each(job, parquet->group_count, complete_notes,
                                     &(Noting){parquet, notes}, error))
        return false;
    parquet_put_footer(parquet, parquet->group_count, notes, out);
    return true;
}

static uint64_t start_of(const Content *content, uint64_t piece) {
    const Parquet *parquet = (const Parquet *)content;
    if (piece == 0 || piece == content->piece_count)
        return piece == 0 ? 0 : content->size;
    if (piece + 1 == content->piece_count)
        return content->size - parquet->footer_bytes;
    uint64_t group = (piece - 1) / parquet->pieces_in_group;
    uint64_t column = (piece - 1) % parquet->pieces_in_group * parquet->columns_in_piece;
    return strlen(MAGIC) + group * parquet->starts[0][parquet->columns->len] +
           parquet->starts[group + 1 == parquet->group_count][column];
}

/* Copies up to the end of the chunk that holds `offset`, which counts from the first group. */
static bool copy_from_chunk(Job *job, const Parquet *parquet, uint64_t offset, size_t *length,
                            uint8_t *out, Error *error) {
    uint64_t group = offset / parquet->starts[0][parquet->columns->len];
    const uint64_t *starts = parquet->starts[group + 1 == parquet->group_count];
    Range rows = rows_of(parquet, group);
    g_autoptr(GroupRows) loaded =
        group_rows_share(job, &parquet->content, parquet->array, rows, parquet->group_rows, error);
    uint64_t c = 0;
    offset %= parquet->starts[0][parquet->columns->len];
    while (starts[c + 1] <= offset)
        c++;
    const ParquetColumn *column = column_at(parquet, c);
    *length = MIN(*length, starts[c + 1] - offset);
    if (loaded && out)
        parquet_copy_plain(column,
                           (Elements){0, rows.count, loaded->data.data + column->leaf.offset, NULL},
                           parquet->array->type->size, offset - starts[c], *length, out);
    return loaded;
}

/* With the rows in the cache, a request gets just its bytes. Pieces would make the columns that a
 * query skips as well, since both the kernel and the stream read ahead. */
static bool copy(Job *job, const Content *content, uint64_t offset, size_t length, uint8_t *out,
                 HeldPiece *held, Error *error) {
    const Parquet *parquet = (const Parquet *)content;
    uint64_t footer = content->piece_count - 1;
    for (uint64_t end = offset + length; offset < end;
         offset += length, out = out ? out + length : NULL) {
        length = end - offset;
        if (offset >= strlen(MAGIC) && offset < start_of(content, footer)) {
            if (!copy_from_chunk(job, parquet, offset - strlen(MAGIC), &length, out, error))
                return false;
        } else if (out) {
            uint64_t number = offset < strlen(MAGIC) ? 0 : footer;
            uint64_t within = offset - start_of(content, number);
            g_autoptr(Piece) piece = piece_take(job, content, number, held, error);
            if (!piece)
                return false;
            length = MIN(length, piece->length - within);
            memcpy(out, piece->bytes.data + within, length);
        }
    }
    return true;
}

static bool can_copy(const Parquet *parquet) {
    for (uint64_t c = 0; c < parquet->columns->len; c++) {
        g_autoptr(Array) array = array_for(parquet, c, &(size_t){0});
        if (!parquet_is_plain(column_at(parquet, c)) || !is_shared(parquet, array))
            return false;
    }
    return group_rows_fit(&parquet->content);
}

/* Only the columns that have no width are read. */
static bool measure(Job *job, const Content *content, uint64_t piece, GArray *lengths,
                    Error *error) {
    const Parquet *parquet = (const Parquet *)content;
    bool is_known = true;
    uint64_t length = 0;
    bool is_data = piece > 0 && piece + 1 < content->piece_count;
    uint64_t first =
        is_data ? (piece - 1) % parquet->pieces_in_group * parquet->columns_in_piece : 0;
    for (uint64_t c = first;
         is_data && c < MIN(first + parquet->columns_in_piece, parquet->columns->len); c++) {
        is_known &= column_at(parquet, c)->width > 0;
        length += parquet_chunk_bytes(
            column_at(parquet, c), rows_of(parquet, (piece - 1) / parquet->pieces_in_group).count);
    }
    g_autoptr(Piece) made = is_known ? NULL : piece_get(job, content, piece, error);
    if (made || !is_data)
        length = made ? made->length : piece == 0 ? strlen(MAGIC) : parquet->footer_bytes;
    lengths_add(lengths, piece, length);
    return is_known || made;
}

static bool lay_out(Parquet *parquet, Error *error) {
    Content *content = &parquet->content;
    const Array *array = parquet->array;
    uint64_t count = parquet->columns->len;
    g_auto(Buffer) without = {0};
    g_auto(Buffer) with_one = {0};
    parquet_put_footer(parquet, 0, NULL, &without);
    parquet_put_footer(parquet, MIN(parquet->group_count, 1), NULL, &with_one);
    parquet->footer_bytes =
        saturating_add(without.length,
                       saturating_multiply(with_one.length - without.length, parquet->group_count));
    if (parquet->footer_bytes > MOST_FOOTER_BYTES)
        return fail(error, EIO, "its Parquet footer is past the limit of %d MiB; select a part",
                    (int)(MOST_FOOTER_BYTES / MIB));
    content->kind = CONTENT_PLACED;
    for (unsigned is_last = 0; is_last < 2; is_last++) {
        uint64_t rows = parquet->group_count > 0
                            ? rows_of(parquet, is_last ? parquet->group_count - 1 : 0).count
                            : 0;
        /* Bounded by MAX_COLUMNS. */
        uint64_t *starts = parquet->starts[is_last] = g_new0(uint64_t, count + 1);
        for (uint64_t c = 0; c < count; c++) {
            starts[c + 1] = starts[c] + parquet_chunk_bytes(column_at(parquet, c), rows);
            content->kind = column_at(parquet, c)->width == 0 ? CONTENT_MEASURED : content->kind;
            parquet->takes_notes |= needs_notes(column_at(parquet, c));
            content->shared.bytes +=
                (sizeof(ParquetColumn) + column_at(parquet, c)->dictionary.capacity) * is_last;
        }
    }
    content->size =
        strlen(MAGIC) + parquet->footer_bytes +
        (parquet->group_count > 0
             ? (parquet->group_count - 1) * parquet->starts[0][count] + parquet->starts[1][count]
             : 0);
    if (content->kind == CONTENT_MEASURED)
        content->size = saturating_add(content->size,
                                       saturating_multiply(parquet->row_count, array->heap_guess));
    content->unit_count = content->piece_count =
        2 + parquet->group_count * parquet->pieces_in_group;
    content->value_bytes =
        saturating_multiply(parquet->row_count, array->type->size + array->heap_guess);
    content->cost = array_whole_cost(array);
    content->reads_ahead = true;
    content->kind = can_copy(parquet) ? CONTENT_DIRECT : content->kind;
    return true;
}

/* Two names can become one as they are made valid UTF-8, so this comes after that. */
static void make_names_unique(GArray *columns) {
    g_autoptr(GHashTable) uses = name_uses_new();
    for (unsigned i = 0; i < columns->len; i++) {
        ParquetColumn *column = &g_array_index(columns, ParquetColumn, i);
        g_autofree char *name = column->name;
        column->name = name_unused(uses, name);
    }
}

/* As in the CSV, the last of several axes runs across. */
static Array *as_records(const Array *array, const char *title, Error *error) {
    Shape shape = array->shape;
    if (array->type->class == TYPE_COMPOUND || shape.rank < 2 || shape.dims[--shape.rank] == 0)
        return shared_ref(array);
    return array_zip(&(ZipColumn){title, array, NULL}, 1, &shape, error);
}

static bool init_column(const Opening *opening, Parquet *parquet, unsigned number, Error *error) {
    const Leaf *leaf = &g_array_index(parquet->leaves, Leaf, number);
    const Type *value = type_resolved(leaf->type);
    g_autofree char *encoding = NULL;
    g_autofree char *name_encoding = NULL;
    if (type_is_string(value) && !subject_column_encoding(opening->job, opening->subject,
                                                          leaf->name, value, &encoding, error))
        return false;
    if (!g_utf8_validate(leaf->name, -1, NULL) &&
        !subject_column_encoding(opening->job, opening->subject, leaf->name, NULL, &name_encoding,
                                 error))
        return false;
    return parquet_column_init(
        &g_array_index(parquet->columns, ParquetColumn, number), leaf,
        (Declared){subject_means_nan_as_missing(opening->subject), encoding, name_encoding},
        MIN(parquet->group_rows, parquet->row_count), error);
}

static Content *parquet_open(const Opening *opening, Error *error) {
    static const ContentOps ops = {
        .copy = copy, .render = render, .start_of = start_of, .measure = measure};
    const char *title = opening->schema->name;
    g_autoptr(Content) content = content_new(sizeof(Parquet), parquet_clear, &ops);
    Parquet *parquet = (Parquet *)content;
    const Array *array = parquet->array = as_records(opening->array, title, error);
    if (!array || !(parquet->leaves = leaves_of(array->type, title, MAX_COLUMNS, error)))
        return NULL;
    if (parquet->leaves->len == 0)
        return fail_null(error, ENOENT, "a table with no columns has no parquet view");
    parquet->row_count = shape_elements(&array->shape);
    parquet->group_rows =
        CLAMP(GROUP_BYTES / (array->type->size + array->heap_guess), 1, MOST_GROUP_ROWS);
    parquet->group_count = divide_up(parquet->row_count, parquet->group_rows);
    parquet->columns_in_piece = MAX(divide_up(parquet->leaves->len, MOST_PIECES_IN_GROUP), 1);
    parquet->pieces_in_group = divide_up(parquet->leaves->len, parquet->columns_in_piece);
    parquet->columns =
        g_array_set_size(g_array_new(false, true, sizeof(ParquetColumn)), parquet->leaves->len);
    g_array_set_clear_func(parquet->columns, parquet_column_clear);
    for (unsigned c = 0; c < parquet->leaves->len; c++)
        if (!init_column(opening, parquet, c, error))
            return NULL;
    make_names_unique(parquet->columns);
    return lay_out(parquet, error) ? g_steal_pointer(&content) : NULL;
}

const View parquet_view = {"parquet",          ".parquet",         parquet_open,
                           .takes_rows = true, .shows_name = true, .is_binary = true};
