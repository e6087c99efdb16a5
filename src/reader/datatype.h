#pragma once

#include "library.h"

/* Our form of a libhdf5 datatype, or NULL. */
Type *datatype_import(hid_t id, Error *error);
