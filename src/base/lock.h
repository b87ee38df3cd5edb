/* lock.h: locks that end with their scope.
 *
 * Shared state uses pthreads and C11 atomics rather than GLib's locks, queues and reference
 * counts, whose synchronisation ThreadSanitizer cannot see. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

static inline void wsn_unlock_mutex(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

static inline void wsn_unlock_rwlock(pthread_rwlock_t **lock)
{
    pthread_rwlock_unlock(*lock);
}

#define WSN_HOLD(type, take, release, lock)                                                        \
    type *G_PASTE(held_, __LINE__) __attribute__((cleanup(release), unused)) = (take(lock), (lock))

#define WSN_LOCK(mutex) WSN_HOLD(pthread_mutex_t, pthread_mutex_lock, wsn_unlock_mutex, mutex)
#define WSN_READ_LOCK(lock)                                                                        \
    WSN_HOLD(pthread_rwlock_t, pthread_rwlock_rdlock, wsn_unlock_rwlock, lock)
#define WSN_WRITE_LOCK(lock)                                                                       \
    WSN_HOLD(pthread_rwlock_t, pthread_rwlock_wrlock, wsn_unlock_rwlock, lock)

/* Readers cannot starve a writer, so a thread must not take the read lock twice. */
#define WSN_RWLOCK_INIT ((pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP)
