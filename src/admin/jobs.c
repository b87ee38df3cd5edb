#include "admin/jobs.h"

#include <glib/gstdio.h>
#include <string.h>

#include "admin/runner.h"
#include "store/cluster.h"

#define RECORD_KIND "jobs"

enum {
    RUNNING_AT_ONCE = 2,
    MAX_JOBS = 1000,
    DESTRUCTION_CHECK_MS = 1000,
};

typedef struct {
    wsn_key key;
    int64_t version, destruction_ms;
    char *body;
} stored_job;

struct wsn_jobs {
    wsn_admin *admin;
    wsn_store *store;
    char *node;
    wsn_timer *destroyer;
    atomic_bool is_stopping;

    pthread_mutex_t lock;
    GHashTable *by_id;
    wsn_workers *runners, *cleaner; /* between start and stop */
};

const char *wsn_job_text(const json_t *job, const char *name)
{
    return json_string_value(json_object_get(job, name));
}

int64_t wsn_job_number(const json_t *job, const char *name)
{
    return json_integer_value(json_object_get(job, name));
}

bool wsn_job_is_in(const json_t *job, const char *phases)
{
    return !phases || strstr(phases, wsn_job_text(job, "phase"));
}

static void free_stored(gpointer data)
{
    g_free(((stored_job *)data)->body);
    g_free(data);
}

wsn_jobs *wsn_jobs_new(wsn_admin *admin)
{
    wsn_jobs *jobs = g_new(wsn_jobs, 1);
    *jobs =
        (wsn_jobs){ .admin = admin,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_stored) };
    return jobs;
}

void wsn_jobs_free(wsn_jobs *jobs)
{
    g_hash_table_unref(jobs->by_id);
    g_free(jobs->node);
    g_free(jobs);
}

bool wsn_jobs_are_stopping(const wsn_jobs *jobs)
{
    return jobs->is_stopping;
}

char *wsn_jobs_folder(const wsn_jobs *jobs, const char *id)
{
    const char *data = jobs->admin->parts.data_folder;
    return data ? g_build_filename(data, "jobs", id, NULL) : NULL;
}

void wsn_jobs_delete_files(const wsn_jobs *jobs, const char *id)
{
    g_autofree char *folder = wsn_jobs_folder(jobs, id);
    g_autoptr(GDir) files = folder ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    if (files)
        g_rmdir(folder);
}

static bool exists(wsn_jobs *jobs, const char *id)
{
    WSN_LOCK(&jobs->lock);
    return g_hash_table_contains(jobs->by_id, id);
}

static void delete_orphaned_files(void *context)
{
    wsn_jobs *jobs = context;
    g_autofree char *all = wsn_jobs_folder(jobs, "");
    g_autoptr(GDir) folders = all ? g_dir_open(all, 0, NULL) : NULL;
    wsn_id parsed;
    for (const char *id; folders && (id = g_dir_read_name(folders));)
        if (wsn_id_parse(id, &parsed) && !exists(jobs, id))
            wsn_jobs_delete_files(jobs, id);
}

static gboolean has_key(gpointer id G_GNUC_UNUSED, gpointer stored, gpointer key)
{
    return ((stored_job *)stored)->key == *(const wsn_key *)key;
}

void wsn_jobs_notice(wsn_jobs *jobs, const wsn_event *event)
{
    const wsn_record *record = event->record;
    if (event->kind != WSN_EVENT_RECORD || g_strcmp0(record->kind, RECORD_KIND) != 0)
        return;
    WSN_LOCK(&jobs->lock);
    if (!record->body) {
        g_hash_table_foreach_remove(jobs->by_id, has_key, (gpointer)&record->key);
        if (jobs->cleaner)
            wsn_workers_submit(jobs->cleaner, delete_orphaned_files, jobs);
        return;
    }
    g_autoptr(json_t) job = json_loads(record->body, 0, NULL);
    stored_job *stored = g_new(stored_job, 1);
    *stored = (stored_job){ record->key, record->version, wsn_job_number(job, "destruction_ms"),
                            g_strdup(record->body) };
    g_hash_table_insert(jobs->by_id, g_strdup(record->name), stored);
}

static wsn_status load(wsn_jobs *jobs, const char *id, wsn_record *record, json_t **out,
                       wsn_error *err)
{
    WSN_LOCK(&jobs->lock);
    const stored_job *stored = g_hash_table_lookup(jobs->by_id, id);
    if (!stored)
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "there is no job \"%.80s\"", id);
    *record = (wsn_record){ .key = stored->key, .version = stored->version };
    *out = json_loads(stored->body, 0, NULL);
    return WSN_OK;
}

wsn_status wsn_jobs_get(wsn_jobs *jobs, const char *id, json_t **out, wsn_error *err)
{
    wsn_record unused = { 0 };
    return load(jobs, id, &unused, out, err);
}

static void free_job(gpointer job)
{
    json_decref(job);
}

static gint newest_first(gconstpointer a, gconstpointer b)
{
    int64_t difference = wsn_job_number(*(json_t *const *)b, "created_ms") -
                         wsn_job_number(*(json_t *const *)a, "created_ms");
    return (difference > 0) - (difference < 0);
}

static void append_copy(gpointer id G_GNUC_UNUSED, gpointer stored, gpointer list)
{
    g_ptr_array_add(list, json_loads(((stored_job *)stored)->body, 0, NULL));
}

GPtrArray *wsn_jobs_list(wsn_jobs *jobs)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(free_job);
    WSN_LOCK(&jobs->lock);
    g_hash_table_foreach(jobs->by_id, append_copy, list);
    g_ptr_array_sort(list, newest_first);
    return list;
}

static wsn_status save(wsn_jobs *jobs, wsn_record record, const json_t *job, wsn_error *err)
{
    g_autofree char *body = json_dumps(job, JSON_COMPACT);
    record.kind = RECORD_KIND;
    record.name = wsn_job_text(job, "id");
    record.body = body;
    wsn_waiter waiter;
    wsn_store_write(jobs->store, &record, wsn_waiter_done(&waiter));
    return wsn_wait(&waiter, NULL, err);
}

static guint count(wsn_jobs *jobs)
{
    WSN_LOCK(&jobs->lock);
    return g_hash_table_size(jobs->by_id);
}

wsn_status wsn_jobs_add(wsn_jobs *jobs, const json_t *job, wsn_error *err)
{
    if (count(jobs) >= MAX_JOBS)
        return wsn_fail(err, WSN_FORBIDDEN, "there are %d jobs already; delete some", MAX_JOBS);
    return save(jobs, (wsn_record){ 0 }, job, err);
}

wsn_status wsn_jobs_update(wsn_jobs *jobs, const char *id, const char *phases, json_t *changes,
                           wsn_error *err)
{
    g_autoptr(json_t) adopted = changes;
    for (;;) {
        wsn_record record = { 0 };
        g_autoptr(json_t) job = NULL;
        WSN_TRY(load(jobs, id, &record, &job, err));
        if (!wsn_job_is_in(job, phases))
            return wsn_fail(err, WSN_FORBIDDEN, "that cannot be done to a job that is %s",
                            wsn_job_text(job, "phase"));
        json_object_update(job, adopted);
        wsn_status status = save(jobs, record, job, err);
        if (status == WSN_OK || err->reason != WSN_CONFLICT)
            return status;
    }
}

wsn_status wsn_jobs_remove(wsn_jobs *jobs, const char *id, wsn_error *err)
{
    for (;;) {
        wsn_record record = { 0 };
        g_autoptr(json_t) job = NULL;
        WSN_TRY(load(jobs, id, &record, &job, err));
        wsn_waiter waiter;
        wsn_store_remove(jobs->store, record.key, record.version, "it was deleted", false,
                         wsn_waiter_done(&waiter));
        wsn_status status = wsn_wait(&waiter, NULL, err);
        if (status == WSN_OK || err->reason != WSN_CONFLICT)
            return status;
    }
}

static void submit(wsn_jobs *jobs, const char *id)
{
    wsn_workers_submit(jobs->runners, wsn_run_execute, wsn_run_new(jobs->admin, id));
}

wsn_status wsn_jobs_run(wsn_jobs *jobs, const char *id, wsn_error *err)
{
    WSN_TRY(wsn_jobs_update(jobs, id, "PENDING",
                            json_pack("{ssss}", "phase", "QUEUED", "node", jobs->node), err));
    submit(jobs, id);
    return WSN_OK;
}

static void copy_if_due(gpointer id G_GNUC_UNUSED, gpointer value, gpointer due)
{
    if (((stored_job *)value)->destruction_ms <= wsn_wall_ms())
        g_array_append_vals(due, value, 1);
}

/* Every node tries, and all but one fail harmlessly. */
static void destroy_due(void *context)
{
    wsn_jobs *jobs = context;
    g_autoptr(GArray) due = g_array_new(FALSE, FALSE, sizeof(stored_job));
    pthread_mutex_lock(&jobs->lock);
    g_hash_table_foreach(jobs->by_id, copy_if_due, due);
    pthread_mutex_unlock(&jobs->lock);
    for (guint i = 0; i < due->len; i++) {
        const stored_job *stored = &g_array_index(due, stored_job, i);
        wsn_store_remove(jobs->store, stored->key, stored->version, "its time was up", false,
                         WSN_IGNORE);
    }
    if (!jobs->destroyer)
        jobs->destroyer = wsn_timer_new(jobs->admin->parts.loop, destroy_due, jobs);
    wsn_timer_start(jobs->destroyer, DESTRUCTION_CHECK_MS);
}

static wsn_status find_own_name(wsn_jobs *jobs, wsn_error *err)
{
    g_autoptr(GArray) nodes = NULL;
    if (wsn_store_is_shared(jobs->store))
        WSN_TRY(wsn_cluster_list(jobs->store, &nodes, err));
    const char *name = jobs->admin->parts.node_name;
    for (guint i = 0; nodes && i < nodes->len; i++)
        if (g_array_index(nodes, wsn_node, i).is_self)
            name = g_array_index(nodes, wsn_node, i).name;
    jobs->node = g_strdup(name);
    return WSN_OK;
}

wsn_status wsn_jobs_start(wsn_jobs *jobs, wsn_error *err)
{
    jobs->store = wsn_realm_store(jobs->admin->realms->pdata[0]);
    WSN_TRY(find_own_name(jobs, err));
    pthread_mutex_lock(&jobs->lock);
    jobs->runners = wsn_workers_new("wsn-job", RUNNING_AT_ONCE);
    jobs->cleaner = wsn_workers_new("wsn-job-files", 1);
    pthread_mutex_unlock(&jobs->lock);
    delete_orphaned_files(jobs);
    wsn_loop_post(jobs->admin->parts.loop, destroy_due, jobs);

    g_autoptr(GPtrArray) all = wsn_jobs_list(jobs);
    for (guint i = all->len; i-- > 0;) {
        const json_t *job = all->pdata[i];
        if (wsn_job_is_in(job, "QUEUED EXECUTING") &&
            (!wsn_store_is_shared(jobs->store) ||
             g_strcmp0(wsn_job_text(job, "node"), jobs->node) == 0))
            submit(jobs, wsn_job_text(job, "id"));
    }
    return WSN_OK;
}

static void stop_destroying(void *context)
{
    g_clear_pointer(&((wsn_jobs *)context)->destroyer, wsn_timer_free);
}

void wsn_jobs_stop(wsn_jobs *jobs)
{
    jobs->is_stopping = true;
    if (!jobs->runners)
        return;
    wsn_loop_call(jobs->admin->parts.loop, stop_destroying, jobs);
    g_clear_pointer(&jobs->runners, wsn_workers_free);
    pthread_mutex_lock(&jobs->lock);
    wsn_workers *cleaner = g_steal_pointer(&jobs->cleaner);
    pthread_mutex_unlock(&jobs->lock);
    wsn_workers_free(cleaner);
}
