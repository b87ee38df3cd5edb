/* Where the admin API is, and with what credentials to call it. */
#include <string.h>
#include <unistd.h>

#include "admin/admin.h"
#include "cmd/wsnctl/admin_link.h"
#include "http/ip.h"

#define DEFAULT_URL "http://127.0.0.1:8085"
#define LOCAL_DATA "./data"
#define SERVICE_DATA "/var/lib/wsnd"

void ctl_link_init(ctl_link *link)
{
    *link = (ctl_link){
        .entries = {
            { "data", 0, 0, G_OPTION_ARG_FILENAME, &link->data,
              "The broker's data folder ($WSNCTL_DATA, " LOCAL_DATA " or " SERVICE_DATA ")", "DIR" },
            { "admin", 0, 0, G_OPTION_ARG_FILENAME, &link->url,
              "Its admin listener ($WSNCTL_ADMIN, else the one that the data folder names)", "URL" },
            { "user", 0, 0, G_OPTION_ARG_FILENAME, &link->user,
              "Sign in as an operator, with the password in $WSNCTL_PASSWORD", "NAME" },
            { "ca", 0, 0, G_OPTION_ARG_FILENAME, &link->ca,
              "Trust these authorities instead of the system's", "PEM" },
            { "certificate", 0, 0, G_OPTION_ARG_FILENAME, &link->certificate,
              "Show this client certificate", "PEM" },
            { "key", 0, 0, G_OPTION_ARG_FILENAME, &link->key, "Its key", "PEM" },
            { "allow-plain-http", 0, 0, G_OPTION_ARG_NONE, &link->allows_plain_http,
              "Send credentials unencrypted to another machine", NULL },
        },
    };
}

void ctl_link_clear(ctl_link *link)
{
    char *texts[] = { link->data,        link->url, link->user,  link->ca,
                      link->certificate, link->key, link->token, link->location };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    curl_easy_cleanup(link->curl);
}

static char *copy_variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? g_strstrip(g_strdup(value)) : NULL;
}

static const char *data_folder(const ctl_link *link)
{
    if (link->data)
        return link->data;
    bool runs_here = access(LOCAL_DATA "/" WSN_ADMIN_URL_FILE, F_OK) == 0;
    return runs_here || access(SERVICE_DATA, F_OK) != 0 ? LOCAL_DATA : SERVICE_DATA;
}

static wsn_status read_token(ctl_link *link, wsn_error *err)
{
    g_autofree char *path = g_build_filename(data_folder(link), WSN_ADMIN_TOKEN_FILE, NULL);
    g_autoptr(GError) error = NULL;
    if (g_file_get_contents(path, &link->token, NULL, &error)) {
        wsn_admin_trim_token(link->token);
        return WSN_OK;
    }
    if (error->code == G_FILE_ERROR_ACCES)
        return wsn_fail(err, WSN_FORBIDDEN,
                        "only wsnd's user and root can read %s: use sudo, or --user", path);
    return wsn_fail(err, WSN_BAD_CONFIG,
                    "there is no token at %s: name wsnd's data folder with --data", path);
}

/* Guessing a port instead could hand the token to whatever listens there. */
static wsn_status read_url(ctl_link *link, wsn_error *err)
{
    g_autofree char *path = g_build_filename(data_folder(link), WSN_ADMIN_URL_FILE, NULL);
    if (g_file_get_contents(path, &link->url, NULL, NULL) && *g_strstrip(link->url))
        return WSN_OK;
    return wsn_fail(err, WSN_BUSY, "no wsnd runs on %s, or its admin.listen is off",
                    data_folder(link));
}

static bool is_loopback(const char *host)
{
    wsn_ip ip;
    return wsn_ip_is_localhost(host) ||
           (wsn_ip_parse(host, &ip) && wsn_ip_kind_of(&ip) == WSN_IP_LOOPBACK);
}

/* The URL is written anew from its parts, so that curl goes to the host that was judged. */
static wsn_status settle_url(ctl_link *link, wsn_error *err)
{
    const char *given = link->url ? link->url : DEFAULT_URL;
    g_autofree char *whole = g_strconcat(strstr(given, "://") ? "" : "http://", given, NULL);
    g_autoptr(GUri) uri = g_uri_parse(whole, G_URI_FLAGS_NONE, NULL);
    if (!uri || !g_uri_get_host(uri) || g_uri_get_userinfo(uri) ||
        !g_strv_contains((const char *const[]){ "http", "https", NULL }, g_uri_get_scheme(uri)))
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "--admin takes a URL such as " DEFAULT_URL ", without credentials");
    const char *scheme = g_uri_get_scheme(uri), *host = g_uri_get_host(uri);
    if (strcmp(scheme, "http") == 0 && !is_loopback(host) && !link->allows_plain_http)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "the credentials would travel to %.80s unencrypted: use https or a tunnel, "
                        "or say --allow-plain-http",
                        host);
    g_free(link->url);
    link->url = g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, g_uri_get_port(uri),
                           g_uri_get_path(uri), NULL, NULL);
    if (g_str_has_suffix(link->url, "/"))
        link->url[strlen(link->url) - 1] = '\0';
    return WSN_OK;
}

static wsn_status find_credentials(ctl_link *link, wsn_error *err)
{
    if (link->user)
        return g_getenv("WSNCTL_PASSWORD")
                   ? WSN_OK
                   : wsn_fail(err, WSN_BAD_CONFIG, "--user needs the password in WSNCTL_PASSWORD");
    link->token = copy_variable("WSNCTL_TOKEN");
    if (link->token || (link->certificate && !link->data))
        return WSN_OK;
    WSN_TRY(read_token(link, err));
    return link->url ? WSN_OK : read_url(link, err);
}

wsn_status ctl_link_open(ctl_link *link, wsn_error *err)
{
    if (!link->data)
        link->data = copy_variable("WSNCTL_DATA");
    if (!link->url)
        link->url = copy_variable("WSNCTL_ADMIN");
    WSN_TRY(find_credentials(link, err));
    if (link->token && strpbrk(link->token, "\r\n"))
        return wsn_fail(err, WSN_BAD_CONFIG, "the token must be one line");
    if (!link->url && link->data)
        WSN_TRY(read_url(link, err));
    WSN_TRY(settle_url(link, err));
    link->curl = curl_easy_init();
    return WSN_OK;
}
