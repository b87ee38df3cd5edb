/* connection.h: the options by which a subcommand reaches a broker as an ordinary client. */
#pragma once

#include "cmd/wsnctl/command.h"

typedef struct {
    char *url, *user, *ca, *certificate, *key;
    char **prefixes, **settings;
    GOptionEntry entries[8]; /* for ctl_parse(); they point into this struct */
} ctl_connection;

void ctl_connection_init(ctl_connection *connection);
void ctl_connection_clear(ctl_connection *connection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ctl_connection, ctl_connection_clear)

/* Adds the settings, the credentials and the log to `options`, and opens the broker. */
wsn_status ctl_connect(const ctl_connection *connection, wsn_options options, wsn_broker **out,
                       wsn_error *err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_broker, wsn_close)
