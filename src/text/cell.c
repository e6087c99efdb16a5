#include "cell.h"

#include "h5mount/number.h"

#include <string.h>

#define QUOTING_WIDTH 3 /* two quotes, and the mark that guards a formula */

enum { SPECIAL_IN_CSV = 1, SPECIAL_IN_TSV = 2, STARTS_FORMULA = 4 };

static const uint8_t traits[256] = {
    [','] = SPECIAL_IN_CSV,
    ['"'] = SPECIAL_IN_CSV,
    ['\n'] = SPECIAL_IN_CSV | SPECIAL_IN_TSV,
    ['\r'] = SPECIAL_IN_CSV | SPECIAL_IN_TSV | STARTS_FORMULA,
    ['\t'] = SPECIAL_IN_TSV | STARTS_FORMULA,
    ['\\'] = SPECIAL_IN_TSV,
    ['='] = STARTS_FORMULA,
    ['+'] = STARTS_FORMULA,
    ['-'] = STARTS_FORMULA,
    ['@'] = STARTS_FORMULA,
};

static uint8_t *escape_for_tsv(const uint8_t *text, size_t length, uint8_t *at) {
    static const char letters[256] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\'};
    for (size_t i = 0; i < length; i++) {
        if (letters[text[i]])
            *at++ = '\\';
        *at++ = letters[text[i]] ? (uint8_t)letters[text[i]] : text[i];
    }
    return at;
}

static uint8_t *double_quotes(const uint8_t *text, size_t length, uint8_t *at) {
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            *at++ = '"';
        *at++ = text[i];
    }
    return at;
}

static void put_word(const uint8_t *text, size_t length, Buffer *out) {
    static const char letters[256] = {
        ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\', ['"'] = '"'};
    bool is_quoted = length == 0;
    for (size_t i = 0; i < length; i++)
        is_quoted |= g_ascii_isspace(text[i]) || text[i] == '\v' || text[i] == '"';
    if (!is_quoted) {
        buffer_put(out, text, length);
        return;
    }
    buffer_put_char(out, '"');
    for (size_t i = 0; i < length; i++) {
        if (letters[text[i]])
            buffer_put_char(out, '\\');
        buffer_put_char(out, letters[text[i]] ? letters[text[i]] : (char)text[i]);
    }
    buffer_put_char(out, '"');
}

void cell_align(size_t start, size_t width, Buffer *out) {
    size_t length = out->length - start;
    assert(length <= width);
    buffer_reserve(out, width - length + 1);
    uint8_t *cell = out->data + start;
    memmove(cell + width - length, cell, length);
    memset(cell, ' ', width - length);
    cell[width] = ' ';
    out->length = start + width + 1;
}

void cell_put_text(Dialect dialect, const uint8_t *text, size_t length, bool is_alone,
                   Buffer *out) {
    if (dialect.is_aligned) {
        put_word(text, length, out);
        return;
    }
    uint8_t *start = buffer_reserve(out, 2 * length + QUOTING_WIDTH);
    unsigned found = 0;
    for (size_t i = 0; i < length; i++) {
        start[i] = text[i];
        found |= traits[text[i]];
    }
    bool guarded = dialect.guards_formulas && length > 0 && traits[*text] & STARTS_FORMULA;
    bool quoted = !dialect.is_tsv && (found & SPECIAL_IN_CSV || (is_alone && length == 0));
    if (!guarded && !quoted && !(dialect.is_tsv && found & SPECIAL_IN_TSV)) {
        out->length += length;
        return;
    }
    uint8_t *at = start;
    if (quoted)
        *at++ = '"';
    if (guarded)
        *at++ = '\'';
    at = (dialect.is_tsv ? escape_for_tsv : double_quotes)(text, length, at);
    if (quoted)
        *at++ = '"';
    out->length += (size_t)(at - start);
}

static void put_sequence(Dialect dialect, const Type *type, const uint8_t *value,
                         const uint8_t *heap, Buffer *out) {
    g_auto(Buffer) json = {0};
    json_put_element(type, value, heap, &json);
    cell_put_text(dialect, json.data, json.length, false, out);
}

void cell_put(Dialect dialect, const Type *type, const uint8_t *value, const uint8_t *heap,
              bool is_alone, Buffer *out) {
    size_t length = 0;
    const char *label = NULL;
    if (type_can_be_missing(type)) {
        Datum datum = datum_resolve(type, value, heap);
        if (!datum.type) {
            cell_put_text(dialect, value, 0, is_alone, out);
            return;
        }
        type = datum.type;
        value = datum.data;
        heap = datum.heap;
    }
    switch (type->class) {
    case TYPE_STRING:
    case TYPE_VARSTRING:
    case TYPE_REFERENCE:
        value = text_of_string(type, value, heap, &length);
        cell_put_text(dialect, value, length, is_alone, out);
        break;
    case TYPE_OPAQUE:
        put_hex(value, type->size, out);
        break;
    case TYPE_ENUM:
        if ((label = type_enum_label(type, value)))
            cell_put_text(dialect, (const uint8_t *)label, strlen(label), is_alone, out);
        else
            put_number(&type->base->number, value, out);
        break;
    case TYPE_SEQUENCE:
        put_sequence(dialect, type, value, heap, out);
        break;
    case TYPE_INSTANT:
    case TYPE_DURATION:
        put_ticks(type, value, out);
        break;
    default:
        put_number(&type->number, value, out);
    }
}

uint64_t cell_width(const Type *type) {
    if (type_is_number(type))
        return number_max_length(&type->number);
    if (type->class == TYPE_OPTIONAL)
        return MAX(cell_width(type->base), QUOTING_WIDTH);
    if (type->class == TYPE_CATEGORY)
        return MAX(type->categories->width, QUOTING_WIDTH);
    if (type_has_ticks(type))
        return ticks_width(type);
    if (type->class == TYPE_REFERENCE)
        return REFERENCE_WIDTH;
    return 2 * (type->class == TYPE_ENUM ? longest_label(type) : type->size) + QUOTING_WIDTH;
}

void datum_put_plain(Datum datum, Buffer *out) {
    const Type *type = datum.type;
    if (!type)
        return;
    const char *label = type->class == TYPE_ENUM ? type_enum_label(type, datum.data) : NULL;
    if (label) {
        buffer_put_text(out, label);
    } else if (type_is_string(type) || type->class == TYPE_REFERENCE) {
        size_t length = 0;
        const uint8_t *text = text_of_string(type, datum.data, datum.heap, &length);
        buffer_put(out, text, length);
    } else if (type->class == TYPE_COMPOUND || type->class == TYPE_ARRAY ||
               type->class == TYPE_SEQUENCE) {
        json_put_element(type, datum.data, datum.heap, out);
    } else {
        cell_put((Dialect){0}, type, datum.data, datum.heap, false, out);
    }
}

char *values_text_at(const Values *values, uint64_t position) {
    Buffer text = {0};
    datum_put_plain(datum_resolve(values->type, values->data.data + position * values->type->size,
                                  values->heap.data),
                    &text);
    buffer_put_char(&text, '\0');
    g_autofree char *roomy = (char *)text.data;
    return g_strdup(roomy);
}

uint64_t text_most_bytes(const Type *type) {
    return cell_width(type);
}
