/* mqtt_session.h: one connection to an MQTT server: libmosquitto, driven by one loop. */
#pragma once

#include <openssl/ssl.h>

#include "base/loop.h"
#include "base/message.h"
#include "http/ip.h"

typedef struct wsn_mqtt_session wsn_mqtt_session;

typedef enum {
    WSN_MQTT_CONNECTED,
    WSN_MQTT_ACCEPTED,
    WSN_MQTT_REJECTED, /* the server will never take that message */
    WSN_MQTT_FAILED,
    WSN_MQTT_OLD_SERVER, /* it does not speak MQTT 5 */
} wsn_mqtt_news;

/* Never runs from inside a call to the session, and may free it. After any news but the first two,
 * it must. `why` lasts until it returns. */
typedef void (*wsn_mqtt_news_fn)(void *context, wsn_mqtt_news news, const char *why);

typedef struct {
    const wsn_ip *server;
    SSL_CTX *tls;                /* or NULL; must outlive the session */
    const char *user, *password; /* or NULL */

    /* MQTT 3.1.1, in which a server cannot say that it has dropped a message. */
    bool is_old;
} wsn_mqtt_login;

wsn_mqtt_session *wsn_mqtt_session_open(wsn_loop *loop, const wsn_mqtt_login *login,
                                        wsn_mqtt_news_fn tell, void *context);
void wsn_mqtt_session_close(wsn_mqtt_session *session);

/* At QoS 1; once connected, and one at a time. */
void wsn_mqtt_session_publish(wsn_mqtt_session *session, const char *topic,
                              const wsn_message *message);
