#include "h5mount/message.h"

#include <errno.h>

void request_encode(const Request *request, Buffer *out) {
    wire_put_number(out, request->kind);
    wire_put_number(out, request->file_count);
    for (size_t i = 0; i < request->file_count; i++) {
        wire_put_number(out, request->files[i].version);
        wire_put_number(out, request->files[i].growing);
        wire_put_string(out, request->files[i].name);
        wire_put_number(out, request->files[i].is_salvaged);
        wire_put_number(out, request->files[i].part_span);
        wire_put_number(out, request->files[i].bytes);
        wire_put_number(out, request->files[i].format);
    }
    wire_put_number(out, request->address_count);
    for (size_t i = 0; i < request->address_count; i++)
        wire_put_number(out, request->addresses[i]);
    wire_put_string(out, request->name);
    wire_put_number(out, request->by_address);
    wire_put_number(out, request->slab.rank);
    for (unsigned axis = 0; axis < request->slab.rank; axis++) {
        wire_put_number(out, request->slab.axes[axis].start);
        wire_put_number(out, request->slab.axes[axis].step);
        wire_put_number(out, request->slab.axes[axis].count);
    }
    wire_put_number(out, request->element_size);
    wire_put_number(out, request->heap_limit);
    wire_put_bytes(out, request->encoded_type, request->encoded_type_length);
    wire_put_bytes(out, request->given, request->given_length);
}

bool request_decode(Cursor *cursor, Request *request, uint64_t *addresses) {
    request->kind = (RequestKind)wire_number_upto(cursor, REQUEST_KIND_COUNT - 1);
    request->file_count = wire_number_upto(cursor, MAX_REQUEST_FILES);
    for (size_t i = 0; i < request->file_count; i++) {
        request->files[i].version = wire_number(cursor);
        request->files[i].growing = wire_number(cursor);
        request->files[i].name = wire_string(cursor);
        request->files[i].is_salvaged = wire_number(cursor);
        request->files[i].part_span = wire_number(cursor);
        request->files[i].bytes = wire_number(cursor);
        request->files[i].format = (FileFormat)wire_number_upto(cursor, FILE_FORMAT_CLASSIC);
    }
    request->address_count = wire_number_upto(cursor, MAX_DESCRIBED);
    request->addresses = addresses;
    for (size_t i = 0; i < request->address_count; i++)
        addresses[i] = wire_number(cursor);
    request->name = wire_string(cursor);
    request->by_address = wire_number(cursor);
    request->slab.rank = (unsigned)wire_number_upto(cursor, MAX_RANK);
    for (unsigned axis = 0; axis < request->slab.rank; axis++) {
        Span *span = &request->slab.axes[axis];
        span->start = wire_number(cursor);
        span->step = wire_number(cursor);
        span->count = wire_number(cursor);
        cursor->failed |= span->step == 0 || span->count == 0;
    }
    request->element_size = wire_number_upto(cursor, MAX_ELEMENT_BYTES);
    request->heap_limit = wire_number_upto(cursor, MAX_HEAP_BYTES);
    request->encoded_type = wire_bytes(cursor, &request->encoded_type_length);
    request->given = wire_bytes(cursor, &request->given_length);
    return !cursor->failed && request->file_count > 0 && request->address_count > 0;
}

void reply_head_encode(const ReplyHead *head, Buffer *out) {
    wire_put_number(out, head->chunks_decoded);
    wire_put_number(out, head->bytes_read);
    wire_put_number(out, head->error.code != 0);
    if (head->error.code != 0) {
        wire_put_number(out, head->error.cause);
        wire_put_string(out, head->error.text);
    }
}

bool reply_head_decode(Cursor *cursor, ReplyHead *head) {
    head->chunks_decoded = wire_number(cursor);
    head->bytes_read = wire_number(cursor);
    head->error.code = 0;
    if (wire_number(cursor)) {
        ErrorCause cause = (ErrorCause)wire_number_upto(cursor, CAUSE_COUNT - 1);
        error_set(&head->error, cause, EIO, "%s", wire_string(cursor));
    }
    return !cursor->failed;
}
