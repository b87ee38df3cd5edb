/* items.h: the results of a search, for people or for programs. */
#pragma once

#include <stdbool.h>

#include "cmd/wsnctl/table.h"

/* A table, or JSON. In place of an empty table, `if_none` goes to standard error. */
void ctl_print_items(const json_t *items, const ctl_column *columns, bool as_json,
                     const char *if_none);

/* A format for a list of strings. The caller frees. */
char *ctl_as_words(const json_t *list);
