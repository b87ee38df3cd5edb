/* camera_private.h: between a scripted camera's sockets (camera.c) and its mind (camera_answer.c
 * and camera_login.c). All of it is for the yard's thread. */
#pragma once

#include "support/camera.h"

typedef struct camera_connection camera_connection;

struct scripted_camera {
    camera_yard *yard;
    camera_habits habits;
    camera_tally tally;
    char *url;
    int port, other_port;
    struct evconnlistener *listener, *other_listener;
    GList *connections, *closed_listeners;

    /* The subscription. */
    int64_t ends_at_us;
    char *consumer; /* NULL if it is pulled */
    bool owes_greeting;
    GString *queue;
    camera_connection *poll; /* the pull that is held */
    bool is_poll_unheard;    /* its caller has hung up, unnoticed */
    int64_t poll_wait_s;
    struct event *poll_timer;
};

/* `headers` are lines that each end in \r\n. */
void camera_reply(camera_connection *to, int status, const char *headers, const char *body);
void camera_hang_up(camera_connection *connection);

/* Sends a Notify to the consumer, and waits for the answer. */
void camera_post(const scripted_camera *camera, const char *body);

void camera_answer(scripted_camera *camera, camera_connection *from, const char *head,
                   const char *body);
void camera_flush(scripted_camera *camera);
void camera_end_wait(scripted_camera *camera);
void camera_forget(scripted_camera *camera);
bool camera_is_subscribed(scripted_camera *camera);

/* The text from after `before` up to one of `stops`; "" if `before` is absent. The caller frees. */
char *camera_text_after(const char *text, const char *before, const char *stops);
char *camera_element_text(const char *body, const char *name);

typedef struct {
    scripted_camera *camera;
    camera_connection *from;
    const char *head, *body;
} camera_request;

/* By its own clock. */
int64_t camera_now_s(const scripted_camera *camera);

void camera_refuse(const camera_request *asked, const char *subcode, const char *detail);

/* Refuses the request unless it has the login that the camera wants. */
bool camera_admit(const camera_request *asked);
