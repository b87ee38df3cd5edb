#include "base/text.h"

#include <stdbool.h>
#include <string.h>

#define URL_ENDS " \t\r\n\"<>"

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

static bool names_a_secret(const char *name, size_t length)
{
    static const char *const endings[] = {
        "password", "passwd",  "pwd",     "secret", "token",
        "apikey",   "api_key", "api-key", "sig",    "signature"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        size_t size = strlen(endings[i]);
        if (length >= size && g_ascii_strncasecmp(name + length - size, endings[i], size) == 0)
            return true;
    }
    return false;
}

/* Copies a URL from its host to its end, or to another URL within it, and returns that place. */
static const char *append_without_secret_parameters(GString *out, const char *at)
{
    for (;;) {
        size_t length = strcspn(at, "?&:" URL_ENDS);
        g_string_append_len(out, at, (gssize)length);
        at += length;
        if (!*at || strchr(URL_ENDS, *at) || strncmp(at, "://", 3) == 0)
            return at;

        char separator = *at++;
        g_string_append_c(out, separator);
        length = strcspn(at, "=?&:" URL_ENDS);
        if (separator != ':' && at[length] == '=' && names_a_secret(at, length)) {
            g_string_append(g_string_append_len(out, at, (gssize)length), "=***");
            at += strcspn(at, "&" URL_ENDS);
        }
    }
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
        text = append_without_secret_parameters(out, colon ? at : authority);
    }
    g_string_append(out, text);
    return g_string_free(out, FALSE);
}
