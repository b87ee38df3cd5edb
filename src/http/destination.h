/* destination.h: what the configuration says about reaching one peer. It is never stored. */
#pragma once

#include "http/client.h"

typedef enum {
    WSN_AUTH_BASIC,  /* HTTP Basic, sent without being asked */
    WSN_AUTH_DIGEST, /* HTTP Digest */
    WSN_AUTH_TOKEN,  /* WS-Security UsernameToken with a password digest */
    WSN_AUTH_EITHER, /* the token, or HTTP Digest once the peer asks for that: for cameras */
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

/* Whether the password goes in the envelope, as a UsernameToken. */
bool wsn_destination_sends_token(const wsn_destination *destination);

/* The part that HTTP deals with, borrowed. `destination` may be NULL. */
wsn_http_credentials wsn_destination_credentials(const wsn_destination *destination);

/* The key that `secret` stands for; NULL if there is none, or it is malformed. */
GBytes *wsn_destination_signing_key(const wsn_destination *destination);

/* Whether it makes sense for that address. Fails as WSN_BAD_CONFIG. */
wsn_status wsn_destination_check(const wsn_destination *destination, const char *address,
                                 wsn_error *err);
