/* Walks a small file from its root, nearest objects first, and serves the requests that the front
 * would make about each. See survey.h. */
#include "allowance.h"
#include "driver.h"
#include "h5mount/survey.h"
#include "sandbox.h"
#include "serve.h"

#include <string.h>

#define MOST_OBJECTS 1024
#define TINY_FILE_BYTES (64 * KIB)
#define LARGEST_ANSWER_BYTES (64 * KIB)
#define LARGEST_ATTRIBUTE_BYTES (8 * KIB)
/* Somebody may be waiting for just one of the answers, so slow storage ends the walk. */
#define MOST_WAITED_MICROSECONDS 30000

typedef struct {
    OpenFile *file;
    const Request *request;
    Buffer *out;
    uint64_t addresses[MOST_OBJECTS]; /* of the objects that have been met */
    size_t count;
    SurveyFindings findings;
    bool has_ended;
    bool has_limit_for_values; /* on memory, counted from what is in use */
} Surveyor;

static bool goes_on(Surveyor *surveyor) {
    surveyor->findings.was_slow = driver_has_waited(MOST_WAITED_MICROSECONDS);
    surveyor->has_ended |= surveyor->findings.was_slow ||
                           surveyor->out->length > MAX_SURVEY_BYTES - 4 * LARGEST_ANSWER_BYTES;
    return !surveyor->has_ended;
}

/* Replaces `body` with the answer, and adds that to the survey. */
static bool answer(Surveyor *surveyor, Serve *serve, Question question, Buffer *body) {
    Request request = {.kind = REQUEST_SURVEY,
                       .file_count = 1,
                       .files = {surveyor->request->files[0]},
                       .address_count = 1,
                       .addresses = &question.address,
                       .name = question.name};
    Error error = {0};
    body->length = 0;
    surveyor->file->by_address = question.by_address;
    bool done = goes_on(surveyor) && serve(surveyor->file, &request, body, &error);
    done &= library_check_storage(&error);
    library_forget_blame();
    if (!done && is_transient(&error)) {
        /* The storage may have failed halfway through the walk that found the paths. */
        g_clear_pointer(&surveyor->file->paths, g_hash_table_unref);
        surveyor->has_ended = true;
    }
    done &= body->length + strlen(question.name) <= LARGEST_ANSWER_BYTES;
    if (done)
        survey_put_answer(&question, body, surveyor->out);
    surveyor->findings.is_closed &= done;
    return done;
}

static void meet(Surveyor *surveyor, uint64_t address) {
    for (size_t i = 0; i < surveyor->count; i++)
        if (surveyor->addresses[i] == address)
            return;
    if (surveyor->count < MOST_OBJECTS)
        surveyor->addresses[surveyor->count++] = address;
    else
        surveyor->has_ended = true;
}

static void survey_links(Surveyor *surveyor, uint64_t address) {
    g_auto(Buffer) body = {0};
    Question question = {REQUEST_LINKS, address, "", false};
    if (!answer(surveyor, surveyor->file->format->few_links, question, &body)) {
        surveyor->has_ended = true;
        return;
    }
    Cursor cursor = {body.data, body.length, false};
    wire_number(&cursor);
    for (Link link; cursor.left > 0 && link_decode(&cursor, &link);) {
        if (link.kind == LINK_HARD)
            meet(surveyor, link.address);
        surveyor->findings.is_closed &= link.kind != LINK_EXTERNAL;
    }
}

static bool serve_small_attribute(OpenFile *file, const Request *request, Buffer *body,
                                  Error *error) {
    return file->format->attribute_within(file, request, LARGEST_ATTRIBUTE_BYTES, body, error);
}

static void survey_attributes(Surveyor *surveyor, uint64_t address) {
    g_auto(Buffer) names = {0};
    g_auto(Buffer) body = {0};
    if (!answer(surveyor, surveyor->file->format->attribute_names,
                (Question){REQUEST_ATTRIBUTE_NAMES, address, "", false}, &names) ||
        names.length == sizeof(uint64_t))
        return;
    if (!surveyor->has_limit_for_values)
        allow_memory_for_values(surveyor->request, 0);
    Cursor cursor = {names.data, names.length, false};
    wire_number(&cursor);
    while (cursor.left > 0 && !cursor.failed) {
        Question question = {REQUEST_ATTRIBUTE, address, wire_string(&cursor), true};
        /* Paths take a walk of their own, so references are given only by address. */
        uint64_t references = surveyor->file->references_read;
        size_t start = surveyor->out->length;
        if (!answer(surveyor, serve_small_attribute, question, &body))
            continue;
        question.by_address = false;
        if (references == surveyor->file->references_read) {
            surveyor->out->length = start;
            survey_put_answer(&question, &body, surveyor->out);
        }
    }
    /* Where metadata cannot outgrow that lower limit, it stays, which saves two system calls. */
    const RequestFile *facts = surveyor->request->files;
    surveyor->has_limit_for_values =
        facts->format == FILE_FORMAT_CLASSIC || facts->bytes <= TINY_FILE_BYTES;
    if (!surveyor->has_limit_for_values)
        allow_memory_for_metadata(surveyor->request);
}

static void count_memory(Surveyor *surveyor) {
    sandbox_count_memory();
    allow_memory_for_metadata(surveyor->request);
    surveyor->has_limit_for_values = false;
}

static void survey_object(Surveyor *surveyor, uint64_t address) {
    g_auto(Buffer) body = {0};
    if (!answer(surveyor, surveyor->file->format->describe,
                (Question){REQUEST_DESCRIBE, address, "", false}, &body)) {
        count_memory(surveyor);
        return;
    }
    Description description;
    bool is_sound =
        description_decode(&(Cursor){body.data, body.length, false}, false, &description) &&
        !description.fault;
    bool is_virtual = description.layout == LAYOUT_VIRTUAL;
    /* Only mappings and damage leave libhdf5 with enough memory to matter for what follows. */
    if (!is_sound || is_virtual)
        count_memory(surveyor);
    surveyor->findings.is_closed &= is_sound && !is_virtual && description.external_count == 0;
    if (is_sound && address == ROOT_ADDRESS) {
        /* The front goes on with the root's true address. */
        surveyor->file->object_address = surveyor->addresses[0] = address = description.address;
        survey_put_answer(&(Question){REQUEST_DESCRIBE, address, "", false}, &body, surveyor->out);
    }
    if (is_sound && description.kind == OBJECT_GROUP)
        survey_links(surveyor, address);
    if (is_sound && description.has_layout && description.data_offset == NO_OFFSET && !is_virtual)
        answer(surveyor, surveyor->file->format->stored_bytes,
               (Question){REQUEST_STORED_BYTES, address, "", false}, &body);
    if (is_sound)
        survey_attributes(surveyor, address);
    description_clear(&description);
}

bool serve_survey(OpenFile *file, const Request *request, Buffer *body) {
    Surveyor surveyor = {.file = file,
                         .request = request,
                         .out = body,
                         .addresses = {ROOT_ADDRESS},
                         .count = 1,
                         .findings.is_closed = true};
    g_autoptr(GArray) unlinked = g_array_new(false, false, sizeof(uint64_t));
    if (file->format->list_unlinked)
        file->format->list_unlinked(file, unlinked);
    for (unsigned i = 0; i < unlinked->len && !surveyor.has_ended; i++)
        meet(&surveyor, g_array_index(unlinked, uint64_t, i));
    for (size_t i = 0; i < surveyor.count && goes_on(&surveyor); i++)
        survey_object(&surveyor, surveyor.addresses[i]);
    surveyor.findings.is_closed &= !surveyor.has_ended;
    files_replace_first(file);
    survey_put_end(surveyor.findings, body);
    return true;
}
