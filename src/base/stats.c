#include "h5mount/settings.h"

Stats stats;
