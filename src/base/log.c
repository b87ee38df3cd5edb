#include "base/log.h"

#include "base/text.h"

enum {
    MAX_LINE_BYTES = 4096
};

G_GNUC_PRINTF(5, 0)
static void write_entry(const wsn_log *log, wsn_log_level level, const wsn_id *resource,
                        const wsn_id *message, const char *format, va_list arguments)
{
    if (!log->write || level > log->level)
        return;
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autofree char *discreet = wsn_text_without_passwords(raw);
    g_autofree char *cut = g_strndup(discreet, MAX_LINE_BYTES);
    g_autofree char *text = wsn_text_printable(cut);
    wsn_id_text resource_id = resource ? wsn_id_format(resource) : (wsn_id_text){ 0 };
    wsn_id_text message_id = message ? wsn_id_format(message) : (wsn_id_text){ 0 };
    log->write(log->context, &(wsn_log_entry){ .level = level,
                                               .text = text,
                                               .realm = log->realm,
                                               .resource_id = resource ? resource_id.text : NULL,
                                               .message_id = message ? message_id.text : NULL });
}

void wsn_log_write(const wsn_log *log, wsn_log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_entry(log, level, NULL, NULL, format, arguments);
    va_end(arguments);
}

void wsn_log_about(const wsn_log *log, wsn_log_level level, const wsn_id *resource,
                   const wsn_id *message, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_entry(log, level, resource, message, format, arguments);
    va_end(arguments);
}
