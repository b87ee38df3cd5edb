/* remote.h: the pieces of the form of libwsn whose broker is behind a URL. They share one loop. */
#pragma once

#include "api/form.h"
#include "discovery/finder.h"
#include "soap/call.h"

typedef struct wsn_sender wsn_sender;
typedef struct wsn_inlet wsn_inlet;

typedef struct {
    wsn_form base;
    wsn_journal journal;
    wsn_config *config;
    char *data_folder; /* or NULL */
    wsn_taker taker;

    char *home; /* the broker's URL, or discover:GROUP */
    bool roams; /* the latter */
    wsn_destination *destination;
    wsn_loop *loop;
    wsn_http_client *client;

    wsn_inlet *inlet; /* NULL if messages are fetched */

    /* The rest belongs to the loop. */
    wsn_reference broker;
    wsn_caller *caller;
    wsn_sender *sender;
    GList *links;

    wsn_finder *finder;
    GQueue seekers;    /* wsn_done: who waits for the finder */
    atomic_uint moves; /* how often `broker` has changed; any thread may read it */
} wsn_remote;

/* Sets `home`, `roams` and `destination`; and `broker`, unless it roams. */
wsn_status wsn_place_read(wsn_remote *remote, const wsn_form_parts *parts, wsn_error *err);

/* Whether a call that ended so, which may be NULL, is a reason to look for another broker. */
bool wsn_place_is_in_doubt(const wsn_remote *remote, const wsn_error *err);

/* For the loop. Keeps `broker` if that answers, and otherwise finds another. */
void wsn_place_look(wsn_remote *remote, wsn_done done);

/* Where the broker at `url` makes pull points. The caller frees. */
char *wsn_pull_point_factory(const char *url);

/* For the loop. */
wsn_caller *wsn_remote_caller_new(const wsn_remote *remote);

typedef struct {
    wsn_remote *remote;
    const void *subject;
    wsn_done done;
} wsn_remote_question;

/* Runs `start` with a question on the loop, and waits for its `done`; once more if the broker has
 * been replaced meanwhile. `result` is as for wsn_wait(). */
wsn_status wsn_remote_ask(wsn_form *form, wsn_task_fn start, const void *subject, void *result,
                          wsn_error *err);

/* A call to the broker, whose context is the question. */
wsn_call wsn_remote_call(wsn_remote_question *asked, wsn_answer_fn done);

/* Publishes in order, with one request in flight. Free it on the loop, when it is idle. */
wsn_sender *wsn_sender_new(wsn_remote *remote);
void wsn_sender_free(wsn_sender *sender);
void wsn_sender_publish(wsn_sender *sender, const wsn_notification *notification, wsn_id *id,
                        wsn_done done);

/* The listener on which a broker pushes. Opening and closing are not for the loop; the rest is. */
wsn_status wsn_inlet_open(wsn_remote *remote, const wsn_options *options, wsn_inlet **out,
                          wsn_error *err);
void wsn_inlet_close(wsn_inlet *inlet); /* accepts NULL */

/* Sends what arrives for `secret` to the subscription with `key`, or nowhere if that is NULL. */
void wsn_inlet_route(wsn_inlet *inlet, const char *secret, const char *key);

/* On any thread. The caller frees. */
char *wsn_inlet_address(const wsn_inlet *inlet, const char *secret);

/* Polls a pull point for one subscription, and acknowledges what its callback has taken. All its
 * calls are for the loop. */
typedef struct wsn_puller wsn_puller;

/* `lost` runs when the broker no longer knows the pull point, and may free the puller. */
wsn_puller *wsn_puller_new(wsn_remote *remote, const wsn_reference *pull_point, const char *key,
                           wsn_task_fn lost, void *context);
void wsn_puller_free(wsn_puller *puller); /* accepts NULL */

/* Cuts a pause short. */
void wsn_puller_wake(wsn_puller *puller);

/* Stops, and tells the broker how far the callback got. `done` may free the puller. */
void wsn_puller_finish(wsn_puller *puller, wsn_done done);

/* For the loop: one of `links` makes its subscription anew at `broker`. */
void wsn_link_follow(void *context);

/* The slots of wsn_form_ops for subscriptions. */
wsn_status wsn_link_open(wsn_form *form, wsn_subscription *subscription, const GArray *filters,
                         wsn_error *err);
void wsn_link_set_paused(wsn_form *form, wsn_subscription *subscription, bool paused);
wsn_status wsn_link_close(wsn_form *form, wsn_subscription *subscription, bool keep,
                          wsn_error *err);
