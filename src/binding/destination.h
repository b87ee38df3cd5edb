/* destination.h: what the configuration says about reaching one peer. It is never stored. */
#pragma once

#include "engine/resource.h"
#include "http/client.h"

typedef enum {
    WSN_AUTH_BASIC,  /* HTTP Basic, sent without being asked */
    WSN_AUTH_DIGEST, /* HTTP Digest */
    WSN_AUTH_TOKEN,  /* WS-Security UsernameToken with a password digest */
} wsn_auth;

/* Any string may be NULL. */
typedef struct {
    char *user, *password;   /* ID.user, ID.password */
    wsn_auth auth;           /* ID.auth: basic (the default), digest or token */
    char *ca;                /* ID.ca: a PEM file, instead of the system's CAs */
    char *certificate, *key; /* ID.certificate, ID.key: PEM files */
    char *proxy;             /* ID.proxy: a URL */
    char *secret;            /* ID.secret: signs webhooks; whsec_ and base64 */
} wsn_destination;

/* A copy with strings of its own. That of NULL is empty. */
wsn_destination *wsn_destination_copy(const wsn_destination *destination);
void wsn_destination_free(wsn_destination *destination); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_destination, wsn_destination_free)

/* The part that HTTP deals with, borrowed. `destination` may be NULL. */
wsn_http_credentials wsn_destination_credentials(const wsn_destination *destination);

/* The key that `secret` stands for; NULL if there is none, or it is malformed. */
GBytes *wsn_destination_signing_key(const wsn_destination *destination);

/* Whether it makes sense for that address. Fails as WSN_BAD_CONFIG. */
wsn_status wsn_destination_check(const wsn_destination *destination, const char *address,
                                 wsn_error *err);

/* The destinations of the configuration files' entries. Any thread may call. */
typedef struct wsn_destinations wsn_destinations;

wsn_destinations *wsn_destinations_new(void);
void wsn_destinations_free(wsn_destinations *destinations); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_destinations, wsn_destinations_free)

/* Copies `destination` for the standing resource that `draft` describes. */
void wsn_destinations_add(wsn_destinations *destinations, const wsn_resource *draft,
                          const wsn_destination *destination);

/* On reload: takes over the entries of `fresh` in one step, and frees it. */
void wsn_destinations_adopt(wsn_destinations *destinations, wsn_destinations *fresh);

/* A copy of the one for `resource`; or NULL, also if the resource is not WSN_FROM_FILE or has been
 * moved to another scheme, host or port. `destinations` may be NULL. */
wsn_destination *wsn_destinations_find(wsn_destinations *destinations,
                                       const wsn_resource *resource);
