/* changes.h: how one configuration differs from the one before. */
#pragma once

#include "config/config.h"

/* Adds an error for each way in which `next` cannot take the place of `current` in a reload. */
void wsn_config_check_successor(const wsn_config *current, const wsn_config *next,
                                wsn_findings *findings);

/* Appends lines (strings, for g_free) on what `next` changes, and on the keys in which it differs
 * from `started` and that need a restart. They hold no values, since those may be secret. */
void wsn_config_list_changes(const wsn_config *started, const wsn_config *current,
                             const wsn_config *next, GPtrArray *lines);
