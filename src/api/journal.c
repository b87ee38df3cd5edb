#include "api/journal.h"

#include <jansson.h>

#include "base/clock.h"
#include "base/text.h"

static const char *const level_names[] = { "error", "warning", "info", "debug" };

static char *format_json(const wsn_log_entry *entry, const char *time)
{
    json_auto_t *object =
        json_pack("{ss ss ss* ss* ss* ss}", "time", time, "level", level_names[entry->level],
                  "realm", entry->realm, "resource", entry->resource_id, "message",
                  entry->message_id, "text", entry->text);
    size_t size = json_dumpb(object, NULL, 0, JSON_COMPACT);
    char *line = g_malloc0(size + 1);
    json_dumpb(object, line, size, JSON_COMPACT);
    return line;
}

static char *format_text(const wsn_log_entry *entry, const char *time)
{
    GString *line = g_string_new(time);
    g_string_append_printf(line, " %s: ", level_names[entry->level]);
    if (entry->realm)
        g_string_append_printf(line, "[%s] ", entry->realm);
    g_string_append(line, entry->text);
    if (entry->resource_id)
        g_string_append_printf(line, " resource=%s", entry->resource_id);
    if (entry->message_id)
        g_string_append_printf(line, " message=%s", entry->message_id);
    return g_string_free(line, false);
}

static void write_entry(void *context, const wsn_log_entry *entry)
{
    wsn_journal *journal = context;
    wsn_time_text time = wsn_time_format(wsn_wall_ms());
    g_autofree char *line = journal->format == WSN_LOG_JSON ? format_json(entry, time.text)
                                                            : format_text(entry, time.text);
    wsn_log_entry whole = *entry;
    whole.line = line;
    journal->write(journal->context, &whole);
}

wsn_status wsn_journal_open(wsn_journal *journal, const wsn_options *options,
                            const wsn_config_source *source, wsn_config **out, wsn_error *err)
{
    g_autoptr(wsn_findings) findings = wsn_findings_new();
    g_autoptr(wsn_config) config = wsn_config_load(source, findings);

    journal->write = options->log;
    journal->context = options->log_context;
    journal->format = config->settings.log_format;
    journal->log = (wsn_log){ .write = options->log ? write_entry : NULL,
                              .context = journal,
                              .level = config->settings.log_level };
    WSN_TRY(wsn_findings_report(findings, &journal->log, err));
    *out = g_steal_pointer(&config);
    return WSN_OK;
}

void wsn_tell(wsn_line_fn report, void *context, const char *format, ...)
{
    if (!report)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *hidden = wsn_text_without_passwords(text);
    g_autofree char *line = wsn_text_printable(hidden);
    report(context, line);
}
