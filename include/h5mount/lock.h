#pragma once

#include <glib.h>
#include <pthread.h>

static inline void lock_release(pthread_mutex_t **mutex) {
    pthread_mutex_unlock(*mutex);
}

/* Holds the mutex until the scope ends. Not GMutex, which ThreadSanitizer cannot see. */
#define LOCKED(mutex)                                                                              \
    __attribute__((cleanup(lock_release), unused)) pthread_mutex_t *held_lock = (mutex);           \
    pthread_mutex_lock(held_lock)
