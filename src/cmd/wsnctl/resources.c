/* subscriptions, pullpoints and publishers. */
#include "cmd/wsnctl/admin.h"

#define LIST_OPTIONS "realm search state limit"

static wsn_status list_subscriptions(ctl_call *call, wsn_error *err)
{
    static const ctl_column columns[] = {
        { "ID", "id", NULL },
        { "NAME", "name", NULL },
        { "STATE", "state", NULL },
        { "BACKLOG", "backlog", NULL },
        { "OLDEST", "oldest", ctl_as_age },
        { "FILTER", "filters", ctl_as_filters },
        { "CONSUMER", "address", NULL },
        { "LAST ERROR", "last_error", NULL },
        { 0 },
    };
    return ctl_list(call, "/api/subscriptions", columns, err);
}

static wsn_status list_pull_points(ctl_call *call, wsn_error *err)
{
    static const ctl_column columns[] = {
        { "ID", "id", NULL },
        { "REALM", "realm", NULL },
        { "OWNER", "owner", NULL },
        { "BACKLOG", "backlog", NULL },
        { "OLDEST", "oldest", ctl_as_age },
        { "UNREAD FOR", "last_read", ctl_as_age },
        { "EXPIRES", "expires", NULL },
        { 0 },
    };
    return ctl_list(call, "/api/pullpoints", columns, err);
}

static wsn_status list_publishers(ctl_call *call, wsn_error *err)
{
    static const ctl_column columns[] = {
        { "ID", "id", NULL },
        { "NAME", "name", NULL },
        { "OWNER", "owner", NULL },
        { "DEMAND", "demand", NULL },
        { "TOPICS", "filters", ctl_as_filters },
        { "PUBLISHER", "address", NULL },
        { "EXPIRES", "expires", NULL },
        { 0 },
    };
    return ctl_list(call, "/api/publishers", columns, err);
}

static wsn_status ask(ctl_call *call, const char *method, const char *suffix, wsn_error *err)
{
    g_autoptr(json_t) resource = NULL;
    WSN_TRY(ctl_ask_about(call, method, "/api/resources/", suffix, &resource, err));
    if (ctl_printed_json(call, resource))
        return WSN_OK;
    if (g_str_equal(method, "GET"))
        ctl_print_members(resource);
    else
        ctl_say("%s: done for the %s %s", call->action, ctl_text(resource, "kind"),
                ctl_text(resource, "id"));
    return WSN_OK;
}

static wsn_status show(ctl_call *call, wsn_error *err)
{
    return ask(call, "GET", "", err);
}

static wsn_status act(ctl_call *call, wsn_error *err)
{
    g_autofree char *suffix = g_strconcat("/", call->action, NULL);
    return ask(call, "POST", suffix, err);
}

static wsn_status end(ctl_call *call, wsn_error *err)
{
    return ask(call, "DELETE", "", err);
}

const ctl_admin_command ctl_subscriptions = {
    { "subscriptions",
      "[list] | show ID | pause ID | resume ID | retry ID | skip ID | move ID ADDRESS | delete ID "
      "| replay ID",
      "List subscriptions with their backlog and last error, or manage one by id or name",
      "  wsnctl subscriptions --state failing\n"
      "  wsnctl subscriptions retry audit              cut the pause before the next attempt "
      "short\n"
      "  wsnctl subscriptions skip audit               make the first waiting message a dead "
      "letter\n"
      "  wsnctl subscriptions move ID http://new/in    send the backlog and the rest there\n"
      "  wsnctl subscriptions replay audit --since 2h  send the history again",
      ctl_admin_run },
    (const ctl_action[]){
        { "list", "", LIST_OPTIONS, list_subscriptions },
        { "show", "ID", "", show },
        { "pause", "ID", "", act },
        { "resume", "ID", "", act },
        { "retry", "ID", "", act },
        { "skip", "ID", "", act },
        { "move", "ID address", "", act },
        { "delete", "ID", "discard", end },
        { "replay", "resource", "since until topic", ctl_run_job_of_action },
        { 0 },
    },
};

const ctl_admin_command ctl_pull_points = {
    { "pullpoints", "[list] | show ID | delete ID",
      "List pull points with their backlog, or manage one",
      "  wsnctl pullpoints --state behind\n"
      "  wsnctl pullpoints delete ID --discard",
      ctl_admin_run },
    (const ctl_action[]){
        { "list", "", LIST_OPTIONS, list_pull_points },
        { "show", "ID", "", show },
        { "delete", "ID", "discard", end },
        { 0 },
    },
};

const ctl_admin_command ctl_publishers = {
    { "publishers", "[list] | show ID | delete ID", "List registered publishers, or manage one",
      "  wsnctl publishers --search camera", ctl_admin_run },
    (const ctl_action[]){
        { "list", "", "realm search limit", list_publishers },
        { "show", "ID", "", show },
        { "delete", "ID", "", end },
        { 0 },
    },
};
