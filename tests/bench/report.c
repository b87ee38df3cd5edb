#include "bench/report.h"

#include "bench/chart.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    const char *what, *broker_name;
    figures figures;
} measurement;

struct report {
    GStringChunk *texts;
    GPtrArray *measurements;
    GArray *bars;
    GString *facts, *targets, *others, *details; /* the rows of each table */
};

void figures_add(figures *into, size_t received, double seconds, double cpu_seconds)
{
    samples_add(&into->per_second, (double)received / seconds);
    samples_add(&into->per_cpu_second, (double)received / cpu_seconds);
}

samples figures_cost_us(const figures *measured)
{
    samples cost = { 0 };
    for (size_t i = 0; i < measured->per_cpu_second.count; i++)
        samples_add(&cost, 1e6 / measured->per_cpu_second.at[i]);
    return cost;
}

report *report_new(void)
{
    report *results = g_new(report, 1);
    *results = (report){ .texts = g_string_chunk_new(4096),
                         .measurements = g_ptr_array_new_with_free_func(g_free),
                         .bars = g_array_new(false, false, sizeof(bar_pair)),
                         .facts = g_string_new(NULL),
                         .targets = g_string_new(NULL),
                         .others = g_string_new(NULL),
                         .details = g_string_new(NULL) };
    return results;
}

void report_free(report *results)
{
    g_string_chunk_free(results->texts);
    g_ptr_array_free(results->measurements, true);
    g_array_free(results->bars, true);
    g_string_free(results->facts, true);
    g_string_free(results->targets, true);
    g_string_free(results->others, true);
    g_string_free(results->details, true);
    g_free(results);
}

const char *report_text(report *results, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(results->texts, text);
}

const char *report_number(report *results, double value)
{
    if (value < 100 || !isfinite(value))
        return report_text(results, "%.3g", value);
    g_autoptr(GString) text = g_string_new(report_text(results, "%.0f", value));
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return report_text(results, "%s", text->str);
}

static const char *summary(report *results, const samples *list)
{
    if (list->count == 0)
        return "-";
    const char *median = report_number(results, samples_median(list));
    if (list->count == 1)
        return median;
    return report_text(results, "%s ±%.0f%%", median, 100 * samples_spread(list));
}

static void add_row(GString *table, const char *row)
{
    g_string_append_printf(table, "| %s |\n", row);
    printf("  %s\n", row);
    fflush(stdout);
}

void report_add_fact(report *results, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_row(results->facts, report_text(results, "%s | %s", name, text));
}

static const char *verdict(report *results, const comparison *row, double judged)
{
    goal wanted = row->goal;
    bool met = wanted.at_least > 0 ? judged >= wanted.at_least : judged <= wanted.at_most;
    const char *outcome = met ? "met" : "**missed**";
    return report_text(results, "%s %s%s | %s", wanted.at_least > 0 ? "≥" : "≤",
                       report_number(results, MAX(wanted.at_least, wanted.at_most)),
                       row->baseline_name ? " ×" : "", isnan(judged) ? "not compared" : outcome);
}

static void add_bars(report *results, const comparison *row)
{
    double measured = samples_median(&row->measured), baseline = samples_median(&row->baseline);
    bar_pair bars = { report_text(results, "%s", row->what),
                      { measured, baseline },
                      { report_number(results, measured), report_number(results, baseline) } };
    g_array_append_val(results->bars, bars);
}

void report_add_comparison(report *results, comparison row)
{
    double judged = samples_median(&row.measured);
    const char *against = "- | -";
    if (row.baseline_name)
        judged /= samples_median(&row.baseline);
    if (row.baseline.count > 0)
        against = report_text(results, "%s: %s | %s ×", row.baseline_name,
                              summary(results, &row.baseline), report_number(results, judged));
    const char *cells = report_text(results, "%s | %s | %s | %s", row.what, row.unit,
                                    summary(results, &row.measured), against);

    if (row.goal.at_least > 0 || row.goal.at_most > 0)
        add_row(results->targets,
                report_text(results, "%s | %s", cells, verdict(results, &row, judged)));
    else
        add_row(results->others, cells);
    if (row.charted && row.baseline.count > 0)
        add_bars(results, &row);
}

const figures *report_add_figures(report *results, const char *what, const char *broker_name,
                                  const figures *measured)
{
    measurement *added = g_new(measurement, 1);
    *added = (measurement){ report_text(results, "%s", what),
                            report_text(results, "%s", broker_name), *measured };
    g_ptr_array_add(results->measurements, added);
    add_row(results->details, report_text(results, "%s | %s | %s | %s | %zu | %zu | %zu", what,
                                          broker_name, summary(results, &measured->per_second),
                                          summary(results, &measured->per_cpu_second),
                                          measured->lost, measured->duplicates, measured->wrong));
    return &added->figures;
}

const figures *report_find_figures(const report *results, const char *what, const char *broker_name)
{
    for (guint i = 0; i < results->measurements->len; i++) {
        const measurement *entry = results->measurements->pdata[i];
        if (g_str_equal(entry->what, what) && g_str_equal(entry->broker_name, broker_name))
            return &entry->figures;
    }
    return NULL;
}

static void append_table(GString *page, const char *title, const char *header, const GString *rows)
{
    if (rows->len == 0)
        return;
    g_string_append_printf(page, "%s### %s\n\n| %s |\n| --- |", page->len ? "\n" : "", title,
                           header);
    for (const char *bar = strchr(header, '|'); bar; bar = strchr(bar + 1, '|'))
        g_string_append(page, " --- |");
    g_string_append_printf(page, "\n%s", rows->str);
}

static void save(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents(path, text, -1, &error))
        die("%s", error->message);
}

void report_write(report *results, const char *folder)
{
    g_autoptr(GString) page = g_string_new(NULL);
    if (results->bars->len > 0) {
        g_autofree char *chart = chart_draw((bar_pair *)results->bars->data, results->bars->len);
        save(folder, "performance.svg", chart);
        g_string_append(page, "![" CHART_TITLE "](performance.svg)\n");
    }
    append_table(page, "Targets", "Case | Unit | wsnd | Against | Ratio | Target | Result",
                 results->targets);
    append_table(page, "Without a target", "Case | Unit | wsnd | Against | Ratio", results->others);
    append_table(page, "Notifications received",
                 "Workload | Broker | Per second | Per CPU-second | Lost | Repeated | Wrong",
                 results->details);
    append_table(page, "Conditions", "What | Value", results->facts);
    save(folder, "performance.md", page->str);
}
