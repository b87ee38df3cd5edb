#include "soap/call_token.h"

#include <string.h>

#include "base/clock.h"
#include "base/id.h"
#include "base/xml.h"

#define WSS "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"

static char *digest(const wsn_id *nonce, const char *created, const char *password)
{
    g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
    guint8 sum[20];
    gsize size = sizeof sum;

    g_checksum_update(sha1, nonce->bytes, sizeof nonce->bytes);
    g_checksum_update(sha1, (const guchar *)created, -1);
    g_checksum_update(sha1, (const guchar *)password, -1);
    g_checksum_get_digest(sha1, sum, &size);
    return g_base64_encode(sum, size);
}

char *wsn_token_header(const wsn_destination *destination, int64_t now_ms)
{
    if (!destination || !destination->user || !wsn_destination_sends_token(destination))
        return NULL;

    wsn_id nonce = wsn_id_random();
    wsn_time_text created = wsn_time_format(now_ms - now_ms % 1000);
    g_autofree char *nonce_text = g_base64_encode(nonce.bytes, sizeof nonce.bytes);
    g_autofree char *proof =
        digest(&nonce, created.text, destination->password ? destination->password : "");

    GString *out = g_string_new("<wsse:Security xmlns:wsse=\"" WSS "wssecurity-secext-1.0.xsd\">"
                                "<wsse:UsernameToken><wsse:Username>");
    wsn_xml_append_text(out, destination->user);
    g_string_append_printf(
        out,
        "</wsse:Username>"
        "<wsse:Password Type=\"" WSS
        "username-token-profile-1.0#PasswordDigest\">%s</wsse:Password>"
        "<wsse:Nonce EncodingType=\"" WSS "soap-message-security-1.0#Base64Binary\">%s</wsse:Nonce>"
        "<wsu:Created xmlns:wsu=\"" WSS "wssecurity-utility-1.0.xsd\">%s</wsu:Created>"
        "</wsse:UsernameToken></wsse:Security>",
        proof, nonce_text, created.text);
    return g_string_free(out, FALSE);
}
