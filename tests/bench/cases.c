#include "bench/cases.h"

const char *fanout_name(bench *run, size_t fanout)
{
    return report_text(run->results, "Fan-out %zu", fanout);
}

const figures *wsnd_rate(bench *run, const char *what, workload work, const char *settings)
{
    const figures *known = report_find_figures(run->results, what, "wsnd");
    if (known)
        return known;
    g_autoptr(broker) wsnd = broker_start_wsnd(run, settings);
    g_autoptr(trial) test = trial_start(run, wsnd, work, "");
    return trial_measure_rate(test, what);
}

const figures *wsnd_usual_rate(bench *run, size_t fanout)
{
    return wsnd_rate(run, fanout_name(run, fanout), workload_usual(fanout), "");
}

void compare_rates(bench *run, const char *what, const figures *wsnd, const char *baseline_name,
                   const figures *baseline, double times)
{
    report_add_comparison(run->results,
                          (comparison){ what,
                                        "deliveries per CPU-second",
                                        wsnd->per_cpu_second,
                                        baseline_name,
                                        baseline->per_cpu_second,
                                        { .at_least = times },
                                        .charted = g_str_equal(baseline_name, "CXF") });
}
