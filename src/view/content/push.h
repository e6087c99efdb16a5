/* Hands the pieces that are made ahead of a reader to a sink, in order and with their places. */
#pragma once

#include "index.h"

typedef struct Push Push;
DEFINE_SHARED(Push)

/* `index` is NULL unless the content has been measured. */
Push *push_new(const Content *content, const Index *index, const PieceSink *sink);
/* The reader has come to a piece, which starts there. Nothing before it is handed over any more. */
void push_follow(Push *push, uint64_t piece, uint64_t start);
/* Hands over the next pieces, as far as they are made, and up to `last`. */
void push_made(Push *push, uint64_t last);
