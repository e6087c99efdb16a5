#include "h5mount/witness.h"

static const Witness *present;

void witness_set(const Witness *witness) {
    present = witness;
}

bool witness_check_bytes(const char *path, Error *error) {
    return !present || present->check_bytes(path, error);
}

bool witness_check_absence(const char *path, Error *error) {
    return !present || present->check_absence(path, error);
}

void witness_add_omitted(const char *directory, GPtrArray *names) {
    if (present)
        present->add_omitted(directory, names);
}
