#include "cmd/wsnctl/admin.h"

static wsn_status list(ctl_call *call, wsn_error *err)
{
    static const ctl_column columns[] = {
        { "ID", "id", NULL },       { "JOB", "job", NULL },           { "PHASE", "phase", NULL },
        { "OWNER", "owner", NULL }, { "AGE", "created", ctl_as_age }, { "DONE", "done", NULL },
        { "OF", "total", NULL },    { "ERROR", "error", NULL },       { 0 },
    };
    json_object_set_new(call->parameters, "format", json_string("json"));
    return ctl_list(call, "/uws/jobs", columns, err);
}

static wsn_status abort_job(ctl_call *call, wsn_error *err)
{
    json_object_set_new(call->parameters, "phase", json_string("ABORT"));
    return ctl_ask_about(call, "POST", "/uws/jobs/", "/phase", NULL, err);
}

static wsn_status delete_job(ctl_call *call, wsn_error *err)
{
    return ctl_ask_about(call, "DELETE", "/uws/jobs/", "", NULL, err);
}

const ctl_admin_command ctl_jobs = {
    { "jobs", "[list] | abort ID | delete ID",
      "List, abort or delete replays, redeliveries, purges, exports and backups",
      "  wsnctl jobs\n"
      "  wsnctl jobs abort ID",
      ctl_admin_run },
    (const ctl_action[]){
        { "list", "", "", list },
        { "abort", "ID", "", abort_job },
        { "delete", "ID", "", delete_job },
        { 0 },
    },
};
