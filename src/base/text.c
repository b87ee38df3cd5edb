#include "base/text.h"

#include <stdbool.h>
#include <string.h>

static bool is_printable(gunichar c)
{
    return g_unichar_validate(c) && !g_unichar_iscntrl(c) && c != 0x2028 && c != 0x2029 &&
           c != 0xFFFE && c != 0xFFFF;
}

char *wsn_text_printable(const char *text)
{
    GString *out = g_string_sized_new(strlen(text));
    while (*text) {
        gunichar c = g_utf8_get_char_validated(text, -1);
        if (is_printable(c)) {
            g_string_append_unichar(out, c);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
        }
    }
    return g_string_free(out, FALSE);
}

char *wsn_text_without_passwords(const char *text)
{
    GString *out = g_string_new(NULL);
    for (const char *mark; (mark = strstr(text, "://"));) {
        const char *authority = mark + strlen("://");
        const char *at = memrchr(authority, '@', strcspn(authority, "/ \t\r\n"));
        const char *colon = at ? memchr(authority, ':', (size_t)(at - authority)) : NULL;
        g_string_append_len(out, text, (colon ? colon : authority) - text);
        if (colon)
            g_string_append(out, ":***");
        text = colon ? at : authority;
    }
    g_string_append(out, text);
    return g_string_free(out, FALSE);
}
