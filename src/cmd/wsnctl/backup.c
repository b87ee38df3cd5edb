#include <errno.h>

#include "cmd/wsnctl/admin.h"

static wsn_status back_up(ctl_call *call, wsn_error *err)
{
    const char *folder = call->operand;
    g_autoptr(GDir) files =
        g_mkdir_with_parents(folder, 0700) == 0 ? g_dir_open(folder, 0, NULL) : NULL;
    if (!files)
        return wsn_fail(err, WSN_BAD_REQUEST, "cannot use the folder %s: %s", folder,
                        g_strerror(errno));
    /* It could be an earlier backup, or a broker's data. */
    if (g_dir_read_name(files))
        return wsn_fail(err, WSN_BAD_REQUEST, "%s is not empty; name a new folder", folder);
    return ctl_run_job(call, "backup", folder, NULL, err);
}

const ctl_admin_command ctl_backup = {
    { "backup", "DIR",
      "Copy the running broker's stores into a new folder, on which wsnd can start",
      "  wsnctl backup \"/var/backups/wsnd/$(date +%F)\"", ctl_admin_run },
    (const ctl_action[]){ { "", "DIR", "realm", back_up }, { 0 } },
};
