#include "unit/http_rig.h"

static void close_loops(void *context)
{
    wsn_loops *loops = context;
    for (size_t i = 0; i < loops->count; i++)
        wsn_loop_close(loops->at[i]);
    g_free(loops->at);
    g_free(loops);
}

const wsn_loops *rig_loops(size_t count)
{
    wsn_loops *loops = g_new(wsn_loops, 1);
    *loops = (wsn_loops){ g_new(wsn_loop *, count), count };
    for (size_t i = 0; i < count; i++)
        ck_assert_int_eq(wsn_loop_open(i, &loops->at[i], NULL), WSN_OK);
    return test_keep_running(loops, close_loops);
}

static const char *or_none(const char *text)
{
    return text ? text : "none";
}

static void describe(void *context)
{
    wsn_exchange *exchange = context;
    g_autofree char *sum = g_compute_checksum_for_data(
        G_CHECKSUM_MD5, (const guchar *)exchange->body, exchange->body_bytes);
    g_autofree char *text = g_strdup_printf(
        "method=%s\npath=%s\nquery=%s\nbody=%.*s\nmd5=%s\ntrust=%s\nidentity=%s\naddress=%s\n"
        "base=%s\nloop=%zu\n",
        exchange->method, exchange->path, or_none(exchange->query),
        (int)MIN(exchange->body_bytes, 40), exchange->body, sum,
        exchange->caller.trust == WSN_TRUST_LOOPBACK ? "loopback" : "remote",
        or_none(exchange->caller.identity), or_none(exchange->caller.address), exchange->base_url,
        wsn_loop_index(exchange->loop));
    exchange->reply(exchange, &(wsn_reply){ .status = 200,
                                            .content_type = "text/plain",
                                            .headers = ARGS("Path", exchange->path),
                                            .body = text,
                                            .body_bytes = strlen(text) });
}

typedef struct {
    rig *server;
    wsn_exchange *exchange;
} hold;

static void on_gone(void *context)
{
    g_autofree hold *held = context;
    held->server->gone++;
    describe(held->exchange);
}

static void handle(void *context, wsn_exchange *exchange)
{
    enum {
        BIG_BYTES = 8 * 1024 * 1024
    };
    rig *server = context;
    if (g_str_equal(exchange->path, "/hold")) {
        exchange->on_gone = on_gone;
        exchange->on_gone_context = g_memdup2(&(hold){ server, exchange }, sizeof(hold));
        server->held++;
    } else if (g_str_equal(exchange->path, "/late")) {
        server->late = exchange;
    } else if (g_str_equal(exchange->path, "/big")) {
        g_autofree char *big = g_strnfill(BIG_BYTES, 'x');
        exchange->reply(exchange,
                        &(wsn_reply){ .status = 200, .body = big, .body_bytes = BIG_BYTES });
    } else if (g_str_equal(exchange->path, "/file")) {
        exchange->reply(exchange, &(wsn_reply){ .status = 200, .file = exchange->query });
    } else {
        describe(exchange);
    }
}

rig *rig_start_with(wsn_listener_options options)
{
    const wsn_loops *loops = rig_loops(2);
    rig *server = test_keep(g_new0(rig, 1), g_free);
    options.setting = "listen";
    options.address = options.address ? options.address : "127.0.0.1:0";
    wsn_error err;
    ck_assert_msg(wsn_listener_open(&options, &server->listener, &err) == WSN_OK, "%s", err.text);
    test_keep_running(server->listener, (GDestroyNotify)wsn_listener_close);
    server->port = wsn_listener_address(server->listener)->port;
    server->url = wsn_listener_url(server->listener);
    wsn_listener_serve(server->listener, loops, handle, server);
    return server;
}

void rig_release(rig *server)
{
    WAIT_UNTIL(server->late, "a request to /late");
    wsn_exchange *exchange = atomic_exchange(&server->late, NULL);
    wsn_loop_post(exchange->loop, describe, exchange);
}
