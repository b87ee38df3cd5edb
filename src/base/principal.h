/* principal.h: who asks for something, or on whose behalf the broker acts. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef enum {
    WSN_TRUST_REMOTE,
    WSN_TRUST_LOOPBACK, /* on this machine, and not through a proxy */
    WSN_TRUST_OPERATOR, /* a configuration file, the admin API, or the host process */
} wsn_trust;

typedef struct {
    wsn_trust trust;
    const char *identity; /* NULL if anonymous */
    const char *address;  /* the caller's IP address, or NULL if unknown */
    bool is_user;         /* the identity is a name in the users file, and lapses with it */
    bool is_proxied;      /* the request bears a reverse proxy's headers */
} wsn_principal;

#define WSN_OPERATOR (&(const wsn_principal){ .trust = WSN_TRUST_OPERATOR })

/* Whether it is an anonymous remote caller, for whom the broker never vouches. */
bool wsn_principal_is_stranger(const wsn_principal *principal);

/* A copy with strings of its own, which wsn_principal_clear() frees. */
wsn_principal wsn_principal_copy(const wsn_principal *principal);
void wsn_principal_clear(wsn_principal *principal);
