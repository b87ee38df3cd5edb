#include "support/process.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct test_process {
    pid_t pid;
    const char *name, *output_path, *errors_path;
    bool has_ended;
    int status;
};

static void prepare_child(void *options)
{
    rlim_t limit = ((const process_options *)options)->descriptor_limit;
    if (limit)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, limit });
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
}

static void end_process(void *object)
{
    test_process *process = object;
    process_signal(process, SIGKILL);
    process_wait(process);
}

static char **environment_with(const char *const *additions)
{
    char **environment = g_get_environ();
    for (; additions && *additions; additions++) {
        g_auto(GStrv) pair = g_strsplit(*additions, "=", 2);
        environment = g_environ_setenv(environment, pair[0], pair[1], true);
    }
    return environment;
}

static char **command_of(const char *const *argv)
{
    char **command = g_strdupv((char **)argv);
    if (g_strv_contains(ARGS("wsnd", "wsnctl"), argv[0])) {
        g_free(command[0]);
        command[0] = test_build_path(argv[0]);
    }
    return command;
}

static int open_stream(const char *path, const char *text, int flags)
{
    test_write(path, text ? text : "", -1);
    return open(path, flags | O_CLOEXEC);
}

test_process *process_start_with(const char *const *argv, const process_options *options)
{
    g_autofree char *folder = test_folder();
    test_process *process = test_keep(g_new0(test_process, 1), g_free);
    process->name = test_keep(g_path_get_basename(argv[0]), g_free);
    process->output_path = test_text("%s/%s.out", folder, process->name);
    process->errors_path = test_text("%s/%s.err", folder, process->name);
    int streams[] = {
        open_stream(test_text("%s/in", folder), options->input, O_RDONLY),
        open_stream(process->output_path, NULL, O_WRONLY | O_APPEND),
        open_stream(process->errors_path, NULL, O_WRONLY | O_APPEND),
    };

    g_auto(GStrv) command = command_of(argv);
    g_auto(GStrv) environment = environment_with(options->environment);
    GError *error = NULL;
    if (!g_spawn_async_with_fds(options->folder, command, environment,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, prepare_child,
                                (void *)options, &process->pid, streams[0], streams[1], streams[2],
                                &error))
        test_fail("%s", error->message);
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
        close(streams[i]);
    test_show_on_failure(process->errors_path);
    return test_keep_running(process, end_process);
}

pid_t process_id(const test_process *process)
{
    return process->pid;
}

bool process_is_running(test_process *process)
{
    int status;
    if (!process->has_ended && waitpid(process->pid, &status, WNOHANG) == process->pid) {
        process->has_ended = true;
        process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return !process->has_ended;
}

void process_signal(test_process *process, int signal_number)
{
    if (process_is_running(process))
        kill(process->pid, signal_number);
}

int process_wait(test_process *process)
{
    WAIT_UNTIL(!process_is_running(process), "%s to exit", process->name);
    if (process_said(process, "Sanitizer") || process_said(process, ": runtime error: "))
        test_fail("a sanitizer found a fault in %s:\n%s", process->name, process_errors(process));
    return process->status;
}

const char *process_output(const test_process *process)
{
    return test_read(process->output_path);
}

const char *process_errors(const test_process *process)
{
    return test_read(process->errors_path);
}

const char *process_text(const test_process *process)
{
    return test_text("%s%s", process_output(process), process_errors(process));
}

static bool file_has(const char *path, const char *piece)
{
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && strstr(text, piece);
}

bool process_said(const test_process *process, const char *piece)
{
    return file_has(process->output_path, piece) || file_has(process->errors_path, piece);
}

void process_await(test_process *process, const char *piece)
{
    WAIT_UNTIL(process_said(process, piece) || !process_is_running(process), "%s to say \"%s\"",
               process->name, piece);
    if (!process_said(process, piece))
        test_fail("%s exited with %d without saying \"%s\"", process->name, process_wait(process),
                  piece);
}

run_result process_finish(test_process *process)
{
    int status = process_wait(process);
    return (run_result){ status, process_output(process), process_errors(process),
                         process_text(process) };
}

static bool enter_own_network(void)
{
    if (unshare(CLONE_NEWNET) != 0)
        return false;
    struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
    int control = socket(AF_INET, SOCK_DGRAM, 0);
    bool is_up = ioctl(control, SIOCSIFFLAGS, &loopback) == 0;
    close(control);
    return is_up;
}

bool test_can_isolate_network(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(enter_own_network() ? 0 : 1);
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

void test_isolate_network(void)
{
    if (!enter_own_network())
        test_fail("cannot make a network namespace");
}
