/* authenticator.h: finds out who a caller is. Any thread may ask. */
#pragma once

#include "access/users.h"
#include "base/done.h"
#include "base/log.h"
#include "base/principal.h"

typedef struct wsn_authenticator wsn_authenticator;

/* Authentication is on while there is a users file, or if `carrier_identifies`. While it is off,
 * credentials are ignored and everyone is admitted; through a proxy, only if `admits_anonymous`. */
typedef struct {
    bool carrier_identifies;  /* tls.client_ca or proxy.identity_header is set */
    bool admits_anonymous;    /* anonymous: callers without credentials go on to the rules */
    int64_t replay_window_ms; /* auth.replay_window [5 min]: how far Created may be from now */
    int64_t started_ms;       /* [now]: since when, by the wall clock, it has seen every token */
    wsn_log log;
} wsn_authenticator_options;

wsn_authenticator *wsn_authenticator_new(const wsn_authenticator_options *options);

/* Finishes the checks that are under way, whose loops must still run. Accepts NULL. */
void wsn_authenticator_free(wsn_authenticator *authenticator);

/* Replaces the users. NULL: there is no users file. */
void wsn_authenticator_adopt_users(wsn_authenticator *authenticator, wsn_users *users);

bool wsn_authenticator_is_on(wsn_authenticator *authenticator);

/* The texts of a request, each NULL if absent. They need not outlive the call. */
typedef struct {
    const char *authorization; /* the HTTP header */

    /* A WS-Security UsernameToken. */
    const char *username, *password;
    const char *password_type; /* the Type attribute */
    const char *nonce, *created;
} wsn_credentials;

typedef enum {
    WSN_ADMITTED,
    WSN_TURNED_AWAY, /* `err` is WSN_UNAUTHENTICATED, WSN_FORBIDDEN or WSN_BUSY */
    WSN_CHECKING,    /* a worker is hashing the password; only in this case is `done` called */
} wsn_admission;

/* The WWW-Authenticate header that goes with WSN_UNAUTHENTICATED and status 401. */
#define WSN_CHALLENGE "Basic realm=\"wsnd\", charset=\"UTF-8\""

/* `caller` comes as the carrier knows it. If credentials prove a user, that becomes its identity:
 * at once, or else `done` gets the name as its result, for you to put there. Names are borrowed,
 * and last as long as the authenticator. Call it once per request: it uses up the nonce. */
wsn_admission wsn_authenticate(wsn_authenticator *authenticator, const wsn_credentials *credentials,
                               wsn_principal *caller, wsn_done done, wsn_error *err);
