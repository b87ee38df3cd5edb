/* The POST and DELETE requests of UWS. */
#include <string.h>

#include "admin/routes.h"
#include "admin/runner.h"
#include "admin/uws.h"

#define DAY_MS (INT64_C(24) * 60 * 60 * 1000)
#define DEFAULT_LIFE_MS DAY_MS
#define MAX_LIFE_MS (30 * DAY_MS)

static void add_job_parameter(gpointer name, gpointer value, gpointer parameters)
{
    static const char *const own[] = { "phase", "runid", "destruction", "executionduration", NULL };
    if (!g_strv_contains(own, name))
        json_object_set_new(parameters, name, json_string(value));
}

/* Sets in `job` what the request says of its parameters and limits. */
static wsn_status read_settings(const wsn_inquiry *request, json_t *job, wsn_error *err)
{
    int64_t destruction_ms = wsn_job_number(job, "destruction_ms");
    int64_t duration_s = wsn_job_number(job, "duration_s");
    if (wsn_inquiry_text(request, "destruction"))
        WSN_TRY(wsn_time_parse(wsn_inquiry_text(request, "destruction"), &destruction_ms, err));
    WSN_TRY(wsn_inquiry_number(request, "executionduration", &duration_s, err));
    json_object_set_new(job, "destruction_ms",
                        json_integer(MIN(destruction_ms, wsn_wall_ms() + MAX_LIFE_MS)));
    json_object_set_new(job, "duration_s", json_integer(MIN(duration_s, INT32_MAX)));

    json_t *parameters = json_object_get(job, "parameters");
    g_hash_table_foreach(request->parameters, add_job_parameter, parameters);
    /* UW-4: a refusal is 403. */
    if (wsn_run_check(parameters, err) != WSN_OK)
        return wsn_fail(err, WSN_FORBIDDEN, "%s", err->text);
    return WSN_OK;
}

static wsn_status create(wsn_inquiry *request, bool runs, const char *folder, wsn_error *err)
{
    wsn_id random = wsn_id_random();
    wsn_id_text id = wsn_id_format(&random);
    int64_t now_ms = wsn_wall_ms();
    g_autoptr(json_t) job = json_pack("{ssssss*sss{}sIsI}", "id", id.text, "owner", request->owner,
                                      "run_id", wsn_inquiry_text(request, "runid"), "phase",
                                      "PENDING", "parameters", "created_ms", (json_int_t)now_ms,
                                      "destruction_ms", (json_int_t)now_ms + DEFAULT_LIFE_MS);
    WSN_TRY(read_settings(request, job, err));
    WSN_TRY(wsn_jobs_add(request->admin->jobs, job, err));
    if (runs)
        WSN_TRY(wsn_jobs_run(request->admin->jobs, id.text, err));
    g_autofree char *url =
        g_strjoin("/", request->exchange->base_url, "uws", folder, id.text, NULL);
    wsn_uws_redirect(request, url);
    return WSN_OK;
}

static bool says(const wsn_inquiry *request, const char *name, const char *word)
{
    const char *text = wsn_inquiry_text(request, name);
    return text && g_ascii_strcasecmp(text, word) == 0;
}

wsn_status wsn_route_create_job(wsn_inquiry *request, wsn_error *err)
{
    return create(request, says(request, "phase", "RUN"), "jobs", err);
}

wsn_status wsn_route_start_sync_job(wsn_inquiry *request, wsn_error *err)
{
    return create(request, true, "sync", err);
}

wsn_status wsn_route_delete_job(wsn_inquiry *request, wsn_error *err)
{
    g_autoptr(json_t) job = NULL;
    const char *unused = NULL;
    WSN_TRY(wsn_uws_find(request, &job, &unused, err));
    WSN_TRY(wsn_jobs_remove(request->admin->jobs, wsn_job_text(job, "id"), err));
    g_autofree char *url = wsn_uws_url(request, NULL);
    wsn_uws_redirect(request, url);
    return WSN_OK;
}

static wsn_status change_phase(const wsn_inquiry *request, const char *id, wsn_error *err)
{
    if (says(request, "phase", "RUN"))
        return wsn_jobs_run(request->admin->jobs, id, err);
    if (!says(request, "phase", "ABORT"))
        return wsn_fail(err, WSN_BAD_REQUEST, "PHASE must be RUN or ABORT");
    return wsn_jobs_update(
        request->admin->jobs, id, WSN_ACTIVE_PHASES,
        json_pack("{sssI}", "phase", "ABORTED", "ended_ms", (json_int_t)wsn_wall_ms()), err);
}

static wsn_status change_part(const wsn_inquiry *request, json_t *job, const char *part,
                              wsn_error *err)
{
    static const struct {
        const char *part, *required, *member, *phases;
    } parts[] = {
        { "destruction", "destruction", "destruction_ms", NULL },
        { "executionduration", "executionduration", "duration_s", "PENDING QUEUED" },
        { "parameters", NULL, "parameters", "PENDING" },
        { "", NULL, "parameters", "PENDING" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (strcmp(part, parts[i].part) != 0)
            continue;
        const char *unused = NULL;
        if (parts[i].required)
            WSN_TRY(wsn_inquiry_require(request, parts[i].required, &unused, err));
        WSN_TRY(read_settings(request, job, err));
        return wsn_jobs_update(
            request->admin->jobs, wsn_job_text(job, "id"), parts[i].phases,
            json_pack("{sO}", parts[i].member, json_object_get(job, parts[i].member)), err);
    }
    return wsn_fail(err, WSN_RESOURCE_UNKNOWN, "a job has no part \"%.80s\" that can be changed",
                    part);
}

wsn_status wsn_route_change_job(wsn_inquiry *request, wsn_error *err)
{
    g_autoptr(json_t) job = NULL;
    const char *part = NULL;
    WSN_TRY(wsn_uws_find(request, &job, &part, err));
    if (!*part && says(request, "action", "DELETE"))
        return wsn_route_delete_job(request, err);

    const char *id = wsn_job_text(job, "id");
    WSN_TRY(strcmp(part, "phase") == 0 ? change_phase(request, id, err)
                                       : change_part(request, job, part, err));
    g_autofree char *url = wsn_uws_url(request, id);
    wsn_uws_redirect(request, url);
    return WSN_OK;
}
