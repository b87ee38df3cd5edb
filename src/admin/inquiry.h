/* inquiry.h: one request to the admin listener, on a worker. */
#pragma once

#include "admin/admin_private.h"
#include "store/archive.h"

typedef struct wsn_inquiry wsn_inquiry;

/* It may block. A failure becomes a JSON error with the HTTP status that fits its reason. */
typedef wsn_status (*wsn_route_fn)(wsn_inquiry *request, wsn_error *err);

struct wsn_inquiry {
    wsn_admin *admin;
    wsn_exchange *exchange;
    wsn_route_fn handler;
    const char *owner;      /* who calls; NULL on a route that needs no token */
    char *argument;         /* what the route's `*` stood for, or NULL */
    GHashTable *parameters; /* of the query and a form body, by lower-case name */

    /* A handler sets `result` or makes a reply. If it does neither, the request is held without a
     * thread and the handler is called again shortly, for the last time once `must_answer`. */
    json_t *result;
    int64_t started_ms; /* on the steady clock */
    atomic_bool must_answer;

    struct {
        int status;
        char *content_type, *file;
        GPtrArray *headers;
        GString *body;
    } reply;
    wsn_timer *hold;
};

/* On the exchange's loop: sends the reply, and frees the request. */
void wsn_inquiry_finish(wsn_inquiry *request);

/* `headers` is as in wsn_reply. */
void wsn_inquiry_reply(wsn_inquiry *request, int status, const char *content_type,
                       const char *const *headers, const char *body, size_t body_bytes);
void wsn_inquiry_reply_file(wsn_inquiry *request, const char *content_type, const char *path);
void wsn_inquiry_reply_json(wsn_inquiry *request, int status, const char *const *headers,
                            const json_t *body);
void wsn_inquiry_reply_error(wsn_inquiry *request, const wsn_error *err);

wsn_status wsn_inquiry_read_parameters(wsn_inquiry *request, wsn_error *err);

/* NULL if it is absent or empty. The values of a repeated one are joined by commas. */
const char *wsn_inquiry_text(const wsn_inquiry *request, const char *name);
wsn_status wsn_inquiry_require(const wsn_inquiry *request, const char *name, const char **text,
                               wsn_error *err);

/* These leave `*out` alone if the parameter is absent. */
wsn_status wsn_inquiry_number(const wsn_inquiry *request, const char *name, int64_t *out,
                              wsn_error *err);
wsn_status wsn_inquiry_time(const wsn_inquiry *request, const char *name, int64_t *out,
                            wsn_error *err);
wsn_status wsn_inquiry_flag(const wsn_inquiry *request, const char *name, bool *out,
                            wsn_error *err);

/* The realm that `realm` names, or the default one. */
wsn_status wsn_inquiry_realm(const wsn_inquiry *request, wsn_realm **out, wsn_error *err);

/* From the parameters topic, since, until and unmatched. `*topic` keeps the selection's alive. */
wsn_status wsn_inquiry_history(const wsn_inquiry *request, wsn_realm *realm,
                               wsn_history_selection *selection, wsn_topic **topic, wsn_error *err);

/* One realm's part of a page. A pager appends to `items` until it holds `limit`, starting after
 * the mark `after` (NULL at first). If more may follow, it sets `next` to a new mark. */
typedef struct {
    wsn_realm *realm;
    const char *after;
    size_t limit;
    json_t *items;
    char *next;
} wsn_paging;

typedef wsn_status (*wsn_pager_fn)(wsn_inquiry *request, wsn_paging *paging, wsn_error *err);

/* Makes the result {"items": [...], "next": mark or null} from the parameters `realm` (default:
 * every realm in turn), `after` and `limit`. */
wsn_status wsn_inquiry_page(wsn_inquiry *request, wsn_pager_fn pager, wsn_error *err);

/* For pagers whose marks are numbers. */
int64_t wsn_paging_number(const wsn_paging *paging);
void wsn_paging_continue_at(wsn_paging *paging, int64_t number);
size_t wsn_paging_room(const wsn_paging *paging);
