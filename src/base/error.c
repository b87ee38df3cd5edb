#include "base/error.h"

#include "base/text.h"

static void set_text(wsn_error *err, const char *text)
{
    g_autofree char *printable = wsn_text_printable(text);
    g_strlcpy(err->text, printable, sizeof err->text);

    /* The cut may have split a character. */
    const char *end = NULL;
    g_utf8_validate(err->text, -1, &end);
    err->text[end - err->text] = '\0';
}

static wsn_status status_of(wsn_reason reason)
{
    return reason >= WSN_STORE_UNAVAILABLE ? WSN_UNAVAILABLE : WSN_INVALID;
}

wsn_status wsn_error_status(const wsn_error *err)
{
    return status_of(err->reason);
}

wsn_status wsn_fail(wsn_error *err, wsn_reason reason, const char *format, ...)
{
    if (err) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *text = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        err->reason = reason;
        set_text(err, text);
    }
    return status_of(reason);
}

wsn_status wsn_error_prefix(wsn_error *err, const char *format, ...)
{
    if (!err)
        return WSN_INVALID;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *prefix = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return wsn_fail(err, err->reason, "%s%s", prefix, err->text);
}
