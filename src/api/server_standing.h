/* server_standing.h: bringing a server's stores in line with subscribers.cfg and consumer.cfg. */
#pragma once

#include "api/server.h"

/* Warns of each consumer whose scheme has no binding. */
void wsn_server_check_schemes(const wsn_server *server, const wsn_config *config);

/* Fails if a store holds entries of a file that is not there, which would cost their backlog. */
wsn_status wsn_server_check_files(const wsn_server *server, const wsn_config *config,
                                  wsn_error *err);

/* Appends a line to `changes` (strings, for g_free) for each difference. */
wsn_status wsn_server_set_standing(wsn_server *server, const wsn_config *config, GPtrArray *changes,
                                   wsn_error *err);
