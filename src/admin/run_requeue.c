/* The jobs that change queues and dead letters: replay, redeliver and purge. */
#include "admin/runner.h"
#include "engine/manage.h"
#include "engine/publish.h"

static wsn_status requeue(wsn_run *run, wsn_realm *realm, const wsn_resource *target,
                          const GPtrArray *messages, wsn_interest *interests, wsn_error *err)
{
    static const char *const outcomes[] = {
        [WSN_WANTED] = "queued", [WSN_NOT_WANTED] = "not_wanted", [WSN_UNDECIDED] = "dead_again"
    };
    wsn_waiter waiter;
    wsn_realm_requeue(realm, &target->id, (wsn_message *const *)messages->pdata, messages->len,
                      interests, wsn_waiter_done(&waiter));
    WSN_TRY(wsn_wait(&waiter, NULL, err));
    for (guint i = 0; i < messages->len; i++)
        wsn_run_count(run, outcomes[interests[i]], 1);
    return WSN_OK;
}

static wsn_status replay_page(wsn_run *run, wsn_realm *realm, const GArray *page, void *target,
                              wsn_error *err)
{
    g_autoptr(GPtrArray) messages = g_ptr_array_new();
    for (guint i = 0; i < page->len; i++)
        g_ptr_array_add(messages, g_array_index(page, wsn_publication, i).message);
    g_autofree wsn_interest *interests = g_new(wsn_interest, page->len);
    return requeue(run, realm, target, messages, interests, err);
}

wsn_status wsn_run_replay(wsn_run *run, wsn_error *err)
{
    const char *name = NULL, *since = NULL;
    wsn_realm *realm = NULL;
    g_autoptr(wsn_resource) target = NULL;
    WSN_TRY(wsn_inquiry_require(&run->asked, "resource", &name, err));
    WSN_TRY(wsn_inquiry_require(&run->asked, "since", &since, err));
    WSN_TRY(wsn_admin_resource(run->asked.admin, name, &realm, &target, err));
    if (target->kind != WSN_SUBSCRIPTION)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "only a subscription has filters to replay by; this is a %s",
                        wsn_resource_noun(target->kind));
    wsn_run_count(run, "queued", 0);
    return wsn_run_over_history(run, realm, replay_page, target, err);
}

static wsn_status require_selection(const wsn_run *run, wsn_error *err)
{
    bool takes_all = false;
    WSN_TRY(wsn_inquiry_flag(&run->asked, "all", &takes_all, err));
    if (takes_all || wsn_inquiry_text(&run->asked, "resource") ||
        wsn_inquiry_text(&run->asked, "letter") || wsn_inquiry_text(&run->asked, "before"))
        return WSN_OK;
    return wsn_fail(err, WSN_BAD_REQUEST,
                    "say which dead letters: give resource, letter or before, or all=true");
}

/* Removes the letters that were queued again, a run of neighbours at a time. This comes second,
 * so a crash in between repeats a message and loses none. */
static wsn_status purge_requeued(wsn_store *store, const GPtrArray *letters,
                                 const wsn_interest *interests, wsn_dead_selection selection,
                                 wsn_error *err)
{
    for (guint i = 0; i < letters->len; i++) {
        if (interests[i] == WSN_NOT_WANTED)
            continue;
        selection.first = ((const wsn_dead_letter *)letters->pdata[i])->id;
        while (i + 1 < letters->len && interests[i + 1] != WSN_NOT_WANTED)
            i++;
        selection.last = ((const wsn_dead_letter *)letters->pdata[i])->id;
        int64_t purged = 0;
        WSN_TRY(wsn_archive_purge_dead(store, &selection, WSN_NO_PROGRESS, &purged, err));
    }
    return WSN_OK;
}

static wsn_status redeliver_queue(wsn_run *run, wsn_realm *realm, const GPtrArray *letters,
                                  wsn_error *err)
{
    wsn_dead_selection selection;
    g_autofree char *label = NULL;
    WSN_TRY(wsn_run_select_dead(run, &selection, &label, err));
    selection.queue = ((const wsn_dead_letter *)letters->pdata[0])->queue;

    wsn_realm *target_realm = realm;
    g_autoptr(wsn_resource) target = NULL;
    if (wsn_inquiry_text(&run->asked, "to"))
        WSN_TRY(wsn_admin_resource(run->asked.admin, wsn_inquiry_text(&run->asked, "to"),
                                   &target_realm, &target, err));
    else
        target = wsn_realm_find_by_key(realm, selection.queue);
    /* Realms are isolated, so `to` takes only the letters of its own. */
    if (!target || target_realm != realm) {
        wsn_run_count(run, "without_recipient", letters->len);
        return WSN_OK;
    }

    g_autoptr(GPtrArray) messages = g_ptr_array_new();
    for (guint i = 0; i < letters->len; i++)
        g_ptr_array_add(messages, ((const wsn_dead_letter *)letters->pdata[i])->message);
    g_autofree wsn_interest *interests = g_new(wsn_interest, letters->len);
    WSN_TRY(requeue(run, realm, target, messages, interests, err));
    return purge_requeued(wsn_realm_store(realm), letters, interests, selection, err);
}

static wsn_status redeliver_page(wsn_run *run, wsn_realm *realm, const GArray *page,
                                 void *unused G_GNUC_UNUSED, wsn_error *err)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_queue = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < page->len; i++) {
        wsn_dead_letter *letter = &g_array_index(page, wsn_dead_letter, i);
        GPtrArray *letters = g_hash_table_lookup(by_queue, &letter->queue);
        if (!letters) {
            letters = g_ptr_array_new();
            g_ptr_array_add(groups, letters);
            g_hash_table_insert(by_queue, &letter->queue, letters);
        }
        g_ptr_array_add(letters, letter);
    }
    for (guint i = 0; i < groups->len; i++)
        WSN_TRY(redeliver_queue(run, realm, groups->pdata[i], err));
    return WSN_OK;
}

static wsn_status redeliver_in(wsn_run *run, wsn_realm *realm, wsn_error *err)
{
    return wsn_run_over_dead(run, realm, redeliver_page, NULL, err);
}

wsn_status wsn_run_redeliver(wsn_run *run, wsn_error *err)
{
    WSN_TRY(require_selection(run, err));
    wsn_run_count(run, "queued", 0);
    return wsn_run_in_realms(run, redeliver_in, err);
}

static wsn_status purge_in(wsn_run *run, wsn_realm *realm, wsn_error *err)
{
    wsn_dead_selection selection;
    g_autofree char *label = NULL;
    WSN_TRY(wsn_run_select_dead(run, &selection, &label, err));
    int64_t purged = 0;
    wsn_status status = wsn_archive_purge_dead(wsn_realm_store(realm), &selection,
                                               wsn_run_progress(run), &purged, err);
    wsn_run_count(run, "purged", purged);
    return status;
}

wsn_status wsn_run_purge(wsn_run *run, wsn_error *err)
{
    WSN_TRY(require_selection(run, err));
    return wsn_run_in_realms(run, purge_in, err);
}
