/* Names that every client of a share can use. None starts with a dot, is illegal on Windows, is
 * other than UTF-8, or differs from another in its folder only by case. */
#pragma once

#include "h5mount/error.h"

#include <glib.h>

/* The names that one folder has given out. */
typedef struct Register Register;
Register *register_new(void);
void register_free(Register *taken);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Register, register_free)

/* Takes the name as it is, if it is portable and free. */
bool register_keep(Register *taken, const char *name);

/* Sets `is_used` if the name already opens something that is not listed under it. */
typedef bool NameInUse(void *context, const char *name, bool *is_used, Error *error);
/* Takes the nearest name that is, with escapes like `%3A` and a mark like `~1` before the suffix.
 * `test` may be NULL. The caller frees the result. */
char *register_make(Register *taken, const char *name, NameInUse *test, void *context,
                    Error *error);

/* The names under which the sorted names of a host directory are listed, in the same order. A
 * hidden one has NULL. */
GPtrArray *portable_host_names(const GPtrArray *names);
