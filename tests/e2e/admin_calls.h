/* admin_calls.h: a daemon's admin API and wsnctl, and reading their JSON. */
#pragma once

#include <jansson.h>

#include "support/harness.h"

const char *admin_token(const test_daemon *daemon);

/* `target` is a path or a whole URL. A POST sends `form`, which may be NULL. */
const wire *admin_call(const test_daemon *daemon, const char *method, const char *target,
                       const char *form);

/* A GET that must succeed; and its body. */
const wire *admin_read(const test_daemon *daemon, const char *target);
#define admin_get(daemon, ...) (admin_read(daemon, test_text(__VA_ARGS__))->body)

/* The value at a path such as items.0.id, as text. `#` is an array's size, and `*` joins the
 * values of all its items by blanks. */
const char *json_at(const char *json, const char *path);
#define assert_json(json, path, expected) ck_assert_str_eq(json_at(json, path), expected)
#define await_json(json, path, expected)                                                           \
    WAIT_UNTIL(g_str_equal(json_at(json, path), expected), "%s to be %s", path, expected)

/* The id at the end of a resource's or job's address. */
const char *id_in(const char *address);

/* Runs wsnctl on the daemon's data folder. ctl_ok() requires success, and gives the output. */
#define ctl_try(daemon, ...) run_command(ARGS("wsnctl", "--data", (daemon)->data, __VA_ARGS__))
#define ctl_ok(daemon, ...) output_of_success(ctl_try(daemon, __VA_ARGS__))
const char *output_of_success(run_result result);

/* Publishes 1 to `count` on news, for a subscription with the filter `rest` whose consumer rejects
 * them and accepts what follows. Three in a row would be an outage. Returns the subscription's id.
 */
const char *make_dead_letters(const test_daemon *daemon, test_peer *consumer, const char *rest,
                              int count);
