/* certs.h: a private certificate authority and its certificates, which last as long as the test. */
#pragma once

typedef struct {
    const char *certificate, *key; /* paths of PEM files */
} test_cert;

/* A new authority. Its `certificate` is what a verifier trusts. */
test_cert cert_authority(const char *name);

/* For a server or a client, with the subject CN=`name`. `hosts` is a subjectAltName, or NULL. */
test_cert cert_issue(test_cert authority, const char *name, const char *hosts);

/* The same, but it ran out yesterday. */
test_cert cert_issue_expired(test_cert authority, const char *name, const char *hosts);

#define CERT_LOOPBACK "IP:127.0.0.1,DNS:localhost"
