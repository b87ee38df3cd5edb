#include "http/request.h"

#include <string.h>
#include <strings.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "http/fields.h"

enum {
    DEFAULT_REPLY_BYTES = 64 * 1024,
    JOINED_BODY_BYTES = 16 * 1024, /* up to here, pieces are joined and leave with the headers */
    KEPT_BUFFER_BYTES = 4096,      /* an idle request keeps no larger buffer */
    HANGING_MS = 1000,             /* an attempt that failed after this long was dear */
};

struct wsn_http_request {
    wsn_claim claim;
    const wsn_http_client *client;
    wsn_pool *pool;
    wsn_principal owner;
    size_t max_reply_bytes;
    bool was_answered, failed_slowly; /* the last send */

    /* Header lines, each with its NUL: the constant ones, then those of this send. */
    GString *lines;
    size_t constant_line_bytes;
    GArray *line_list; /* struct curl_slist, pointing into `lines` */

    GString *joined;
    GArray *pieces; /* wsn_http_piece, for a body that is read from them */
    size_t piece_index, piece_offset;

    GString *reply;
    bool is_truncated;
    wsn_error *refusal; /* by the address policy, during this send */
    char cause[CURL_ERROR_SIZE];

    wsn_http_done_fn done; /* NULL unless a send is in flight */
    void *context;
};

static bool may_reach(wsn_http_request *request, const wsn_ip *to)
{
    wsn_error err;
    const wsn_address_policy *policy = request->client->policy;
    if (!policy || wsn_address_policy_judge(policy, &request->owner, to, &err) == WSN_OK)
        return true;
    if (!request->refusal)
        request->refusal = g_memdup2(&err, sizeof err);
    return false;
}

static curl_socket_t open_socket(void *request, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    wsn_ip to;
    if (!wsn_ip_from_socket(&address->addr, &to) || !may_reach(request, &to))
        return CURL_SOCKET_BAD;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/* The connection may have been opened on someone else's behalf. */
static int before_sending(void *context, char *peer, char *own, int peer_port, int own_port)
{
    (void)own;
    (void)own_port;
    wsn_http_request *request = context;
    g_clear_pointer(&request->refusal, g_free);
    wsn_ip to;
    bool is_known = wsn_ip_parse(peer, &to);
    to.port = (uint16_t)peer_port;
    return is_known && may_reach(request, &to) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static size_t take_reply(char *bytes, size_t unit, size_t count, void *context)
{
    wsn_http_request *request = context;
    size_t taken = MIN(unit * count, request->max_reply_bytes - request->reply->len);
    g_string_append_len(request->reply, bytes, (gssize)taken);
    request->is_truncated = taken < unit * count;
    return taken;
}

static size_t give_body(char *buffer, size_t unit, size_t count, void *context)
{
    wsn_http_request *request = context;
    size_t given = 0;
    while (given < unit * count && request->piece_index < request->pieces->len) {
        wsn_http_piece piece = g_array_index(request->pieces, wsn_http_piece, request->piece_index);
        size_t size = MIN(unit * count - given, piece.size - request->piece_offset);
        if (size > 0)
            memcpy(buffer + given, piece.bytes + request->piece_offset, size);
        given += size;
        request->piece_offset += size;
        if (request->piece_offset == piece.size) {
            request->piece_index++;
            request->piece_offset = 0;
        }
    }
    return given;
}

/* For sending again: after a challenge, or on a connection that turned out to be closed. */
static int rewind_body(void *context, curl_off_t offset, int origin)
{
    wsn_http_request *request = context;
    request->piece_index = request->piece_offset = 0;
    return offset == 0 && origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

static void add_lines(GString *lines, const char *const *headers)
{
    for (const char *const *pair = headers; pair && *pair; pair += 2) {
        size_t start = lines->len;
        g_string_append(lines, pair[0]);
        /* libcurl leaves out "Name:", and sends "Name;" as a header without a value. */
        g_string_append(lines, *pair[1] ? ": " : ";");
        g_string_append(lines, pair[1]);
        wsn_field_flatten(lines->str + start);
        g_string_append_c(lines, '\0');
    }
}

static void set_callbacks(wsn_http_request *request)
{
    CURL *easy = request->claim.easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, request);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, request->cause);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, request);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, request);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_reply);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, request);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_body);
    curl_easy_setopt(easy, CURLOPT_READDATA, request);
    curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, rewind_body);
    curl_easy_setopt(easy, CURLOPT_SEEKDATA, request);
}

wsn_http_request *wsn_http_request_new(wsn_http_client *client, wsn_loop *loop,
                                       const wsn_http_destination *destination)
{
    static const char left_out[] = "Expect:\0Accept:";
    wsn_http_request *request = g_new(wsn_http_request, 1);
    *request = (wsn_http_request){
        .claim.easy = curl_easy_init(),
        .client = client,
        .pool = client->shares[wsn_loop_index(loop)].pool,
        .owner = wsn_principal_copy(destination->owner ? destination->owner : WSN_OPERATOR),
        .max_reply_bytes =
            destination->max_reply_bytes ? destination->max_reply_bytes : DEFAULT_REPLY_BYTES,
        .lines = g_string_new_len(left_out, sizeof left_out),
        .line_list = g_array_new(FALSE, FALSE, sizeof(struct curl_slist)),
        .joined = g_string_new(NULL),
        .pieces = g_array_new(FALSE, FALSE, sizeof(wsn_http_piece)),
        .reply = g_string_new(NULL),
    };
    add_lines(request->lines, destination->headers);
    request->constant_line_bytes = request->lines->len;

    g_autofree char *key = wsn_http_client_configure(client, request->claim.easy, destination);
    request->claim.site = wsn_pool_site_ref(request->pool, key);
    set_callbacks(request);
    return request;
}

void wsn_http_request_cancel(wsn_http_request *request)
{
    request->done = NULL;
    wsn_pool_release(request->pool, &request->claim, false);
}

void wsn_http_request_free(wsn_http_request *request)
{
    if (!request)
        return;
    wsn_http_request_cancel(request);
    wsn_pool_site_unref(request->pool, request->claim.site);
    curl_easy_cleanup(request->claim.easy);
    wsn_principal_clear(&request->owner);
    g_string_free(request->lines, TRUE);
    g_array_unref(request->line_list);
    g_string_free(request->joined, TRUE);
    g_array_unref(request->pieces);
    g_string_free(request->reply, TRUE);
    g_free(request->refusal);
    g_free(request);
}

/* The list is built in place, since libcurl's own would cost two allocations for each line. */
static void set_headers(wsn_http_request *request, const char *const *headers)
{
    GString *lines = g_string_truncate(request->lines, request->constant_line_bytes);
    add_lines(lines, headers);
    GArray *list = g_array_set_size(request->line_list, 0);
    for (char *line = lines->str; line < lines->str + lines->len; line += strlen(line) + 1)
        g_array_append_vals(list, &(struct curl_slist){ .data = line }, 1);
    struct curl_slist *nodes = (void *)list->data;
    for (guint i = 1; i < list->len; i++)
        nodes[i - 1].next = &nodes[i];
    curl_easy_setopt(request->claim.easy, CURLOPT_HTTPHEADER, nodes);
}

/* The body in one buffer, or NULL if it is to be read from `pieces`. */
static const char *gather_body(wsn_http_request *request, const wsn_http_send *send, size_t size)
{
    if (size > JOINED_BODY_BYTES) {
        g_array_set_size(request->pieces, 0);
        g_array_append_vals(request->pieces, send->pieces, (guint)send->piece_count);
        request->piece_index = request->piece_offset = 0;
        return NULL;
    }
    if (send->piece_count == 1 && size > 0)
        return send->pieces[0].bytes;
    for (size_t i = 0; i < send->piece_count; i++)
        g_string_append_len(request->joined, send->pieces[i].bytes, (gssize)send->pieces[i].size);
    return request->joined->str;
}

static void set_method_and_body(wsn_http_request *request, const wsn_http_send *send)
{
    CURL *easy = request->claim.easy;
    size_t size = 0;
    for (size_t i = 0; i < send->piece_count; i++)
        size += send->pieces[i].size;

    const char *method = send->method && strcmp(send->method, "POST") != 0 ? send->method : NULL;
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    if (method && size == 0) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, (long)(strcmp(method, "HEAD") == 0));
        return;
    }
    g_string_truncate(request->joined, 0);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, gather_body(request, send, size));
}

static wsn_standing standing_for(const wsn_http_request *request, const wsn_http_send *send)
{
    if (send->is_retry)
        return request->failed_slowly ? WSN_STANDING_HANGING : WSN_STANDING_FAILING;
    return request->was_answered ? WSN_STANDING_PROVEN : WSN_STANDING_UNTRIED;
}

void wsn_http_request_send(wsn_http_request *request, const wsn_http_send *send,
                           wsn_http_done_fn done, void *context)
{
    g_assert(!request->done);
    request->done = done;
    request->context = context;
    request->is_truncated = false;
    request->cause[0] = '\0';
    g_clear_pointer(&request->refusal, g_free);

    set_headers(request, send->headers);
    set_method_and_body(request, send);
    curl_easy_setopt(request->claim.easy, CURLOPT_TIMEOUT_MS,
                     (long)(send->timeout_ms > 0 ? send->timeout_ms : request->client->timeout_ms));
    g_string_truncate(request->reply, 0);
    request->claim.standing = standing_for(request, send);
    request->claim.is_long_poll = send->is_long_poll;
    wsn_pool_claim(request->pool, &request->claim);
}

/* What a port that speaks only TLS does with plain HTTP. */
static bool was_hung_up_on_in_plain(const wsn_http_request *request, CURLcode result)
{
    const char *scheme = NULL;
    curl_easy_getinfo(request->claim.easy, CURLINFO_SCHEME, &scheme);
    return result == CURLE_GOT_NOTHING && scheme && g_ascii_strcasecmp(scheme, "http") == 0;
}

static void describe_failure(const wsn_http_request *request, CURLcode result, wsn_error *err)
{
    long os_error = 0;
    curl_easy_getinfo(request->claim.easy, CURLINFO_OS_ERRNO, &os_error);
    if (request->refusal)
        *err = *request->refusal;
    else if (result == WSN_GAVE_WAY)
        wsn_fail(err, WSN_PEER_UNAVAILABLE,
                 "No answer yet, and others needed its socket (delivery.sockets)");
    else if (result == CURLE_COULDNT_CONNECT && os_error)
        wsn_fail(err, WSN_PEER_UNAVAILABLE, "Cannot connect: %s", g_strerror((int)os_error));
    else if (was_hung_up_on_in_plain(request, result))
        wsn_fail(err, WSN_PEER_UNAVAILABLE,
                 "The server closed the connection without a reply; does it expect https?");
    else
        wsn_fail(err, WSN_PEER_UNAVAILABLE, "%s",
                 *request->cause ? request->cause : curl_easy_strerror(result));
}

static void describe_answer(const wsn_http_request *request, wsn_http_response *response)
{
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(request->claim.easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(request->claim.easy, CURLINFO_RETRY_AFTER, &retry_after);
    curl_easy_getinfo(request->claim.easy, CURLINFO_CONTENT_TYPE, &response->content_type);
    response->status = (int)status;
    response->retry_after_ms = CLAMP(retry_after, 0, INT32_MAX) * 1000;
    response->body = request->reply->str;
    response->body_bytes = request->reply->len;
    response->is_truncated = request->is_truncated;
}

/* Returns `*buffer` for freeing if it is too large to keep, and puts a new one in its place. */
static GString *retire_if_large(GString **buffer)
{
    GString *old = *buffer;
    if (old->allocated_len <= KEPT_BUFFER_BYTES)
        return NULL;
    *buffer = g_string_new(NULL);
    return old;
}

void wsn_http_request_finish(CURL *easy, CURLcode result)
{
    char *private = NULL;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &private);
    wsn_http_request *request = (void *)private;

    wsn_error err;
    wsn_http_response response = { .body = "" };
    request->was_answered = result == CURLE_OK || request->is_truncated;
    if (request->was_answered) {
        describe_answer(request, &response);
    } else {
        describe_failure(request, result, &err);
        response.err = &err;
    }
    request->failed_slowly =
        response.status / 100 != 2 && wsn_steady_ms() - request->claim.started_ms >= HANGING_MS;
    wsn_pool_release(request->pool, &request->claim, result == CURLE_OK);

    g_autoptr(GString) large_body = retire_if_large(&request->joined);
    g_autoptr(GString) large_reply = retire_if_large(&request->reply);
    wsn_http_done_fn done = request->done;
    request->done = NULL;
    done(request->context, &response);
}

bool wsn_http_request_offers_digest(const wsn_http_request *request)
{
    long offered = 0;
    curl_easy_getinfo(request->claim.easy, CURLINFO_HTTPAUTH_AVAIL, &offered);
    return ((unsigned long)offered & CURLAUTH_DIGEST) != 0;
}

const char *wsn_http_request_reply_header(wsn_http_request *request, const char *name)
{
    struct curl_header *header = NULL;
    CURLHcode code = curl_easy_header(request->claim.easy, name, 0, CURLH_HEADER, -1, &header);
    return code == CURLHE_OK ? header->value : NULL;
}
