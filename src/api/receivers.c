#include "api/receivers.h"

struct wsn_receivers {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GHashTable *by_key;
    size_t running;
    bool is_shut;
};

wsn_receivers *wsn_receivers_new(void)
{
    wsn_receivers *receivers = g_new0(wsn_receivers, 1);
    pthread_mutex_init(&receivers->lock, NULL);
    pthread_cond_init(&receivers->changed, NULL);
    receivers->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    return receivers;
}

void wsn_receivers_free(wsn_receivers *receivers)
{
    g_hash_table_unref(receivers->by_key);
    pthread_cond_destroy(&receivers->changed);
    pthread_mutex_destroy(&receivers->lock);
    g_free(receivers);
}

wsn_status wsn_receivers_add(wsn_receivers *receivers, wsn_subscription *subscription,
                             wsn_error *err)
{
    WSN_LOCK(&receivers->lock);
    if (g_hash_table_contains(receivers->by_key, subscription->key))
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "a subscription called %s is already open; choose another name",
                        subscription->name);
    g_hash_table_insert(receivers->by_key, subscription->key, subscription);
    return WSN_OK;
}

void wsn_receivers_open(wsn_receivers *receivers, wsn_subscription *subscription)
{
    WSN_LOCK(&receivers->lock);
    subscription->is_open = true;
    pthread_cond_broadcast(&receivers->changed);
}

void wsn_receivers_remove(wsn_receivers *receivers, wsn_subscription *subscription)
{
    WSN_LOCK(&receivers->lock);
    g_hash_table_remove(receivers->by_key, subscription->key);
    pthread_cond_broadcast(&receivers->changed);
    while (subscription->is_running && !pthread_equal(subscription->runner, pthread_self()))
        pthread_cond_wait(&receivers->changed, &receivers->lock);
}

static void free_if_unused_locked(wsn_subscription *subscription)
{
    if (!subscription->is_released || subscription->is_running)
        return;
    if (subscription->free_context)
        subscription->free_context(subscription->handlers.context);
    g_free(subscription->key);
    g_free(subscription->name);
    g_free(subscription);
}

void wsn_receivers_release(wsn_receivers *receivers, wsn_subscription *subscription)
{
    WSN_LOCK(&receivers->lock);
    subscription->is_released = true;
    free_if_unused_locked(subscription);
}

wsn_subscription *wsn_receivers_any(wsn_receivers *receivers)
{
    WSN_LOCK(&receivers->lock);
    GHashTableIter all;
    void *subscription = NULL;
    g_hash_table_iter_init(&all, receivers->by_key);
    g_hash_table_iter_next(&all, NULL, &subscription);
    return subscription;
}

void wsn_receivers_set_paused(wsn_receivers *receivers, wsn_subscription *subscription, bool paused)
{
    WSN_LOCK(&receivers->lock);
    subscription->is_paused = paused;
}

void wsn_receivers_shut(wsn_receivers *receivers)
{
    WSN_LOCK(&receivers->lock);
    receivers->is_shut = true;
    while (receivers->running > 0)
        pthread_cond_wait(&receivers->changed, &receivers->lock);
}

bool wsn_receivers_enter(wsn_receivers *receivers)
{
    WSN_LOCK(&receivers->lock);
    receivers->running += !receivers->is_shut;
    return !receivers->is_shut;
}

static void leave_locked(wsn_receivers *receivers)
{
    receivers->running--;
    pthread_cond_broadcast(&receivers->changed);
}

void wsn_receivers_leave(wsn_receivers *receivers)
{
    WSN_LOCK(&receivers->lock);
    leave_locked(receivers);
}

/* One may be running still when its sender gave up waiting and sends again. */
static wsn_subscription *begin_callback(wsn_receivers *receivers, const char *key)
{
    WSN_LOCK(&receivers->lock);
    wsn_subscription *subscription;
    while ((subscription = g_hash_table_lookup(receivers->by_key, key)) && !subscription->is_open)
        pthread_cond_wait(&receivers->changed, &receivers->lock);
    if (receivers->is_shut || !subscription || subscription->is_paused || subscription->is_running)
        return NULL;
    subscription->is_running = true;
    subscription->runner = pthread_self();
    receivers->running++;
    return subscription;
}

static void end_callback(wsn_receivers *receivers, wsn_subscription *subscription)
{
    WSN_LOCK(&receivers->lock);
    subscription->is_running = false;
    free_if_unused_locked(subscription);
    leave_locked(receivers);
}

wsn_verdict wsn_receivers_offer(void *receivers, const char *key, const wsn_delivery *delivery,
                                wsn_error *err)
{
    wsn_subscription *subscription = begin_callback(receivers, key);
    if (!subscription)
        return WSN_NOT_NOW;

    const wsn_subscribe_options *host = &subscription->handlers;
    bool is_unwanted = host->predicate && !host->predicate(host->context, delivery);
    bool is_done = is_unwanted || host->callback(host->context, delivery);
    end_callback(receivers, subscription);
    if (is_done)
        return WSN_DELIVERED;
    wsn_fail(err, WSN_PEER_UNAVAILABLE, "the callback reported failure");
    return WSN_RETRY;
}
