/* The GET requests of UWS. */
#include <inttypes.h>
#include <string.h>

#include "admin/routes.h"
#include "admin/uws.h"

enum {
    MAX_WAIT_S = 60 /* UWS lets a server answer early, and proxies cut longer waits */
};

char *wsn_uws_url(const wsn_inquiry *request, const char *id)
{
    return g_strjoin("/", request->exchange->base_url, "uws/jobs", id, NULL);
}

bool wsn_uws_may_see(const wsn_inquiry *request, const json_t *job)
{
    return strcmp(request->owner, WSN_TOKEN_OWNER) == 0 ||
           g_strcmp0(request->owner, wsn_job_text(job, "owner")) == 0;
}

wsn_status wsn_uws_find(const wsn_inquiry *request, json_t **job, const char **rest, wsn_error *err)
{
    size_t length = strcspn(request->argument, "/");
    g_autofree char *id = g_strndup(request->argument, length);
    *rest = request->argument + length + (request->argument[length] == '/');
    WSN_TRY(wsn_jobs_get(request->admin->jobs, id, job, err));
    return wsn_uws_may_see(request, *job)
               ? WSN_OK
               : wsn_fail(err, WSN_FORBIDDEN, "the job is another user's");
}

void wsn_uws_redirect(wsn_inquiry *request, const char *url)
{
    wsn_inquiry_reply(request, 303, NULL, (const char *const[]){ "Location", url, NULL }, "", 0);
}

static void reply_xml(wsn_inquiry *request, const GString *document)
{
    wsn_inquiry_reply(request, 200, "application/xml; charset=utf-8", NULL, document->str,
                      document->len);
}

static bool wants_json(const wsn_inquiry *request)
{
    return g_strcmp0(wsn_inquiry_text(request, "format"), "json") == 0;
}

wsn_status wsn_route_list_jobs(wsn_inquiry *request, wsn_error *err)
{
    int64_t after_ms = INT64_MIN, last = INT64_MAX;
    WSN_TRY(wsn_inquiry_time(request, "after", &after_ms, err));
    WSN_TRY(wsn_inquiry_number(request, "last", &last, err));
    g_autoptr(GPtrArray) all = wsn_jobs_list(request->admin->jobs);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; i < all->len && chosen->len < last; i++) {
        json_t *job = all->pdata[i];
        if (wsn_uws_may_see(request, job) &&
            wsn_job_is_in(job, wsn_inquiry_text(request, "phase")) &&
            wsn_job_number(job, "created_ms") > after_ms)
            g_ptr_array_add(chosen, job);
    }
    if (wants_json(request)) {
        json_t *items = json_array();
        for (guint i = 0; i < chosen->len; i++)
            json_array_append_new(items, wsn_uws_describe(chosen->pdata[i]));
        request->result = json_pack("{so}", "items", items);
        return WSN_OK;
    }
    g_autofree char *url = wsn_uws_url(request, NULL);
    g_autoptr(GString) document = g_string_new(NULL);
    wsn_uws_append_list(document, chosen, url);
    reply_xml(request, document);
    return WSN_OK;
}

/* UW-8. The phase that is waited in is noted as if the caller had named it. */
static wsn_status should_hold(wsn_inquiry *request, const json_t *job, bool *holds, wsn_error *err)
{
    int64_t wait_s = 0;
    if (g_strcmp0(wsn_inquiry_text(request, "wait"), "-1") == 0)
        wait_s = MAX_WAIT_S;
    else
        WSN_TRY(wsn_inquiry_number(request, "wait", &wait_s, err));
    if (!wsn_inquiry_text(request, "phase"))
        g_hash_table_insert(request->parameters, g_strdup("phase"),
                            g_strdup(wsn_job_text(job, "phase")));
    *holds = !request->must_answer && wsn_job_is_in(job, WSN_ACTIVE_PHASES) &&
             wsn_job_is_in(job, wsn_inquiry_text(request, "phase")) &&
             wsn_steady_ms() - request->started_ms < 1000 * MIN(wait_s, MAX_WAIT_S);
    return WSN_OK;
}

static wsn_status reply_result(wsn_inquiry *request, const json_t *job, const char *name,
                               wsn_error *err)
{
    if (strcmp(name, WSN_UWS_SUMMARY) == 0 && json_object_get(job, "summary")) {
        request->result = json_deep_copy(json_object_get(job, "summary"));
        return WSN_OK;
    }
    const json_t *files = json_object_get(job, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (g_strcmp0(wsn_job_text(json_array_get(files, i), "name"), name) != 0)
            continue;
        g_autofree char *folder = wsn_jobs_folder(request->admin->jobs, wsn_job_text(job, "id"));
        g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;
        if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return wsn_fail(err, WSN_RESOURCE_UNKNOWN,
                            "the file is in the data folder of the node %s; ask that one",
                            wsn_job_text(job, "node"));
        wsn_inquiry_reply_file(request, wsn_job_text(json_array_get(files, i), "type"), path);
        return WSN_OK;
    }
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "the job has no result \"%.80s\"", name);
}

/* NULL if a job has no such value. The caller frees. */
static char *single_value(const json_t *job, const char *name)
{
    if (strcmp(name, "executionduration") == 0)
        return g_strdup_printf("%" PRId64, wsn_job_number(job, "duration_s"));
    if (strcmp(name, "destruction") == 0)
        return g_strdup(wsn_time_format(wsn_job_number(job, "destruction_ms")).text);
    if (g_str_has_prefix(name, "parameters/"))
        return g_strdup(
            wsn_job_text(json_object_get(job, "parameters"), name + strlen("parameters/")));
    if (g_strv_contains((const char *const[]){ "phase", "owner", "error", "quote", NULL }, name))
        return g_strdup(wsn_job_text(job, name) ? wsn_job_text(job, name) : "");
    return NULL;
}

wsn_status wsn_route_read_job(wsn_inquiry *request, wsn_error *err)
{
    g_autoptr(json_t) job = NULL;
    const char *part = NULL;
    WSN_TRY(wsn_uws_find(request, &job, &part, err));
    if (g_str_has_prefix(part, "results/"))
        return reply_result(request, job, part + strlen("results/"), err);
    g_autofree char *value = single_value(job, part);
    if (value) {
        wsn_inquiry_reply(request, 200, "text/plain; charset=utf-8", NULL, value, strlen(value));
        return WSN_OK;
    }

    g_autofree char *url = wsn_uws_url(request, wsn_job_text(job, "id"));
    g_autoptr(GString) document = g_string_new(NULL);
    bool holds = false;
    if (strcmp(part, "results") == 0) {
        wsn_uws_append_results(document, job, url);
    } else if (strcmp(part, "parameters") == 0) {
        wsn_uws_append_parameters(document, job);
    } else if (!*part) {
        WSN_TRY(should_hold(request, job, &holds, err));
        wsn_uws_append_job(document, job, url);
    } else {
        return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "a job has no part \"%.80s\"", part);
    }
    if (!holds && !*part && wants_json(request))
        request->result = wsn_uws_describe(job);
    else if (!holds)
        reply_xml(request, document);
    return WSN_OK;
}

wsn_status wsn_route_await_sync_job(wsn_inquiry *request, wsn_error *err)
{
    g_autoptr(json_t) job = NULL;
    const char *unused = NULL;
    WSN_TRY(wsn_uws_find(request, &job, &unused, err));
    if (wsn_job_is_in(job, WSN_ACTIVE_PHASES))
        return request->must_answer ? wsn_fail(err, WSN_STOPPING, "the broker is stopping")
                                    : WSN_OK;
    if (!wsn_job_is_in(job, "COMPLETED"))
        return wsn_fail(
            err, json_is_true(json_object_get(job, "is_transient")) ? WSN_BUSY : WSN_BAD_REQUEST,
            "%s", wsn_job_text(job, "error") ? wsn_job_text(job, "error") : "the job was aborted");

    const json_t *files = json_object_get(job, "files");
    const char *main_result = json_array_size(files) == 0 ? WSN_UWS_SUMMARY
                              : json_array_size(files) == 1
                                  ? wsn_job_text(json_array_get(files, 0), "name")
                                  : NULL;
    g_autofree char *job_url = wsn_uws_url(request, wsn_job_text(job, "id"));
    g_autofree char *url = g_strjoin("/", job_url, "results", main_result, NULL);
    wsn_uws_redirect(request, url);
    return WSN_OK;
}
