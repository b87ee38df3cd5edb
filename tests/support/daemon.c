#include "support/daemon.h"

#include <signal.h>
#include <stdlib.h>

#include "support/wire.h"

static GPtrArray *kept_array(void)
{
    return test_keep(g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

/* Adds "key=value" to a list, in place of what it had for that key. */
static void put(GPtrArray *list, const char *pair)
{
    for (guint i = 0; i < list->len; i++)
        if (strncmp(list->pdata[i], pair, strcspn(pair, "=") + 1) == 0)
            g_ptr_array_remove_index(list, i);
    g_ptr_array_add(list, (char *)pair);
}

static const char *add_listener(test_daemon *daemon, const char *key, int *port)
{
    *port = test_port();
    daemon_set(daemon, "%s=127.0.0.1:%d", key, *port);
    return test_text("http://127.0.0.1:%d", *port);
}

test_daemon *daemon_new_with(const char *const *settings)
{
    test_daemon *daemon = test_keep(g_new0(test_daemon, 1), g_free);
    daemon->conf = test_keep(test_folder(), g_free);
    daemon->data = test_keep(test_folder(), g_free);
    daemon->settings = kept_array();
    daemon->environment = kept_array();
    daemon->url = add_listener(daemon, "listen", &daemon->port);
    daemon->kernel_url = add_listener(daemon, "kernel.listen", &daemon->kernel_port);
    daemon->admin_url = add_listener(daemon, "admin.listen", &daemon->admin_port);
    daemon->broker = daemon_url(daemon, "/wsn/NotificationBroker");
    for (; *settings; settings++)
        daemon_set(daemon, "%s", *settings);
    return daemon;
}

void daemon_set(test_daemon *daemon, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put(daemon->settings, test_keep(g_strdup_vprintf(format, arguments), g_free));
    va_end(arguments);
}

void daemon_setenv(test_daemon *daemon, const char *name, const char *value)
{
    put(daemon->environment, test_text("%s=%s", name, value));
}

const char *daemon_write(test_daemon *daemon, const char *name, const char *text)
{
    const char *path = test_text("%s/%s", daemon->conf, name);
    test_write(path, text, -1);
    return path;
}

static test_process *start_process(test_daemon *daemon, const char *option)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "wsnd", "--conf", daemon->conf, "--data", daemon->data, option,
                            NULL);
    for (guint i = 0; i < daemon->settings->len; i++)
        g_strv_builder_add_many(builder, "--set", daemon->settings->pdata[i], NULL);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    g_autoptr(GPtrArray) environment = g_ptr_array_copy(daemon->environment, NULL, NULL);
    g_ptr_array_add(environment, NULL);
    return process_start((const char *const *)argv,
                         .environment = (const char *const *)environment->pdata,
                         .descriptor_limit = daemon->descriptor_limit);
}

static void stop_if_running(void *object)
{
    test_daemon *daemon = object;
    if (daemon->should_run)
        daemon_stop(daemon);
}

void daemon_spawn(test_daemon *daemon)
{
    daemon->process = start_process(daemon, NULL);
    daemon->should_run = true;
    test_keep_running(daemon, stop_if_running);
}

void daemon_await_ready(test_daemon *daemon)
{
    daemon_await_log(daemon, "wsnd is ready");
}

test_daemon *daemon_run(test_daemon *daemon)
{
    daemon_spawn(daemon);
    daemon_await_ready(daemon);
    return daemon;
}

run_result daemon_try(test_daemon *daemon, const char *option)
{
    test_process *process = start_process(daemon, option);
    WAIT_UNTIL(!process_is_running(process) || process_said(process, "wsnd is ready"), "an exit");
    if (process_is_running(process))
        test_fail("wsnd started, and should not have");
    return process_finish(process);
}

static void end_with(test_daemon *daemon, int signal_number, int expected_status)
{
    daemon->should_run = false;
    daemon_signal(daemon, signal_number);
    int status = process_wait(daemon->process);
    if (status != expected_status)
        test_fail("wsnd exited with %d after signal %d", status, signal_number);
}

void daemon_stop(test_daemon *daemon)
{
    end_with(daemon, SIGTERM, 0);
}

void daemon_kill(test_daemon *daemon)
{
    end_with(daemon, SIGKILL, 128 + SIGKILL);
}

void daemon_restart(test_daemon *daemon)
{
    daemon_stop(daemon);
    daemon_run(daemon);
}

void daemon_crash_and_restart(test_daemon *daemon)
{
    daemon_kill(daemon);
    daemon_run(daemon);
}

void daemon_signal(test_daemon *daemon, int signal_number)
{
    if (!process_is_running(daemon->process))
        test_fail("wsnd has died with status %d", process_wait(daemon->process));
    process_signal(daemon->process, signal_number);
}

const char *daemon_log(const test_daemon *daemon)
{
    return process_text(daemon->process);
}

void daemon_await_log(test_daemon *daemon, const char *piece)
{
    process_await(daemon->process, piece);
}

const char *daemon_url(const test_daemon *daemon, const char *path)
{
    return test_text("%s%s", daemon->url, path);
}

size_t daemon_memory_kib(const test_daemon *daemon, const char *field)
{
    const char *status = test_read(test_text("/proc/%d/status", process_id(daemon->process)));
    assert_contains(status, field);
    return strtoul(strstr(status, field) + strlen(field) + 1, NULL, 10);
}

size_t daemon_descriptors(const test_daemon *daemon)
{
    g_autoptr(GDir) folder =
        g_dir_open(test_text("/proc/%d/fd", process_id(daemon->process)), 0, NULL);
    size_t count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}
