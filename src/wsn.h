/* wsn.h: libwsn, a WS-Notification broker inside your process or behind a URL.
 *
 * Any thread may call, callbacks included. Functions copy what they keep, and `err` may be NULL.
 * What a callback is given lasts until it returns. Lists of strings end with NULL. */
#ifndef WSN_H
#define WSN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WSN_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    WSN_OK,
    WSN_INVALID,     /* the same request will fail again */
    WSN_UNAVAILABLE, /* worth retrying */
} wsn_status;

typedef enum {
    /* These come with WSN_INVALID. */
    WSN_BAD_REQUEST = 1,
    WSN_BAD_CONFIG,
    WSN_TOO_LARGE,
    WSN_UNAUTHENTICATED,
    WSN_FORBIDDEN,
    WSN_RESOURCE_UNKNOWN,
    WSN_INVALID_FILTER,
    WSN_DIALECT_UNKNOWN,
    WSN_INVALID_TOPIC_EXPRESSION,
    WSN_TOPIC_NOT_SUPPORTED,
    WSN_MULTIPLE_TOPICS,
    WSN_NO_CURRENT_MESSAGE,
    WSN_INVALID_CONTENT_EXPRESSION,
    WSN_INVALID_PROPERTIES_EXPRESSION,
    WSN_EVALUATION_FAILED,
    WSN_UNACCEPTABLE_LEASE,
    WSN_UNRECOGNIZED_POLICY,
    WSN_UNSUPPORTED_POLICY,
    WSN_ADDRESS_REFUSED,
    WSN_REGISTRATION_REJECTED,
    WSN_INVALID_MESSAGE,
    WSN_NOT_MODIFIABLE,
    WSN_LIMIT_REACHED,
    WSN_UNKNOWN_PROPERTY,

    /* These come with WSN_UNAVAILABLE. */
    WSN_STORE_UNAVAILABLE = 100,
    WSN_BACKLOG_FULL,
    WSN_BUSY,
    WSN_CONFLICT,
    WSN_PEER_UNAVAILABLE,
    WSN_STOPPING,
} wsn_reason;

typedef struct {
    wsn_reason reason;
    char text[512]; /* a sentence, in UTF-8, that names the cause */
} wsn_error;

typedef enum {
    WSN_LOG_ERROR,
    WSN_LOG_WARNING,
    WSN_LOG_INFO,
    WSN_LOG_DEBUG,
} wsn_log_level;

/* Every string is valid UTF-8 on one line. All but `text` may be NULL. */
typedef struct {
    wsn_log_level level;
    const char *text;
    const char *realm;
    const char *resource_id; /* a subscription, pull point or registration */
    const char *message_id;
    const char *line; /* all of that and the time, as the setting log.format says */
} wsn_log_entry;

/* Called on any thread, perhaps on several at once. */
typedef void (*wsn_log_fn)(void *context, const wsn_log_entry *entry);

/* Takes a report or a list, one line at a time, on the caller's thread. */
typedef void (*wsn_line_fn)(void *context, const char *line);

typedef struct {
    const char *id; /* the same if the message comes again; NULL if the broker tells none */

    /* As {urn:plant}boiler/temp, or news/sport in no namespace; NULL if it has none. */
    const char *topic;

    const char *xml; /* one element that stands alone, in UTF-8, NUL-terminated */
    size_t xml_bytes;
} wsn_delivery;

/* Delivers to consumers whose address has a scheme of the host's own. */
typedef struct {
    const char *scheme; /* such as "dsb" */

    /* Runs on a worker, may block, and gets each subscription's messages one by one in order.
     * WSN_UNAVAILABLE has the message sent again; WSN_INVALID makes it a dead letter. Either may
     * put the cause in `err->text`. */
    wsn_status (*deliver)(void *context, const char *address, const wsn_delivery *delivery,
                          wsn_error *err);

    /* Whether a SOAP client may subscribe that address; `identity` is NULL if it is anonymous.
     * Must not block. If this is NULL, only clients on this machine may. */
    bool (*accept)(void *context, const char *address, const char *identity);

    void *context;
} wsn_host_binding;

#define WSN_MEMORY "memory"
#define WSN_DISCOVER "discover:"

/* Zero what you do not use. Each form of broker passes over what is for the other. */
typedef struct {
    /* The folder for what must survive a restart, or WSN_MEMORY. An embedded broker needs one of
     * the two; a remote one keeps only the addresses of named subscriptions there. */
    const char *data;

    const char *const *settings;    /* KEY=VALUE, as for notification.cfg, which they override */
    const char *const *environment; /* NAME=VALUE, of which those that start with WSND_ count */

    wsn_log_fn log;
    void *log_context;

    /* For an embedded broker. */
    const char *realm; /* that the calls below work in; NULL for "business" */
    bool listen;       /* open the ports that the settings name */
    const wsn_host_binding *bindings;
    size_t binding_count;

    /* For a remote one. */
    const char *user, *password;
    const char *push_listen; /* HOST:PORT to receive on; without it, messages are fetched */
    const char *push_url;    /* how the broker reaches that, unless as http://HOST:PORT */
} wsn_options;

typedef struct wsn_broker wsn_broker;

/* `location` is the http(s) URL of a remote broker's endpoint; or discover:GROUP, to find one on
 * this machine's links; or else the conf folder of a broker to run in this process, where NULL is
 * an empty folder. Every fault of the configuration is logged. */
WSN_API wsn_status wsn_open(const char *location, const wsn_options *options, wsn_broker **out,
                            wsn_error *err);

/* Waits for running callbacks and completions, so it is not for one of them. Subscriptions without
 * a name end. Accepts NULL. */
WSN_API void wsn_close(wsn_broker *broker);

/* A topic is a path such as news/sport, {urn:plant}boiler/temp, or p:boiler/temp with a prefix
 * that a topic file or a setting prefix.NAME declares. */

typedef struct {
    char text[37]; /* empty if the broker tells none */
} wsn_message_id;

/* Returns once the message is durable. `topic` and `id` may be NULL. */
WSN_API wsn_status wsn_publish(wsn_broker *broker, const char *topic, const char *xml,
                               size_t xml_bytes, wsn_message_id *id, wsn_error *err);

/* One of `err` and `id` is NULL. `id` is empty if the broker tells none. */
typedef void (*wsn_published_fn)(void *context, const wsn_error *err, const char *id);

/* One thread's messages keep their order. It waits only while 16 MiB are yet to be made durable.
 * `done` may be NULL; it runs once, on a worker, in the order of the calls. */
WSN_API void wsn_publish_async(wsn_broker *broker, const char *topic, const char *xml,
                               size_t xml_bytes, wsn_published_fn done, void *context);

typedef struct {
    const char *topic; /* a topic or a topic expression; NULL for every message */
    bool subtopics;    /* and all that lie below it */
    const char *xpath; /* on the payload, with the prefixes of the settings; or NULL */

    /* With a name, the subscription outlives wsn_close() and collects messages until the next
     * wsn_subscribe() with that name. */
    const char *name;

    /* Both run on a worker, for one message at a time, in order, and may block. `predicate` may be
     * NULL. If `callback` returns false, it gets the message again after a pause. */
    bool (*predicate)(void *context, const wsn_delivery *delivery);
    bool (*callback)(void *context, const wsn_delivery *delivery);
    void *context;
} wsn_subscribe_options;

typedef struct wsn_subscription wsn_subscription;

/* `out` may be NULL, and is set before the first callback, which may come before this returns.
 * wsn_unsubscribe() or wsn_close() frees the subscription. */
WSN_API wsn_status wsn_subscribe(wsn_broker *broker, const wsn_subscribe_options *options,
                                 wsn_subscription **out, wsn_error *err);

/* No callback starts between the two, and messages wait. */
WSN_API void wsn_pause(wsn_subscription *subscription);
WSN_API void wsn_resume(wsn_subscription *subscription);

/* Gives up what waits. It waits for a running callback, unless that is the caller. It frees
 * `subscription` even if it fails, when the broker may still hold its end. */
WSN_API wsn_status wsn_unsubscribe(wsn_subscription *subscription, wsn_error *err);

/* The latest payload on a topic, for free(). Fails as WSN_NO_CURRENT_MESSAGE if there is none. */
WSN_API wsn_status wsn_current_message(wsn_broker *broker, const char *topic, char **xml,
                                       wsn_error *err);

/* The topics that are declared or in use, sorted, written as in wsn_delivery. */
WSN_API wsn_status wsn_list_topics(wsn_broker *broker, wsn_line_fn each, void *context,
                                   wsn_error *err);

typedef struct {
    const char *const *topics;     /* or expressions: all that it may publish; NULL for any */
    const char *const *attributes; /* name, value, ...; or NULL */
    const char *address;           /* where others find the publisher; or NULL */
    int64_t lease_ms;              /* 0 for no end */
} wsn_register_options;

/* Both are secrets. */
typedef struct {
    char id[37];            /* its own: it finds, renews and ends the registration */
    char publish_url[1024]; /* for wsn_open(), to publish as this registration */
} wsn_registration;

/* A registration outlives wsn_close(), and the library does not renew it. */
WSN_API wsn_status wsn_register(wsn_broker *broker, const wsn_register_options *options,
                                wsn_registration *out, wsn_error *err);
WSN_API wsn_status wsn_unregister(wsn_broker *broker, const char *id, wsn_error *err);

/* Makes it last at least `lease_ms` from now, or without end for 0. A third party may give the id
 * that a search has told it. Fails as WSN_RESOURCE_UNKNOWN once it has lapsed. */
WSN_API wsn_status wsn_renew(wsn_broker *broker, const char *id, int64_t lease_ms, wsn_error *err);

/* All that is not NULL must hold. */
typedef struct {
    const char *id;
    const char *topic; /* or expression: it may publish on something that this selects */
    const char *const *attributes; /* name, value, ... */
} wsn_query;

typedef struct {
    const char *id;                /* not its own: this one only finds and renews */
    const char *name;              /* of an entry in consumer.cfg; or NULL */
    const char *address;           /* or NULL */
    const char *const *topics;     /* none if it may publish on any */
    const char *const *attributes; /* name, value, ... */
    int64_t ends_ms;               /* since 1970, by the broker's clock; 0 for never */
    bool has_lapsed;               /* only in a watch */
} wsn_publisher;

typedef void (*wsn_publisher_fn)(void *context, const wsn_publisher *publisher);

/* Tells each match, oldest first, on the caller's thread. `query` may be NULL, for all. */
WSN_API wsn_status wsn_look_up(wsn_broker *broker, const wsn_query *query, wsn_publisher_fn each,
                               void *context, wsn_error *err);

/* Tells each match that appears or lapses from now on, as a subscription's callback would. */
WSN_API wsn_status wsn_watch(wsn_broker *broker, const wsn_query *query, wsn_publisher_fn each,
                             void *context, wsn_subscription **out, wsn_error *err);

/* The rest is for embedded brokers; a remote one fails as WSN_BAD_REQUEST or has nothing to say. */

/* Checks and logs as wsn_open() does, but opens no port and no store. */
WSN_API wsn_status wsn_check(const char *conf, const wsn_options *options, wsn_line_fn report,
                             void *context, wsn_error *err);

/* Reads the conf folder again, and applies all of it or nothing. `report` may be NULL; it is told,
 * like the log, each fault, or what changed and which keys need a restart. */
WSN_API wsn_status wsn_reload(wsn_broker *broker, wsn_line_fn report, void *context,
                              wsn_error *err);

/* Tells the listeners, the realms with their endpoints, and the realm of each .cfg entry. */
WSN_API void wsn_describe(wsn_broker *broker, wsn_line_fn report, void *context);

/* The URL of "listen", "kernel.listen" or "admin.listen", with the real port; NULL if closed. */
WSN_API const char *wsn_listening_at(wsn_broker *broker, const char *setting);

/* A request that came to the host's own HTTP server. */
typedef struct {
    const char *method;
    const char *target;         /* below `base_url`, as sent: /wsn/NotificationBroker?wsdl */
    const char *const *headers; /* name, value, ...; or NULL */
    const char *body;           /* with any Content-Encoding undone */
    size_t body_bytes;

    const char *base_url;     /* how this caller reaches the host: https://esb.example.org/events */
    const char *peer_address; /* its IP address; NULL counts as another machine */
    const char *identity;     /* if the host has authenticated it; or NULL */
} wsn_host_request;

typedef struct {
    int status;
    const char *const *headers; /* name, value, ...: Content-Type among them if there is a body */
    const char *body;
    size_t body_bytes;
} wsn_host_response;

/* Runs on one of the broker's event loops, so it must not block or call this library. */
typedef void (*wsn_respond_fn)(void *context, const wsn_host_response *response);

/* Hands a request to the endpoints of `listen`. Unless it fails, `respond` runs once, later. */
WSN_API wsn_status wsn_handle_request(wsn_broker *broker, const wsn_host_request *request,
                                      wsn_respond_fn respond, void *context, wsn_error *err);

/* Such as "1.2.3". */
WSN_API const char *wsn_version(void);

#ifdef __cplusplus
}
#endif

#endif
