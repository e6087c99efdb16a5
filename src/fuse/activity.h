/* What is open, and when the mount was last used. */
#pragma once

#include <stdint.h>

void activity_note(void);
/* A handle is the pointer itself. */
uint64_t handle_add(void *open);
void *handle_remove(uint64_t handle);
