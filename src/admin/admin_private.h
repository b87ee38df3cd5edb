/* admin_private.h: what the files of the admin interface share. */
#pragma once

#include <jansson.h>

#include "admin/admin.h"
#include "admin/events.h"
#include "admin/meters.h"
#include "store/archive.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Who calls with the token. No user can have this name. */
#define WSN_TOKEN_OWNER "admin:token"

typedef struct wsn_jobs wsn_jobs;

struct wsn_admin {
    wsn_admin_parts parts;
    int64_t started_ms;
    wsn_meters *meters;
    wsn_events *events;
    wsn_jobs *jobs;

    /* From the start on. */
    char *token;
    GPtrArray *realms;    /* wsn_realm */
    GPtrArray *listeners; /* wsn_listener */
    wsn_workers *workers; /* that answer requests, and may block */
};

/* A realm by name, or the default one for NULL. Fails as WSN_RESOURCE_UNKNOWN. */
wsn_status wsn_admin_realm(const wsn_admin *admin, const char *name, wsn_realm **out,
                           wsn_error *err);

/* A resource of any realm by its id, or by its name if only one has that. */
wsn_status wsn_admin_resource(const wsn_admin *admin, const char *id_or_name, wsn_realm **realm,
                              wsn_resource **out, wsn_error *err);

/* The label by which to select the dead letters of a resource, which may have ended; NULL for a
 * NULL `id_or_name`. The caller frees. */
wsn_status wsn_admin_dead_label(const wsn_admin *admin, const char *id_or_name, char **label,
                                wsn_error *err);

/* Sets `*out` to a page that holds just that wsn_dead_letter. */
wsn_status wsn_admin_dead_letter(wsn_realm *realm, const char *number, GArray **out,
                                 wsn_error *err);

/* A stored message of any realm, and what became of it. */
wsn_status wsn_admin_trace(const wsn_admin *admin, const char *message_id, wsn_realm **realm,
                           wsn_trace **out, wsn_error *err);

/* The topic that an operator wrote, as {uri}name or with a prefix of `realm` or else of another. */
wsn_status wsn_admin_topic(const wsn_admin *admin, wsn_realm *realm, const char *text,
                           wsn_topic **out, wsn_error *err);

/* A dateTime, or a duration such as PT1H or 1h that counts back from now. */
wsn_status wsn_admin_time(const char *text, int64_t *time_ms, wsn_error *err);

/* Fails, with the cause, while some realm refuses publications. */
wsn_status wsn_admin_check_ready(const wsn_admin *admin, wsn_error *err);

/* token.c */
wsn_status wsn_admin_load_token(wsn_admin *admin, wsn_error *err);

/* Tells wsnctl where the token is good. NULL withdraws that. */
void wsn_admin_leave_url(const wsn_admin *admin, const wsn_listener *listener);

/* Sets `*owner`, which is borrowed, to who calls: WSN_TOKEN_OWNER, or a user who may
 * manage everything. Blocks. */
wsn_status wsn_admin_identify(wsn_admin *admin, const wsn_exchange *exchange, const char **owner,
                              wsn_error *err);
