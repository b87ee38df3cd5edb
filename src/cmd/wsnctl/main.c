/* wsnctl: finds the subcommand, and runs it. */
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "cmd/wsnctl/admin.h"
#include "config/findings.h"

extern const ctl_command ctl_publish, ctl_listen, ctl_user, ctl_completion;
extern const ctl_command ctl_store;
extern const ctl_command ctl_discover, ctl_lookup, ctl_register, ctl_renew, ctl_unregister;

const ctl_command *const ctl_commands[] = {
    &ctl_status.command,
    &ctl_reload.command,
    &ctl_topics.command,
    &ctl_subscriptions.command,
    &ctl_pull_points.command,
    &ctl_publishers.command,
    &ctl_dead.command,
    &ctl_messages.command,
    &ctl_explain.command,
    &ctl_trace.command,
    &ctl_backup.command,
    &ctl_jobs.command,
    &ctl_cluster.command,
    &ctl_console.command,
    &ctl_publish,
    &ctl_listen,
    &ctl_discover,
    &ctl_lookup,
    &ctl_register,
    &ctl_renew,
    &ctl_unregister,
    &ctl_user,
    &ctl_store,
    &ctl_completion,
    NULL,
};

/* The options that may come before the subcommand's name and take a value. */
static const char *const leading_options[] = { "--url",   "--conf", "--data", "--admin",
                                               "--realm", "--user", "--ca",   "--certificate",
                                               "--key",   NULL };

static int print_usage(FILE *to)
{
    fputs("Usage: wsnctl COMMAND [OPTION...]\n\n", to);
    for (size_t i = 0; ctl_commands[i]; i++)
        fprintf(to, "  %-14s %s\n", ctl_commands[i]->name, ctl_commands[i]->summary);
    fputs("\nwsnctl COMMAND --help has its options, and examples.\n"
          "Exit status: 0 done, 1 failed, 2 wrong command line, 3 worth retrying.\n",
          to);
    return to == stdout ? CTL_OK : CTL_MISUSED;
}

static int refuse_name(const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; ctl_commands[i]; i++)
        g_ptr_array_add(names, (char *)ctl_commands[i]->name);
    const char *closest = wsn_closest_word(name, names);
    if (closest)
        fprintf(stderr, "wsnctl: there is no command %s; did you mean %s?\n", name, closest);
    else
        fprintf(stderr, "wsnctl: there is no command %s; see wsnctl --help\n", name);
    return CTL_MISUSED;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    const char *first = argc > 1 ? argv[1] : "";
    if (strcmp(first, "--version") == 0) {
        printf("wsnctl %s\n", wsn_version());
        return CTL_OK;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0)
        return print_usage(stdout);

    int at = 1;
    while (at < argc && *argv[at] == '-')
        at += g_strv_contains(leading_options, argv[at]) ? 2 : 1;
    if (at >= argc)
        return print_usage(stderr);

    const char *name = argv[at];
    memmove(argv + at, argv + at + 1, (size_t)(argc - at) * sizeof *argv);
    for (size_t i = 0; ctl_commands[i]; i++)
        if (strcmp(ctl_commands[i]->name, name) == 0)
            return ctl_commands[i]->run(ctl_commands[i], argv);
    return refuse_name(name);
}
