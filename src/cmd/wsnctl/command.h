/* command.h: what wsnctl's subcommands have in common. Each is a file, and a row in main.c. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "wsn.h"

/* Exit statuses. */
enum {
    CTL_OK,
    CTL_FAILED,      /* the same command will fail again */
    CTL_MISUSED,     /* a wrong command line */
    CTL_UNAVAILABLE, /* worth retrying */
};

typedef struct ctl_command ctl_command;
struct ctl_command {
    const char *name;
    const char *operands; /* such as TOPIC [FILE] */
    const char *summary;
    const char *examples; /* indented lines, for --help */

    /* `arguments` holds the program's name, then all but the subcommand's name, then NULL. */
    int (*run)(const ctl_command *command, char **arguments);
};

/* All of them; it ends with NULL. */
extern const ctl_command *const ctl_commands[];

/* Reads the options of `tables` (each ends with zeros; the list ends with NULL), and returns the
 * operands, for g_strfreev(). If something is wrong, or there are not `min` to `max` operands, it
 * says so and returns NULL. With --help it prints that and exits. */
char **ctl_parse(const ctl_command *command, char **arguments, const GOptionEntry *const *tables,
                 unsigned min, unsigned max);

/* Both print to standard error, and return the exit status. */
int ctl_fail(const wsn_error *err);
int ctl_misused(const ctl_command *command, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The content of a file; of standard input if `path` is NULL or "-". */
wsn_status ctl_read_input(const char *path, GString **out, wsn_error *err);
