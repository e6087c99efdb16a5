#include "tables.h"

#include "number_tables.inc"
