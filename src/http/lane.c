#include "http/lane.h"

#include <event2/event.h>

struct wsn_lane {
    CURLM *multi;
    struct event_base *base;
    struct event *timer;
    wsn_lane_done_fn done;
};

static void act(wsn_lane *lane, curl_socket_t socket, int readiness)
{
    int left = 0;
    curl_multi_socket_action(lane->multi, socket, readiness, &left);
    for (CURLMsg *message; (message = curl_multi_info_read(lane->multi, &left));) {
        CURL *easy = message->easy_handle;
        CURLcode result = message->data.result;
        wsn_lane_remove(lane, easy);
        lane->done(easy, result);
    }
}

static void on_ready(evutil_socket_t socket, short what, void *lane)
{
    act(lane, socket,
        (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_time(evutil_socket_t socket, short what, void *lane)
{
    (void)socket;
    (void)what;
    act(lane, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int wanted, void *context, void *watch)
{
    (void)easy;
    wsn_lane *lane = context;
    if (watch)
        event_free(watch);
    if (wanted == CURL_POLL_REMOVE)
        return 0;
    int what = (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0);
    watch = event_new(lane->base, socket, (short)(what | EV_PERSIST), on_ready, lane);
    event_add(watch, NULL);
    curl_multi_assign(lane->multi, socket, watch);
    return 0;
}

static int set_timer(CURLM *multi, long delay_ms, void *context)
{
    (void)multi;
    wsn_lane *lane = context;
    if (delay_ms < 0)
        event_del(lane->timer);
    else if (delay_ms == 0)
        event_active(lane->timer, EV_TIMEOUT, 1);
    else
        event_add(lane->timer, &(struct timeval){ delay_ms / 1000, delay_ms % 1000 * 1000 });
    return 0;
}

wsn_lane *wsn_lane_new(wsn_loop *loop, wsn_lane_done_fn done)
{
    CURLM *multi = curl_multi_init();
    if (!multi)
        return NULL;
    wsn_lane *lane = g_new(wsn_lane, 1);
    *lane = (wsn_lane){ .multi = multi, .base = wsn_loop_base(loop), .done = done };
    lane->timer = evtimer_new(lane->base, on_time, lane);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, lane);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, lane);
    curl_multi_setopt(multi, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)WSN_LANE_WIDTH);
    curl_multi_setopt(multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, (long)WSN_LANE_WIDTH);
    return lane;
}

void wsn_lane_free(wsn_lane *lane)
{
    curl_multi_cleanup(lane->multi);
    event_free(lane->timer);
    g_free(lane);
}

void wsn_lane_add(wsn_lane *lane, CURL *easy)
{
    curl_multi_add_handle(lane->multi, easy);
}

void wsn_lane_remove(wsn_lane *lane, CURL *easy)
{
    curl_multi_remove_handle(lane->multi, easy);
}
