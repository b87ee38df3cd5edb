/* requests.h: bodies and checks that several of the conformance tests use. */
#pragma once

#include "support/harness.h"

#define UNSUBSCRIBE "<wsnt:Unsubscribe/>"
#define PAUSE "<wsnt:PauseSubscription/>"
#define RESUME "<wsnt:ResumeSubscription/>"
#define RENEW(time) "<wsnt:Renew><wsnt:TerminationTime>" time "</wsnt:TerminationTime></wsnt:Renew>"
#define GET_MESSAGES "<wsnt:GetMessages/>"
#define GET_AT_MOST(count)                                                                         \
    "<wsnt:GetMessages><wsnt:MaximumNumber>" count "</wsnt:MaximumNumber></wsnt:GetMessages>"
#define GET_PROPERTY(name) "<rp:GetResourceProperty>" name "</rp:GetResourceProperty>"
#define GET_TWO(first, second)                                                                     \
    "<rp:GetMultipleResourceProperties><rp:ResourceProperty>" first                                \
    "</rp:ResourceProperty><rp:ResourceProperty>" second                                           \
    "</rp:ResourceProperty></rp:GetMultipleResourceProperties>"
#define GET_DOCUMENT "<rp:GetResourcePropertyDocument/>"
#define REGISTER(children) "<br:RegisterPublisher>" children "</br:RegisterPublisher>"
#define REGISTERED(topic) "<br:Topic Dialect='" DIALECT("Full") "'>" topic "</br:Topic>"
#define BATCH(count) POLICY("<wsnd:Batch>" count "</wsnd:Batch>")
#define PROPERTIES(text)                                                                           \
    "<wsnt:ProducerProperties Dialect='" XPATH_DIALECT "'>" text "</wsnt:ProducerProperties>"
#define CONCRETE_SET "http://www.onvif.org/ver10/tev/topicExpression/ConcreteSet"
#define NO_SUCH_ID "0b9f6a52-7c1d-4e38-9a41-5d2c8e7f3b60"

#define TOPIC_SET(children)                                                                        \
    "<wstop:TopicSet xmlns:wstop='http://docs.oasis-open.org/wsn/t-1' "                            \
    "xmlns:t='urn:test'>" children "</wstop:TopicSet>"

/* Settings under which a test need not wait long for a retry. */
#define QUICK_RETRIES "delivery.retry_min=10ms", "delivery.retry_max=80ms"

/* Declares t:boiler, t:boiler/temp, t:boiler/temp/alarm, t:boiler/alarm and t:pump/flow. */
test_daemon *with_plant_topics(test_daemon *wsnd);

/* Sends a GetMessages, and returns the text of each payload, joined by blanks. */
const char *pull(const char *pull_point, const char *body);

/* Pulls until it has as much as `expected`, and compares. */
void assert_pulled_in_time(const char *pull_point, const char *expected);

/* Returns the address of a new registration. */
const char *register_publisher(const test_daemon *wsnd, const char *body);

/* Whether the subscription, pull point or registration is still known; and a wait for its end. */
bool resource_exists(const char *address);
void await_end(const char *address);

/* Requires the fault that tells a client to try again later. */
void assert_retryable(const wire *reply);

/* Publishes until the broker accepts it, and requires each refusal to be retryable. */
void publish_patiently(const test_daemon *wsnd, const char *topic, const char *payload);

/* The local names of the children of the first of `nodes`, joined by blanks. */
const char *child_names(const wire *message, const char *nodes);

int64_t wall_ms(void);

/* An xsd:dateTime in UTC, without a zone. */
const char *zoneless_time(int64_t time_ms);

/* `text` in another encoding. */
const char *recode(const char *text, const char *encoding, size_t *size);
