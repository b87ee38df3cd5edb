#include "bench/conditions.h"

#include "bench/process.h"

#include <fcntl.h>
#include <unistd.h>

static void report_machine(report *results)
{
    g_autofree char *model = proc_value("/proc/cpuinfo", "model name");
    g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    report_add_fact(results, "Machine", "%u cores of %s, %.0f GB, %s", g_get_num_processors(),
                    model, bytes / 1e9, system);
}

static void report_fsync(bench *run)
{
    static const char page[4096];
    g_autofree char *path = g_build_filename(run->folder, "fsync-probe", NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    samples times_ms = { 0 };
    while (times_ms.count < MAX_SAMPLES) {
        double start = now_seconds();
        if (write(fd, page, sizeof page) < 0 || fsync(fd) != 0)
            die("cannot write %s: %m", path);
        samples_add(&times_ms, (now_seconds() - start) * 1e3);
    }
    close(fd);
    unlink(path);
    report_add_fact(run->results, "Appending 4 KB with fsync", "median %.2f ms, slowest %.2f ms",
                    samples_median(&times_ms), quantile(times_ms.at, times_ms.count, 1));
}

static void report_cxf(bench *run)
{
    const options *chosen = &run->options;
    char *argv[] = { "java", "-cp", chosen->class_path, "CxfBroker", "--version", NULL };
    g_autofree char *version = NULL;
    if (!g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &version, NULL, NULL,
                      NULL))
        die("cannot run java: `make deps-all` installs it, and CXF=no does without");
    report_add_fact(run->results, "CXF", "%s, `%s`, warmed up for %g s", g_strstrip(version),
                    chosen->java_flags, chosen->warmup_seconds);
}

void conditions_report(bench *run)
{
    const options *chosen = &run->options;
    report_machine(run->results);
    report_fsync(run);
    report_add_fact(run->results, "wsnd", "%s, %s", WSN_VERSION,
                    *chosen->wsnd_settings ? chosen->wsnd_settings : "default settings");
    if (!chosen->without_cxf)
        report_cxf(run);
    report_add_fact(run->results, "Runs", "%d of %g s after one to warm up, on %d connections",
                    chosen->repeats, chosen->seconds, chosen->connections);
}
