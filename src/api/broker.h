/* broker.h: what wsn_open() returns. */
#pragma once

#include "api/form.h"
#include "api/host_request.h"
#include "api/outbox.h"

struct wsn_broker {
    wsn_form *form;
    wsn_receivers *receivers;
    wsn_workers *workers; /* that run the host's code */
    wsn_outbox *outbox;
    wsn_exchanges *requests;
};

/* Fails if the broker is a remote one. */
wsn_status wsn_broker_server(const wsn_broker *broker, wsn_server **out, wsn_error *err);

/* As wsn_subscribe() for sound options. Adopts their context, unless `free_context` is NULL. */
wsn_status wsn_subscribe_adopt(wsn_broker *broker, const wsn_subscribe_options *options,
                               GDestroyNotify free_context, wsn_subscription **out, wsn_error *err);
