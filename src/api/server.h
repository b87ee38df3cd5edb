/* server.h: a whole broker in this process: every part, wired as the configuration says.
 * Its calls block, and are not for a loop's thread. */
#pragma once

#include "admin/admin.h"
#include "api/journal.h"
#include "binding/builtin.h"
#include "discovery/beacon.h"
#include "soap/endpoint.h"
#include "upstream/upstream.h"

typedef struct {
    char *data_folder; /* NULL if all is in memory */
    char *conf_folder; /* or NULL */
    char **overrides, **environment;
    wsn_config_source source; /* of those three */
    wsn_journal journal;

    wsn_config *started; /* what it started with, which settles the keys that are not live */
    wsn_config *config;  /* the latest, under `reloading` */
    pthread_mutex_t reloading;

    wsn_loops loops;
    wsn_workers *workers;
    wsn_address_policy *policy;
    wsn_http_client *client;
    wsn_destinations *destinations;
    wsn_bindings *bindings;
    wsn_builtin *builtin;
    wsn_upstream *upstream;
    wsn_authenticator *authenticator;
    wsn_rulebook *rulebook;
    wsn_admin *admin;
    GArray *observers; /* wsn_observer: every realm has them all */
    GPtrArray *realms; /* wsn_realm, in the order of `started->realms` */

    wsn_listener *listeners[WSN_LISTENERS]; /* NULL if closed */
    wsn_endpoint *endpoints[WSN_LISTENERS]; /* the admin listener has none */
    wsn_id discovery_id;
    wsn_beacon *beacon; /* NULL unless it is announced */
    bool is_started, is_stopped;
} wsn_server;

/* Loads the configuration and makes the parts that need no port and no store. Until
 * wsn_server_start(), the caller may add bindings and observers. */
wsn_status wsn_server_new(const char *conf, const wsn_options *options, wsn_server **out,
                          wsn_error *err);

/* Opens the stores, and the listeners if `listen`, and starts to work. */
wsn_status wsn_server_start(wsn_server *server, bool listen, wsn_error *err);

/* Ends intake, then deliveries. */
void wsn_server_stop(wsn_server *server);

/* Stops if need be, and frees, however far it got. Accepts NULL. */
void wsn_server_close(wsn_server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_server, wsn_server_close)

wsn_realm *wsn_server_realm(const wsn_server *server, const char *name); /* or NULL */

/* As wsn_reload() and wsn_describe(). */
wsn_status wsn_server_reload(wsn_server *server, wsn_line_fn report, void *context, wsn_error *err);
void wsn_server_describe(wsn_server *server, wsn_line_fn report, void *context);
