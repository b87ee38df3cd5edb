#include "unit/access_token.h"

#include <openssl/sha.h>
#include <string.h>

#include "support/scope.h"

const char *token_time(int64_t offset_seconds)
{
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_utc(g_get_real_time() / G_USEC_PER_SEC + offset_seconds);
    return test_keep(g_date_time_format_iso8601(time), g_free);
}

const char *token_digest(const char *nonce, const char *created, const char *password)
{
    const char *joined = test_text("%s%s%s", nonce, created, password);
    unsigned char digest[SHA_DIGEST_LENGTH];
    SHA1((const unsigned char *)joined, strlen(joined), digest);
    return test_keep(g_base64_encode(digest, sizeof digest), g_free);
}

const char *token_base64(const char *text)
{
    return test_keep(g_base64_encode((const guchar *)text, strlen(text)), g_free);
}
