#include "binding/destination.h"

#include <string.h>

#include "base/lock.h"
#include "binding/address.h"

struct wsn_destinations {
    pthread_mutex_t lock;
    GHashTable *by_name; /* to a GPtrArray of entry */
};

typedef struct {
    wsn_resource_kind kind;
    char *address;
    wsn_destination *destination;
} entry;

wsn_destination *wsn_destination_copy(const wsn_destination *destination)
{
    wsn_destination *copy = g_new0(wsn_destination, 1);
    if (destination)
        *copy = (wsn_destination){
            .user = g_strdup(destination->user),
            .password = g_strdup(destination->password),
            .auth = destination->auth,
            .ca = g_strdup(destination->ca),
            .certificate = g_strdup(destination->certificate),
            .key = g_strdup(destination->key),
            .proxy = g_strdup(destination->proxy),
            .secret = g_strdup(destination->secret),
        };
    return copy;
}

void wsn_destination_free(wsn_destination *destination)
{
    if (!destination)
        return;
    g_free(destination->user);
    g_free(destination->password);
    g_free(destination->ca);
    g_free(destination->certificate);
    g_free(destination->key);
    g_free(destination->proxy);
    g_free(destination->secret);
    g_free(destination);
}

wsn_http_credentials wsn_destination_credentials(const wsn_destination *destination)
{
    if (!destination)
        return (wsn_http_credentials){ 0 };

    bool in_envelope = destination->auth == WSN_AUTH_TOKEN;
    return (wsn_http_credentials){
        .user = in_envelope ? NULL : destination->user,
        .password = in_envelope ? NULL : destination->password,
        .digest = destination->auth == WSN_AUTH_DIGEST,
        .ca = destination->ca,
        .certificate = destination->certificate,
        .key = destination->key,
        .proxy = destination->proxy,
    };
}

GBytes *wsn_destination_signing_key(const wsn_destination *destination)
{
    const char *text = destination ? destination->secret : NULL;
    if (!text)
        return NULL;
    if (g_str_has_prefix(text, "whsec_"))
        text += strlen("whsec_");

    /* GLib's decoder passes over what it does not know. */
    gsize size;
    guchar *key = g_base64_decode(text, &size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(key, size);
    g_autofree char *again = g_base64_encode(key, size);
    return size > 0 && g_str_equal(again, text) ? g_steal_pointer(&bytes) : NULL;
}

static bool has_scheme(const char *address, const char *start)
{
    return g_ascii_strncasecmp(address, start, strlen(start)) == 0;
}

static const char *find_mistake(const wsn_destination *destination, const char *address)
{
    g_autoptr(GBytes) key = wsn_destination_signing_key(destination);
    bool is_webhook = has_scheme(address, "webhook+"), is_mqtt = has_scheme(address, "mqtt");

    if (!destination->user && (destination->password || destination->auth != WSN_AUTH_BASIC))
        return "`password` and `auth` need a `user`";
    if (destination->secret && !key)
        return "`secret` must be whsec_ followed by base64, such as the output of "
               "`openssl rand -base64 32`";
    if (is_webhook && destination->auth == WSN_AUTH_TOKEN)
        return "a webhook has no SOAP header for a token; set `auth` to basic or digest";
    if (is_mqtt && (destination->auth != WSN_AUTH_BASIC || destination->proxy))
        return "MQTT takes neither `auth` nor `proxy`; remove them";
    return NULL;
}

wsn_status wsn_destination_check(const wsn_destination *destination, const char *address,
                                 wsn_error *err)
{
    const char *mistake = find_mistake(destination, address);
    if (mistake)
        return wsn_fail(err, WSN_BAD_CONFIG, "%s", mistake);

    wsn_http_credentials credentials = wsn_destination_credentials(destination);
    return wsn_http_credentials_check(&credentials, err);
}

static void free_entry(void *data)
{
    entry *gone = data;
    g_free(gone->address);
    wsn_destination_free(gone->destination);
    g_free(gone);
}

wsn_destinations *wsn_destinations_new(void)
{
    wsn_destinations *destinations = g_new0(wsn_destinations, 1);
    pthread_mutex_init(&destinations->lock, NULL);
    destinations->by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return destinations;
}

void wsn_destinations_free(wsn_destinations *destinations)
{
    if (!destinations)
        return;
    g_hash_table_unref(destinations->by_name);
    pthread_mutex_destroy(&destinations->lock);
    g_free(destinations);
}

void wsn_destinations_add(wsn_destinations *destinations, const wsn_resource *draft,
                          const wsn_destination *destination)
{
    entry *added = g_new(entry, 1);
    *added =
        (entry){ draft->kind, g_strdup(draft->peer.address), wsn_destination_copy(destination) };

    WSN_LOCK(&destinations->lock);
    GPtrArray *entries = g_hash_table_lookup(destinations->by_name, draft->name);
    if (!entries) {
        entries = g_ptr_array_new_with_free_func(free_entry);
        g_hash_table_insert(destinations->by_name, g_strdup(draft->name), entries);
    }
    g_ptr_array_add(entries, added);
}

void wsn_destinations_adopt(wsn_destinations *destinations, wsn_destinations *fresh)
{
    WSN_LOCK(&destinations->lock);
    GHashTable *old = destinations->by_name;
    destinations->by_name = fresh->by_name;
    fresh->by_name = old;
    wsn_destinations_free(fresh);
}

wsn_destination *wsn_destinations_find(wsn_destinations *destinations, const wsn_resource *resource)
{
    if (!destinations || resource->origin != WSN_FROM_FILE || !resource->name)
        return NULL;

    WSN_LOCK(&destinations->lock);
    const GPtrArray *entries = g_hash_table_lookup(destinations->by_name, resource->name);
    for (guint i = 0; entries && i < entries->len; i++) {
        const entry *candidate = entries->pdata[i];
        if (candidate->kind == resource->kind &&
            wsn_address_same_origin(candidate->address, resource->peer.address))
            return wsn_destination_copy(candidate->destination);
    }
    return NULL;
}
