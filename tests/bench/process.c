#include "bench/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void die_with_parent(void *unused G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

pid_t process_start(const char *folder, const char *log, char **argv)
{
    g_autofree char *path = g_build_filename(folder, log, NULL);
    int output = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (output < 0)
        die("cannot write %s: %m", path);

    GPid pid;
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async_with_fds(folder, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                die_with_parent, NULL, &pid, -1, output, output, &error))
        die("%s (`make deps-all` installs what the benchmark needs)", error->message);
    close(output);
    return pid;
}

bool process_end(pid_t pid, int signal_number)
{
    int status;
    kill(pid, signal_number);
    return waitpid(pid, &status, 0) == pid && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

void process_shell(const char *folder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!process_end(process_start(folder, "shell.log", (char *[]){ "sh", "-c", command, NULL }),
                     0))
        die("`%s` failed: see %s/shell.log", command, folder);
}

pid_t process_start_server(const char *folder, const char *log, char **argv, const char *ready)
{
    g_autofree char *path = g_build_filename(folder, log, NULL);
    unlink(path);
    pid_t pid = process_start(folder, log, argv);
    double deadline = now_seconds() + 60;
    while (now_seconds() < deadline && waitpid(pid, NULL, WNOHANG) == 0) {
        g_autofree char *text = NULL;
        if (g_file_get_contents(path, &text, NULL, NULL) && strstr(text, ready))
            return pid;
        g_usleep(1000);
    }
    die("%s did not start: see %s", argv[0], path);
}

/* Empty for a process that has just ended. */
static char *read_proc(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static double ended_children_cpu_seconds(pid_t pid)
{
    enum {
        CUTIME = 14,
        CSTIME
    }; /* counted from the end of the command's name */
    g_autofree char *stat = read_proc(pid, "stat");
    const char *name_end = strrchr(stat, ')');
    if (!name_end)
        return 0;
    g_auto(GStrv) fields = g_strsplit(name_end, " ", -1);
    double ticks = g_ascii_strtod(fields[CUTIME], NULL) + g_ascii_strtod(fields[CSTIME], NULL);
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

double process_cpu_seconds(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

double process_family_cpu_seconds(pid_t pid)
{
    double total = process_cpu_seconds(pid);
    g_autofree char *name = g_strdup_printf("task/%d/children", pid);
    g_autofree char *children = read_proc(pid, name);
    char *rest = children;
    for (long child; (child = strtol(rest, &rest, 10)) > 0;)
        total += process_family_cpu_seconds((pid_t)child);
    return total + ended_children_cpu_seconds(pid);
}

char *proc_value(const char *path, const char *key)
{
    g_autofree char *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, key) : NULL;
    if (!line)
        return g_strdup("unknown");
    const char *value = strchr(line, ':') + 1;
    return g_strstrip(g_strndup(value, strcspn(value, "\n")));
}

static double status_mb(pid_t pid, const char *key)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *kib = proc_value(path, key);
    return g_ascii_strtod(kib, NULL) * 1024 / 1e6;
}

double process_resident_mb(pid_t pid)
{
    return status_mb(pid, "VmRSS");
}

double process_peak_resident_mb(pid_t pid)
{
    return status_mb(pid, "VmHWM");
}
