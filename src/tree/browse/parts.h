/* Cuts all rows of a dataset into files that a spreadsheet can hold, in nested folders. */
#pragma once

#include "sheet.h"

/* Adds `parts` to the shelf of a dataset, or a remark on why it has none. */
void parts_offer(Shelf *shelf, const Sheet *sheet);
/* Fills the shelf that an ITEM_PARTS with this text stands for. */
bool parts_fill(Job *job, Shelf *shelf, const char *text, Error *error);
/* The steps of a first few rows that are quick to measure. False if there are none such. */
bool parts_first_rows(const Sheet *sheet, char **steps);
