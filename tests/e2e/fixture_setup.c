#include "e2e/fixture_setup.h"

#include "e2e/admin_calls.h"
#include "e2e/requests.h"
#include "support/machine.h"

enum {
    WRITTEN_S = 1577836800 /* the start of 2020 */
};

test_daemon *fixture_daemon(const char *uri, int64_t age_s)
{
    test_daemon *wsnd = daemon_new("node.name=fixture");
    if (uri)
        daemon_set(wsnd, "store=%s", uri);
    daemon_write(wsnd, "subscribers.cfg",
                 "billing.consumerReference=" FIXTURE_CONSUMER "\nbilling.topicName=news\n");
    machine_under(wsnd)->controls->clock_offset_s = WRITTEN_S + age_s - wall_ms() / 1000;
    return wsnd;
}

void fixture_copy(const char *from, const char *to)
{
    output_of_success(run_command(ARGS("cp", "-rT", from, to)));
}
