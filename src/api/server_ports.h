/* server_ports.h: a server's listeners, and what answers on each. */
#pragma once

#include "api/server.h"

/* Binds, so that the realms can be told their addresses. */
wsn_status wsn_server_bind(wsn_server *server, wsn_error *err);

/* Where third parties find a realm. The caller frees. */
char *wsn_server_realm_url(const wsn_server *server, const wsn_realm_config *realm);

/* Starts discovery, if the settings ask for it. Once the data folder is ours. */
wsn_status wsn_server_announce(wsn_server *server, wsn_error *err);

/* Makes the endpoints of the open realms, and lets the listeners accept. */
void wsn_server_serve(wsn_server *server);

/* The wsn_handler_fn of `listen`, whose context is the server. */
void wsn_server_handle(void *context, wsn_exchange *exchange);
