/* Tells from a program's name, executable and arguments what it does with the size of a file. */
#pragma once

#include "h5mount/source.h"

Habit program_habit(pid_t thread);
