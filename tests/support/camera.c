#include "support/camera_private.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

struct camera_yard {
    struct event_base *base;
    pthread_t thread;
    int doorbell[2];
    struct event *door;
    GPtrArray *cameras;
};

struct camera_connection {
    scripted_camera *camera;
    struct bufferevent *stream;
    bool is_closing;
};

typedef struct {
    void (*run)(scripted_camera *camera, void *argument);
    scripted_camera *camera;
    void *argument;
} errand;

void camera_hang_up(camera_connection *connection)
{
    scripted_camera *camera = connection->camera;
    if (camera->poll == connection) {
        camera->poll = NULL;
        camera->is_poll_unheard = camera->habits.misses_hang_up;
    }
    camera->connections = g_list_remove(camera->connections, connection);
    bufferevent_free(connection->stream);
    g_free(connection);
}

void camera_reply(camera_connection *to, int status, const char *headers, const char *body)
{
    evbuffer_add_printf(bufferevent_get_output(to->stream),
                        "HTTP/1.1 %d Camera\r\nContent-Type: application/soap+xml\r\n"
                        "Content-Length: %zu\r\n%s\r\n%s",
                        status, strlen(body), headers, body);
    to->is_closing = to->camera->habits.closes;
}

static void on_read(struct bufferevent *stream, void *context)
{
    camera_connection *connection = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    ev_ssize_t blank = evbuffer_search(input, "\r\n\r\n", 4, NULL).pos;
    if (blank < 0 || connection->is_closing)
        return;

    size_t head_bytes = (size_t)blank + 4;
    const char *bytes = (const char *)evbuffer_pullup(input, -1);
    g_autofree char *head = g_strndup(bytes, head_bytes);
    g_autofree char *length = camera_text_after(head, "Content-Length: ", "\r");
    size_t body_bytes = g_ascii_strtoull(length, NULL, 10);
    if (evbuffer_get_length(input) < head_bytes + body_bytes)
        return;

    g_autofree char *body = g_strndup(bytes + head_bytes, body_bytes);
    evbuffer_drain(input, head_bytes + body_bytes);
    camera_answer(connection->camera, connection, head, body);
}

static void on_written(struct bufferevent *stream G_GNUC_UNUSED, void *context)
{
    camera_connection *connection = context;
    if (connection->is_closing)
        camera_hang_up(connection);
}

static void on_closed(struct bufferevent *stream G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                      void *context)
{
    camera_hang_up(context);
}

static void on_accepted(struct evconnlistener *listener, evutil_socket_t fd,
                        struct sockaddr *address G_GNUC_UNUSED, int size G_GNUC_UNUSED,
                        void *context)
{
    scripted_camera *camera = context;
    camera_connection *connection = g_new0(camera_connection, 1);
    connection->camera = camera;
    connection->stream =
        bufferevent_socket_new(evconnlistener_get_base(listener), fd, BEV_OPT_CLOSE_ON_FREE);
    camera->connections = g_list_prepend(camera->connections, connection);
    bufferevent_setcb(connection->stream, on_read, on_written, on_closed, connection);
    bufferevent_enable(connection->stream, EV_READ);
}

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){ .sin_family = AF_INET,
                                 .sin_port = htons((uint16_t)port),
                                 .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

static struct evconnlistener *listen_on_free_port(scripted_camera *camera, int *port)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    struct evconnlistener *listener = evconnlistener_new_bind(
        camera->yard->base, on_accepted, camera, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, -1,
        (struct sockaddr *)&address, (int)size);
    if (!listener ||
        getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &size) != 0)
        g_error("a camera cannot listen: %s", g_strerror(errno));
    *port = ntohs(address.sin_port);
    return listener;
}

void camera_post(const scripted_camera *camera, const char *body)
{
    g_autoptr(GUri) uri = g_uri_parse(camera->consumer, G_URI_FLAGS_ENCODED, NULL);
    struct sockaddr_in address = loopback(g_uri_get_port(uri));
    g_autofree char *request = g_strdup_printf(
        "POST %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nContent-Type: application/soap+xml\r\n"
        "Content-Length: %zu\r\n\r\n%s",
        g_uri_get_path(uri), g_uri_get_port(uri), strlen(body), body);
    char reply[4096];

    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        write(fd, request, strlen(request)) < 0 || read(fd, reply, sizeof reply) <= 0)
        g_error("a camera cannot push: %s", g_strerror(errno));
    close(fd);
}

static void on_door(evutil_socket_t fd, short what G_GNUC_UNUSED, void *context)
{
    const camera_yard *yard = context;
    errand job;
    if (read(fd, &job, sizeof job) != sizeof job) {
        event_base_loopbreak(yard->base);
        return;
    }
    job.run(job.camera, job.argument);
    if (write(fd, "", 1) != 1)
        g_error("the cameras cannot answer: %s", g_strerror(errno));
}

static void send_errand(errand job)
{
    int fd = job.camera->yard->doorbell[0];
    char answer;
    if (write(fd, &job, sizeof job) != sizeof job || read(fd, &answer, 1) != 1)
        g_error("the cameras do not answer: %s", g_strerror(errno));
}

static void *run_yard(void *base)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    event_base_dispatch(base);
    return NULL;
}

static void power_off(scripted_camera *camera)
{
    while (camera->connections)
        camera_hang_up(camera->connections->data);
    camera_forget(camera);
}

static void free_camera(void *data)
{
    scripted_camera *camera = data;
    power_off(camera);
    evconnlistener_free(camera->listener);
    g_clear_pointer(&camera->other_listener, evconnlistener_free);
    g_list_free_full(camera->closed_listeners, (GDestroyNotify)evconnlistener_free);
    event_free(camera->poll_timer);
    g_string_free(camera->queue, TRUE);
    g_free(camera->url);
    g_free(camera);
}

camera_yard *camera_yard_new(void)
{
    camera_yard *yard = g_new0(camera_yard, 1);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, yard->doorbell) != 0)
        g_error("cannot make a socket pair: %s", g_strerror(errno));
    yard->base = event_base_new();
    yard->cameras = g_ptr_array_new_with_free_func(free_camera);
    yard->door = event_new(yard->base, yard->doorbell[1], EV_READ | EV_PERSIST, on_door, yard);
    event_add(yard->door, NULL);
    pthread_create(&yard->thread, NULL, run_yard, yard->base);
    return yard;
}

void camera_yard_free(camera_yard *yard)
{
    shutdown(yard->doorbell[0], SHUT_WR);
    pthread_join(yard->thread, NULL);
    g_ptr_array_unref(yard->cameras);
    event_free(yard->door);
    event_base_free(yard->base);
    close(yard->doorbell[0]);
    close(yard->doorbell[1]);
    g_free(yard);
}

static void on_poll_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *camera)
{
    camera_end_wait(camera);
}

/* The old port stays bound without listening, so that nobody else gets it. */
static void move_other_port(scripted_camera *camera)
{
    if (camera->habits.address != CAMERA_GIVES_OTHER_PORT)
        return;
    if (camera->other_listener) {
        evconnlistener_disable(camera->other_listener);
        shutdown(evconnlistener_get_fd(camera->other_listener), SHUT_RD);
        camera->closed_listeners = g_list_prepend(camera->closed_listeners, camera->other_listener);
    }
    camera->other_listener = listen_on_free_port(camera, &camera->other_port);
}

static void power_on(scripted_camera *camera, void *unused G_GNUC_UNUSED)
{
    camera->listener = listen_on_free_port(camera, &camera->port);
    camera->url = g_strdup_printf("http://127.0.0.1:%d", camera->port);
    camera->poll_timer = evtimer_new(camera->yard->base, on_poll_timer, camera);
    move_other_port(camera);
}

scripted_camera *camera_add(camera_yard *yard, const camera_habits *habits)
{
    scripted_camera *camera = g_new(scripted_camera, 1);
    *camera = (scripted_camera){ .yard = yard, .habits = *habits, .queue = g_string_new(NULL) };
    g_ptr_array_add(yard->cameras, camera);
    send_errand((errand){ power_on, camera, NULL });
    return camera;
}

const char *camera_url(const scripted_camera *camera)
{
    return camera->url;
}

static void emit(scripted_camera *camera, void *messages)
{
    if (!camera_is_subscribed(camera) || camera->is_poll_unheard)
        return;
    g_string_append(camera->queue, messages);
    camera->tally.waiting++;
    camera_flush(camera);
}

void camera_emit(scripted_camera *camera, const char *messages)
{
    send_errand((errand){ emit, camera, (void *)messages });
}

static void reboot(scripted_camera *camera, void *unused G_GNUC_UNUSED)
{
    power_off(camera);
    move_other_port(camera);
    camera->habits.skew_s = camera->habits.skew_after_reboot_s;
}

void camera_reboot(scripted_camera *camera)
{
    send_errand((errand){ reboot, camera, NULL });
}

static void count(scripted_camera *camera, void *out)
{
    camera->tally.is_subscribed = camera_is_subscribed(camera);
    camera->tally.is_polled = camera->poll != NULL;
    *(camera_tally *)out = camera->tally;
}

camera_tally camera_count(scripted_camera *camera)
{
    camera_tally tally;
    send_errand((errand){ count, camera, &tally });
    return tally;
}
