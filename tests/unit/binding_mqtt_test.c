#include <signal.h>

#include "binding/mqtt_session.h"
#include "support/wire.h"

typedef struct {
    wsn_loop *loop;
    wsn_ip server;
} attempt;

static void open_and_close(void *context)
{
    const attempt *self = context;
    wsn_mqtt_session_close(wsn_mqtt_session_open(
        self->loop, &(wsn_mqtt_login){ .server = &self->server }, NULL, NULL));
}

static void on_signal(int number G_GNUC_UNUSED)
{
}

START_TEST(the_hosts_handler_for_sigpipe_stays)
{
    attempt self;
    ck_assert(wsn_ip_parse(test_text("127.0.0.1:%d", test_port()), &self.server));
    ck_assert_int_eq(wsn_loop_open(0, &self.loop, NULL), WSN_OK);

    signal(SIGPIPE, on_signal);
    wsn_loop_call(self.loop, open_and_close, &self);
    ck_assert(signal(SIGPIPE, SIG_IGN) == on_signal);
    wsn_loop_close(self.loop);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("binding_mqtt");
    tcase_add_test(test_case(suite, "host"), the_hosts_handler_for_sigpipe_stays);
    return suite;
}
