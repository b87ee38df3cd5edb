/* fixture_setup.h: what the writer of tests/fixtures and their test have in common. */
#pragma once

#include "support/daemon.h"

/* Its subscriptions are paused, so that nothing is ever sent there. */
#define FIXTURE_CONSUMER "http://consumer.invalid/in"

/* A daemon, not yet started, with the fixtures' configuration. Its clock stands `age_s` after a
 * fixed date, so that nothing in a fixture ever grows old. `uri` is PostgreSQL's, or NULL. */
test_daemon *fixture_daemon(const char *uri, int64_t age_s);

void fixture_copy(const char *from, const char *to);
