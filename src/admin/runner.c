#include "admin/runner.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "admin/jobs.h"

enum {
    REPORT_INTERVAL_MS = 250
};

typedef struct {
    const char *name;
    wsn_runner_fn run;
    const char *parameters;
} job_kind;

static const job_kind kinds[] = {
    { "replay", wsn_run_replay, "resource since until topic" },
    { "redeliver", wsn_run_redeliver, "realm resource letter before all to" },
    { "purge", wsn_run_purge, "realm resource letter before all" },
    { "export", wsn_run_export, "what realm resource letter before since until topic unmatched" },
    { "backup", wsn_run_backup, "realm" },
};

static const job_kind *kind_of(const json_t *parameters)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_strcmp0(kinds[i].name, wsn_job_text(parameters, "job")) == 0)
            return &kinds[i];
    return NULL;
}

wsn_status wsn_run_check(const json_t *parameters, wsn_error *err)
{
    const job_kind *kind = kind_of(parameters);
    if (!kind) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
            g_string_append_printf(names, "%s%s", i ? ", " : "", kinds[i].name);
        return wsn_fail(err, WSN_BAD_REQUEST, "the parameter \"job\" must be one of: %s",
                        names->str);
    }
    g_auto(GStrv) known = g_strsplit(kind->parameters, " ", -1);
    for (void *at = json_object_iter((json_t *)parameters); at;
         at = json_object_iter_next((json_t *)parameters, at)) {
        const char *name = json_object_iter_key(at);
        if (strcmp(name, "job") != 0 && !g_strv_contains((const char *const *)known, name))
            return wsn_fail(err, WSN_BAD_REQUEST, "%s has no parameter \"%.80s\"; it takes: %s",
                            kind->name, name, kind->parameters);
        /* Taken for absent, a script's unset variable would widen a purge. */
        if (!*wsn_job_text(parameters, name))
            return wsn_fail(err, WSN_BAD_REQUEST, "the parameter \"%s\" is empty", name);
    }
    return WSN_OK;
}

wsn_run *wsn_run_new(wsn_admin *admin, const char *id)
{
    wsn_run *run = g_new(wsn_run, 1);
    *run = (wsn_run){ .asked = { .admin = admin,
                                 .parameters = g_hash_table_new_full(g_str_hash, g_str_equal,
                                                                     g_free, g_free) },
                      .id = g_strdup(id),
                      .summary = json_object(),
                      .files = json_array(),
                      .deadline_ms = INT64_MAX };
    return run;
}

static json_t *state_of(const wsn_run *run)
{
    return json_pack("{sIsIsOsO}", "done", (json_int_t)run->done, "total",
                     (json_int_t)MAX(run->total, run->done), "summary", run->summary, "files",
                     run->files);
}

wsn_status wsn_run_advance(wsn_run *run, int64_t more_done, wsn_error *err)
{
    wsn_jobs *jobs = run->asked.admin->jobs;
    int64_t now_ms = wsn_steady_ms();
    run->done += more_done;
    run->is_overdue = now_ms > run->deadline_ms;
    if (wsn_jobs_are_stopping(jobs) || run->is_overdue)
        return wsn_fail(err, WSN_STOPPING, "%s",
                        run->is_overdue ? "it outran its execution duration"
                                        : "the broker stopped");

    g_autoptr(json_t) job = NULL;
    if (wsn_jobs_get(jobs, run->id, &job, NULL) != WSN_OK || !wsn_job_is_in(job, "EXECUTING"))
        return wsn_fail(err, WSN_STOPPING, "it was aborted");
    if (now_ms >= run->next_report_ms) {
        /* The work goes on without this: a purge may be what the full disk needs. */
        wsn_error ignored;
        wsn_jobs_update(jobs, run->id, "EXECUTING", state_of(run), &ignored);
        run->next_report_ms = wsn_steady_ms() + REPORT_INTERVAL_MS;
    }
    return WSN_OK;
}

static bool report(void *context, int64_t done, int64_t total)
{
    wsn_run *run = context;
    run->total = total;
    return wsn_run_advance(run, done - run->done, NULL) == WSN_OK;
}

wsn_progress wsn_run_progress(wsn_run *run)
{
    return (wsn_progress){ report, run };
}

void wsn_run_count(wsn_run *run, const char *name, int64_t more)
{
    json_object_set_new(run->summary, name,
                        json_integer(wsn_job_number(run->summary, name) + more));
}

wsn_status wsn_run_path(wsn_run *run, const char *name, char **path, wsn_error *err)
{
    g_autofree char *folder = wsn_jobs_folder(run->asked.admin->jobs, run->id);
    if (!folder)
        return wsn_fail(err, WSN_BAD_REQUEST,
                        "this broker has no data folder to write the result into");
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return wsn_fail(err, WSN_STORE_UNAVAILABLE, "cannot make %s: %s", folder,
                        g_strerror(errno));
    *path = g_build_filename(folder, name, NULL);
    return WSN_OK;
}

void wsn_run_add_file(wsn_run *run, const char *path, const char *type)
{
    GStatBuf info = { 0 };
    g_stat(path, &info);
    g_autofree char *name = g_path_get_basename(path);
    json_array_append_new(run->files, json_pack("{sssssI}", "name", name, "type", type, "size",
                                                (json_int_t)info.st_size));
}

static wsn_status carry_out(wsn_run *run, const json_t *job, wsn_error *err)
{
    /* It may be half done, and running it again could repeat messages. */
    if (wsn_job_is_in(job, "EXECUTING")) {
        run->done = wsn_job_number(job, "done");
        run->total = wsn_job_number(job, "total");
        json_object_update(run->summary, json_object_get(job, "summary"));
        return wsn_fail(err, WSN_STOPPING, "the broker stopped");
    }
    WSN_TRY(wsn_jobs_update(
        run->asked.admin->jobs, run->id, "QUEUED",
        json_pack("{sssI}", "phase", "EXECUTING", "started_ms", (json_int_t)wsn_wall_ms()), err));
    if (wsn_job_number(job, "duration_s") > 0)
        run->deadline_ms = wsn_steady_ms() + 1000 * wsn_job_number(job, "duration_s");

    json_t *parameters = json_object_get(job, "parameters");
    for (void *at = json_object_iter(parameters); at; at = json_object_iter_next(parameters, at))
        g_hash_table_insert(run->asked.parameters, g_strdup(json_object_iter_key(at)),
                            g_strdup(json_string_value(json_object_iter_value(at))));
    WSN_TRY(wsn_run_check(parameters, err));
    return kind_of(parameters)->run(run, err);
}

/* Waits out a failing store, or the job would be EXECUTING for ever. */
static wsn_status record_end(const wsn_run *run, json_t *changes, wsn_error *err)
{
    wsn_jobs *jobs = run->asked.admin->jobs;
    for (;; g_usleep(REPORT_INTERVAL_MS * G_TIME_SPAN_MILLISECOND)) {
        wsn_status status =
            wsn_jobs_update(jobs, run->id, "QUEUED EXECUTING", json_incref(changes), err);
        if (status != WSN_UNAVAILABLE || wsn_jobs_are_stopping(jobs))
            return status;
    }
}

static void conclude(wsn_run *run, const json_t *job, const wsn_error *failure)
{
    wsn_admin *admin = run->asked.admin;
    g_autoptr(json_t) changes = state_of(run);
    json_object_update_new(changes,
                           json_pack("{sssIss?sb}", "phase",
                                     !failure          ? "COMPLETED"
                                     : run->is_overdue ? "ABORTED"
                                                       : "ERROR",
                                     "ended_ms", (json_int_t)wsn_wall_ms(), "error",
                                     failure ? failure->text : NULL, "is_transient",
                                     failure && wsn_error_status(failure) == WSN_UNAVAILABLE));
    wsn_error err;
    wsn_status status = record_end(run, changes, &err);
    /* An aborted job keeps what it achieved. */
    if (status != WSN_OK && err.reason == WSN_FORBIDDEN)
        status = wsn_jobs_update(admin->jobs, run->id, NULL, state_of(run), &err);
    if (status != WSN_OK && err.reason == WSN_RESOURCE_UNKNOWN)
        wsn_jobs_delete_files(admin->jobs, run->id);

    g_autofree char *asked = json_dumps(json_object_get(job, "parameters"), 0);
    g_autofree char *summary = json_dumps(run->summary, 0);
    wsn_log_write(&admin->parts.log, failure ? WSN_LOG_WARNING : WSN_LOG_INFO,
                  "job %s of %s, %s, ended with %s%s%s", run->id, wsn_job_text(job, "owner"), asked,
                  summary, failure ? ": " : "", failure ? failure->text : "");
}

void wsn_run_execute(void *context)
{
    wsn_run *run = context;
    wsn_jobs *jobs = run->asked.admin->jobs;
    g_autoptr(json_t) job = NULL;
    wsn_error err;
    if (!wsn_jobs_are_stopping(jobs) && wsn_jobs_get(jobs, run->id, &job, NULL) == WSN_OK &&
        wsn_job_is_in(job, "QUEUED EXECUTING"))
        conclude(run, job, carry_out(run, job, &err) == WSN_OK ? NULL : &err);

    g_hash_table_unref(run->asked.parameters);
    json_decref(run->summary);
    json_decref(run->files);
    g_free(run->id);
    g_free(run);
}
