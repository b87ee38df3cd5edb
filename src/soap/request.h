/* request.h: one request on its way from bytes to a reply, as its operation sees it.
 *
 * To add an operation, put it in a WSDL in wsdl/, and define the handler that the skeleton then
 * calls with WSN_HANDLER. Its `start` reads the request and starts the work; its `answer` writes
 * the reply once that is done. */
#pragma once

#include "soap/endpoint.h"
#include "soap/fault.h"
#include "soap/names.h"
#include "soap/normalise.h"
#include "soap/value.h"

typedef struct wsn_request wsn_request;

typedef struct {
    const char *action; /* of the reply */
    wsn_fault_style faults;
    bool is_heavy; /* `start` is for a worker, however small the request */

    /* Runs on the loop or a worker, while the request's tree exists. `input` is the generated
     * struct. Unless it fails, it passes wsn_request_done() to something that completes it. */
    wsn_status (*start)(wsn_request *request, const void *input, wsn_error *err);

    /* Runs on the loop, owns `result`, and replies. If NULL, the reply is the empty element. */
    void (*answer)(wsn_request *request, void *result);
    int empty_reply; /* the SOAP_TYPE_ of that element */

    /* For an operation that waits: runs on the loop if the caller leaves meanwhile. */
    wsn_task_fn on_gone;
} wsn_operation;

struct wsn_request {
    wsn_exchange *exchange;
    const wsn_endpoint_parts *endpoint;
    const wsn_mount *mount;
    const char *topic; /* from the path, if the body is a bare document; else NULL */
    bool is_at_device; /* the path is under WSN_DEVICE_ROOT */

    wsn_principal caller;
    wsn_target target;
    wsn_manner manner;
    wsn_parts parts; /* only during `start` */
    int64_t now_ms;  /* when `start` began */

    /* The operation's to set, and freed with the request. */
    void *state;
    GString *fault_children; /* see wsn_fault */
    char *fault_detail;

    /* The pipeline's own. */
    const wsn_operation *operation;
    size_t charged_bytes;
    bool is_authenticated, needs_worker, is_on_worker, is_started, has_outcome;
    wsn_done_fn resume;
    void *result;
    wsn_error err; /* of the outcome, if its reason is set */
};

/* Runs a copy of `fields`, in which the first group and `target` are set, up to its reply. */
void wsn_request_run(const wsn_request *fields);

/* Just the step through the skeleton, for `parts.operation`. A `stand_in` starts in place of the
 * operation's own handling, with the same input. */
wsn_status wsn_request_dispatch(wsn_request *request, const wsn_operation *stand_in,
                                wsn_error *err);

/* Defines the skeleton's handler for the operation `name`, whose Body element is `element`. */
#define WSN_HANDLER(name, element, operation)                                                      \
    int __wsnd__##name(struct soap *soap, struct _##element *element,                              \
                       G_GNUC_UNUSED struct _##element##Response *element##Response)               \
    {                                                                                              \
        return wsn_request_start(soap, &(operation), element);                                     \
    }

int wsn_request_start(struct soap *soap, const wsn_operation *operation, const void *input);

/* For `start`. */

/* Leads to the operation's `answer`, or to a fault. */
wsn_done wsn_request_done(wsn_request *request);

/* Counts bytes that are made from the request, and fails as WSN_TOO_LARGE past the limit. */
wsn_status wsn_request_charge(wsn_request *request, size_t bytes, wsn_error *err);

/* As wsn_value_expression(), and charges for it. */
wsn_status wsn_request_expression(wsn_request *request, const xmlNode *element, wsn_reason reason,
                                  wsn_expression **out, wsn_error *err);

/* Fails as WSN_BAD_REQUEST, saying that the operation needs `name`, if `value` is absent. */
wsn_status wsn_request_require(const wsn_request *request, struct wsn_open value, const char *name,
                               wsn_error *err);

/* Finds the resource that the request names, whose realm then becomes the request's. It must be
 * of `kind`, in the second form. Fails as WSN_RESOURCE_UNKNOWN or WSN_FORBIDDEN. */
wsn_status wsn_request_find_any(wsn_request *request, wsn_resource **out, wsn_error *err);
wsn_status wsn_request_find(wsn_request *request, wsn_resource_kind kind, wsn_resource **out,
                            wsn_error *err);

/* Ends that resource, as the operation `name` asks, and completes the request. */
wsn_status wsn_request_end(wsn_request *request, wsn_resource_kind kind, const char *name,
                           wsn_error *err);

/* The `on_gone` of a pull whose token is the request. */
void wsn_request_cancel_pull(void *context);

/* The longest that a pull is held. */
enum {
    WSN_MAX_WAIT_MS = 5 * 60 * 1000
};

/* For `answer`. A reply is the last use of the exchange. */

/* Sends the body of `reply`. Its `header` is added to the addressing blocks. */
void wsn_request_reply(wsn_request *request, wsn_outgoing reply);

/* The same, with the Trail header for the messages of `page`. */
void wsn_request_reply_page(wsn_request *request, const wsn_page *page, wsn_outgoing reply);

void wsn_request_reply_empty(wsn_request *request);
void wsn_request_fail(wsn_request *request, const wsn_error *err);

/* Replies with `element`, whose members follow as in an initialiser. */
#define WSN_REPLY(request, element, ...)                                                           \
    wsn_request_reply(request, (wsn_outgoing){ WSN_BODY(element, __VA_ARGS__) })

/* The path under which this caller reaches the realm. */
const char *wsn_request_root(const wsn_request *request);

/* The address of a resource as this caller reaches it; and the children of an endpoint reference
 * to it. The caller frees. */
char *wsn_request_url(const wsn_request *request, const char *folder, const wsn_id *id);
char *wsn_request_reference(const wsn_request *request, const char *folder, const wsn_id *id);

/* Replies with a line of plain text. `headers` is as in wsn_reply. */
void wsn_reply_text(wsn_exchange *exchange, int status, const char *const *headers,
                    const char *text);

/* The operation that publishes a bare document, whose `input` is the root element. */
extern const wsn_operation wsn_bare_publish;
