#include <stdio.h>

#include "cmd/wsnctl/admin.h"

#define SELECTION "realm resource letter before"

static wsn_status list(ctl_call *call, wsn_error *err)
{
    static const ctl_column columns[] = {
        { "NUMBER", "id", NULL },         { "REALM", "realm", NULL },
        { "AGE", "buried", ctl_as_age },  { "TOPIC", "message.topic", NULL },
        { "RESOURCE", "resource", NULL }, { "CONSUMER", "consumer", NULL },
        { "REASON", "reason", NULL },     { 0 },
    };
    return ctl_list(call, "/api/dead", columns, err);
}

static wsn_status show(ctl_call *call, wsn_error *err)
{
    g_autoptr(json_t) letter = NULL;
    WSN_TRY(ctl_ask_about(call, "GET", "/api/dead/", "", &letter, err));
    if (ctl_printed_json(call, letter))
        return WSN_OK;
    g_autoptr(json_t) message = json_incref(json_object_get(letter, "message"));
    json_object_del(letter, "message");
    ctl_print_members(letter);
    puts("\nThe message:");
    ctl_print_members(message);
    return WSN_OK;
}

static wsn_status export_letters(ctl_call *call, wsn_error *err)
{
    return ctl_export(call, "dead", err);
}

const ctl_admin_command ctl_dead = {
    { "dead", "[list] | show NUMBER | redeliver | purge | export FILE",
      "List, redeliver, purge or export dead letters",
      "  wsnctl dead --resource audit\n"
      "  wsnctl dead redeliver --letter 7\n"
      "  wsnctl dead export old.jsonl --before 7d && wsnctl dead purge --before 8d",
      ctl_admin_run },
    (const ctl_action[]){
        { "list", "", "realm resource limit", list },
        { "show", "NUMBER", "realm", show },
        { "redeliver", "", SELECTION " all to", ctl_run_job_of_action },
        { "purge", "", SELECTION " all", ctl_run_job_of_action },
        { "export", "FILE", SELECTION, export_letters },
        { 0 },
    },
};
