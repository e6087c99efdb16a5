/* Binds the steps of a name, one after another. */
#include "form.h"
#include "h5mount/compose.h"
#include "h5mount/convention.h"
#include "reduce/reducing.h"

#include <errno.h>

static bool bind_step(Binding *binding, const Step *step, Error *error) {
    bool is_choice = step_is_choice(step, binding->value->array);
    g_auto(GStrv) parts = is_choice ? g_strsplit(step->text, ",", -1) : NULL;
    Step as_choice = {.kind = &label_step, .items = parts};
    step = is_choice ? &as_choice : step;
    return (step->kind->traits & KEEPS_SIEVE || step->takes_all ||
            selection_count(binding->job, binding->value, error)) &&
           step->kind->bind(binding, step, error);
}

/* What the members of a join took, but which also speaks of what is done to them together. */
static bool bind_again(Binding *binding, Error *error) {
    const Question *question = binding->question;
    for (unsigned i = 0; i < question->bound; i++)
        binding->asked.is_unweighted |= question_step(question, i)->kind == &unweighted_step;
    unsigned first = question->bound;
    while (first > 0 && question_step(question, first - 1)->kind->effect < EFFECT_WIDEN)
        first--;
    bool is_flat = question->want == WANT_FLAT ||
                   (question->bound < question->count &&
                    question_step(question, question->bound)->kind->effect == EFFECT_SUMMARISE);
    for (; first < question->bound; first++) {
        const Step *step = question_step(question, first);
        bool goes_on = step->kind->effect == EFFECT_QUALIFY ||
                       (step->kind->effect == EFFECT_FIELDS && !is_flat);
        if (goes_on && !step_is_choice(step, binding->value->array) &&
            !step->kind->bind(binding, step, error))
            return false;
    }
    return true;
}

/* How the subject was opened depends on all of the steps, so every key names them. */
static Key key_of(const Binding *binding) {
    const Question *question = binding->question;
    const Subject *subject = binding->subject;
    Key key = key_with_key(subject->key, source_set_finish(binding->sources));
    key = key_with_text(key, subject->name ? subject->name : "");
    for (unsigned i = 0; i < question->steps->len; i++)
        key = key_with_text(key, question_step(question, i)->text);
    uint64_t details[] = {question->count,         question->form,         question->want,
                          question->is_member,     question->is_anonymous, question->is_partial,
                          question_depth(question)};
    return key_with_bytes(key, details, sizeof details);
}

static bool finish(Binding *binding, Error *error) {
    Selection *value = binding->value;
    const Question *question = binding->question;
    if (binding->hides_labels)
        selection_take(value, array_without_labels(value->array));
    if (question->is_member) {
        value->schema.is_list |= selection_is_list(value);
        value->schema.has_fields |= value->array->type->class == TYPE_COMPOUND;
        return question->want != WANT_FLAT || selection_take(value, shown_values(binding, error));
    }
    value->schema.has_range = binding->asked.has_range;
    memcpy(value->schema.range, binding->asked.range, sizeof value->schema.range);
    return binding->asked.groupings->len == 0 ||
           fail(error, ENOENT, "@by and @per need a reduction after them, such as @mean or @count");
}

bool steps_bind(Job *job, const Subject *subject, Question question, SourceSet *sources,
                Selection *selection, Error *error) {
    g_autoptr(GPtrArray) groupings = g_ptr_array_new();
    Binding binding = {
        job, subject, &question, sources, selection, {.groupings = groupings}, .is_whole = true};
    bool is_open = binding_open(&binding, &question, error);
    if (!source_set_check(sources, error) || !is_open ||
        (question.form == FORM_COMPUTED &&
         !subject_describe_picture(job, subject, sources, &selection->schema, error)))
        return false;
    selection->key = question.steps->len > 0 || subject->is_join ? key_of(&binding) : subject->key;
    if ((question.needs_merge &&
         !bind_merge(&binding, question_step(&question, question.bound - 1), error)) ||
        !bind_again(&binding, error))
        return false;
    for (unsigned i = question.bound; i < question.count; i++) {
        selection->key = key_with_number(selection->key, i);
        if (!bind_step(&binding, question_step(&question, i), error))
            return false;
    }
    return finish(&binding, error);
}

bool steps_select(Job *job, const Subject *subject, const char *text, ValueForm form,
                  bool wants_box, SourceSet *sources, Selection *selection, Error *error) {
    g_autoptr(GArray) steps = steps_parse(text, error);
    g_autoptr(Subject) start = steps ? subject_in_form(job, subject, steps, form, error) : NULL;
    return start &&
           steps_bind(job, start,
                      (Question){steps, steps->len, form, .want = wants_box ? WANT_BOX : WANT_LIST},
                      sources, selection, error);
}

Array *steps_apply(Job *job, const Subject *subject, const char *text, ValueForm form,
                   SourceSet *sources, Error *error) {
    g_auto(Selection) selection = {0};
    return steps_select(job, subject, text, form, false, sources, &selection, error) &&
                   selection_as_box(job, &selection, error) &&
                   selection_count(job, &selection, error)
               ? g_steal_pointer(&selection.array)
               : NULL;
}

bool steps_name_axis(const char *text) {
    g_autoptr(GArray) steps = steps_parse(text, &(Error){0});
    for (unsigned i = 0; steps && i < steps->len; i++)
        if (g_array_index(steps, Step, i).kind == &label_step || g_array_index(steps, Step, i).word)
            return true;
    return false;
}

bool steps_show_name(const char *text) {
    g_autoptr(GArray) steps = steps_parse(text, &(Error){0});
    for (unsigned i = 0; steps && i < steps->len; i++)
        if (g_array_index(steps, Step, i).kind->traits & SHOWS_NAME)
            return true;
    return false;
}
