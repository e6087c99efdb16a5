/* A short text that the mount has written itself, as the content of a file. */
#pragma once

#include "h5mount/view.h"

/* `about` tells it from other notes with the same words. It rests on the bundle's files. */
Content *content_of_note(Key about, const char *text, const SourceBundle *sources);
