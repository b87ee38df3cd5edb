#include <inttypes.h>

#include "admin/describe.h"
#include "admin/uws.h"
#include "base/names.h"

#define NAMESPACES                                                                                 \
    " xmlns:uws=\"http://www.ivoa.net/xml/UWS/v1.0\" xmlns:xlink=\"http://www.w3.org/1999/xlink\"" \
    " xmlns:xsi=\"" WSN_NS_XSI "\""

/* NULL is nil. */
static void append_value(GString *out, const char *name, const char *text)
{
    g_string_append_printf(out, text ? "<uws:%s>" : "<uws:%s xsi:nil=\"true\">", name);
    wsn_xml_append_text(out, text ? text : "");
    g_string_append_printf(out, "</uws:%s>\n", name);
}

static void append_time(GString *out, const char *name, const json_t *job, const char *member)
{
    int64_t time_ms = wsn_job_number(job, member);
    wsn_time_text time = wsn_time_format(time_ms);
    append_value(out, name, time_ms ? time.text : NULL);
}

static void append_run_id(GString *out, const json_t *job)
{
    if (wsn_job_text(job, "run_id"))
        append_value(out, "runId", wsn_job_text(job, "run_id"));
}

static void append_link(GString *out, const char *element, const char *id, const char *folder_url)
{
    g_string_append_printf(out, "<uws:%s id=\"%s\" xlink:href=\"", element, id);
    wsn_xml_append_text(out, folder_url);
    g_string_append_printf(out, "/%s\"", id);
}

void wsn_uws_append_parameters(GString *out, const json_t *job)
{
    json_t *parameters = json_object_get(job, "parameters");
    g_string_append(out, "<uws:parameters" NAMESPACES ">\n");
    for (void *at = json_object_iter(parameters); at; at = json_object_iter_next(parameters, at)) {
        g_string_append_printf(out, "<uws:parameter id=\"%s\">", json_object_iter_key(at));
        wsn_xml_append_text(out, json_string_value(json_object_iter_value(at)));
        g_string_append(out, "</uws:parameter>\n");
    }
    g_string_append(out, "</uws:parameters>\n");
}

void wsn_uws_append_results(GString *out, const json_t *job, const char *url)
{
    g_autofree char *folder_url = g_strconcat(url, "/results", NULL);
    const json_t *files = json_object_get(job, "files");
    g_string_append(out, "<uws:results" NAMESPACES ">\n");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        append_link(out, "result", wsn_job_text(file, "name"), folder_url);
        g_string_append_printf(out, " size=\"%" PRId64 "\" mime-type=\"%s\"/>\n",
                               wsn_job_number(file, "size"), wsn_job_text(file, "type"));
    }
    if (json_object_get(job, "summary") && !wsn_job_is_in(job, WSN_ACTIVE_PHASES)) {
        append_link(out, "result", WSN_UWS_SUMMARY, folder_url);
        g_string_append(out, " mime-type=\"application/json\"/>\n");
    }
    g_string_append(out, "</uws:results>\n");
}

void wsn_uws_append_job(GString *out, const json_t *job, const char *url)
{
    g_string_append(out, "<uws:job version=\"1.1\"" NAMESPACES ">\n");
    append_value(out, "jobId", wsn_job_text(job, "id"));
    append_run_id(out, job);
    append_value(out, "ownerId", wsn_job_text(job, "owner"));
    append_value(out, "phase", wsn_job_text(job, "phase"));
    append_value(out, "quote", NULL);
    append_time(out, "creationTime", job, "created_ms");
    append_time(out, "startTime", job, "started_ms");
    append_time(out, "endTime", job, "ended_ms");
    g_string_append_printf(out, "<uws:executionDuration>%" PRId64 "</uws:executionDuration>\n",
                           wsn_job_number(job, "duration_s"));
    append_time(out, "destruction", job, "destruction_ms");
    wsn_uws_append_parameters(out, job);
    wsn_uws_append_results(out, job, url);
    if (wsn_job_text(job, "error")) {
        g_string_append_printf(out, "<uws:errorSummary type=\"%s\" hasDetail=\"true\">",
                               json_is_true(json_object_get(job, "is_transient")) ? "transient"
                                                                                  : "fatal");
        append_value(out, "message", wsn_job_text(job, "error"));
        g_string_append(out, "</uws:errorSummary>\n");
    }
    g_string_append_printf(out,
                           "<uws:jobInfo><wsnd:Progress xmlns:wsnd=\"" WSN_NS_WSND
                           "\" done=\"%" PRId64 "\" total=\"%" PRId64
                           "\"/></uws:jobInfo>\n</uws:job>\n",
                           wsn_job_number(job, "done"), wsn_job_number(job, "total"));
}

void wsn_uws_append_list(GString *out, const GPtrArray *jobs, const char *url)
{
    g_string_append(out, "<uws:jobs version=\"1.1\"" NAMESPACES ">\n");
    for (guint i = 0; i < jobs->len; i++) {
        const json_t *job = jobs->pdata[i];
        append_link(out, "jobref", wsn_job_text(job, "id"), url);
        g_string_append(out, ">\n");
        append_value(out, "phase", wsn_job_text(job, "phase"));
        append_run_id(out, job);
        append_value(out, "ownerId", wsn_job_text(job, "owner"));
        append_time(out, "creationTime", job, "created_ms");
        g_string_append(out, "</uws:jobref>\n");
    }
    g_string_append(out, "</uws:jobs>\n");
}

json_t *wsn_uws_describe(const json_t *job)
{
    static const char *const copied[] = { "id",    "run_id",       "owner",   "phase",
                                          "node",  "parameters",   "done",    "total",
                                          "error", "is_transient", "summary", "files" };
    static const char *const times[] = { "created", "started", "ended", "destruction" };
    json_t *object =
        json_pack("{ss}", "job", wsn_job_text(json_object_get(job, "parameters"), "job"));
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++) {
        json_t *value = json_object_get(job, copied[i]);
        json_object_set(object, copied[i], value ? value : json_null());
    }
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_autofree char *member = g_strconcat(times[i], "_ms", NULL);
        json_object_set_new(object, times[i], wsn_describe_time(wsn_job_number(job, member)));
    }
    return object;
}
