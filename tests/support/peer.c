#include "support/peer.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#define PAYLOADS "//wsnt:Message/* | /*/*[last()]/*[not(self::wsnt:Notify)]"

typedef struct {
    wire *request;
    bool is_accepted;
} record;

/* Each has a thread. */
typedef struct {
    test_peer *peer;
    pthread_t thread;
    unsigned number;
    int socket;
    bool is_open;
    SSL *tls; /* the stream owns it */
} connection;

struct test_peer {
    peer_options options;
    SSL_CTX *tls;
    int listener; /* -1 while down */
    pthread_t acceptor;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t released;
    unsigned releases;
    bool is_cutting;
    GArray *script; /* peer_answer */
    peer_answer usual;
    GArray *records;
    size_t request_count, connection_count, open_count;
    GPtrArray *connections;
};

static void unlock(test_peer **peer)
{
    pthread_mutex_unlock(&(*peer)->lock);
}

#define LOCKED(peer)                                                                               \
    __attribute__((cleanup(unlock), unused)) test_peer *locked =                                   \
        (pthread_mutex_lock(&(peer)->lock), (peer))

static peer_answer choose_answer_locked(test_peer *peer, const wire *request)
{
    if (peer->script->len == 0)
        return peer->options.answer ? peer->options.answer(peer->options.context, request)
                                    : peer->usual;
    peer_answer answer = g_array_index(peer->script, peer_answer, 0);
    g_array_remove_index(peer->script, 0);
    return answer;
}

/* Adopts `request`, and returns when it is time to act on the answer. */
static peer_answer receive(test_peer *peer, wire *request)
{
    LOCKED(peer);
    peer_answer answer = choose_answer_locked(peer, request);
    answer.status = answer.status ? answer.status : 202;
    peer->request_count++;
    record entry = { request, answer.status / 100 == 2 && answer.act <= PEER_ANSWER_AND_CLOSE };
    if (peer->options.forgets)
        wire_free(request);
    else
        g_array_append_val(peer->records, entry);

    for (unsigned seen = peer->releases;
         answer.act == PEER_HANG && seen == peer->releases && !peer->is_cutting;)
        pthread_cond_wait(&peer->released, &peer->lock);
    return answer;
}

static bool send_answer(BIO *stream, const peer_answer *answer)
{
    if (answer->act == PEER_CLOSE)
        return false;
    if (answer->delay_ms)
        test_sleep_ms(answer->delay_ms);
    const char *body = answer->body ? answer->body : "";
    g_autofree char *text = g_strdup_printf(
        "HTTP/1.1 %d Scripted\r\nContent-Type: %s\r\nContent-Length: %zu\r\n%s\r\n%s",
        answer->status, answer->content_type ? answer->content_type : "text/xml; charset=utf-8",
        strlen(body), answer->headers ? answer->headers : "", body);
    return BIO_puts(stream, text) > 0 && BIO_flush(stream) > 0 &&
           answer->act != PEER_ANSWER_AND_CLOSE;
}

static BIO *open_stream(connection *client)
{
    BIO *stream = BIO_new_socket(client->socket, BIO_NOCLOSE);
    if (client->peer->tls) {
        stream = BIO_push(BIO_new_ssl(client->peer->tls, 0), stream);
        BIO_get_ssl(stream, &client->tls);
    }
    return BIO_push(BIO_new(BIO_f_buffer()), stream);
}

static char *client_subject(const connection *client)
{
    const X509 *certificate = client->tls ? SSL_get0_peer_certificate(client->tls) : NULL;
    char text[256];
    return certificate
               ? g_strdup(X509_NAME_oneline(X509_get_subject_name(certificate), text, sizeof text))
               : NULL;
}

static void *serve(void *object)
{
    connection *client = object;
    BIO *stream = open_stream(client);
    for (wire *request; (request = wire_read(stream));) {
        request->connection = client->number;
        request->subject = client_subject(client);
        peer_answer answer = receive(client->peer, request);
        if (!send_answer(stream, &answer))
            break;
    }
    BIO_free_all(stream);

    LOCKED(client->peer);
    close(client->socket);
    client->is_open = false;
    client->peer->open_count--;
    return NULL;
}

static void join_connection(void *object)
{
    connection *client = object;
    pthread_join(client->thread, NULL);
    g_free(client);
}

static void add_connection(test_peer *peer, int socket)
{
    LOCKED(peer);
    for (guint i = peer->connections->len; i-- > 0;)
        if (!((connection *)peer->connections->pdata[i])->is_open)
            g_ptr_array_remove_index_fast(peer->connections, i);

    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    connection *client = g_new(connection, 1);
    *client = (connection){ .peer = peer,
                            .number = (unsigned)++peer->connection_count,
                            .socket = socket,
                            .is_open = true };
    peer->open_count++;
    g_ptr_array_add(peer->connections, client);
    pthread_create(&client->thread, NULL, serve, client);
}

static void *accept_connections(void *object)
{
    test_peer *peer = object;
    for (int socket; (socket = accept4(peer->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        add_connection(peer, socket);
    return NULL;
}

void peer_up(test_peer *peer)
{
    if (peer->listener >= 0)
        return;
    peer->is_cutting = false;
    peer->listener = test_listen(peer->options.port);
    pthread_create(&peer->acceptor, NULL, accept_connections, peer);
}

static void cut_connections(test_peer *peer)
{
    LOCKED(peer);
    for (guint i = 0; i < peer->connections->len; i++) {
        const connection *client = peer->connections->pdata[i];
        if (client->is_open)
            shutdown(client->socket, SHUT_RDWR);
    }
    peer->is_cutting = true;
    pthread_cond_broadcast(&peer->released);
}

void peer_down(test_peer *peer)
{
    if (peer->listener < 0)
        return;
    shutdown(peer->listener, SHUT_RDWR);
    pthread_join(peer->acceptor, NULL);
    close(peer->listener);
    peer->listener = -1;
    cut_connections(peer);
    g_ptr_array_set_size(peer->connections, 0);
}

static void end_peer(void *object)
{
    test_peer *peer = object;
    peer_down(peer);
    for (guint i = 0; i < peer->records->len; i++) {
        wire *request = g_array_index(peer->records, record, i).request;
        if (!peer->options.unchecked)
            assert_valid(request);
        test_keep(request, (GDestroyNotify)wire_free);
    }
    g_array_unref(peer->records);
    g_array_unref(peer->script);
    g_ptr_array_unref(peer->connections);
    SSL_CTX_free(peer->tls);
    g_free(peer);
}

static SSL_CTX *server_context(const peer_options *options)
{
    SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
    if (!SSL_CTX_use_certificate_chain_file(tls, options->certificate) ||
        !SSL_CTX_use_PrivateKey_file(tls, options->key, SSL_FILETYPE_PEM) ||
        (options->client_ca && !SSL_CTX_load_verify_file(tls, options->client_ca)))
        test_fail("cannot load the peer's certificates");
    SSL_CTX_set_session_id_context(tls, (const unsigned char *)"peer", 4);
    if (options->client_ca)
        SSL_CTX_set_verify(tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    return tls;
}

test_peer *peer_start_with(const peer_options *options)
{
    test_peer *peer = g_new0(test_peer, 1);
    peer->options = *options;
    peer->options.port = options->port ? options->port : test_port();
    peer->tls = options->certificate ? server_context(options) : NULL;
    peer->listener = -1;
    pthread_mutex_init(&peer->lock, NULL);
    pthread_cond_init(&peer->released, NULL);
    peer->script = g_array_new(false, false, sizeof(peer_answer));
    peer->records = g_array_new(false, false, sizeof(record));
    peer->connections = g_ptr_array_new_with_free_func(join_connection);
    if (!options->down)
        peer_up(peer);
    return test_keep_running(peer, end_peer);
}

const char *peer_url(const test_peer *peer)
{
    return test_text("%s://127.0.0.1:%d/peer", peer->tls ? "https" : "http", peer_port(peer));
}

int peer_port(const test_peer *peer)
{
    return peer->options.port;
}

void peer_script(test_peer *peer, peer_answer answer)
{
    LOCKED(peer);
    g_array_append_val(peer->script, answer);
}

void peer_set_default(test_peer *peer, peer_answer answer)
{
    LOCKED(peer);
    peer->options.answer = NULL;
    peer->usual = answer;
}

void peer_release(test_peer *peer)
{
    LOCKED(peer);
    peer->releases++;
    pthread_cond_broadcast(&peer->released);
}

size_t peer_count(test_peer *peer)
{
    LOCKED(peer);
    return peer->request_count;
}

size_t peer_connections(test_peer *peer)
{
    LOCKED(peer);
    return peer->connection_count;
}

size_t peer_open_connections(test_peer *peer)
{
    LOCKED(peer);
    return peer->open_count;
}

static record record_at(test_peer *peer, size_t index)
{
    LOCKED(peer);
    return g_array_index(peer->records, record, index);
}

const wire *peer_request(test_peer *peer, size_t index)
{
    WAIT_UNTIL(peer_count(peer) > index, "request %zu; the peer has had %zu", index + 1,
               peer_count(peer));
    return record_at(peer, index).request;
}

/* Appends the payloads from request `*next` on. Returns how many blanks `text` then has, plus 1. */
static size_t gather_payloads(test_peer *peer, size_t *next, GString *text)
{
    for (; *next < peer_count(peer); ++*next) {
        record entry = record_at(peer, *next);
        if (entry.is_accepted)
            g_string_append_printf(text, "%s%s", text->len ? " " : "",
                                   xpath_all(entry.request, PAYLOADS));
    }
    return text->len ? test_count(text->str, " ") + 1 : 0;
}

const char *peer_payloads(test_peer *peer)
{
    g_autoptr(GString) text = g_string_new(NULL);
    gather_payloads(peer, &(size_t){ 0 }, text);
    return test_text("%s", text->str);
}

void assert_payloads_at(const char *file, int line, test_peer *peer, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t next = 0, wanted = *expected ? test_count(expected, " ") + 1 : 0;
    for (int64_t since_ms = test_now_ms();
         gather_payloads(peer, &next, text) < wanted && g_str_has_prefix(expected, text->str);)
        if (!test_wait_more(since_ms))
            break;
    if (strcmp(text->str, expected) != 0)
        test_fail_at(file, line, "the consumer got \"%s\", not \"%s\"", text->str, expected);
}
