/* Lists that run through the realms a page at a time. */
#include <inttypes.h>
#include <string.h>

#include "admin/inquiry.h"

enum {
    DEFAULT_PAGE = 100,
    MAX_PAGE = 1000,
};

int64_t wsn_paging_number(const wsn_paging *paging)
{
    return paging->after ? g_ascii_strtoll(paging->after, NULL, 10) : 0;
}

void wsn_paging_continue_at(wsn_paging *paging, int64_t number)
{
    g_free(paging->next);
    paging->next = g_strdup_printf("%" PRId64, number);
}

size_t wsn_paging_room(const wsn_paging *paging)
{
    return paging->limit - json_array_size(paging->items);
}

/* A mark for the caller is REALM:MARK. */
static wsn_status find_start(const wsn_inquiry *request, wsn_paging *paging, wsn_error *err)
{
    const char *after = wsn_inquiry_text(request, "after");
    if (!after)
        return wsn_inquiry_realm(request, &paging->realm, err);
    const char *colon = strchr(after, ':');
    g_autofree char *name = colon ? g_strndup(after, (size_t)(colon - after)) : NULL;
    if (!name || wsn_admin_realm(request->admin, name, &paging->realm, NULL) != WSN_OK)
        return wsn_fail(err, WSN_BAD_REQUEST, "after must be the \"next\" of the page before");
    paging->after = colon[1] ? colon + 1 : NULL;
    return WSN_OK;
}

wsn_status wsn_inquiry_page(wsn_inquiry *request, wsn_pager_fn pager, wsn_error *err)
{
    int64_t limit = DEFAULT_PAGE;
    WSN_TRY(wsn_inquiry_number(request, "limit", &limit, err));
    g_autoptr(json_t) items = json_array();
    wsn_paging paging = { .limit = (size_t)CLAMP(limit, 1, MAX_PAGE), .items = items };
    WSN_TRY(find_start(request, &paging, err));

    GPtrArray *realms = request->admin->realms;
    guint index = 0;
    g_ptr_array_find(realms, paging.realm, &index);
    guint end = wsn_inquiry_text(request, "realm") ? index + 1 : realms->len;
    g_autofree char *next = NULL;
    for (; index < end && !next; index++, paging.after = NULL) {
        paging.realm = realms->pdata[index];
        bool is_full = wsn_paging_room(&paging) == 0;
        wsn_status status = is_full ? WSN_OK : pager(request, &paging, err);
        g_autofree char *mark = g_steal_pointer(&paging.next);
        WSN_TRY(status);
        if (mark || is_full)
            next = g_strconcat(wsn_realm_name(paging.realm), ":", mark, NULL);
    }
    request->result = json_pack("{sOss?}", "items", items, "next", next);
    return WSN_OK;
}
