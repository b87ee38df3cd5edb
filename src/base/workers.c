#include "base/workers.h"

#include "base/lock.h"
#include "base/thread.h"

typedef struct {
    GList link;
    wsn_task_fn run;
    void *context;
} job;

struct wsn_workers {
    char *name;
    size_t max_threads;

    pthread_mutex_t lock;
    pthread_cond_t has_work, is_drained;
    GQueue jobs;
    GArray *threads;
    size_t busy_count;
    bool is_closing;
};

wsn_workers *wsn_workers_new(const char *name, size_t max_threads)
{
    wsn_workers *workers = g_new(wsn_workers, 1);
    *workers = (wsn_workers){ .name = g_strdup(name),
                              .max_threads = MAX(max_threads, 1),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .has_work = PTHREAD_COND_INITIALIZER,
                              .is_drained = PTHREAD_COND_INITIALIZER,
                              .threads = g_array_new(FALSE, FALSE, sizeof(pthread_t)) };
    return workers;
}

static job *next_job(wsn_workers *workers, bool was_busy)
{
    WSN_LOCK(&workers->lock);
    if (was_busy && --workers->busy_count == 0)
        pthread_cond_signal(&workers->is_drained);
    while (workers->jobs.length == 0 && !workers->is_closing)
        pthread_cond_wait(&workers->has_work, &workers->lock);
    if (workers->jobs.length == 0)
        return NULL;
    workers->busy_count++;
    return g_queue_pop_head_link(&workers->jobs)->data;
}

static void *work(void *context)
{
    for (job *next = next_job(context, false); next; next = next_job(context, true)) {
        next->run(next->context);
        g_free(next);
    }
    return NULL;
}

void wsn_workers_submit(wsn_workers *workers, wsn_task_fn task, void *context)
{
    job *added = g_new(job, 1);
    *added = (job){ .link.data = added, .run = task, .context = context };

    WSN_LOCK(&workers->lock);
    g_queue_push_tail_link(&workers->jobs, &added->link);
    if (workers->busy_count + workers->jobs.length > workers->threads->len &&
        workers->threads->len < workers->max_threads) {
        pthread_t thread = wsn_thread_start(workers->name, work, workers);
        g_array_append_val(workers->threads, thread);
    }
    pthread_cond_signal(&workers->has_work);
}

static void drain_and_dismiss(wsn_workers *workers)
{
    WSN_LOCK(&workers->lock);
    while (workers->busy_count + workers->jobs.length > 0)
        pthread_cond_wait(&workers->is_drained, &workers->lock);
    workers->is_closing = true;
    pthread_cond_broadcast(&workers->has_work);
}

void wsn_workers_free(wsn_workers *workers)
{
    if (!workers)
        return;
    drain_and_dismiss(workers);
    for (guint i = 0; i < workers->threads->len; i++)
        pthread_join(g_array_index(workers->threads, pthread_t, i), NULL);
    g_array_free(workers->threads, TRUE);
    g_free(workers->name);
    g_free(workers);
}
