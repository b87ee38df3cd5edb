#include "engine/resource.h"

typedef struct {
    wsn_resource fields;
    atomic_size_t references;
} shared_resource;

wsn_resource *wsn_resource_new(wsn_resource_kind kind)
{
    shared_resource *shared = g_new0(shared_resource, 1);
    atomic_init(&shared->references, 1);
    shared->fields.kind = kind;
    return &shared->fields;
}

wsn_resource *wsn_resource_copy(const wsn_resource *resource)
{
    wsn_resource *copy = wsn_resource_new(resource->kind);
    *copy = *resource;
    copy->owner = wsn_principal_copy(&resource->owner);
    copy->name = g_strdup(resource->name);
    copy->peer = wsn_reference_copy(&resource->peer);
    copy->notes = g_strdup(resource->notes);
    copy->stamp = g_strdup(resource->stamp);
    copy->selector = resource->selector ? wsn_selector_ref(resource->selector) : NULL;
    copy->attributes = g_strdupv(resource->attributes);
    copy->topics = NULL;
    for (guint i = 0; resource->topics && i < resource->topics->len; i++)
        wsn_resource_adopt_topic(copy, wsn_pattern_ref(resource->topics->pdata[i]));
    return copy;
}

wsn_resource *wsn_resource_ref(const wsn_resource *resource)
{
    shared_resource *shared = (shared_resource *)resource;
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return &shared->fields;
}

void wsn_resource_unref(wsn_resource *resource)
{
    shared_resource *shared = (shared_resource *)resource;
    if (!shared || atomic_fetch_sub(&shared->references, 1) > 1)
        return;
    wsn_principal_clear(&resource->owner);
    g_free(resource->name);
    wsn_reference_clear(&resource->peer);
    g_free(resource->notes);
    g_free(resource->stamp);
    wsn_selector_unref(resource->selector);
    g_strfreev(resource->attributes);
    if (resource->topics)
        g_ptr_array_unref(resource->topics);
    g_free(shared);
}

void wsn_resource_adopt_topic(wsn_resource *draft, wsn_pattern *pattern)
{
    if (!draft->topics)
        draft->topics = g_ptr_array_new_with_free_func((GDestroyNotify)wsn_pattern_unref);
    g_ptr_array_add(draft->topics, pattern);
}

bool wsn_resource_is_pulled(const wsn_resource *resource)
{
    return resource->kind == WSN_PULL_POINT ||
           (resource->kind == WSN_SUBSCRIPTION && !resource->peer.address);
}

static const struct {
    const char *noun, *folder;
} kinds[] = {
    [WSN_SUBSCRIPTION] = { "subscription", "subscriptions" },
    [WSN_PULL_POINT] = { "pull point", "pullpoints" },
    [WSN_REGISTRATION] = { "registration", "registrations" },
};

const char *wsn_resource_noun(wsn_resource_kind kind)
{
    return kinds[kind].noun;
}

const char *wsn_resource_folder(wsn_resource_kind kind)
{
    return kinds[kind].folder;
}

void wsn_reference_clear(wsn_reference *reference)
{
    g_free(reference->address);
    g_free(reference->parameters);
    g_free(reference->extras);
    *reference = (wsn_reference){ 0 };
}

wsn_reference wsn_reference_copy(const wsn_reference *reference)
{
    return (wsn_reference){ g_strdup(reference->address), g_strdup(reference->parameters),
                            g_strdup(reference->extras) };
}
