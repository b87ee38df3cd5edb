/* jobs.h: long work. A job is a record in the default realm's store, so it outlasts a restart and
 * every node sees it. It runs on the node that was asked to run it. Calls block.
 *
 * The record is a JSON object with: id, owner, run_id, phase, parameters (the kind of job is
 * `job`), created_ms, started_ms, ended_ms, destruction_ms, duration_s, node, done, total, error,
 * is_transient, summary, and files (each with name, type and size). */
#pragma once

#include "admin/admin_private.h"

wsn_jobs *wsn_jobs_new(wsn_admin *admin);
void wsn_jobs_notice(wsn_jobs *jobs, const wsn_event *event);

/* Takes up the jobs that this node had queued, and fails those that it was running. */
wsn_status wsn_jobs_start(wsn_jobs *jobs, wsn_error *err);
void wsn_jobs_stop(wsn_jobs *jobs);
void wsn_jobs_free(wsn_jobs *jobs);

/* A copy of one. Fails as WSN_RESOURCE_UNKNOWN. */
wsn_status wsn_jobs_get(wsn_jobs *jobs, const char *id, json_t **out, wsn_error *err);

/* Copies of all (json_t), the newest first. */
GPtrArray *wsn_jobs_list(wsn_jobs *jobs);

wsn_status wsn_jobs_add(wsn_jobs *jobs, const json_t *job, wsn_error *err);

/* Sets the members of `changes`, which it adopts, if the job is in one of `phases` (such as
 * "QUEUED EXECUTING"; NULL for any). Otherwise fails as WSN_FORBIDDEN. */
wsn_status wsn_jobs_update(wsn_jobs *jobs, const char *id, const char *phases, json_t *changes,
                           wsn_error *err);

/* Queues a PENDING job on this node. */
wsn_status wsn_jobs_run(wsn_jobs *jobs, const char *id, wsn_error *err);
wsn_status wsn_jobs_remove(wsn_jobs *jobs, const char *id, wsn_error *err);

bool wsn_jobs_are_stopping(const wsn_jobs *jobs);

/* The folder of a job's files on this node, or NULL without a data folder. The caller frees. */
char *wsn_jobs_folder(const wsn_jobs *jobs, const char *id);
void wsn_jobs_delete_files(const wsn_jobs *jobs, const char *id);

#define WSN_ACTIVE_PHASES "PENDING QUEUED EXECUTING"

const char *wsn_job_text(const json_t *job, const char *name); /* or NULL */
int64_t wsn_job_number(const json_t *job, const char *name);   /* or 0 */
bool wsn_job_is_in(const json_t *job, const char *phases);
