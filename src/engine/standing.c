#include "engine/standing.h"

#include <string.h>

#include "engine/realm_private.h"
#include "engine/record.h"

enum {
    MAX_ATTEMPTS = 8 /* other nodes may be making the same changes */
};

/* What the store has, and what the file wants, under one entry's name. */
typedef struct {
    GPtrArray *stored, *wanted;
} entry;

typedef struct {
    wsn_realm *realm;
    GPtrArray *waiters;
    GPtrArray *report;
} reconciling;

static void free_entry(gpointer data)
{
    entry *both = data;
    g_ptr_array_unref(both->stored);
    g_ptr_array_unref(both->wanted);
    g_free(both);
}

static entry *entry_named(GHashTable *entries, const char *name)
{
    entry *both = g_hash_table_lookup(entries, name);
    if (!both) {
        both = g_new(entry, 1);
        *both = (entry){ g_ptr_array_new(), g_ptr_array_new() };
        g_hash_table_insert(entries, (char *)name, both);
    }
    return both;
}

static wsn_done begin(reconciling *job, const char *verb, const wsn_resource *resource)
{
    if (job->report) {
        g_autofree char *label = wsn_record_label(resource);
        g_ptr_array_add(job->report, g_strdup_printf("%s the standing %s %s", verb,
                                                     wsn_resource_noun(resource->kind), label));
    }
    wsn_waiter *waiter = g_new(wsn_waiter, 1);
    g_ptr_array_add(job->waiters, waiter);
    return wsn_waiter_done(waiter);
}

static void carry_over(wsn_resource *draft, const wsn_resource *stored)
{
    draft->id = stored->id;
    draft->key = stored->key;
    draft->version = stored->version;
    draft->created_ms = stored->created_ms;
    draft->secret = stored->secret;
    draft->paused_ms = stored->paused_ms;
    draft->is_full = stored->is_full;
    draft->retry_serial = stored->retry_serial;
    draft->skip_through = stored->skip_through;
    g_free(draft->notes);
    draft->notes = g_strdup(stored->notes);
}

/* `stored` is NULL for a new one. */
static void write_if_different(reconciling *job, const wsn_resource *wanted,
                               const wsn_resource *stored)
{
    g_autoptr(wsn_resource) draft = wsn_resource_copy(wanted);
    draft->origin = WSN_FROM_FILE;
    wsn_realm_christen(draft, WSN_OPERATOR);
    /* A pull point that is missing shows as an outage, as any other consumer does. */
    wsn_realm_link_pull_point(job->realm, WSN_OPERATOR, draft, NULL);
    if (stored) {
        carry_over(draft, stored);
        g_autofree char *before = wsn_record_body(stored);
        g_autofree char *after = wsn_record_body(draft);
        if (strcmp(before, after) == 0)
            return;
    }
    wsn_record_write(job->realm->store, draft, begin(job, stored ? "changed" : "added", draft));
}

static gboolean have_same_address(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(((const wsn_resource *)a)->peer.address,
                     ((const wsn_resource *)b)->peer.address) == 0;
}

static void reconcile_entry(gpointer name G_GNUC_UNUSED, gpointer value, gpointer context)
{
    reconciling *job = context;
    entry *both = value;
    bool is_single = both->stored->len == 1 && both->wanted->len == 1;
    for (guint i = 0; i < both->wanted->len; i++) {
        const wsn_resource *wanted = both->wanted->pdata[i];
        guint index = 0;
        bool stays = is_single || g_ptr_array_find_with_equal_func(both->stored, wanted,
                                                                   have_same_address, &index);
        write_if_different(job, wanted,
                           stays ? g_ptr_array_steal_index(both->stored, index) : NULL);
    }
    for (guint i = 0; i < both->stored->len; i++)
        wsn_realm_remove(job->realm, both->stored->pdata[i], WSN_BURY_BACKLOG,
                         "it was removed from its file",
                         begin(job, "removed", both->stored->pdata[i]));
}

static wsn_status reconcile(wsn_realm *realm, wsn_resource_kind kind, const GPtrArray *drafts,
                            GPtrArray *report, wsn_error *err)
{
    g_autoptr(GPtrArray) stored = wsn_realm_list(realm, kind, 0, SIZE_MAX);
    g_autoptr(GHashTable) entries =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_entry);
    for (guint i = 0; i < stored->len; i++) {
        wsn_resource *resource = stored->pdata[i];
        if (resource->origin == WSN_FROM_FILE)
            g_ptr_array_add(entry_named(entries, resource->name)->stored, resource);
    }
    for (guint i = 0; drafts && i < drafts->len; i++) {
        wsn_resource *draft = drafts->pdata[i];
        GPtrArray *wanted = entry_named(entries, draft->name)->wanted;
        if (!g_ptr_array_find_with_equal_func(wanted, draft, have_same_address, NULL))
            g_ptr_array_add(wanted, draft);
    }

    /* All start before any is awaited, so that they share commits. */
    g_autoptr(GPtrArray) waiters = g_ptr_array_new_with_free_func(g_free);
    g_hash_table_foreach(entries, reconcile_entry, &(reconciling){ realm, waiters, report });
    wsn_status status = WSN_OK;
    for (guint i = 0; i < waiters->len; i++)
        if (wsn_wait(waiters->pdata[i], NULL, err) != WSN_OK)
            status = wsn_error_status(err);
    return status;
}

wsn_status wsn_realm_set_standing(wsn_realm *realm, wsn_resource_kind kind, const GPtrArray *drafts,
                                  GPtrArray *report, wsn_error *err)
{
    wsn_error cause = { .reason = WSN_CONFLICT };
    for (int attempt = 0; attempt < MAX_ATTEMPTS && cause.reason == WSN_CONFLICT; attempt++)
        if (reconcile(realm, kind, drafts, attempt == 0 ? report : NULL, &cause) == WSN_OK)
            return WSN_OK;
    return wsn_fail(err, cause.reason, "%s", cause.text);
}

size_t wsn_realm_count_standing(wsn_realm *realm, wsn_resource_kind kind)
{
    g_autoptr(GPtrArray) stored = wsn_realm_list(realm, kind, 0, SIZE_MAX);
    size_t count = 0;
    for (guint i = 0; i < stored->len; i++)
        count += ((wsn_resource *)stored->pdata[i])->origin == WSN_FROM_FILE;
    return count;
}
