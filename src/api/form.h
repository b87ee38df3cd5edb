/* form.h: what differs between an embedded broker and a remote one. */
#pragma once

#include "api/receivers.h"
#include "api/server.h"
#include "engine/publish.h"

typedef struct wsn_form wsn_form;
typedef struct wsn_registry_ops wsn_registry_ops;

/* Any thread but a loop's may call. All but `publish` and `set_paused` block. */
typedef struct {
    /* Copies `notification`. Sets `*id`, which lasts until `done`, if the broker tells it. */
    void (*publish)(wsn_form *form, const wsn_notification *notification, wsn_id *id,
                    wsn_done done);

    /* From now on messages go to the receivers, under the subscription's key. */
    wsn_status (*subscribe)(wsn_form *form, wsn_subscription *subscription, const GArray *filters,
                            wsn_error *err);

    /* The receivers have already been told. */
    void (*set_paused)(wsn_form *form, wsn_subscription *subscription, bool paused);

    /* Lets go of it, even if it fails. With `keep`, the broker goes on collecting its messages. */
    wsn_status (*detach)(wsn_form *form, wsn_subscription *subscription, bool keep, wsn_error *err);

    wsn_status (*get_current)(wsn_form *form, const wsn_expression *topic, wsn_message **out,
                              wsn_error *err);

    /* Appends their keys (strings, for g_free). */
    wsn_status (*list_topics)(wsn_form *form, GPtrArray *keys, wsn_error *err);

    /* No errand starts after this. The workers are freed between the two. */
    void (*stop)(wsn_form *form);
    void (*close)(wsn_form *form);
} wsn_form_ops;

/* The first member of each form. */
struct wsn_form {
    const wsn_form_ops *ops;
    const wsn_registry_ops *registry;
    const wsn_log *log;
    const wsn_config *config; /* as at the start */
    wsn_server *server;       /* NULL if remote */
};

typedef struct {
    const char *location;
    const wsn_options *options;
    wsn_receivers *receivers;
    wsn_workers *workers; /* for the host's code */
} wsn_form_parts;

/* Both set `*out` even if they fail, for `stop` and `close`. */
wsn_status wsn_embedded_open(const wsn_form_parts *parts, wsn_form **out, wsn_error *err);
wsn_status wsn_remote_open(const wsn_form_parts *parts, wsn_form **out, wsn_error *err);

/* The realm of an embedded form, once it knows what other nodes have done. */
wsn_status wsn_embedded_realm(wsn_form *form, wsn_realm **out, wsn_error *err);

/* A host's topic, worded for that form; NULL for NULL. */
wsn_expression *wsn_form_topic(const wsn_form *form, const char *topic, bool subtopics);
