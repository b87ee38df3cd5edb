/* admin.h: what answers on admin.listen: the JSON API, jobs, metrics, health and the console. It
 * also publishes the broker's own events. */
#pragma once

#include "access/authenticator.h"
#include "engine/realm.h"
#include "http/listener.h"

typedef struct wsn_admin wsn_admin;

/* The file in the data folder that holds the API's token. */
#define WSN_ADMIN_TOKEN_FILE "admin.token"

/* The one that holds the URL of admin.listen, for as long as that listens. */
#define WSN_ADMIN_URL_FILE "admin.url"

/* The token in the content of that file, as an editor may have saved it. Returns `text`. */
char *wsn_admin_trim_token(char *text);

/* A TopicSet document with the topics of the broker's own events, for the kernel realm. */
extern const char wsn_admin_event_topics[];

/* It copies the strings, and borrows the rest until freed. */
typedef struct {
    const char *data_folder; /* NULL: there is no token, and a job cannot write files */
    const char *node_name;   /* may be NULL */

    wsn_loop *loop; /* for timers */

    /* Operators may give their password instead of the token. */
    wsn_authenticator *authenticator;
    wsn_guard guard;

    /* As wsn_reload(). It is called on a worker. */
    wsn_status (*reload)(void *context, wsn_line_fn report, void *report_context, wsn_error *err);
    void *reload_context;

    wsn_log log;
} wsn_admin_parts;

/* Make it before the realms, and give each the observer. */
wsn_admin *wsn_admin_new(const wsn_admin_parts *parts);
wsn_observer wsn_admin_observer(wsn_admin *admin);

/* Once the realms are open, so that the data folder is ours, and before they or the listeners
 * start. The first realm is the default, and keeps the jobs. It writes the token if there is none.
 * `listeners` may hold NULLs; the last is admin.listen. */
wsn_status wsn_admin_start(wsn_admin *admin, wsn_realm *const *realms, size_t realm_count,
                           wsn_realm *kernel, wsn_listener *const *listeners, size_t listener_count,
                           wsn_error *err);

/* After the listeners have stopped, and before the realms do. Blocks. Also if it never started. */
void wsn_admin_stop(wsn_admin *admin);

/* After the realms are closed. Accepts NULL. */
void wsn_admin_free(wsn_admin *admin);

/* A wsn_handler_fn whose context is the admin. */
void wsn_admin_handle(void *admin, wsn_exchange *exchange);

/* For the main listener: answers /healthz and /readyz, and returns false for other paths. */
bool wsn_admin_handle_probe(wsn_admin *admin, wsn_exchange *exchange);
