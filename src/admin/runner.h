/* runner.h: carrying a job out. A kind of job is one function and a row in runner.c. */
#pragma once

#include "admin/inquiry.h"

enum {
    WSN_RUN_PAGE_BYTES = 4 << 20
};

typedef struct {
    wsn_inquiry asked; /* only `admin` and `parameters`, for the wsn_inquiry_ readers */
    char *id;
    int64_t done, total;
    json_t *summary; /* counts, by name */
    json_t *files;
    FILE *output; /* of an export */
    int64_t deadline_ms, next_report_ms;
    bool is_overdue;
} wsn_run;

typedef wsn_status (*wsn_runner_fn)(wsn_run *run, wsn_error *err);

/* Fails as WSN_BAD_REQUEST unless `parameters` name a kind of job, and only what that takes. */
wsn_status wsn_run_check(const json_t *parameters, wsn_error *err);

/* For a worker: takes the job from QUEUED to its end, and frees the run. */
wsn_run *wsn_run_new(wsn_admin *admin, const char *id);
void wsn_run_execute(void *context);

/* A runner calls this between slices. It fails as WSN_STOPPING when the job must end. */
wsn_status wsn_run_advance(wsn_run *run, int64_t more_done, wsn_error *err);

/* The same for the store's long calls: their figures become the run's. */
wsn_progress wsn_run_progress(wsn_run *run);

void wsn_run_count(wsn_run *run, const char *name, int64_t more);

/* Where to write a result; and, once it is complete, its announcement. The caller frees. */
wsn_status wsn_run_path(wsn_run *run, const char *name, char **path, wsn_error *err);
void wsn_run_add_file(wsn_run *run, const char *path, const char *type);

/* Calls `visit` for the realm that the parameters name or imply, else for each. */
typedef wsn_status (*wsn_realm_job_fn)(wsn_run *run, wsn_realm *realm, wsn_error *err);
wsn_status wsn_run_in_realms(wsn_run *run, wsn_realm_job_fn visit, wsn_error *err);

/* Calls `visit` for each page (of wsn_dead_letter, or of wsn_publication, oldest first) that the
 * parameters select, and advances the run. */
typedef wsn_status (*wsn_page_fn)(wsn_run *run, wsn_realm *realm, const GArray *page, void *context,
                                  wsn_error *err);
wsn_status wsn_run_over_dead(wsn_run *run, wsn_realm *realm, wsn_page_fn visit, void *context,
                             wsn_error *err);
wsn_status wsn_run_over_history(wsn_run *run, wsn_realm *realm, wsn_page_fn visit, void *context,
                                wsn_error *err);

/* From the parameters resource, letter and before. `*label` keeps the selection's alive. */
wsn_status wsn_run_select_dead(const wsn_run *run, wsn_dead_selection *selection, char **label,
                               wsn_error *err);

wsn_status wsn_run_replay(wsn_run *run, wsn_error *err);
wsn_status wsn_run_redeliver(wsn_run *run, wsn_error *err);
wsn_status wsn_run_purge(wsn_run *run, wsn_error *err);
wsn_status wsn_run_export(wsn_run *run, wsn_error *err);
wsn_status wsn_run_backup(wsn_run *run, wsn_error *err);
