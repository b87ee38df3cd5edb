/* config.h: a conf folder, read whole and checked. A broker starts from one, and reloads by
 * loading another. Nothing changes it once it is loaded. */
#pragma once

#include "access/rules.h"
#include "binding/destination.h"
#include "config/findings.h"
#include "config/settings.h"

#define WSN_BUSINESS_REALM "business"
#define WSN_KERNEL_REALM "kernel"

/* The two files of standing resources. */
typedef enum {
    WSN_SUBSCRIBERS_FILE,
    WSN_CONSUMER_FILE,
    WSN_STANDING_FILES,
} wsn_standing_file;

const char *wsn_standing_file_name(wsn_standing_file file);
wsn_resource_kind wsn_standing_file_kind(wsn_standing_file file);

typedef struct {
    char *name;
    wsn_listener_role listener;
    wsn_realm_options options;
    wsn_topic_set *topics;
    GPtrArray *drafts[WSN_STANDING_FILES]; /* wsn_resource */
} wsn_realm_config;

typedef struct {
    char *folder; /* NULL if it has none */
    wsn_settings settings;
    GHashTable *prefixes; /* prefix.NAME: name to URI */
    GPtrArray *realms;    /* wsn_realm_config: business, kernel, then the others */
    GHashTable *files;    /* name in the folder to checksum, for each file that was there */
    wsn_tls *tls;         /* or NULL */

    /* A broker takes these over. */
    wsn_users *users;
    wsn_rules *rules;
    wsn_destinations *destinations;
} wsn_config;

/* Any may be NULL. Lists end with NULL. */
typedef struct {
    const char *folder;
    const char *const *environment; /* NAME=VALUE; those that start with WSND_ count */
    const char *const *overrides;   /* KEY=VALUE */

    const char *kernel_topics; /* a TopicSet document that the kernel realm has besides its files */

    /* For a reload: what the broker started with. */
    const wsn_config *running;
} wsn_config_source;

/* Always gives a configuration, which is fit for use only if it added no error to `findings`. */
wsn_config *wsn_config_load(const wsn_config_source *source, wsn_findings *findings);
void wsn_config_free(wsn_config *config); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_config, wsn_config_free)

wsn_realm_config *wsn_config_realm(const wsn_config *config, const char *name); /* or NULL */

/* False if that listener is off. `out` borrows from the configuration, and lacks a log. */
bool wsn_config_listener(const wsn_config *config, wsn_listener_role role,
                         wsn_listener_options *out);
