/* The totals of `h5cat --check`. The walk of `.errors` adds to them, from any thread. It may make
 * a part twice and meet a thing by several names, so each file and dataset counts only once. */
#pragma once

#include "h5mount/foreign.h"
#include "h5mount/subject.h"

typedef struct Audit Audit;

typedef struct {
    char *name; /* as a row would have it */
    const ForeignFormat *format;
} PassedFile;

typedef struct {
    uint64_t opened_files, failed_files; /* The first includes the second. */
    uint64_t bytes, uncovered_bytes;     /* of the datasets that are sound, as stored */
    GArray *foreign_files;               /* of PassedFile, in no order */
    uint64_t other_files;                /* passed over, and of no format that we know */
} AuditTotals;

/* It lasts as long as the process. */
Audit *audit_new(void);
/* Nothing counts after this, though a walk that has read ahead may still be running. */
const AuditTotals *audit_finish(Audit *audit);

/* `path` tells a file from others. A file that has failed once stays so. */
void audit_note_file(Audit *audit, const char *path, bool has_failed);
/* `format` may be NULL. */
void audit_note_passed(Audit *audit, const char *path, const char *name,
                       const ForeignFormat *format);
void audit_note_dataset(Audit *audit, const Subject *dataset, uint64_t stored_bytes);
