/* wsnd: the daemon. It is libwsn's embedded broker with its listeners open. */
#include <event2/event.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "api/broker.h"
#include "cmd/wsnd/arguments.h"
#include "cmd/wsnd/service.h"

static void print_line(void *context G_GNUC_UNUSED, const char *line)
{
    puts(line);
}

static void log_line(void *context G_GNUC_UNUSED, const wsn_log_entry *entry)
{
    fprintf(stderr, "%s\n", entry->line);
}

static void log_finding(void *context G_GNUC_UNUSED, const wsn_log_entry *entry)
{
    fprintf(stderr, "%s: %s\n", entry->level == WSN_LOG_ERROR ? "error" : "warning", entry->text);
}

/* libevent has one hook for the process, which only a program may take, and gives it no context. */
static const wsn_log *_Atomic libevent_log;

static void log_for_libevent(int severity, const char *text)
{
    if (libevent_log)
        wsn_log_write(libevent_log, severity >= EVENT_LOG_WARN ? WSN_LOG_WARNING : WSN_LOG_DEBUG,
                      "libevent: %s", text);
    else
        fprintf(stderr, "libevent: %s\n", text);
}

static int check(const char *conf, wsn_options *options)
{
    options->log = log_finding;
    wsn_error err;
    if (wsn_check(conf, options, print_line, NULL, &err) != WSN_OK) {
        fprintf(stderr, "wsnd: %s\n", err.text);
        return 1;
    }
    puts("the configuration is sound");
    return 0;
}

/* Most services start with a soft limit of 1,024, for the sake of select(). */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void announce(wsn_broker *broker, const char *program)
{
    printf("wsnd %s\n", wsn_version());
    wsn_describe(broker, print_line, NULL);

    const char *url = wsn_listening_at(broker, "listen"), *slash = strrchr(program, '/');
    if (url)
        printf("try: echo '<hello/>' | %.*swsnctl publish news --url %s\n",
               slash ? (int)(slash + 1 - program) : 0, program, url);
    puts("wsnd is ready");
    fflush(stdout);
}

static int serve(const char *program, const char *conf, const wsn_options *options)
{
    /* Blocked from the start, so that one that comes during recovery waits its turn. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    raise_descriptor_limit();
    event_set_log_callback(log_for_libevent);

    wsn_broker *broker;
    wsn_error err;
    if (wsn_open(conf, options, &broker, &err) != WSN_OK) {
        fprintf(stderr, "wsnd: cannot start: %s\n", err.text);
        return 1;
    }
    libevent_log = broker->form->log;
    announce(broker, program);
    wsnd_tell_service_manager("READY=1");

    for (int received; sigwait(&signals, &received) == 0 && received == SIGHUP;)
        wsn_reload(broker, NULL, NULL, NULL);

    /* A second signal ends the wait for slow consumers, which is as safe as any crash. */
    sigdelset(&signals, SIGHUP);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    wsnd_tell_service_manager("STOPPING=1");
    wsn_close(broker);
    libevent_log = NULL;
    return 0;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_auto(wsnd_arguments) arguments = { 0 };
    if (!wsnd_arguments_parse(&arguments, argv))
        return 2;
    if (arguments.shows_version) {
        printf("wsnd %s\n", wsn_version());
        return 0;
    }

    wsn_options options = { .data = arguments.data,
                            .settings = (const char *const *)arguments.settings,
                            .environment = (const char *const *)environ,
                            .log = log_line,
                            .listen = true };
    const char *program = argc > 0 ? argv[0] : "wsnd";
    return arguments.checks ? check(arguments.conf, &options)
                            : serve(program, arguments.conf, &options);
}
