/* tls.h: a listener's certificate, and whom it trusts. */
#pragma once

#include "base/error.h"

typedef struct wsn_tls wsn_tls;

/* Paths of PEM files. */
typedef struct {
    const char *certificate; /* tls.certificate: with its chain */
    const char *key;         /* tls.key; NULL if it is in the certificate's file */
    const char *client_ca;   /* tls.client_ca: asks for client certificates; or NULL */
    bool client_required;    /* tls.client_required: no handshake without one */
} wsn_tls_options;

/* Reads the files now. Fails as WSN_BAD_CONFIG. */
wsn_status wsn_tls_load(const wsn_tls_options *options, wsn_tls **out, wsn_error *err);
void wsn_tls_free(wsn_tls *tls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_tls, wsn_tls_free)

/* Whether a client could use these PEM files, of which any may be NULL. Fails as WSN_BAD_CONFIG,
 * naming the setting: `prefix` and then ca, certificate or key. */
wsn_status wsn_tls_check_files(const char *prefix, const char *ca, const char *certificate,
                               const char *key, wsn_error *err);

/* Borrowed. */
struct ssl_ctx_st *wsn_tls_context(const wsn_tls *tls);

/* The subject of the peer's verified certificate as RFC 2253 writes it, such as
 * CN=boiler,O=Plant; or NULL. The caller frees. */
struct ssl_st;
char *wsn_tls_peer_subject(const struct ssl_st *session);
