/* How much memory the readers may keep. */
#pragma once

#include "h5mount/settings.h"

#include <stddef.h>

/* The size of each reader's window. What the readers then keep is set aside in the budget. */
size_t allot_window(const Settings *settings);
