#include "h5mount/survey.h"

#include <stdlib.h>
#include <string.h>

void survey_put_answer(const Question *question, const Buffer *body, Buffer *out) {
    wire_put_number(out, question->kind);
    wire_put_number(out, question->address);
    wire_put_string(out, question->name);
    wire_put_number(out, question->by_address);
    wire_put_bytes(out, body->data, body->length);
}

void survey_put_end(SurveyFindings findings, Buffer *out) {
    wire_put_number(out, REQUEST_SURVEY);
    wire_put_number(out, findings.is_closed);
    wire_put_number(out, findings.was_slow);
}

static int compare_questions(const void *a, const void *b) {
    const Question *left = a;
    const Question *right = b;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    if (left->kind != right->kind)
        return left->kind < right->kind ? -1 : 1;
    if (left->by_address != right->by_address)
        return left->by_address ? 1 : -1;
    return strcmp(left->name, right->name);
}

bool survey_decode(Cursor *cursor, SurveyTable *table) {
    *table = (SurveyTable){0};
    cursor->failed |= cursor->left > MAX_SURVEY_BYTES;
    g_auto(Buffer) answers = {0};
    for (;;) {
        Answer answer = {.question.kind = (RequestKind)wire_number_upto(cursor, REQUEST_SURVEY)};
        if (cursor->failed || answer.question.kind == REQUEST_SURVEY)
            break;
        answer.question.address = wire_number(cursor);
        answer.question.name = wire_string(cursor);
        answer.question.by_address = wire_number(cursor);
        answer.body = wire_bytes(cursor, &answer.length);
        buffer_put(&answers, &answer, sizeof answer);
    }
    SurveyFindings findings;
    findings.is_closed = wire_number(cursor);
    findings.was_slow = wire_number(cursor);
    if (cursor->failed || cursor->left > 0)
        return false;
    *table = (SurveyTable){answers.length / sizeof(Answer), g_memdup2(answers.data, answers.length),
                           findings};
    if (table->count > 0)
        qsort(table->answers, table->count, sizeof(Answer), compare_questions);
    return true;
}

const Answer *survey_find(const SurveyTable *table, const Question *question) {
    return table->count > 0
               ? bsearch(question, table->answers, table->count, sizeof(Answer), compare_questions)
               : NULL;
}
