#include "e2e/access_setup.h"

test_daemon *with_users(test_daemon *daemon, const char *rules)
{
    static const char *const users[][2] = {
        { "alice" }, { "bob" }, { "olga" }, { "cam", "--digest" }
    };
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        run_result added = run_command(
            ARGS("wsnctl", "user", "add", users[i][0], "--conf", daemon->conf, users[i][1]),
            .input = test_text("%s-secret\n", users[i][0]));
        ck_assert_msg(added.status == 0, "%s", added.text);
    }
    daemon_write(daemon, "rules", rules);
    return daemon;
}

void reload_and_await(test_daemon *daemon, const char *words)
{
    size_t before = test_count(daemon_log(daemon), words);
    daemon_signal(daemon, SIGHUP);
    WAIT_UNTIL(test_count(daemon_log(daemon), words) > before, "\"%s\" in the log", words);
}
