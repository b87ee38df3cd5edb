#include "config/findings.h"

#include <string.h>

#include "base/spelling.h"
#include "base/text.h"

struct wsn_findings {
    GPtrArray *errors, *warnings;
};

wsn_findings *wsn_findings_new(void)
{
    wsn_findings *findings = g_new0(wsn_findings, 1);
    findings->errors = g_ptr_array_new_with_free_func(g_free);
    findings->warnings = g_ptr_array_new_with_free_func(g_free);
    return findings;
}

void wsn_findings_free(wsn_findings *findings)
{
    g_ptr_array_unref(findings->errors);
    g_ptr_array_unref(findings->warnings);
    g_free(findings);
}

G_GNUC_PRINTF(3, 0)
static void add(GPtrArray *list, const char *place, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *line = place ? g_strdup_printf("%s: %s", place, text) : g_strdup(text);
    char *safe = wsn_text_without_passwords(line);

    /* A setting that several realms share is read once for each. */
    if (list->len > 0 && strcmp(list->pdata[list->len - 1], safe) == 0)
        g_free(safe);
    else
        g_ptr_array_add(list, safe);
}

void wsn_findings_error(wsn_findings *findings, const char *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(findings->errors, place, format, arguments);
    va_end(arguments);
}

void wsn_findings_warn(wsn_findings *findings, const char *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(findings->warnings, place, format, arguments);
    va_end(arguments);
}

size_t wsn_findings_error_count(const wsn_findings *findings)
{
    return findings->errors->len;
}

wsn_status wsn_findings_report(const wsn_findings *findings, const wsn_log *log, wsn_error *err)
{
    const GPtrArray *errors = findings->errors;
    for (guint i = 0; i < findings->warnings->len; i++)
        wsn_log_write(log, WSN_LOG_WARNING, "%s", (const char *)findings->warnings->pdata[i]);
    for (guint i = 0; i < errors->len; i++)
        wsn_log_write(log, WSN_LOG_ERROR, "%s", (const char *)errors->pdata[i]);

    if (errors->len == 0)
        return WSN_OK;
    const char *first = errors->pdata[0];
    if (errors->len == 1)
        return wsn_fail(err, WSN_BAD_CONFIG, "the configuration has an error: %s", first);
    return wsn_fail(err, WSN_BAD_CONFIG, "the configuration has %u errors, the first being: %s",
                    errors->len, first);
}

enum {
    LONGEST_WORD = 127
};

const char *wsn_closest_word(const char *word, const GPtrArray *candidates)
{
    size_t length = strlen(word);
    if (length > LONGEST_WORD)
        return NULL;

    const char *best = NULL, *longer = NULL;
    size_t best_distance = MAX(2, length / 4) + 1;
    for (guint i = 0; i < candidates->len; i++) {
        const char *candidate = candidates->pdata[i];
        size_t found = wsn_spelling_distance(candidate, word);
        if (found < best_distance) {
            best = candidate;
            best_distance = found;
        }
        if (!longer && length >= 4 && strstr(candidate, word))
            longer = candidate;
    }
    return best ? best : longer;
}
