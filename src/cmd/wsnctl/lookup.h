/* lookup.h: what the subcommands for publishers' registrations share. */
#pragma once

#include "cmd/wsnctl/connection.h"
#include "cmd/wsnctl/items.h"

/* As ctl_parse(), for operands NAME=VALUE. Returns name, value, ..., NULL. */
char **ctl_parse_attributes(const ctl_command *command, char **arguments,
                            const GOptionEntry *entries, const ctl_connection *connection);
