/* A survey is the reply to REQUEST_SURVEY: the answers to the requests that a walk through a small
 * file would make. Each answer is the body that its own request would get, and the same code checks
 * it when it is used. Whatever failed or did not fit is left out, and is asked for by itself.
 *
 * On the wire it is any number of answers, and then survey_put_end(). */
#pragma once

#include "h5mount/message.h"

#define MAX_SURVEY_BYTES (2 * MIB)

typedef struct {
    RequestKind kind;
    uint64_t address;
    const char *name; /* of an attribute, and otherwise empty */
    bool by_address;
} Question;

typedef struct {
    Question question;
    const uint8_t *body;
    size_t length;
} Answer;

typedef struct {
    bool is_closed; /* It saw every object, and none of them names another file. */
    bool was_slow;  /* The storage kept it waiting. */
} SurveyFindings;

/* It points into the message. Free `answers` with g_free(). */
typedef struct {
    size_t count;
    Answer *answers;
    SurveyFindings findings;
} SurveyTable;

void survey_put_answer(const Question *question, const Buffer *body, Buffer *out);
void survey_put_end(SurveyFindings findings, Buffer *out);
/* The table is empty if this fails. */
bool survey_decode(Cursor *cursor, SurveyTable *table);
/* NULL if the survey has no answer to it. */
const Answer *survey_find(const SurveyTable *table, const Question *question);
