#include "surveyed.h"

#include "h5mount/object.h"

#define LARGEST_SURVEYED_BYTES (4 * MIB)
#define SHORT_ANSWER_BYTES 512
#define RECENT_ANSWERS 256
#define LARGEST_RECENT_SURVEY_BYTES (64 * KIB)

typedef struct {
    Shared shared;
    uint8_t *message;
    SurveyTable table;
} Survey;
DEFINE_SHARED(Survey)

static Cache surveys = CACHE_INIT("surveys");

typedef struct {
    const Cache *kind;
    Key key;
    void *value; /* made of a short answer */
} Decoded;

/* What one thread used last. A convention asks about one object dozens of times in a row, and
 * finds it here without a lock. The constants above bound this memory, which no budget counts. */
typedef struct {
    Key version;
    Survey *survey;
    Decoded decoded[RECENT_ANSWERS];
} Recent;

static void recent_free(void *self) {
    Recent *recent = self;
    shared_unref(recent->survey);
    for (size_t i = 0; i < RECENT_ANSWERS; i++)
        shared_unref(recent->decoded[i].value);
    g_free(recent);
}

static Recent *recent_of_thread(void) {
    static GPrivate own = G_PRIVATE_INIT(recent_free);
    Recent *recent = g_private_get(&own);
    if (!recent)
        g_private_set(&own, recent = g_new0(Recent, 1));
    return recent;
}

static void survey_clear(void *self) {
    Survey *survey = self;
    g_free(survey->message);
    g_free(survey->table.answers);
}

static const uint64_t root_address = ROOT_ADDRESS;
static const Request survey_request = {
    .kind = REQUEST_SURVEY, .address_count = 1, .addresses = &root_address};

/* A survey that fails is an empty one, so that each object succeeds or fails by itself. */
static Survey *survey_new(const Reply *reply) {
    Survey *survey = shared_new(sizeof *survey, survey_clear);
    if (reply && reply->body.left <= MAX_SURVEY_BYTES) {
        survey->message = g_memdup2(reply->body.at, reply->body.left);
        survey_decode(&(Cursor){survey->message, reply->body.left, false}, &survey->table);
        survey->shared.bytes += reply->body.left + survey->table.count * sizeof(Answer);
    }
    return survey;
}

static void *load_survey(Job *job, void *file, Error *error) {
    Request request = survey_request;
    g_auto(Reply) reply = {0};
    bool is_answered = pool_ask(job, file, &request, &reply, error);
    return !is_answered && is_transient(error) ? NULL : survey_new(is_answered ? &reply : NULL);
}

/* A growing file has a new version at every flush, and each would be surveyed anew. A classic one
 * has all of its answers in its header, whatever its size. */
static bool is_surveyed(const SourceFile *file) {
    if (file->format == FILE_FORMAT_CLASSIC)
        return true;
    return file->format && file->bytes <= LARGEST_SURVEYED_BYTES && !file->is_growing &&
           file->part_span == 0;
}

static const Answer *find(const Survey *survey, Question question) {
    const Answer *answer = survey_find(&survey->table, &question);
    if (answer || !question.by_address)
        return answer;
    /* An attribute that has no references reads the same either way. */
    question.by_address = false;
    return survey_find(&survey->table, &question);
}

/* Leaves `survey` NULL if there is none for such a file. */
static bool survey_for(Job *job, const SourceFile *file, Survey **survey, Error *error) {
    if (!is_surveyed(file))
        return true;
    Recent *recent = recent_of_thread();
    if (recent->survey && key_equal(recent->version, file->version))
        return (*survey = shared_ref(recent->survey));
    *survey = cache_get(job, &surveys, file->version, load_survey, (void *)file, error);
    if (*survey && (*survey)->shared.bytes <= LARGEST_RECENT_SURVEY_BYTES) {
        shared_unref(recent->survey);
        recent->survey = shared_ref(*survey);
        recent->version = file->version;
    }
    return *survey;
}

bool surveyed_ask(Job *job, const SourceFile *file, Request *request, Reply *reply, Error *error) {
    g_autoptr(Survey) survey = NULL;
    if (request->encoded_type_length == 0 && !survey_for(job, file, &survey, error))
        return false;
    for (size_t i = 0; i < request->address_count; i++) {
        Question question = {request->kind, request->addresses[i],
                             request->kind == REQUEST_ATTRIBUTE ? request->name : "",
                             request->by_address};
        const Answer *answer = survey ? find(survey, question) : NULL;
        if (!answer)
            return pool_ask(job, file, request, reply, error);
        buffer_put(&reply->message, answer->body, answer->length);
    }
    buffer_reserve(&reply->message, 0);
    reply->body = (Cursor){reply->message.data, reply->message.length, false};
    return true;
}

static Decoded *place_of(Key key, RequestKind kind) {
    return &recent_of_thread()->decoded[(key.low + kind) % RECENT_ANSWERS];
}

static void *recall(const Decoded *place, const Cache *cache, Key key) {
    return place->kind == cache && key_equal(place->key, key) ? shared_ref(place->value) : NULL;
}

static void remember(Decoded *place, const Cache *cache, Key key, void *value) {
    shared_unref(place->value);
    *place = (Decoded){cache, key, shared_ref(value)};
}

void *surveyed_get(Job *job, const SourceFile *file, Question question, Cache *cache, Key key,
                   CacheLoader *load, void *context, Error *error) {
    Decoded *last = place_of(key, question.kind);
    void *value = recall(last, cache, key);
    if (value)
        return value;
    g_autoptr(Survey) survey = NULL;
    if (!survey_for(job, file, &survey, error))
        return NULL;
    const Answer *answer = survey ? find(survey, question) : NULL;
    if (!answer || answer->length > SHORT_ANSWER_BYTES)
        return cache_get(job, cache, key, load, context, error);
    /* Attributes and their names follow from the answer alone, and the files of a series repeat
     * them. Objects and listings refer to their file. */
    bool is_of_any_file =
        question.kind == REQUEST_ATTRIBUTE || question.kind == REQUEST_ATTRIBUTE_NAMES;
    Key content = is_of_any_file ? key_with_bytes((Key){0}, answer->body, answer->length) : key;
    Decoded *alike = place_of(content, question.kind);
    if (!(value = recall(alike, cache, content)) && !(value = load(job, context, error)))
        return NULL;
    remember(alike, cache, content, value);
    remember(last, cache, key, value);
    return value;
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

static void keep_survey(const SourceFile *file, const Reply *reply) {
    g_autoptr(Survey) survey = survey_new(reply);
    cache_put(&surveys, file->version, survey);
}

void survey_together(Job *job, const GPtrArray *files) {
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (unsigned i = 0; i < files->len; i++) {
        SourceFile *file = files->pdata[i];
        g_autoptr(Survey) known = cache_peek(&surveys, file->version);
        if (is_surveyed(file) && !known && !cache_is_loading(&surveys, file->version))
            g_ptr_array_add(wanted, file);
    }
    pool_ask_each(job, wanted, &survey_request, keep_survey);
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
