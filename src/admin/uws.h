/* uws.h: jobs as IVOA UWS 1.1 shows them. */
#pragma once

#include "admin/inquiry.h"
#include "admin/jobs.h"

/* Every finished job has this result: its counts, as JSON. */
#define WSN_UWS_SUMMARY "summary"

/* The address of the list, or (with `id`) of a job. The caller frees. */
char *wsn_uws_url(const wsn_inquiry *request, const char *id);

/* Finds the job that the route's argument begins with, and sets `*rest` to what follows its id and
 * a slash. A user sees only their own jobs; the token sees all. */
wsn_status wsn_uws_find(const wsn_inquiry *request, json_t **job, const char **rest,
                        wsn_error *err);
bool wsn_uws_may_see(const wsn_inquiry *request, const json_t *job);

void wsn_uws_redirect(wsn_inquiry *request, const char *url);

/* A job for `format=json`. */
json_t *wsn_uws_describe(const json_t *job);

/* Documents. `url` is the job's own, or the list's. */
void wsn_uws_append_job(GString *out, const json_t *job, const char *url);
void wsn_uws_append_parameters(GString *out, const json_t *job);
void wsn_uws_append_results(GString *out, const json_t *job, const char *url);
void wsn_uws_append_list(GString *out, const GPtrArray *jobs, const char *url);
