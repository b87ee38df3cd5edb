#include "http/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

struct wsn_tls {
    SSL_CTX *context;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)

static wsn_status unusable(const char *setting, const char *path, const char *wanted,
                           wsn_error *err)
{
    const char *cause = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    if (access(path, R_OK) != 0)
        return wsn_fail(err, WSN_BAD_CONFIG, "%s: cannot read %s: %s", setting, path,
                        g_strerror(errno));
    return wsn_fail(err, WSN_BAD_CONFIG, "%s: %s must hold %s (%s)", setting, path, wanted,
                    cause ? cause : "it does not");
}

static wsn_status use_certificate(SSL_CTX *context, const char *prefix, const char *certificate,
                                  const char *key, wsn_error *err)
{
    g_autofree char *certificate_setting = g_strconcat(prefix, "certificate", NULL);
    g_autofree char *key_setting = g_strconcat(prefix, "key", NULL);
    if (SSL_CTX_use_certificate_chain_file(context, certificate) != 1)
        return unusable(certificate_setting, certificate, "a certificate in PEM form", err);

    const char *key_path = key ? key : certificate;
    if (SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1)
        return unusable(key_setting, key_path,
                        "the certificate's private key in PEM form, without a passphrase", err);
    return WSN_OK;
}

static wsn_status use_authorities(SSL_CTX *context, const char *setting, const char *path,
                                  wsn_error *err)
{
    if (SSL_CTX_load_verify_file(context, path) != 1)
        return unusable(setting, path, "the certificates of authorities in PEM form", err);
    return WSN_OK;
}

static wsn_status ask_for_clients(SSL_CTX *context, const wsn_tls_options *options, wsn_error *err)
{
    static const unsigned char session_context[] = "wsnd"; /* resuming fails without one */
    WSN_TRY(use_authorities(context, "tls.client_ca", options->client_ca, err));
    SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(options->client_ca));
    SSL_CTX_set_session_id_context(context, session_context, sizeof session_context);
    int required = options->client_required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | required, NULL);
    return WSN_OK;
}

static wsn_tls *tls_new(void)
{
    wsn_tls *tls = g_new0(wsn_tls, 1);
    tls->context = SSL_CTX_new(TLS_server_method());
    /* The system's configuration may ask for more. */
    if (SSL_CTX_get_min_proto_version(tls->context) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(tls->context, TLS1_2_VERSION);
    SSL_CTX_set_options(tls->context, SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE);
    /* An empty passphrase keeps OpenSSL from asking for one at the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(tls->context, "");
    return tls;
}

wsn_status wsn_tls_load(const wsn_tls_options *options, wsn_tls **out, wsn_error *err)
{
    if (!options->certificate)
        return wsn_fail(err, WSN_BAD_CONFIG, "the other tls.* settings need tls.certificate");
    if (options->client_required && !options->client_ca)
        return wsn_fail(err, WSN_BAD_CONFIG, "tls.client_required needs tls.client_ca");

    g_autoptr(wsn_tls) tls = tls_new();
    WSN_TRY(use_certificate(tls->context, "tls.", options->certificate, options->key, err));
    if (options->client_ca)
        WSN_TRY(ask_for_clients(tls->context, options, err));
    *out = g_steal_pointer(&tls);
    return WSN_OK;
}

wsn_status wsn_tls_check_files(const char *prefix, const char *ca, const char *certificate,
                               const char *key, wsn_error *err)
{
    if (key && !certificate)
        return wsn_fail(err, WSN_BAD_CONFIG, "%skey needs %scertificate", prefix, prefix);
    if (!ca && !certificate)
        return WSN_OK;

    g_autoptr(wsn_tls) tls = tls_new();
    g_autofree char *ca_setting = g_strconcat(prefix, "ca", NULL);
    if (ca)
        WSN_TRY(use_authorities(tls->context, ca_setting, ca, err));
    return certificate ? use_certificate(tls->context, prefix, certificate, key, err) : WSN_OK;
}

void wsn_tls_free(wsn_tls *tls)
{
    if (!tls)
        return;
    SSL_CTX_free(tls->context);
    g_free(tls);
}

SSL_CTX *wsn_tls_context(const wsn_tls *tls)
{
    return tls->context;
}

char *wsn_tls_peer_subject(const SSL *session)
{
    X509 *certificate = SSL_get0_peer_certificate(session);
    if (!certificate || SSL_get_verify_result(session) != X509_V_OK)
        return NULL;

    g_autoptr(BIO) text = BIO_new(BIO_s_mem());
    unsigned long utf8_form = XN_FLAG_RFC2253 & ~(unsigned long)ASN1_STRFLGS_ESC_MSB;
    if (X509_NAME_print_ex(text, X509_get_subject_name(certificate), 0, utf8_form) <= 0)
        return NULL;
    char *bytes = NULL;
    long size = BIO_get_mem_data(text, &bytes);
    return g_strndup(bytes, (size_t)size);
}
