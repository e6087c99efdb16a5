/* What crosses the socket. Values that pass the checks must also be safe to turn into text. */
#include "fuzz.h"
#include "h5mount/description.h"
#include "h5mount/message.h"
#include "h5mount/survey.h"
#include "h5mount/text.h"

/* Nearly all of a message is small 8-byte numbers, which random bytes would never form. So a byte
 * stands for a number, unless it says that so many bytes follow as they are. */
static void expand(const uint8_t *data, size_t size, Buffer *message) {
    enum { FIRST_LITERAL = 0xe0 };
    for (size_t i = 0; i < size; i++) {
        size_t literal =
            data[i] < FIRST_LITERAL ? 0 : MIN(data[i] - FIRST_LITERAL + 1U, size - i - 1);
        if (literal == 0)
            wire_put_number(message, data[i]);
        buffer_put(message, data + i + 1, literal);
        i += literal;
    }
}

static void try_values(Cursor cursor) {
    g_auto(Values) values;
    g_auto(Buffer) text = {0};
    if (!values_decode(&cursor, &values) || values.type->size > 4 * KIB)
        return;
    text_put_attribute(&values, MIB, &text, &(Error){0});
    json_put_values(&values, &text);
    text_put_type(values.type, &text);
}

/* Lays out the text of a dataset and prints its first element, as the front would. */
static void use_dataset(const Description *description) {
    Shape shape = description->shape;
    const Type *type = type_unfold(description->type, &shape);
    g_auto(Lines) lines = {0};
    g_auto(Buffer) text = {0};
    if (!lines_init(&lines, (Dialect){.has_header = true}, type, &shape, (Headings){0},
                    &(Error){0}))
        return;
    if (description->inline_data.length > 0)
        lines_put(&lines,
                  (Elements){0, 1, description->inline_data.data, description->inline_heap.data},
                  &text);
    if (description->fill.length > 0)
        json_put_element(description->type, description->fill.data, description->fill_heap.data,
                         &text);
}

static void try_description(Cursor cursor) {
    Description description;
    if (description_decode(&cursor, false, &description) && description.kind == OBJECT_DATASET &&
        !description.fault && description.type->size <= 4 * KIB)
        use_dataset(&description);
    description_clear(&description);
}

static void try_survey(Cursor cursor) {
    SurveyTable table;
    survey_decode(&cursor, &table);
    for (size_t i = 0; i < table.count; i++) {
        const Answer *answer = survey_find(&table, &table.answers[i].question);
        g_assert(answer);
        try_description((Cursor){answer->body, answer->length, false});
        try_values((Cursor){answer->body, answer->length, false});
    }
    g_free(table.answers);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_auto(Buffer) message = {0};
    expand(data, size, &message);
    const Cursor start = {message.data, message.length, false};
    Cursor cursors[] = {start, start, start, start};
    try_description(cursors[0]);
    link_decode(&cursors[1], &(Link){0});
    reply_head_decode(&cursors[2], &(ReplyHead){0});
    request_decode(&cursors[3], &(Request){0}, (uint64_t[MAX_DESCRIBED]){0});
    try_values(start);
    try_survey(start);
    return 0;
}
