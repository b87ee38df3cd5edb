#include "cmd/wsnctl/admin.h"

static wsn_status list(ctl_call *call, wsn_error *err)
{
    static const ctl_column columns[] = {
        { "REALM", "realm", NULL },
        { "DECLARED", "declared", NULL },
        { "TOPIC", "topic", NULL },
        { 0 },
    };
    return ctl_list(call, "/api/topics", columns, err);
}

const ctl_admin_command ctl_topics = {
    { "topics", "", "List the topics", "  wsnctl topics --realm business --search boiler",
      ctl_admin_run },
    (const ctl_action[]){ { "", "", "realm search limit", list }, { 0 } },
};
