/* Whom a scripted camera lets in. */
#include "support/camera_private.h"

#include <string.h>

#define BASIC "WWW-Authenticate: Basic realm=\"camera\"\r\n"
#define DIGEST "WWW-Authenticate: Digest realm=\"camera\", nonce=\"n0nce\", qop=\"auth\"\r\n"

enum {
    TOKEN_TOLERANCE_S = 30
};

static bool has_fresh_token(const camera_request *asked)
{
    g_autofree char *nonce = camera_element_text(asked->body, ":Nonce");
    g_autofree char *created = camera_element_text(asked->body, ":Created");
    g_autofree char *proof = camera_element_text(asked->body, ":Password");
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(created, NULL);
    if (!time || ABS(g_date_time_to_unix(time) - camera_now_s(asked->camera)) > TOKEN_TOLERANCE_S)
        return false;

    gsize size;
    g_autofree guchar *bytes = g_base64_decode(nonce, &size);
    g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
    guint8 sum[20];
    g_checksum_update(sha1, bytes, (gssize)size);
    g_checksum_update(sha1, (const guchar *)created, -1);
    g_checksum_update(sha1, (const guchar *)CAMERA_PASSWORD, -1);
    g_checksum_get_digest(sha1, sum, &(gsize){ sizeof sum });
    g_autofree char *expected = g_base64_encode(sum, sizeof sum);
    return g_str_equal(proof, expected);
}

static char *md5_of(char *text)
{
    g_autofree char *owned = text;
    return g_compute_checksum_for_string(G_CHECKSUM_MD5, owned, -1);
}

static bool has_digest(const camera_request *asked)
{
    g_autofree char *path = camera_text_after(asked->head, "POST ", " ");
    g_autofree char *count = camera_text_after(asked->head, " nc=", ",\r");
    g_autofree char *nonce = camera_text_after(asked->head, "cnonce=\"", "\"");
    g_autofree char *proof = camera_text_after(asked->head, "response=\"", "\"");
    g_autofree char *who = md5_of(g_strdup(CAMERA_USER ":camera:" CAMERA_PASSWORD));
    g_autofree char *what = md5_of(g_strconcat("POST:", path, NULL));
    g_autofree char *expected =
        md5_of(g_strjoin(":", who, "n0nce", count, nonce, "auth", what, NULL));
    return g_str_equal(proof, expected);
}

bool camera_admit(const camera_request *asked)
{
    camera_login login = asked->camera->habits.login;
    if (login == CAMERA_WANTS_TOKEN && !has_fresh_token(asked))
        camera_refuse(asked, "NotAuthorized", "");
    else if (login == CAMERA_WANTS_DIGEST && !has_digest(asked))
        camera_reply(asked->from, 401,
                     asked->camera->habits.offers_basic_first ? BASIC DIGEST : DIGEST, "");
    else if (login == CAMERA_WANTS_BASIC && !strstr(asked->head, "Authorization: Basic"))
        camera_reply(asked->from, 401, BASIC, "");
    else
        return true;
    return false;
}
