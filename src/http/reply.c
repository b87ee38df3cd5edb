#include <event2/buffer.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "http/connection.h"
#include "http/fields.h"

enum {
    FILE_SLICE_BYTES = 256 * 1024, /* TLS writes a slice whole before progress shows */
};

static void add_header(struct evkeyvalq *headers, const char *name, const char *value)
{
    g_autofree char *flat = strpbrk(value, "\r\n") ? wsn_field_flatten(g_strdup(value)) : NULL;
    evhttp_add_header(headers, name, flat ? flat : value);
}

static bool add_file(struct evbuffer *body, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct stat status;
    bool is_regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    struct evbuffer_file_segment *whole = NULL;
    if (is_regular && status.st_size > 0)
        whole = evbuffer_file_segment_new(file, 0, status.st_size,
                                          EVBUF_FS_CLOSE_ON_FREE | EVBUF_FS_DISABLE_SENDFILE |
                                              EVBUF_FS_DISABLE_LOCKING);
    if (!whole) {
        close(file);
        return is_regular && status.st_size == 0;
    }

    for (off_t at = 0; at < status.st_size; at += FILE_SLICE_BYTES)
        evbuffer_add_file_segment(body, whole, at, MIN(FILE_SLICE_BYTES, status.st_size - at));
    evbuffer_file_segment_free(whole);
    return true;
}

void wsn_reply_send(wsn_exchange *exchange, const wsn_reply *reply)
{
    static const char no_file[] = "The file is no longer there.\n";
    static const wsn_reply not_found = { .status = HTTP_NOTFOUND,
                                         .content_type = "text/plain",
                                         .body = no_file,
                                         .body_bytes = sizeof no_file - 1 };
    wsn_connection *connection = (wsn_connection *)exchange;
    struct evhttp_request *request = connection->incoming.request;
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    if (reply->file && !add_file(body, reply->file))
        reply = &not_found;
    connection->is_downloading = reply->file != NULL;
    if (!reply->file && reply->body_bytes > 0) {
        evbuffer_add(body, reply->body, reply->body_bytes);
        wsn_connection_charge(connection, reply->body_bytes);
    }

    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    if (reply->content_type)
        add_header(headers, "Content-Type", reply->content_type);
    for (const char *const *pair = reply->headers; pair && *pair; pair += 2)
        add_header(headers, pair[0], pair[1]);
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD) {
        g_autofree char *length = g_strdup_printf("%zu", evbuffer_get_length(body));
        add_header(headers, "Content-Length", length);
        evbuffer_drain(body, SIZE_MAX);
    }
    wsn_connection_reply(connection, reply->status);
}
