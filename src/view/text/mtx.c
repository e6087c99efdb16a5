/* The mtx view: a sparse matrix in the coordinate format of Matrix Market. */
#include "../content.h"

#include <string.h>

#define INDEX_COLUMNS 2
#define MOST_LEAVES (INDEX_COLUMNS + 2) /* A complex value has two. */

typedef struct {
    Content content;
    Array *entries;
    Lines lines;
    Buffer banner;
    Cutting cutting;
} Market;

static void market_clear(void *self) {
    Market *text = self;
    content_clear(self);
    shared_unref(text->entries);
    lines_clear(&text->lines);
    buffer_clear(&text->banner);
}

static Range range_of(const Content *content, uint64_t piece) {
    return cutting_range(&((const Market *)content)->cutting, piece);
}

static bool render_range(Job *job, const Content *content, Range range, Buffer *out, Error *error) {
    const Market *text = (const Market *)content;
    g_auto(Loaded) loaded = {0};
    if (!loaded_read(job, text->entries, range, &loaded, error))
        return false;
    if (range.first == 0)
        buffer_put(out, text->banner.data, text->banner.length);
    size_t start = out->length;
    lines_put(&text->lines, (Elements){range.first, range.count, loaded.data.data, NULL}, out);
    for (uint8_t *at = out->data + start; at < out->data + out->length; at++)
        *at = *at == ',' ? ' ' : *at;
    return true;
}

/* Readers take every real for a double, so a shorter float is printed as the double that it equals.
 * A boolean is the byte that holds it. */
static Type *printed_type(const Type *type) {
    if (type->class == TYPE_FLOAT && type->size < sizeof(double))
        return type_new_number(NUMBER_F64);
    return type_ref(type_is_boolean(type) ? type->base : type);
}

static bool to_printed(const void *context, const Batch *batch, Error *error G_GNUC_UNUSED) {
    const Leaf *leaves = context;
    for (size_t i = 0; i < batch->count; i++)
        for (size_t column = 0; column < batch->to->member_count; column++) {
            const Member *member = &batch->to->members[column];
            const Leaf *leaf = &leaves[column];
            const uint8_t *in = batch->in + i * batch->from->size + leaf->offset;
            uint8_t *out = batch->out + i * batch->to->size + member->offset;
            if (member->type->size == leaf->type->size)
                memcpy(out, in, leaf->type->size);
            else
                memcpy(out, &(double){datum_number((Datum){leaf->type, in, NULL})}, sizeof(double));
        }
    return true;
}

/* NULL if the format has no word for such values. */
static const char *field_of(const Type *type) {
    if (type->class == TYPE_COMPOUND)
        return type->member_count == 2 && type_is_number(type->members[0].type) &&
                       type_is_number(type->members[1].type)
                   ? "complex"
                   : NULL;
    if (type->class == TYPE_FLOAT)
        return "real";
    return type_is_number(type) || type_is_boolean(type) ? "integer" : NULL;
}

static Array *as_printed(const Array *entries, Error *error) {
    g_autoptr(GArray) leaves = leaves_of(entries->type, "", MOST_LEAVES, error);
    g_autoptr(Type) type = type_new(TYPE_COMPOUND, 0);
    for (unsigned i = 0; leaves && i < leaves->len; i++) {
        const Leaf *leaf = &g_array_index(leaves, Leaf, i);
        g_autoptr(Type) printed = printed_type(leaf->type);
        type_append_member(type, leaf->name, printed);
    }
    return leaves && type_finish(type, error)
               ? array_convert(entries, type, to_printed,
                               g_memdup2(leaves->data, leaves->len * sizeof(Leaf)))
               : NULL;
}

static Content *mtx_open(const Opening *opening, Error *error) {
    static const ContentOps ops = {
        .range_of = range_of, .render_range = render_range, .is_lines = true};
    const Array *matrix = opening->array;
    g_autoptr(Array) entries = array_as_entries(opening->job, matrix, error);
    if (!entries)
        return NULL;
    const char *field = field_of(matrix->type);
    if (!field)
        return fail_null(error, ENOENT, "only a matrix of numbers has an mtx view");
    g_autoptr(Content) content = content_new(sizeof(Market), market_clear, &ops);
    Market *text = (Market *)content;
    const Lines *lines = &text->lines;
    text->entries = as_printed(entries, error);
    if (!text->entries || !lines_init(&text->lines, (Dialect){0}, text->entries->type,
                                      &entries->shape, (Headings){0}, error))
        return NULL;
    buffer_printf(&text->banner,
                  "%%%%MatrixMarket matrix coordinate %s general\n%" G_GUINT64_FORMAT
                  " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n",
                  field, matrix->shape.dims[0], matrix->shape.dims[1], entries->shape.dims[0]);
    content->kind = CONTENT_MEASURED;
    text->cutting =
        cutting_choose(content, text->entries, lines->element_width, lines->element_effort);
    content->unit_count = content->piece_count;
    content->size =
        text->banner.length + saturating_multiply(text->cutting.count, lines->element_width / 4);
    content->shared.bytes += text->entries->shared.bytes;
    return g_steal_pointer(&content);
}

/* What has a sieve is no matrix, and is refused before its rows are counted. */
const View mtx_view = {"mtx", ".mtx", mtx_open, .takes_sieve = true};
