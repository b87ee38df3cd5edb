/* post.h: what the bindings over HTTP share: one POST for each send, and the verdict on it. */
#pragma once

#include "binding/builtin.h"

typedef struct {
    wsn_binding binding;
    const wsn_builtin_parts *parts;
} wsn_post_binding;

extern const wsn_binding_ops wsn_soap_binding_ops, wsn_webhook_binding_ops;

/* Part of a channel. */
typedef struct {
    wsn_http_request *request;
    wsn_sent_fn done;
    void *context;
} wsn_post;

/* The `accept` of a wsn_post_binding. */
wsn_status wsn_post_accept(wsn_binding *binding, const wsn_resource *subscription, wsn_error *err);

/* Returns the subscription's destination, or NULL. The caller frees. */
wsn_destination *wsn_post_open(wsn_post *post, wsn_binding *binding, wsn_loop *loop,
                               const wsn_resource *subscription, const char *const *headers);

void wsn_post_send(wsn_post *post, const wsn_http_send *send, wsn_sent_fn done, void *context);
void wsn_post_close(wsn_post *post);
