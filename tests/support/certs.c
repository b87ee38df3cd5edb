#include "support/certs.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "support/scope.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)

enum {
    DAY_SECONDS = 24 * 60 * 60,
};

static X509 *draft(const char *name, EVP_PKEY *key, long days_left)
{
    X509 *certificate = X509_new();
    X509_set_version(certificate, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(certificate), g_random_int_range(1, G_MAXINT32));
    X509_gmtime_adj(X509_getm_notBefore(certificate), -2L * DAY_SECONDS);
    X509_gmtime_adj(X509_getm_notAfter(certificate), days_left * DAY_SECONDS);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_UTF8,
                               (const unsigned char *)name, -1, -1, 0);
    X509_set_pubkey(certificate, key);
    return certificate;
}

static void extend(X509 *certificate, int kind, const char *value)
{
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, kind, value);
    ck_assert(X509_add_ext(certificate, extension, -1));
    X509_EXTENSION_free(extension);
}

static test_cert sign_and_save(X509 *certificate, EVP_PKEY *key, X509 *issuer, EVP_PKEY *issuer_key)
{
    X509_set_issuer_name(certificate, X509_get_subject_name(issuer));
    ck_assert(X509_sign(certificate, issuer_key, EVP_sha256()));

    g_autofree char *folder = test_folder();
    test_cert saved = { test_text("%s/certificate.pem", folder), test_text("%s/key.pem", folder) };
    g_autoptr(BIO) certificate_file = BIO_new_file(saved.certificate, "w");
    g_autoptr(BIO) key_file = BIO_new_file(saved.key, "w");
    ck_assert(PEM_write_bio_X509(certificate_file, certificate));
    ck_assert(PEM_write_bio_PrivateKey(key_file, key, NULL, NULL, 0, NULL, NULL));
    return saved;
}

test_cert cert_authority(const char *name)
{
    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    g_autoptr(X509) certificate = draft(name, key, 1);
    extend(certificate, NID_basic_constraints, "critical,CA:TRUE");
    extend(certificate, NID_key_usage, "critical,keyCertSign");
    return sign_and_save(certificate, key, certificate, key);
}

static test_cert issue(test_cert authority, const char *name, const char *hosts, long days_left)
{
    g_autoptr(BIO) issuer_file = BIO_new_file(authority.certificate, "r");
    g_autoptr(BIO) issuer_key_file = BIO_new_file(authority.key, "r");
    g_autoptr(X509) issuer = PEM_read_bio_X509(issuer_file, NULL, NULL, NULL);
    g_autoptr(EVP_PKEY) issuer_key = PEM_read_bio_PrivateKey(issuer_key_file, NULL, NULL, NULL);

    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    g_autoptr(X509) certificate = draft(name, key, days_left);
    if (hosts)
        extend(certificate, NID_subject_alt_name, hosts);
    return sign_and_save(certificate, key, issuer, issuer_key);
}

test_cert cert_issue(test_cert authority, const char *name, const char *hosts)
{
    return issue(authority, name, hosts, 1);
}

test_cert cert_issue_expired(test_cert authority, const char *name, const char *hosts)
{
    return issue(authority, name, hosts, -1);
}
