/* describe.h: the engine's and the store's things, as the admin API writes them in JSON. */
#pragma once

#include "admin/admin_private.h"
#include "store/archive.h"

/* A string in UTC, or null for 0. */
json_t *wsn_describe_time(int64_t time_ms);

/* A string, or null for an id that is not set. */
json_t *wsn_describe_id(const wsn_id *id);

/* An address without its password, or null. */
json_t *wsn_describe_address(const char *address);

/* "active", "paused" or "failing". */
const char *wsn_describe_state(const wsn_resource *resource, const wsn_queue_state *state);

/* Without `state`, what needs it is left out. */
json_t *wsn_describe_resource(wsn_realm *realm, const wsn_resource *resource,
                              const wsn_queue_state *state);

/* With the payload if `is_whole`, else with its first few hundred bytes. */
json_t *wsn_describe_message(const wsn_message *message, bool is_whole);
json_t *wsn_describe_publication(wsn_realm *realm, const wsn_publication *publication,
                                 bool is_whole);
json_t *wsn_describe_dead_letter(wsn_realm *realm, const wsn_dead_letter *letter, bool is_whole);

/* Adds `resource` and `consumer` to `object`, from a queue's label, which may be NULL. */
void wsn_describe_label(json_t *object, const char *label);

/* Sets `*out` to a wsn_queue_state for each of `resources` (wsn_resource). Blocks. */
wsn_status wsn_describe_queues(wsn_realm *realm, const GPtrArray *resources, GArray **out,
                               wsn_error *err);
