/* login.h: what a request's credentials claim, in one form. Only for src/access. */
#pragma once

#include "access/authenticator.h"

typedef struct {
    char *name;     /* NULL if the request has no credentials that we know */
    char *password; /* NULL if it sent a digest */
    GString *digest;

    /* From a token, or NULL. The nonce is decoded. */
    GString *nonce;
    char *created;
    int64_t created_ms;
} wsn_login;

/* Fails as WSN_UNAUTHENTICATED. Clear `out` whatever the outcome. */
wsn_status wsn_login_read(const wsn_credentials *credentials, wsn_login *out, wsn_error *err);
void wsn_login_clear(wsn_login *login);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wsn_login, wsn_login_clear)

/* Whether it proves knowledge of `password`. */
bool wsn_login_fits(const wsn_login *login, const char *password);

/* Tells tokens apart, however their parts were encoded. Only for one with a nonce and a time. */
uint64_t wsn_login_fingerprint(const wsn_login *login);
