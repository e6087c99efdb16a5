#include "h5mount/audit.h"

#include "h5mount/lock.h"

enum { FILTER_DEFLATE = 1, FILTER_FLETCHER32 = 3, FILTER_BZIP2 = 307 };

struct Audit {
    pthread_mutex_t lock; /* guards the rest */
    GHashTable *counted;  /* a word for each thing that is in the totals */
    bool is_finished;
    AuditTotals totals;
};

Audit *audit_new(void) {
    Audit *audit = g_new0(Audit, 1);
    pthread_mutex_init(&audit->lock, NULL);
    audit->counted = g_hash_table_new(NULL, NULL);
    audit->totals.foreign_files = g_array_new(false, false, sizeof(PassedFile));
    return audit;
}

const AuditTotals *audit_finish(Audit *audit) {
    LOCKED(&audit->lock);
    audit->is_finished = true;
    return &audit->totals;
}

static bool is_new(Audit *audit, const char *kind, const char *path, uint64_t number) {
    Key key = key_with_number(key_with_text(key_with_text((Key){0}, kind), path), number);
    return !audit->is_finished && g_hash_table_add(audit->counted, (void *)(uintptr_t)key.low);
}

void audit_note_file(Audit *audit, const char *path, bool has_failed) {
    LOCKED(&audit->lock);
    if (is_new(audit, "opened", path, 0))
        audit->totals.opened_files++;
    if (has_failed && is_new(audit, "failed", path, 0))
        audit->totals.failed_files++;
}

void audit_note_passed(Audit *audit, const char *path, const char *name,
                       const ForeignFormat *format) {
    LOCKED(&audit->lock);
    if (!is_new(audit, "passed", path, 0))
        return;
    if (format)
        g_array_append_vals(audit->totals.foreign_files, &(PassedFile){g_strdup(name), format}, 1);
    else
        audit->totals.other_files++;
}

/* Other compressors have no checksum, or leave it to the writer. No filter ever sees the heap, in
 * which values of variable length lie. */
static bool has_checksum(const Description *description) {
    for (size_t i = 0; i < description->filter_count && !description->type->variable; i++) {
        unsigned id = description->filters[i].id;
        if (id == FILTER_DEFLATE || id == FILTER_FLETCHER32 || id == FILTER_BZIP2)
            return true;
    }
    return false;
}

void audit_note_dataset(Audit *audit, const Subject *dataset, uint64_t stored_bytes) {
    LOCKED(&audit->lock);
    if (!is_new(audit, "dataset", dataset->file->path, dataset->number))
        return;
    audit->totals.bytes += stored_bytes;
    if (!has_checksum(subject_description(dataset)))
        audit->totals.uncovered_bytes += stored_bytes;
}
