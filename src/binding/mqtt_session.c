#include "binding/mqtt_session.h"

#include <errno.h>
#include <event2/event.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <openssl/err.h>
#include <signal.h>
#include <string.h>

#include "base/lock.h"
#include "soap/envelope_trail.h"

enum {
    KEEP_ALIVE_S = 60,
    TICK_MS = 15000,
};

struct wsn_mqtt_session {
    struct mosquitto *client;
    bool is_old, is_connected;
    struct event *readable, *writable;
    wsn_timer *tick;
    wsn_mqtt_news_fn tell;
    void *context;

    /* libmosquitto's callbacks must not free the client, so they leave their news here. */
    bool has_news;
    wsn_mqtt_news news;
    wsn_error why;
};

/* mosquitto_new() makes the whole process ignore SIGPIPE. Our threads block that signal anyway,
 * so the host gets its setting back. The lock is as global as the setting. */
static struct mosquitto *new_client(wsn_mqtt_session *session)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    wsn_id id = wsn_id_random();
    g_autofree char *name = g_strconcat("wsnd", strrchr(wsn_id_format(&id).text, '-') + 1, NULL);
    struct sigaction hosts;

    WSN_LOCK(&lock);
    sigaction(SIGPIPE, NULL, &hosts);
    struct mosquitto *client = mosquitto_new(name, true, session);
    int cause = errno;
    sigaction(SIGPIPE, &hosts, NULL);
    errno = cause;
    return client;
}

/* The first bad news is the cause of any that follows. */
static void note(wsn_mqtt_session *session, wsn_mqtt_news news, const char *why)
{
    if (session->has_news && session->news >= WSN_MQTT_REJECTED)
        return;
    session->has_news = true;
    session->news = news;
    wsn_fail(&session->why, WSN_PEER_UNAVAILABLE, "%s", why);
}

static void note_reason(wsn_mqtt_session *session, int reason)
{
    bool is_about_message = reason == MQTT_RC_TOPIC_NAME_INVALID ||
                            reason == MQTT_RC_PACKET_TOO_LARGE ||
                            reason == MQTT_RC_PAYLOAD_FORMAT_INVALID;
    note(session, is_about_message ? WSN_MQTT_REJECTED : WSN_MQTT_FAILED,
         mosquitto_reason_string(reason));
}

static void note_error(wsn_mqtt_session *session, int code)
{
    if (code == MOSQ_ERR_SUCCESS)
        return;

    /* An old server refuses in its own version, which newer libraries report only as this. */
    if (code == MOSQ_ERR_MALFORMED_PACKET && !session->is_old && !session->is_connected) {
        note(session, WSN_MQTT_OLD_SERVER, "");
        return;
    }
    bool is_about_message = code == MOSQ_ERR_PAYLOAD_SIZE || code == MOSQ_ERR_OVERSIZE_PACKET ||
                            code == MOSQ_ERR_MALFORMED_UTF8;
    note(session, is_about_message ? WSN_MQTT_REJECTED : WSN_MQTT_FAILED, mosquitto_strerror(code));
}

static void on_connack(struct mosquitto *client G_GNUC_UNUSED, void *context, int reason)
{
    wsn_mqtt_session *session = context;
    if (reason == 0)
        note(session, WSN_MQTT_CONNECTED, "");
    else if (session->is_old)
        note(session, WSN_MQTT_FAILED, mosquitto_connack_string(reason));
    else if (reason == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION)
        note(session, WSN_MQTT_OLD_SERVER, "");
    else
        note(session, WSN_MQTT_FAILED, mosquitto_reason_string(reason));
    session->is_connected = reason == 0;
}

static void on_puback(struct mosquitto *client G_GNUC_UNUSED, void *context, int id G_GNUC_UNUSED,
                      int reason, const mosquitto_property *properties G_GNUC_UNUSED)
{
    if (reason < MQTT_RC_UNSPECIFIED)
        note(context, WSN_MQTT_ACCEPTED, "");
    else
        note_reason(context, reason);
}

static void on_disconnect(struct mosquitto *client G_GNUC_UNUSED, void *context, int code)
{
    if (code >= MQTT_RC_UNSPECIFIED)
        note_reason(context, code);
    else
        note_error(context, code);
}

/* Only the log says what was wrong with a TLS handshake. */
static void on_log(struct mosquitto *client G_GNUC_UNUSED, void *context, int level,
                   const char *text)
{
    wsn_mqtt_session *session = context;
    if (level != MOSQ_LOG_ERR)
        return;

    const SSL *tls = mosquitto_ssl_get(session->client);
    long verdict = tls ? SSL_get_verify_result(tls) : X509_V_OK;
    g_autofree char *distrust = g_strdup_printf("its certificate is not trusted (%s); see `ca`",
                                                X509_verify_cert_error_string(verdict));
    note(session, WSN_MQTT_FAILED, verdict == X509_V_OK ? text : distrust);
}

/* Watches the socket as libmosquitto now needs, which may have closed it. */
static void settle(wsn_mqtt_session *session)
{
    ERR_clear_error();
    if (session->client && mosquitto_socket(session->client) >= 0) {
        if (mosquitto_want_write(session->client))
            event_add(session->writable, NULL);
        return;
    }
    note(session, WSN_MQTT_FAILED, "the connection was closed");
    g_clear_pointer(&session->readable, event_free);
    g_clear_pointer(&session->writable, event_free);
}

static void report(wsn_mqtt_session *session)
{
    if (!session->has_news)
        return;
    g_autofree char *why = *session->why.text ? g_strdup(session->why.text) : NULL;
    session->has_news = false;
    if (session->news == WSN_MQTT_CONNECTED)
        mosquitto_log_callback_set(session->client, NULL);
    session->tell(session->context, session->news, why);
}

static void on_socket(evutil_socket_t socket G_GNUC_UNUSED, short what, void *context)
{
    wsn_mqtt_session *session = context;
    struct mosquitto *client = session->client;
    int code = MOSQ_ERR_SUCCESS;

    /* Reading is also what moves a TLS handshake on. */
    bool must_read = what & EV_READ || !session->is_connected;
    while (must_read) {
        code = mosquitto_loop_read(client, 1);
        const SSL *tls = mosquitto_ssl_get(client);
        must_read = code == MOSQ_ERR_SUCCESS && tls && SSL_pending(tls) > 0;
    }
    if (code == MOSQ_ERR_SUCCESS)
        code = mosquitto_loop_write(client, 1);
    note_error(session, code);
    settle(session);
    report(session);
}

static void on_tick(void *context)
{
    wsn_mqtt_session *session = context;
    if (!session->has_news) {
        note_error(session, mosquitto_loop_misc(session->client));
        settle(session);
    }
    wsn_timer_start(session->tick, TICK_MS);
    report(session);
}

static void return_to_loop(wsn_mqtt_session *session)
{
    settle(session);
    if (session->has_news)
        wsn_timer_start(session->tick, 0);
}

static int use_tls(struct mosquitto *client, SSL_CTX *tls)
{
    int code = mosquitto_int_option(client, MOSQ_OPT_SSL_CTX_WITH_DEFAULTS, 0);
    return code == MOSQ_ERR_SUCCESS ? mosquitto_void_option(client, MOSQ_OPT_SSL_CTX, tls) : code;
}

static int configure(struct mosquitto *client, const wsn_mqtt_login *login)
{
    mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION,
                         login->is_old ? MQTT_PROTOCOL_V311 : MQTT_PROTOCOL_V5);
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
    mosquitto_connect_callback_set(client, on_connack);
    mosquitto_publish_v5_callback_set(client, on_puback);
    mosquitto_disconnect_callback_set(client, on_disconnect);
    mosquitto_log_callback_set(client, on_log);

    /* To go on after a refusal here would be to send the password in the clear. */
    int code = login->tls ? use_tls(client, login->tls) : MOSQ_ERR_SUCCESS;
    if (code != MOSQ_ERR_SUCCESS)
        return code;
    return mosquitto_username_pw_set(client, login->user, login->password);
}

static void start_connecting(wsn_mqtt_session *session, wsn_loop *loop, const wsn_mqtt_login *login)
{
    int code = configure(session->client, login);
    if (code == MOSQ_ERR_SUCCESS)
        code = mosquitto_connect_async(session->client, wsn_ip_format(login->server).text,
                                       login->server->port, KEEP_ALIVE_S);
    if (code != MOSQ_ERR_SUCCESS)
        note(session, WSN_MQTT_FAILED, mosquitto_strerror(code));

    int socket = mosquitto_socket(session->client);
    if (socket < 0)
        return;
    struct event_base *base = wsn_loop_base(loop);
    session->readable = event_new(base, socket, EV_READ | EV_PERSIST, on_socket, session);
    session->writable = event_new(base, socket, EV_WRITE, on_socket, session);
    event_add(session->readable, NULL);
}

wsn_mqtt_session *wsn_mqtt_session_open(wsn_loop *loop, const wsn_mqtt_login *login,
                                        wsn_mqtt_news_fn tell, void *context)
{
    wsn_mqtt_session *session = g_new(wsn_mqtt_session, 1);
    *session = (wsn_mqtt_session){
        .is_old = login->is_old,
        .tick = wsn_timer_new(loop, on_tick, session),
        .tell = tell,
        .context = context,
    };
    wsn_timer_start(session->tick, TICK_MS);

    session->client = new_client(session);
    if (session->client)
        start_connecting(session, loop, login);
    else
        note(session, WSN_MQTT_FAILED, g_strerror(errno));
    return_to_loop(session);
    return session;
}

void wsn_mqtt_session_close(wsn_mqtt_session *session)
{
    g_clear_pointer(&session->readable, event_free);
    g_clear_pointer(&session->writable, event_free);
    if (session->is_connected)
        mosquitto_disconnect(session->client);
    mosquitto_destroy(session->client);
    ERR_clear_error();
    wsn_timer_free(session->tick);
    g_free(session);
}

static mosquitto_property *describe(const wsn_message *message)
{
    mosquitto_property *list = NULL;
    mosquitto_property_add_string(&list, MQTT_PROP_CONTENT_TYPE, "application/xml");
    mosquitto_property_add_string_pair(&list, MQTT_PROP_USER_PROPERTY, WSN_HEADER_ID,
                                       wsn_id_format(&message->id).text);
    if (message->topic)
        mosquitto_property_add_string_pair(&list, MQTT_PROP_USER_PROPERTY, "Wsn-Topic",
                                           message->topic);
    return list;
}

void wsn_mqtt_session_publish(wsn_mqtt_session *session, const char *topic,
                              const wsn_message *message)
{
    mosquitto_property *properties = session->is_old ? NULL : describe(message);
    int code = MOSQ_ERR_PAYLOAD_SIZE;

    if (message->payload_bytes <= MQTT_MAX_PAYLOAD)
        code = mosquitto_publish_v5(session->client, NULL, topic, (int)message->payload_bytes,
                                    message->payload, 1, false, properties);
    if (code == MOSQ_ERR_INVAL)
        note(session, WSN_MQTT_REJECTED, "the topic is not fit for MQTT");
    note_error(session, code);
    mosquitto_property_free_all(&properties);
    return_to_loop(session);
}
