/* harness.h: all that a test of the real daemon needs.
 *
 *     test_daemon *wsnd = daemon_start("delivery.batch=10");
 *     test_peer *consumer = peer_start();
 *     subscribe(wsnd, peer_url(consumer), TOPIC("news"));
 *     publish(wsnd, "news", "<t:n>1</t:n>");
 *     assert_xpath(peer_request(consumer, 0), "//wsnt:Message/t:n", "1");
 *
 * Whatever these headers return as `const`, and every daemon, peer and process, lasts until the
 * test ends and is then stopped, checked and freed. Tests free nothing. */
#pragma once

#include "support/client.h"
#include "support/daemon.h"
#include "support/peer.h"
#include "support/process.h"
#include "support/scope.h"
#include "support/wire.h"
#include "support/xml.h"
