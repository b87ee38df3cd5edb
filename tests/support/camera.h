/* camera.h: scripted ONVIF cameras on loopback, with the habits of real ones. It does not use
 * Check: a failure is a g_error(). The cameras of one yard share a thread; call from one other.
 *
 * Every camera wants SOAP 1.2, Action, To, its reference parameter, and a lease in seconds. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define CAMERA_USER "admin"
#define CAMERA_PASSWORD "lens-cap"

typedef enum {
    CAMERA_WANTS_TOKEN, /* that is fresh by its clock */
    CAMERA_WANTS_DIGEST,
    CAMERA_WANTS_BASIC,
    CAMERA_WANTS_NOTHING,
} camera_login;

typedef enum {
    CAMERA_GIVES_PROPER_ADDRESS,
    CAMERA_GIVES_EMPTY_ADDRESS,
    CAMERA_GIVES_RELATIVE_ADDRESS,
    CAMERA_GIVES_INNER_ADDRESS, /* as from behind a NAT */
    CAMERA_GIVES_OTHER_PORT,    /* and yet another after each reboot */
} camera_address;

/* All zeros follows the standard, and has one slot. The strings must outlast the camera. */
typedef struct {
    camera_login login;
    camera_address address;
    int64_t skew_s, skew_after_reboot_s;
    int grants_s;   /* this lease, whatever was asked */
    int max_wait_s; /* refuses a longer Timeout, and names this one */
    int cuts_at_ms; /* hangs up on a pull that it has held this long */
    bool answers_at_once;
    bool misses_hang_up;     /* and gives the next messages to the pull that nobody hears */
    bool offers_basic_first; /* in a header before that for Digest */
    bool closes;             /* each connection, unannounced */
    bool writes_minute_61;
    bool cannot_renew;
    bool renews_anything; /* even a subscription that it has forgotten */
    bool is_vague;        /* says "error" for a subscription that it does not know */
    bool lacks_capabilities, refuses_filters;

    /* Whole envelopes of a real camera: the reply that makes a subscription, whose address and
     * times are replaced; and the first PullMessagesResponse or Notify of each subscription. */
    const char *subscribed, *greeting;
} camera_habits;

typedef struct {
    bool is_subscribed, is_polled; /* now */
    unsigned subscriptions, renewals, pulls;
    unsigned turned_away;  /* Subscribe while the slot was taken */
    unsigned basic_logins; /* requests that showed the password in the clear */
    unsigned waiting;      /* messages that have not been pulled */
    char topics[200];      /* that the subscription asked for, after their dialect */
} camera_tally;

typedef struct camera_yard camera_yard;
typedef struct scripted_camera scripted_camera;

camera_yard *camera_yard_new(void);
void camera_yard_free(camera_yard *yard); /* and its cameras */

scripted_camera *camera_add(camera_yard *yard, const camera_habits *habits);

/* http://127.0.0.1:PORT */
const char *camera_url(const scripted_camera *camera);

/* Gives NotificationMessage elements to its subscription, if there is one, in one piece. They can
 * use the prefixes wsnt, tt and tns1. */
void camera_emit(scripted_camera *camera, const char *messages);

/* One whose payload has `value` as its text and as its item State. The caller frees. */
char *camera_message(const char *topic, const char *value);

/* Cuts its connections and forgets its subscription. */
void camera_reboot(scripted_camera *camera);

camera_tally camera_count(scripted_camera *camera);
