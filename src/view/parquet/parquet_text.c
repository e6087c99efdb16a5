/* The strings of a Parquet file must be UTF-8, and those of HDF5 may be any bytes. A column whose
 * encoding is declared is converted. Any other is checked, and is binary if a value fails. */
#include "parquet_column.h"

#include <errno.h>
#include <string.h>

#define HIGH_BITS 0x8080808080808080
#define NO_CONVERTER ((GIConv)(intptr_t)-1) /* NOLINT(performance-no-int-to-ptr) */

static bool is_known(const char *encoding) {
    GIConv converter = g_iconv_open("UTF-8", encoding);
    if (converter != NO_CONVERTER)
        g_iconv_close(converter);
    return converter != NO_CONVERTER;
}

/* Python takes names like `latin-1` and `iso8859_15`, which iconv knows without the marks. */
char *parquet_encoding_to_convert(const char *declared) {
    if (!declared)
        return NULL;
    g_autoptr(GString) bare = g_string_new("");
    for (const char *c = declared; *c; c++)
        if (g_ascii_isalnum(*c))
            g_string_append_c(bare, g_ascii_tolower(*c));
    if (bare->len == 0 || g_str_has_prefix(bare->str, "utf") || strstr(bare->str, "ascii"))
        return NULL;
    if (is_known(bare->str))
        return g_strdup(bare->str);
    return !strchr(declared, '/') && is_known(declared) ? g_strdup(declared) : NULL;
}

char *parquet_name(const char *name, const char *declared) {
    g_autofree char *encoding = parquet_encoding_to_convert(declared);
    char *converted = encoding ? g_convert(name, -1, "UTF-8", encoding, NULL, NULL, NULL) : NULL;
    return converted ? converted : g_utf8_make_valid(name, -1);
}

/* GLib takes a NUL for a fault, and Parquet does not. */
static bool is_utf8(const uint8_t *bytes, size_t length) {
    const char *end = (const char *)bytes + length;
    for (const char *at = (const char *)bytes; at < end; at++)
        if (!g_utf8_validate_len(at, (size_t)(end - at), &at) && *at != '\0')
            return false;
    return true;
}

/* It has no branch that depends on the bytes, and so is far quicker than a look at each string. */
static bool are_ascii(size_t size, Elements rows, size_t stride) {
    uint64_t bits = 0;
    for (uint64_t i = 0; i < rows.count; i++, rows.data += stride) {
        uint64_t word = 0;
        for (size_t at = 0; size < sizeof word && at < size; at++)
            bits |= rows.data[at];
        for (size_t at = 0; size >= sizeof word && at < size; at += sizeof word) {
            memcpy(&word, rows.data + MIN(at, size - sizeof word), sizeof word);
            bits |= word;
        }
    }
    return !(bits & HIGH_BITS);
}

bool strings_are_binary(const Type *type, Elements rows, size_t stride) {
    if (are_ascii(type->size, rows, stride))
        return false;
    for (uint64_t i = 0; i < rows.count; i++) {
        size_t length = 0;
        const uint8_t *text = text_of_string(type, rows.data + i * stride, NULL, &length);
        if (!is_utf8(text, length))
            return true;
    }
    return false;
}

void text_writer_clear(TextWriter *writer) {
    if (writer->converter)
        g_iconv_close(writer->converter);
}

bool text_writer_put(TextWriter *writer, const char *encoding, Datum datum, Buffer *out,
                     Error *error) {
    size_t start = out->length;
    datum_put_plain(datum, out);
    if (out->length == start)
        return true;
    if (!encoding) {
        writer->is_binary = writer->is_binary || !is_utf8(out->data + start, out->length - start);
        return true;
    }
    if (!writer->converter) {
        GIConv converter = g_iconv_open("UTF-8", encoding);
        if (converter == NO_CONVERTER)
            return fail_as(error, CAUSE_TRANSIENT, ENOMEM, "cannot convert from %s", encoding);
        writer->converter = converter;
    }
    size_t length = 0;
    g_autofree char *text =
        g_convert_with_iconv((const char *)out->data + start, (gssize)(out->length - start),
                             writer->converter, NULL, &length, NULL);
    if (!text)
        return fail(error, EIO, "a string is not in %s, as is declared; use the csv view",
                    encoding);
    out->length = start;
    buffer_put(out, text, length);
    return true;
}
