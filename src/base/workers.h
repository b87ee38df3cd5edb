/* workers.h: a bounded pool of threads for work that would hold up a loop. */
#pragma once

#include "base/loop.h"

typedef struct wsn_workers wsn_workers;

/* Threads start only when every other one is busy. */
wsn_workers *wsn_workers_new(const char *name, size_t max_threads);

/* Runs what was submitted, and what that submits, then frees. */
void wsn_workers_free(wsn_workers *workers);

/* Tasks start in order. The queue has no bound: callers bound what they have in flight. */
void wsn_workers_submit(wsn_workers *workers, wsn_task_fn task, void *context);
