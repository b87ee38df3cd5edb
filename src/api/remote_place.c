/* Where a remote broker is: at the URL that was given, or wherever discover:GROUP finds one. */
#include <string.h>

#include "api/remote.h"

#define BROKER_NAME "NotificationBroker"

static void adopt_url(wsn_remote *remote, char *url)
{
    g_free(remote->broker.address);
    remote->broker.address = url;
}

char *wsn_pull_point_factory(const char *url)
{
    /* wsnd takes every operation everywhere, but Apache CXF has an endpoint for this one. */
    if (!g_str_has_suffix(url, "/" BROKER_NAME))
        return g_strdup(url);
    return g_strdup_printf("%.*sCreatePullPoint", (int)(strlen(url) - strlen(BROKER_NAME)), url);
}

/* Credentials move out of the URL, so that they also go to the addresses that the broker gives. */
static wsn_status read_url(wsn_remote *remote, const char *location, wsn_error *err)
{
    const GUriFlags flags =
        G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED_PATH | G_URI_FLAGS_ENCODED_QUERY;
    g_autoptr(GUri) uri = g_uri_parse(location, flags, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "", *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host || (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "a broker's URL looks like http://127.0.0.1:8084/wsn/" BROKER_NAME);

    const char *path = g_uri_get_path(uri);
    remote->home =
        g_uri_join(flags, scheme, NULL, host, g_uri_get_port(uri),
                   strlen(path) > 1 ? path : "/wsn/" BROKER_NAME, g_uri_get_query(uri), NULL);
    adopt_url(remote, g_strdup(remote->home));

    wsn_destination *destination = remote->destination;
    if (!destination->user)
        destination->user = g_strdup(g_uri_get_user(uri));
    if (!destination->password)
        destination->password = g_strdup(g_uri_get_password(uri));
    return WSN_OK;
}

static wsn_status read_group(wsn_remote *remote, const char *location, wsn_error *err)
{
    const wsn_http_client_options *client = &remote->config->settings.client;
    remote->home = g_strdup(location);
    remote->destination->ca = g_strdup(client->ca);
    remote->destination->certificate = g_strdup(client->certificate);
    remote->destination->key = g_strdup(client->key);
    return wsn_finder_check(location, remote->destination, err);
}

wsn_status wsn_place_read(wsn_remote *remote, const wsn_form_parts *parts, wsn_error *err)
{
    remote->destination = wsn_destination_copy(NULL);
    remote->destination->user = g_strdup(parts->options->user);
    remote->destination->password = g_strdup(parts->options->password);
    remote->roams = g_str_has_prefix(parts->location, WSN_DISCOVER);
    WSN_TRY((remote->roams ? read_group : read_url)(remote, parts->location, err));
    return wsn_destination_check(remote->destination, remote->home, err);
}

static void on_found(void *context, const wsn_error *err, const char *url)
{
    wsn_remote *remote = context;
    if (url && g_strcmp0(url, remote->broker.address) != 0) {
        if (remote->broker.address)
            wsn_log_write(&remote->journal.log, WSN_LOG_WARNING,
                          "%s is gone, and %s takes its place", remote->broker.address, url);
        adopt_url(remote, g_strdup(url));
        remote->moves++;
        for (const GList *link = remote->links; link; link = link->next)
            wsn_link_follow(link->data);
    }

    GQueue seekers = remote->seekers;
    g_queue_init(&remote->seekers);
    for (wsn_done *done; (done = g_queue_pop_head(&seekers)); g_free(done))
        wsn_done_finish(*done, err, NULL);
}

void wsn_place_look(wsn_remote *remote, wsn_done done)
{
    if (!remote->finder)
        remote->finder = wsn_finder_new(&(wsn_finder_options){ .loop = remote->loop,
                                                               .client = remote->client,
                                                               .location = remote->home,
                                                               .found = on_found,
                                                               .context = remote });
    g_queue_push_tail(&remote->seekers, g_memdup2(&done, sizeof done));
    wsn_finder_look(remote->finder, remote->destination);
}

bool wsn_place_is_in_doubt(const wsn_remote *remote, const wsn_error *err)
{
    return remote->roams && err && err->reason == WSN_PEER_UNAVAILABLE;
}
