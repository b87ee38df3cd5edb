/* settings.h: every key of notification.cfg, with its default and its line of help. */
#pragma once

#include "access/authenticator.h"
#include "config/field.h"
#include "engine/realm.h"
#include "http/client.h"
#include "http/listener.h"
#include "upstream/keeper.h"

typedef enum {
    WSN_LISTEN_MAIN,
    WSN_LISTEN_KERNEL,
    WSN_LISTEN_ADMIN,
    WSN_LISTENERS,
} wsn_listener_role;

/* "listen", "kernel.listen" and "admin.listen". */
const char *wsn_listener_key(wsn_listener_role role);

typedef enum {
    WSN_LOG_TEXT,
    WSN_LOG_JSON,
} wsn_log_format;

/* The parts' own structs hold their settings; the broker adds what is not a setting. */
typedef struct {
    char *listen[WSN_LISTENERS];     /* HOST:PORT or "off" */
    char *public_url[WSN_LISTENERS]; /* or NULL */
    char *node_name;
    unsigned threads, workers; /* 0: by the number of cores */
    int64_t stop_grace_ms;
    wsn_log_level log_level;
    wsn_log_format log_format;
    unsigned max_depth;
    bool discovery;
    char **discovery_groups; /* or NULL */

    wsn_listener_options listener;
    wsn_tls_options tls;
    wsn_authenticator_options authenticator;
    wsn_address_policy_options addresses;
    wsn_http_client_options client;
    wsn_keeper_timing upstream;
} wsn_settings;

typedef struct {
    char *path;
    char **topic_files;

    char *store;
    bool fixed_topics;
    wsn_realm_settings engine;
    wsn_store_limits limits;
} wsn_realm_options;

/* Of wsn_settings. */
extern const wsn_field wsn_broker_fields[];

/* Of wsn_realm_options. KEY sets one of the first table for every realm, and realm.NAME.KEY for
 * one. Those of the second have only the latter form. */
extern const wsn_field wsn_realm_fields[];
extern const wsn_field wsn_own_realm_fields[];
