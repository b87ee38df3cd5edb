/* thread.h: threads that leave the host's signals alone. */
#pragma once

#include <pthread.h>

/* Starts a joinable thread with every signal blocked, SIGPIPE included. */
pthread_t wsn_thread_start(const char *name, void *(*run)(void *), void *context);
