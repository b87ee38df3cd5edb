/* Reading dead letters and the history, and tracing one message. */
#include <string.h>

#include "admin/describe.h"
#include "admin/routes.h"
#include "engine/manage.h"

enum {
    PAGE_BYTES = 8 << 20
};

static wsn_status page_dead(wsn_inquiry *request, wsn_paging *paging, wsn_error *err)
{
    wsn_dead_selection selection = { .first = wsn_paging_number(paging) + 1 };
    g_autofree char *label = NULL;
    WSN_TRY(
        wsn_admin_dead_label(request->admin, wsn_inquiry_text(request, "resource"), &label, err));
    selection.label = label;

    g_autoptr(GArray) letters = NULL;
    size_t room = wsn_paging_room(paging);
    WSN_TRY(wsn_archive_list_dead(wsn_realm_store(paging->realm), &selection,
                                  (wsn_page_limit){ room, PAGE_BYTES }, &letters, err));
    for (guint i = 0; i < letters->len; i++) {
        const wsn_dead_letter *letter = &g_array_index(letters, wsn_dead_letter, i);
        json_array_append_new(paging->items,
                              wsn_describe_dead_letter(paging->realm, letter, false));
        selection.first = letter->id + 1;
    }
    g_autoptr(GArray) more = NULL;
    if (letters->len > 0)
        WSN_TRY(wsn_archive_list_dead(wsn_realm_store(paging->realm), &selection,
                                      (wsn_page_limit){ 1, 1 }, &more, err));
    if (more && more->len > 0)
        wsn_paging_continue_at(paging, selection.first - 1);
    return WSN_OK;
}

wsn_status wsn_route_dead_letters(wsn_inquiry *request, wsn_error *err)
{
    return wsn_inquiry_page(request, page_dead, err);
}

wsn_status wsn_route_dead_letter(wsn_inquiry *request, wsn_error *err)
{
    wsn_realm *realm = NULL;
    WSN_TRY(wsn_inquiry_realm(request, &realm, err));
    g_autoptr(GArray) letters = NULL;
    WSN_TRY(wsn_admin_dead_letter(realm, request->argument, &letters, err));
    request->result =
        wsn_describe_dead_letter(realm, &g_array_index(letters, wsn_dead_letter, 0), true);
    return WSN_OK;
}

static wsn_status page_history(wsn_inquiry *request, wsn_paging *paging, wsn_error *err)
{
    wsn_history_selection selection = { .before = wsn_paging_number(paging), .newest_first = true };
    g_autoptr(wsn_topic) topic = NULL;
    WSN_TRY(wsn_inquiry_history(request, paging->realm, &selection, &topic, err));
    WSN_TRY(wsn_inquiry_number(request, "newer_than", &selection.after, err));

    while (wsn_paging_room(paging) > 0) {
        g_autoptr(GArray) found = NULL;
        WSN_TRY(wsn_archive_list_history(wsn_realm_store(paging->realm), &selection,
                                         (wsn_page_limit){ wsn_paging_room(paging), PAGE_BYTES },
                                         &found, err));
        if (found->len == 0)
            return WSN_OK;
        for (guint i = 0; i < found->len; i++) {
            const wsn_publication *publication = &g_array_index(found, wsn_publication, i);
            json_array_append_new(paging->items,
                                  wsn_describe_publication(paging->realm, publication, false));
            selection.before = publication->position;
        }
    }
    wsn_paging_continue_at(paging, selection.before);
    return WSN_OK;
}

wsn_status wsn_route_messages(wsn_inquiry *request, wsn_error *err)
{
    return wsn_inquiry_page(request, page_history, err);
}

static json_t *describe_recipient(const wsn_recipient *recipient)
{
    static const char *const fates[] = {
        [WSN_FATE_WAITING] = "waiting",   [WSN_FATE_DELIVERED] = "delivered",
        [WSN_FATE_DEAD] = "dead",         [WSN_FATE_PURGED] = "purged",
        [WSN_FATE_GIVEN_UP] = "given up", [WSN_FATE_UNKNOWN] = "unknown",
    };
    json_t *object =
        json_pack("{sssoso}", "fate", fates[recipient->fate], "reason",
                  wsn_describe_address(recipient->reason), "dead_letter",
                  recipient->dead_letter ? json_integer(recipient->dead_letter) : json_null());
    wsn_describe_label(object, recipient->label);
    return object;
}

/* Why a message still waits is the state of its queue. */
static wsn_status add_reason_for_waiting(wsn_realm *realm, wsn_key queue, json_t *recipient,
                                         wsn_error *err)
{
    g_autoptr(wsn_resource) resource = wsn_realm_find_by_key(realm, queue);
    if (!resource)
        return WSN_OK;
    g_autoptr(GArray) states = NULL;
    wsn_waiter waiter;
    wsn_store_describe(wsn_realm_store(realm), &queue, 1, wsn_waiter_done(&waiter));
    WSN_TRY(wsn_wait(&waiter, &states, err));
    const char *reason = resource->paused_ms ? "the subscription is paused"
                         : wsn_resource_is_pulled(resource)
                             ? "it has yet to be pulled"
                             : g_array_index(states, wsn_queue_state, 0).last_error;
    json_object_set_new(recipient, "reason", wsn_describe_address(reason));
    return WSN_OK;
}

static wsn_status show_trace(wsn_inquiry *request, wsn_realm *realm, const wsn_trace *trace,
                             wsn_error *err)
{
    g_autoptr(json_t) recipients = json_array();
    for (guint i = 0; i < trace->recipients->len; i++) {
        const wsn_recipient *recipient = &g_array_index(trace->recipients, wsn_recipient, i);
        json_t *item = describe_recipient(recipient);
        json_array_append_new(recipients, item);
        if (recipient->fate == WSN_FATE_WAITING)
            WSN_TRY(add_reason_for_waiting(realm, recipient->queue, item, err));
    }
    request->result =
        json_pack("{sssosO}", "realm", wsn_realm_name(realm), "message",
                  wsn_describe_message(trace->message, true), "recipients", recipients);
    return WSN_OK;
}

wsn_status wsn_route_trace(wsn_inquiry *request, wsn_error *err)
{
    wsn_realm *realm = NULL;
    g_autoptr(wsn_trace) trace = NULL;
    WSN_TRY(wsn_admin_trace(request->admin, request->argument, &realm, &trace, err));
    return show_trace(request, realm, trace, err);
}
