#include "access/login.h"

#include <openssl/crypto.h>
#include <string.h>

#include "access/password.h"
#include "base/clock.h"

typedef struct {
    guint8 bytes[20];
} sha1;

/* Old clients send ISO-8859-1, whatever the challenge asks for. */
static char *as_utf8(const char *text)
{
    if (g_utf8_validate(text, -1, NULL))
        return g_strdup(text);
    GString *converted = g_string_new(NULL);
    for (const char *c = text; *c; c++)
        g_string_append_unichar(converted, (guchar)*c);
    return g_string_free(converted, FALSE);
}

static wsn_status read_basic(const char *encoded, wsn_login *out, wsn_error *err)
{
    g_autoptr(GString) pair = wsn_base64_decode(encoded);
    char *colon = pair && strlen(pair->str) == pair->len ? strchr(pair->str, ':') : NULL;
    if (!colon)
        return wsn_fail(err, WSN_UNAUTHENTICATED,
                        "The Authorization header must be Basic and user:password in Base64.");
    *colon = '\0';
    out->name = as_utf8(pair->str);
    out->password = as_utf8(colon + 1);
    return WSN_OK;
}

static wsn_status read_freshness(const wsn_credentials *token, wsn_login *out, wsn_error *err)
{
    if (token->nonce && !(out->nonce = wsn_base64_decode(token->nonce)))
        return wsn_fail(err, WSN_UNAUTHENTICATED, "The UsernameToken's Nonce is not Base64.");
    if (token->created && wsn_time_parse(token->created, &out->created_ms, NULL) != WSN_OK)
        return wsn_fail(err, WSN_UNAUTHENTICATED,
                        "The UsernameToken's Created is not a time like 2030-01-31T12:00:00Z.");
    out->created = g_strdup(token->created);
    return WSN_OK;
}

static wsn_status read_token(const wsn_credentials *token, wsn_login *out, wsn_error *err)
{
    out->name = g_strdup(token->username);
    if (!token->password)
        return wsn_fail(err, WSN_UNAUTHENTICATED, "The UsernameToken has no Password.");
    WSN_TRY(read_freshness(token, out, err));

    const char *type = token->password_type;
    if (!type || !*type || g_str_has_suffix(type, "PasswordText")) {
        out->password = g_strdup(token->password);
        return WSN_OK;
    }
    if (!g_str_has_suffix(type, "PasswordDigest"))
        return wsn_fail(err, WSN_UNAUTHENTICATED,
                        "The Password's Type must be PasswordText or PasswordDigest.");
    if (!out->nonce || !out->created)
        return wsn_fail(err, WSN_UNAUTHENTICATED, "A PasswordDigest needs Nonce and Created.");
    out->digest = wsn_base64_decode(token->password);
    if (!out->digest || out->digest->len != sizeof(sha1))
        return wsn_fail(err, WSN_UNAUTHENTICATED,
                        "A PasswordDigest is Base64(SHA-1(nonce + created + password)).");
    return WSN_OK;
}

wsn_status wsn_login_read(const wsn_credentials *credentials, wsn_login *out, wsn_error *err)
{
    static const char basic[] = "Basic ";
    *out = (wsn_login){ 0 };
    if (credentials->username)
        return read_token(credentials, out, err);
    const char *header = credentials->authorization;
    if (header && g_ascii_strncasecmp(header, basic, strlen(basic)) == 0)
        return read_basic(header + strlen(basic), out, err);
    return WSN_OK;
}

void wsn_login_clear(wsn_login *login)
{
    g_free(login->name);
    g_free(login->password);
    g_free(login->created);
    if (login->digest)
        g_string_free(login->digest, TRUE);
    if (login->nonce)
        g_string_free(login->nonce, TRUE);
    *login = (wsn_login){ 0 };
}

/* As the UsernameToken profile defines PasswordDigest. */
static sha1 digest_with(const wsn_login *login, const char *password)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    if (login->nonce)
        g_checksum_update(sum, (const guchar *)login->nonce->str, (gssize)login->nonce->len);
    if (login->created)
        g_checksum_update(sum, (const guchar *)login->created, -1);
    g_checksum_update(sum, (const guchar *)password, -1);
    sha1 digest;
    g_checksum_get_digest(sum, digest.bytes, &(gsize){ sizeof digest });
    return digest;
}

static sha1 claimed_digest(const wsn_login *login)
{
    if (login->password)
        return digest_with(login, login->password);
    sha1 digest;
    memcpy(&digest, login->digest->str, sizeof digest);
    return digest;
}

bool wsn_login_fits(const wsn_login *login, const char *password)
{
    /* Comparing digests takes the same time whatever the passwords' lengths. */
    sha1 claimed = claimed_digest(login), right = digest_with(login, password);
    return CRYPTO_memcmp(&claimed, &right, sizeof right) == 0;
}

uint64_t wsn_login_fingerprint(const wsn_login *login)
{
    sha1 digest = claimed_digest(login);
    uint64_t fingerprint;
    memcpy(&fingerprint, &digest, sizeof fingerprint);
    return fingerprint;
}
