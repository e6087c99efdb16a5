/* The txt view: columns of fixed width, so that the place of every value is known beforehand. */
#include "../content.h"
#include "h5mount/settings.h"
#include "h5mount/text.h"

typedef struct {
    Content content;
    Array *array;
    Lines lines;
    Cutting cutting;
} Aligned;

static void aligned_clear(void *self) {
    Aligned *text = self;
    content_clear(self);
    shared_unref(text->array);
    lines_clear(&text->lines);
}

static Range range_of(const Content *content, uint64_t piece) {
    return cutting_range(&((const Aligned *)content)->cutting, piece);
}

static uint64_t start_of(const Content *content, uint64_t piece) {
    const Aligned *text = (const Aligned *)content;
    return piece == 0 ? 0 : aligned_offset(&text->lines, cutting_start(&text->cutting, piece));
}

static bool render_range(Job *job, const Content *content, Range range, Buffer *out, Error *error) {
    const Aligned *text = (const Aligned *)content;
    g_auto(Loaded) loaded = {0};
    if (!loaded_read(job, text->array, range, &loaded, error))
        return false;
    if (range.first == 0)
        buffer_put(out, text->lines.header.data, text->lines.header.length);
    aligned_put(&text->lines, (Elements){range.first, range.count, loaded.data.data, NULL}, out);
    return true;
}

static Content *txt_open(const Opening *opening, Error *error) {
    const Array *array = opening->array;
    static const ContentOps ops = {
        .range_of = range_of, .render_range = render_range, .start_of = start_of};
    if (array->type->variable)
        return fail_null(error, ENOENT, "variable-length data has no txt view; use csv or tsv");
    g_autoptr(Content) content = content_new(sizeof(Aligned), aligned_clear, &ops);
    Aligned *text = (Aligned *)content;
    const Lines *lines = &text->lines;
    text->array = shared_ref(array);
    if (!lines_init(
            &text->lines,
            (Dialect){.has_header = !opening->job->mount->settings->no_header, .is_aligned = true},
            array->type, &array->shape, headings_of(opening), error))
        return NULL;
    content->kind = CONTENT_PLACED;
    text->cutting = cutting_choose(content, array, lines->element_width, lines->element_effort);
    content->size = aligned_offset(lines, text->cutting.count);
    content->shared.bytes += lines->header.capacity + lines->column_count * sizeof(Column);
    if (content->size > INT64_MAX)
        return fail_null(error, EIO, "its txt view is past the limit on the size of a file");
    return g_steal_pointer(&content);
}

const View txt_view = {"txt", ".txt", txt_open, .takes_rows = true, .shows_indices = true};
