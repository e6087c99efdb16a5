/* What a step like `@lat=40..60,var=a,b` says, before it meets any data:
 *
 *      lat=40..60      one condition, with one term that is a range
 *      var=a,b         another, with two terms, since a part with no operator continues the list */
#pragma once

#include "h5mount/error.h"

#include <glib.h>

typedef enum {
    OPERATOR_EQUAL,
    OPERATOR_NOT_EQUAL,
    OPERATOR_BELOW,
    OPERATOR_AT_MOST,
    OPERATOR_ABOVE,
    OPERATOR_AT_LEAST,
} Operator;

typedef struct {
    char *ends[2]; /* Both are the value, unless it is a range. NULL where a range is open. */
    bool is_range;
    bool is_strict[2]; /* That end is left out, since it comes from < or >. */
} Term;

typedef struct {
    char *name;
    Operator relation;
    GArray *terms;
    /* Unless it is NULL, a label that the values lack matches nothing, and is added here. */
    GPtrArray *lacking;
} Condition;

/* An array of Condition, or NULL if the first part has no operator. */
GArray *conditions_parse(char *const *parts);

static inline const Term *term_at(const Condition *condition, unsigned position) {
    return &g_array_index(condition->terms, Term, position);
}

/* Whether it is `=` and a single value. */
bool condition_is_single(const Condition *condition);
/* Makes one range of a lower and an upper comparison on that name, so that it can wrap. */
void conditions_pair_longitudes(GArray *conditions, const char *name);
/* A term of the condition, where a comparison is a range with one end. It borrows the texts. */
Term term_as_range(const Condition *condition, unsigned position);
/* Adds "NAME LABEL" to `lacking`. False if there is none, and so the label is an error. */
bool condition_may_lack(const Condition *condition, const char *label);
/* Undoes escapes like %2C. The caller frees the result. */
char *step_unescape(const char *text);
