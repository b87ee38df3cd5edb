#include "cmd/wsnctl/vigil.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"

static sigset_t ending_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    for (const int *number = (const int[]){ SIGINT, SIGTERM, SIGHUP, SIGUSR1, 0 }; *number;
         number++)
        sigaddset(&signals, *number);
    return signals;
}

wsn_status ctl_vigil_connect(const ctl_connection *connection, wsn_options options,
                             wsn_broker **out, wsn_error *err)
{
    sigset_t signals = ending_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    /* If this process is killed, its subscription soon lapses. */
    options.settings = (const char *[]){ "upstream.lease=5m", NULL };
    return ctl_connect(connection, options, out, err);
}

wsn_status ctl_vigil_keep(ctl_vigil *vigil, wsn_subscription *subscription, wsn_error *err)
{
    sigset_t signals = ending_signals();
    int received;
    sigwait(&signals, &received);
    sigdelset(&signals, SIGUSR1);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    WSN_TRY(wsn_unsubscribe(subscription, err));

    /* A reader such as `head` closes the pipe when it has had enough. */
    int failure = vigil->write_error;
    if (failure && failure != EPIPE)
        return wsn_fail(err, WSN_BAD_REQUEST, "standard output: %s", g_strerror(failure));
    return WSN_OK;
}

void ctl_vigil_end(void)
{
    kill(getpid(), SIGUSR1);
}

bool ctl_vigil_flush(ctl_vigil *vigil)
{
    if (fflush(stdout) == 0)
        return true;
    vigil->write_error = errno;
    ctl_vigil_end();
    return false;
}
