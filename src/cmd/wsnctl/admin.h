/* admin.h: the subcommands that use the admin API. Each is a table of actions. */
#pragma once

#include "cmd/wsnctl/admin_link.h"
#include "cmd/wsnctl/table.h"

/* One run of an action. */
typedef struct {
    ctl_link *link;
    const char *action;
    const char *operand; /* the first after the action's name, or NULL */
    json_t *parameters;  /* for the API: the options that were given, and the named operands */
    bool wants_json;
} ctl_call;

typedef struct {
    const char *name; /* "" if the subcommand has no actions */

    /* With blanks between. A name in lower case makes the operand that parameter. */
    const char *operands;
    const char *options; /* from the table in admin.c */
    wsn_status (*run)(ctl_call *call, wsn_error *err);
} ctl_action;

typedef struct {
    ctl_command command;       /* its `run` is ctl_admin_run */
    const ctl_action *actions; /* end with zeros; the first is the default */
} ctl_admin_command;

int ctl_admin_run(const ctl_command *command, char **arguments);

/* With --json, prints `value` and returns true. */
bool ctl_printed_json(const ctl_call *call, const json_t *value);

/* Prints the items at `path`: those of every page, or as many as the parameter `limit` says. */
wsn_status ctl_list(ctl_call *call, const char *path, const ctl_column *columns, wsn_error *err);

/* Asks for `folder`, the operand and `suffix` as one path. */
wsn_status ctl_ask_about(ctl_call *call, const char *method, const char *folder, const char *suffix,
                         json_t **out, wsn_error *err);

/* admin_job.c. Runs a job with the call's parameters to its end, prints its counts and deletes it.
 * Its files go into `folder`, or its one file to `file`; both may be NULL. */
wsn_status ctl_run_job(ctl_call *call, const char *kind, const char *folder, const char *file,
                       wsn_error *err);

/* The action that runs the job of its own name; and the export of `what` to the operand. */
wsn_status ctl_run_job_of_action(ctl_call *call, wsn_error *err);
wsn_status ctl_export(ctl_call *call, const char *what, wsn_error *err);

extern const ctl_admin_command ctl_status, ctl_reload, ctl_topics, ctl_subscriptions,
    ctl_pull_points, ctl_publishers, ctl_dead, ctl_messages, ctl_explain, ctl_trace, ctl_backup,
    ctl_jobs, ctl_cluster, ctl_console;
