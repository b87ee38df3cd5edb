/* admin_link.h: finding a broker's admin API, and calling it. */
#pragma once

#include <curl/curl.h>
#include <jansson.h>

#include "base/error.h"
#include "cmd/wsnctl/command.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct {
    char *data, *url, *user, *ca, *certificate, *key;
    gboolean allows_plain_http;
    GOptionEntry entries[8]; /* for ctl_parse(); they point into this struct */

    /* Once it is open. */
    char *token;    /* NULL for an operator who has a password or a certificate */
    char *location; /* where the latest reply redirected to, or NULL */
    CURL *curl;
} ctl_link;

void ctl_link_init(ctl_link *link);
void ctl_link_clear(ctl_link *link);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ctl_link, ctl_link_clear)

/* Settles the URL and the credentials, and sends nothing. */
wsn_status ctl_link_open(ctl_link *link, wsn_error *err);

typedef struct {
    const char *method, *path;
    const json_t *parameters; /* strings; or NULL */
    const GString *xml;       /* the body, or NULL */
    FILE *download;           /* takes the body of a 200, if set */
} ctl_request;

/* Sets `*out`, unless that is NULL, to the JSON of the reply, also of an error's. */
wsn_status ctl_link_ask(ctl_link *link, const ctl_request *request, json_t **out, wsn_error *err);
