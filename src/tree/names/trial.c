#include "trial.h"

#include <limits.h>
#include <string.h>

bool name_opens(Job *job, const Children *children, const char *name) {
    Error error;
    g_auto(Entry) entry = {0};
    if (strlen(name) > NAME_MAX ||
        !entry_of_name(job, &(Namespace){children, synthetic_names}, name, &entry, &error) ||
        entry.kind == ENTRY_DANGLING)
        return false;
    g_autoptr(Subject) subject = entry_subject(job, &entry, children->parent);
    Job hurried = *job;
    hurried.allowance = &(uint64_t){LOOKUP_ALLOWANCE_BYTES};
    g_autoptr(Content) content = content_open(&hurried, subject, entry.view, entry.steps, &error);
    return content ? !content->fault : is_postponed(&error);
}
