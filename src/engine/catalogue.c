#include "engine/catalogue.h"

#include "engine/filter.h"

struct wsn_catalogue {
    pthread_rwlock_t lock;
    GHashTable *by_key; /* owns the listings */
    GHashTable *by_id, *by_secret, *by_likeness;
    GTree *in_order[WSN_REGISTRATION + 1];
};

static void free_listing(gpointer data)
{
    wsn_listing *listing = data;
    wsn_resource_unref(listing->resource);
    if (listing->feeders)
        g_hash_table_unref(listing->feeders);
    g_free(listing);
}

static gint compare_keys(gconstpointer a, gconstpointer b)
{
    return ((intptr_t)a > (intptr_t)b) - ((intptr_t)a < (intptr_t)b);
}

wsn_catalogue *wsn_catalogue_new(void)
{
    wsn_catalogue *catalogue = g_new(wsn_catalogue, 1);
    *catalogue = (wsn_catalogue){ .lock = WSN_RWLOCK_INIT,
                                  .by_key = g_hash_table_new_full(NULL, NULL, NULL, free_listing),
                                  .by_id = g_hash_table_new(wsn_id_hash, wsn_id_equal),
                                  .by_secret = g_hash_table_new(wsn_id_hash, wsn_id_equal),
                                  .by_likeness = g_hash_table_new(NULL, NULL) };
    for (size_t i = 0; i < G_N_ELEMENTS(catalogue->in_order); i++)
        catalogue->in_order[i] = g_tree_new(compare_keys);
    return catalogue;
}

void wsn_catalogue_free(wsn_catalogue *catalogue)
{
    for (size_t i = 0; i < G_N_ELEMENTS(catalogue->in_order); i++)
        g_tree_unref(catalogue->in_order[i]);
    g_hash_table_unref(catalogue->by_likeness);
    g_hash_table_unref(catalogue->by_secret);
    g_hash_table_unref(catalogue->by_id);
    g_hash_table_unref(catalogue->by_key);
    g_free(catalogue);
}

/* FNV-1a: GLib's string hash collides on texts that differ only in a counter. */
static guint mix(guint hash, const char *text)
{
    for (; text && *text; text++)
        hash = (hash ^ (guchar)*text) * 16777619U;
    return hash * 16777619U;
}

/* 0 for a resource that cannot have a twin. */
static guint likeness_of(const wsn_resource *resource)
{
    if (resource->kind != WSN_SUBSCRIPTION || resource->origin != WSN_FROM_CLIENT ||
        !resource->peer.address)
        return 0;
    guint hash = mix(wsn_selector_hash(resource->selector) + resource->raw, resource->peer.address);
    hash = mix(hash, resource->peer.parameters);
    return MAX(mix(hash, resource->owner.identity), 1);
}

static bool are_twins(const wsn_resource *a, const wsn_resource *b)
{
    return g_strcmp0(a->owner.identity, b->owner.identity) == 0 &&
           (a->owner.identity || g_strcmp0(a->owner.address, b->owner.address) == 0) &&
           g_strcmp0(a->peer.address, b->peer.address) == 0 &&
           g_strcmp0(a->peer.parameters, b->peer.parameters) == 0 && a->raw == b->raw &&
           a->batch == b->batch && a->soap_version == b->soap_version &&
           wsn_selector_equal(a->selector, b->selector);
}

static void link_locked(wsn_catalogue *catalogue, wsn_listing *listing)
{
    wsn_resource *resource = listing->resource;
    g_hash_table_insert(catalogue->by_id, &resource->id, listing);
    if (wsn_id_is_set(&resource->secret))
        g_hash_table_insert(catalogue->by_secret, &resource->secret, listing);
    if (listing->likeness)
        g_hash_table_insert(catalogue->by_likeness, GUINT_TO_POINTER(listing->likeness), listing);

    wsn_listing *pull_point = g_hash_table_lookup(catalogue->by_id, &resource->pull_point);
    if (!pull_point)
        return;
    if (!pull_point->feeders)
        pull_point->feeders = g_hash_table_new(NULL, NULL);
    g_hash_table_add(pull_point->feeders, listing);
}

static void unlink_locked(wsn_catalogue *catalogue, wsn_listing *listing)
{
    const wsn_resource *resource = listing->resource;
    g_hash_table_remove(catalogue->by_id, &resource->id);
    g_hash_table_remove(catalogue->by_secret, &resource->secret);
    if (g_hash_table_lookup(catalogue->by_likeness, GUINT_TO_POINTER(listing->likeness)) == listing)
        g_hash_table_remove(catalogue->by_likeness, GUINT_TO_POINTER(listing->likeness));

    wsn_listing *pull_point = g_hash_table_lookup(catalogue->by_id, &resource->pull_point);
    if (pull_point && pull_point->feeders)
        g_hash_table_remove(pull_point->feeders, listing);
}

static wsn_listing *add_listing_locked(wsn_catalogue *catalogue, const wsn_resource *resource)
{
    /* On its pull point's loop, a subscription forwards a message before a later pull looks. */
    const wsn_listing *pull_point = g_hash_table_lookup(catalogue->by_id, &resource->pull_point);
    wsn_listing *listing = g_new0(wsn_listing, 1);
    listing->home = pull_point ? pull_point->home : (size_t)resource->key;
    g_hash_table_insert(catalogue->by_key, WSN_KEY_TO_POINTER(resource->key), listing);
    g_tree_insert(catalogue->in_order[resource->kind], WSN_KEY_TO_POINTER(resource->key), listing);
    return listing;
}

wsn_resource *wsn_catalogue_put(wsn_catalogue *catalogue, const wsn_resource *resource)
{
    guint likeness = likeness_of(resource);
    WSN_WRITE_LOCK(&catalogue->lock);
    wsn_listing *listing = wsn_catalogue_peek(catalogue, resource->key);
    if (listing)
        unlink_locked(catalogue, listing);
    else
        listing = add_listing_locked(catalogue, resource);

    wsn_resource *before = listing->resource;
    listing->resource = wsn_resource_ref(resource);
    listing->likeness = likeness;
    link_locked(catalogue, listing);
    return before;
}

static void append_id(gpointer feeder, gpointer unused G_GNUC_UNUSED, gpointer ids)
{
    g_array_append_val(ids, ((wsn_listing *)feeder)->resource->id);
}

void wsn_catalogue_remove(wsn_catalogue *catalogue, wsn_key key, GArray *feeders)
{
    WSN_WRITE_LOCK(&catalogue->lock);
    wsn_listing *listing = wsn_catalogue_peek(catalogue, key);
    if (listing->feeders)
        g_hash_table_foreach(listing->feeders, append_id, feeders);
    unlink_locked(catalogue, listing);
    g_tree_remove(catalogue->in_order[listing->resource->kind], WSN_KEY_TO_POINTER(key));
    g_hash_table_remove(catalogue->by_key, WSN_KEY_TO_POINTER(key));
}

wsn_listing *wsn_catalogue_peek(wsn_catalogue *catalogue, wsn_key key)
{
    return g_hash_table_lookup(catalogue->by_key, WSN_KEY_TO_POINTER(key));
}

pthread_rwlock_t *wsn_catalogue_lock(wsn_catalogue *catalogue)
{
    return &catalogue->lock;
}

static wsn_resource *find_in(wsn_catalogue *catalogue, GHashTable *table, gconstpointer key,
                             size_t *home)
{
    WSN_READ_LOCK(&catalogue->lock);
    const wsn_listing *listing = g_hash_table_lookup(table, key);
    if (listing && home)
        *home = listing->home;
    return listing ? wsn_resource_ref(listing->resource) : NULL;
}

wsn_resource *wsn_catalogue_find(wsn_catalogue *catalogue, const wsn_id *id, size_t *home)
{
    return find_in(catalogue, catalogue->by_id, id, home);
}

wsn_resource *wsn_catalogue_find_by_key(wsn_catalogue *catalogue, wsn_key key)
{
    return find_in(catalogue, catalogue->by_key, WSN_KEY_TO_POINTER(key), NULL);
}

wsn_resource *wsn_catalogue_find_by_secret(wsn_catalogue *catalogue, const wsn_id *secret)
{
    return find_in(catalogue, catalogue->by_secret, secret, NULL);
}

wsn_resource *wsn_catalogue_find_twin(wsn_catalogue *catalogue, const wsn_resource *draft)
{
    g_autoptr(wsn_resource) alike =
        find_in(catalogue, catalogue->by_likeness, GUINT_TO_POINTER(likeness_of(draft)), NULL);
    return alike && are_twins(alike, draft) ? g_steal_pointer(&alike) : NULL;
}

GPtrArray *wsn_catalogue_list(wsn_catalogue *catalogue, wsn_resource_kind kind, wsn_key after,
                              size_t limit)
{
    GPtrArray *resources = g_ptr_array_new_with_free_func((GDestroyNotify)wsn_resource_unref);
    WSN_READ_LOCK(&catalogue->lock);
    for (GTreeNode *node = g_tree_upper_bound(catalogue->in_order[kind], WSN_KEY_TO_POINTER(after));
         node && resources->len < limit; node = g_tree_node_next(node))
        g_ptr_array_add(resources,
                        wsn_resource_ref(((wsn_listing *)g_tree_node_value(node))->resource));
    return resources;
}

size_t wsn_catalogue_count(wsn_catalogue *catalogue, wsn_resource_kind kind)
{
    WSN_READ_LOCK(&catalogue->lock);
    return (size_t)g_tree_nnodes(catalogue->in_order[kind]);
}
