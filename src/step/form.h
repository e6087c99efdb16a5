/* How the subject is opened for a name: as it is stored, decoded or interpreted. */
#pragma once

#include "h5mount/binding.h"

/* Whether a step such as @range=0..5 is a choice by an axis or column of that name. */
bool step_is_choice(const Step *step, const Array *array);
Subject *subject_in_form(Job *job, const Subject *subject, const GArray *steps, ValueForm form,
                         Error *error);
/* Gives the binding its first value. */
bool binding_open(Binding *binding, Question *question, Error *error);
