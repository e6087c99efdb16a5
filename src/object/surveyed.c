#include "surveyed.h"

#include "h5mount/object.h"
#include "h5mount/survey.h"

#define LARGEST_SURVEYED_BYTES (4 * MIB)
#define SHORT_ANSWER_BYTES 512

typedef struct {
    Shared shared;
    uint8_t *message;
    SurveyTable table;
} Survey;
DEFINE_SHARED(Survey)

static Cache surveys = CACHE_INIT("surveys");

static void survey_clear(void *self) {
    Survey *survey = self;
    g_free(survey->message);
    g_free(survey->table.answers);
}

/* A survey that fails is an empty one, so that each object succeeds or fails by itself. */
static void *load_survey(Job *job, void *file, Error *error) {
    Request request = {
        .kind = REQUEST_SURVEY, .address_count = 1, .addresses = &(uint64_t){ROOT_ADDRESS}};
    g_auto(Reply) reply = {0};
    bool is_answered = pool_ask(job, file, &request, &reply, error);
    if (!is_answered && is_transient(error))
        return NULL;
    Survey *survey = shared_new(sizeof *survey, survey_clear);
    if (is_answered && reply.body.left <= MAX_SURVEY_BYTES) {
        survey->message = g_memdup2(reply.body.at, reply.body.left);
        survey_decode(&(Cursor){survey->message, reply.body.left, false}, &survey->table);
        survey->shared.bytes += reply.body.left + survey->table.count * sizeof(Answer);
    }
    return survey;
}

/* A growing file has a new version at every flush, and each would be surveyed anew. A classic one
 * has all of its answers in its header, whatever its size. */
static bool is_surveyed(const SourceFile *file) {
    if (file->format == FILE_FORMAT_CLASSIC)
        return true;
    return file->format && file->bytes <= LARGEST_SURVEYED_BYTES && !file->is_growing &&
           file->part_span == 0;
}

static const Answer *find(const Survey *survey, const Request *request, size_t index) {
    bool is_attribute = request->kind == REQUEST_ATTRIBUTE;
    Question question = {request->kind, request->addresses[index],
                         is_attribute ? request->name : "", request->by_address};
    const Answer *answer = survey_find(&survey->table, &question);
    /* An attribute that has no references reads the same either way. */
    question.by_address = false;
    return answer || !request->by_address ? answer : survey_find(&survey->table, &question);
}

/* Leaves `survey` NULL if there is none for such a request. */
static bool survey_for(Job *job, const SourceFile *file, const Request *request, Survey **survey,
                       Error *error) {
    return !is_surveyed(file) || request->encoded_type_length > 0 ||
           (*survey = cache_get(job, &surveys, file->version, load_survey, (void *)file, error));
}

bool surveyed_ask(Job *job, const SourceFile *file, Request *request, Reply *reply, Error *error) {
    g_autoptr(Survey) survey = NULL;
    if (!survey_for(job, file, request, &survey, error))
        return false;
    buffer_reserve(&reply->message, 0);
    for (size_t i = 0; i < request->address_count; i++) {
        const Answer *answer = survey ? find(survey, request, i) : NULL;
        if (!answer)
            return pool_ask(job, file, request, reply, error);
        buffer_put(&reply->message, answer->body, answer->length);
    }
    reply->body = (Cursor){reply->message.data, reply->message.length, false};
    return true;
}

void *surveyed_get(Job *job, const SourceFile *file, const Request *request, Cache *cache, Key key,
                   CacheLoader *load, void *context, Error *error) {
    g_autoptr(Survey) survey = NULL;
    if (!survey_for(job, file, request, &survey, error))
        return NULL;
    const Answer *answer = survey ? find(survey, request, 0) : NULL;
    return answer && answer->length <= SHORT_ANSWER_BYTES
               ? load(job, context, error)
               : cache_get(job, cache, key, load, context, error);
}

/* It claims no entry of the cache, where a caller would have to wait for work in the background. */
bool survey_ahead(Job *job, const SourceFile *file) {
    if (!is_surveyed(file) || cache_is_loading(&surveys, file->version))
        return true;
    Error ignored;
    g_autoptr(Survey) survey = cache_peek(&surveys, file->version);
    if (!survey && (survey = load_survey(job, (void *)file, &ignored)))
        cache_put(&surveys, file->version, survey);
    return survey && !survey->table.findings.was_slow;
}

static SurveyFindings findings_of(const SourceFile *file) {
    g_autoptr(Survey) survey = cache_peek(&surveys, file->version);
    return survey ? survey->table.findings : (SurveyFindings){.was_slow = true};
}

bool survey_was_quick(const SourceFile *file) {
    return !findings_of(file).was_slow;
}

bool survey_found_closed(const SourceFile *file) {
    return findings_of(file).is_closed;
}
