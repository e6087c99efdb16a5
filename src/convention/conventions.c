#include "conventions.h"

#define ADDRESS_OF(name) &(name),
const Convention *const all_conventions[] = {CONVENTIONS(ADDRESS_OF) NULL};

const Convention *convention_that_unpacks(Study *study, const Subject *dataset) {
    if (subject_is_made(dataset) || !is_dataset(dataset))
        return NULL;
    for (const Convention *const *each = all_conventions; *each; each++) {
        if ((*each)->unpack && (*each)->claim(study, dataset, &(Meaning){0}))
            return *each;
        study->has_failed = study->has_failed && is_transient(study->error);
    }
    return NULL;
}
