#include "binding/destination.h"

#include "base/lock.h"
#include "http/address.h"

struct wsn_destinations {
    pthread_mutex_t lock;
    GHashTable *by_name; /* to a GPtrArray of entry */
};

typedef struct {
    wsn_resource_kind kind;
    char *address;
    wsn_destination *destination;
} entry;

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
