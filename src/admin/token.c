/* Who may use the admin API. */
#include <glib/gstdio.h>
#include <openssl/crypto.h>
#include <string.h>

#include "admin/admin_private.h"

#define BEARER "Bearer "

enum {
    MIN_TOKEN_BYTES = 16
};

char *wsn_admin_trim_token(char *text)
{
    if (g_str_has_prefix(text, "\ufeff"))
        memset(text, ' ', strlen("\ufeff"));
    return g_strstrip(text);
}

wsn_status wsn_admin_load_token(wsn_admin *admin, wsn_error *err)
{
    if (!admin->parts.data_folder)
        return WSN_OK;
    g_autofree char *path = g_build_filename(admin->parts.data_folder, WSN_ADMIN_TOKEN_FILE, NULL);
    if (g_file_get_contents(path, &admin->token, NULL, NULL) &&
        *wsn_admin_trim_token(admin->token)) {
        if (strlen(admin->token) >= MIN_TOKEN_BYTES)
            return WSN_OK;
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "the token in %s has fewer than %d characters; "
                        "lengthen it, or delete the file to get a new one",
                        path, MIN_TOKEN_BYTES);
    }

    wsn_id secret = wsn_id_random();
    g_free(admin->token);
    admin->token = g_strdup(wsn_id_format(&secret).text);
    g_autofree char *line = g_strconcat(admin->token, "\n", NULL);
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error))
        return wsn_fail(err, WSN_BAD_CONFIG, "cannot write the admin token: %s", error->message);
    return WSN_OK;
}

void wsn_admin_leave_url(const wsn_admin *admin, const wsn_listener *listener)
{
    if (!admin->token)
        return;
    g_autofree char *path = g_build_filename(admin->parts.data_folder, WSN_ADMIN_URL_FILE, NULL);
    if (!listener) {
        g_unlink(path);
        return;
    }
    g_autoptr(GString) line = g_string_new(wsn_listener_url(listener));
    g_string_replace(line, "//0.0.0.0:", "//127.0.0.1:", 1);
    g_string_replace(line, "//[::]:", "//[::1]:", 1);
    g_string_append_c(line, '\n');
    /* A full disk must not keep the broker from starting, and wsnctl has --admin. */
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(path, line->str, -1, G_FILE_SET_CONTENTS_NONE, 0600, &error))
        wsn_log_write(&admin->parts.log, WSN_LOG_WARNING, "wsnctl will need --admin: %s",
                      error->message);
}

static wsn_status ask_for_token(const char *problem, wsn_error *err)
{
    return wsn_fail(
        err, WSN_UNAUTHENTICATED,
        "%s; send \"Authorization: Bearer TOKEN\", with the token from " WSN_ADMIN_TOKEN_FILE
        " in the data folder",
        problem);
}

static wsn_status identify_user(wsn_admin *admin, const wsn_exchange *exchange,
                                const char *authorization, const char **owner, wsn_error *err)
{
    wsn_authenticator *authenticator = admin->parts.authenticator;
    wsn_principal caller = exchange->caller;
    /* Without authentication the rules let everyone manage, which must not open this API. */
    if (!authenticator || !wsn_authenticator_is_on(authenticator) ||
        !(authorization || caller.identity))
        return ask_for_token("the request has no token", err);

    wsn_waiter waiter;
    wsn_admission admission =
        wsn_authenticate(authenticator, &(wsn_credentials){ .authorization = authorization },
                         &caller, wsn_waiter_done(&waiter), err);
    if (admission == WSN_TURNED_AWAY)
        return wsn_error_status(err);
    if (admission == WSN_CHECKING)
        WSN_TRY(wsn_wait(&waiter, &caller.identity, err));
    if (!caller.identity)
        return ask_for_token("the request names no user", err);

    const wsn_guard *guard = &admin->parts.guard;
    for (guint i = 0; i < admin->realms->len; i++) {
        const char *realm = wsn_realm_name(admin->realms->pdata[i]);
        if (!guard->allows(guard->context, &caller, WSN_MAY_MANAGE, realm, NULL, NULL))
            return wsn_fail(err, WSN_FORBIDDEN,
                            "\"%.80s\" must be an operator of every realm: the rules lack \"manage "
                            "*\" for them under [%s]",
                            caller.identity, realm);
    }
    *owner = caller.identity;
    return WSN_OK;
}

wsn_status wsn_admin_identify(wsn_admin *admin, const wsn_exchange *exchange, const char **owner,
                              wsn_error *err)
{
    const char *authorization = exchange->header(exchange, "Authorization");
    if (!authorization || g_ascii_strncasecmp(authorization, BEARER, strlen(BEARER)) != 0)
        return identify_user(admin, exchange, authorization, owner, err);

    const char *token = authorization + strlen(BEARER);
    if (!admin->token || strlen(token) != strlen(admin->token) ||
        CRYPTO_memcmp(token, admin->token, strlen(token)) != 0)
        return ask_for_token("the token is wrong", err);
    *owner = WSN_TOKEN_OWNER;
    return WSN_OK;
}
