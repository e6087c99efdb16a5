/* NumPy's types, which the npy view and Zarr share. */
#pragma once

#include "h5mount/selection.h"

/* The values in a type of NumPy's, without labels. ENOENT if it has none that holds them. */
Array *array_for_numpy(const Array *array, Error *error);
/* Gives the parts of a complex number the names by which numpy_is_complex() knows one. */
Array *array_as_complex(const Array *array, const Schema *schema);
bool numpy_is_complex(const Type *type);
/* Writes such a type as a Python literal, like '<f4'. */
void numpy_put_descr(const Type *type, Buffer *out);
