/* client.h: an HTTP and SOAP client. Any thread may call; each call uses a new connection. */
#pragma once

#include "support/daemon.h"
#include "support/xml.h"

typedef struct {
    /* SOAP. */
    bool soap12;
    const char *soap_headers; /* XML for the Header */
    bool unchecked;           /* skips assert_valid() on the reply */

    /* HTTP. */
    const char *method;         /* POST if there is a body, else GET */
    const char *content_type;   /* by the SOAP version if NULL; "" for none */
    const char *const *headers; /* ARGS("Name: value") */
    size_t size;                /* of a body that holds zero bytes */
    const char *credentials;    /* "user:password", for Basic */
    const char *source;         /* a loopback address to connect from */
    bool may_fail;              /* no reply gives status 0 and `error`, and not a failed test */

    /* TLS: paths of PEM files. */
    const char *ca, *certificate, *key;
} call_options;

/* Sends `body` as it is, or a GET if it is NULL.
 *     request(url, bytes, .content_type = "text/plain", .headers = ARGS("Origin: null")) */
#define request(url, body, ...) request_with(url, body, &(call_options){ __VA_ARGS__ })
const wire *request_with(const char *url, const char *body, const call_options *options);

/* The same for long runs: the caller frees the reply, and nothing is validated. */
wire *request_unkept(const char *url, const char *body, const call_options *options);

/* Sends `body` in an envelope that declares the prefixes of xml.h.
 *     call(subscription, "<wsnt:Unsubscribe/>", .soap12 = true) */
#define call(url, body, ...) call_with(url, body, &(call_options){ __VA_ARGS__ })
const wire *call_with(const char *url, const char *body, const call_options *options);

/* That envelope. `headers` may be NULL. */
const char *envelope(bool soap12, const char *headers, const char *body);

/* A fault's envelope. `code` is Sender, Receiver or a QName, and `detail` is XML or NULL. */
const char *fault_envelope(bool soap12, const char *code, const char *reason, const char *detail);

/* Pieces of a Subscribe, to be joined as string literals. */
#define DIALECT(name) "http://docs.oasis-open.org/wsn/t-1/TopicExpression/" name
#define XPATH_DIALECT "http://www.w3.org/TR/1999/REC-xpath-19991116"
#define FILTER(children) "<wsnt:Filter>" children "</wsnt:Filter>"
#define TOPIC_IN(dialect, text)                                                                    \
    "<wsnt:TopicExpression Dialect='" dialect "'>" text "</wsnt:TopicExpression>"
#define CONTENT(text)                                                                              \
    "<wsnt:MessageContent Dialect='" XPATH_DIALECT "'>" text "</wsnt:MessageContent>"
#define TOPIC(text) FILTER(TOPIC_IN(DIALECT("Full"), text))
#define LEASE(text) "<wsnt:InitialTerminationTime>" text "</wsnt:InitialTerminationTime>"
#define POLICY(children) "<wsnt:SubscriptionPolicy>" children "</wsnt:SubscriptionPolicy>"

/* Bodies. `rest` follows the ConsumerReference. `topic` is Concrete, or NULL for none. */
const char *subscribe_body(const char *consumer, const char *rest);
const char *notification(const char *topic, const char *payload);
const char *notify_body(const char *topic, const char *payload);
const char *get_current_body(const char *topic);

/* Operations that must succeed. They return the new resource's address, or the message's id. */
const char *subscribe(const test_daemon *daemon, const char *consumer, const char *rest);
const char *subscribe_at(const char *url, const char *consumer, const char *rest);
const char *publish(const test_daemon *daemon, const char *topic, const char *payload);
const char *publish_at(const char *url, const char *topic, const char *payload);
const char *create_pull_point(const test_daemon *daemon);

/* Publishes <t:n>first</t:n> to <t:n>last</t:n>, each in its own Notify. */
void publish_numbers(const test_daemon *daemon, const char *topic, int first, int last);

/* "1 2 3", to compare with peer_payloads(). */
const char *numbers(int first, int last);

/* Calls an operation that must get HTTP 200 and its own response element. */
#define call_ok(url, body, ...)                                                                    \
    call_ok_at(__FILE__, __LINE__, url, body, &(call_options){ __VA_ARGS__ })
const wire *call_ok_at(const char *file, int line, const char *url, const char *body,
                       const call_options *options);

#define assert_status(reply, status) assert_status_at(__FILE__, __LINE__, reply, status)
void assert_status_at(const char *file, int line, const wire *reply, int status);

/* Requires a SOAP fault whose detail is `element`, such as "r:ResourceUnknownFault", and whose
 * reason holds `words`. Either may be NULL. */
#define assert_fault(reply, element, words)                                                        \
    assert_fault_at(__FILE__, __LINE__, reply, element, words)
void assert_fault_at(const char *file, int line, const wire *reply, const char *element,
                     const char *words);

/* A fault's sentence, and its code without the prefix and in the words of SOAP 1.2. */
const char *fault_reason(const wire *reply);
const char *fault_code(const wire *reply);
