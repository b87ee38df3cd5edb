#include "http/fields.h"

#include <string.h>

static bool is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
}

static bool is_ipv6_character(char c)
{
    return g_ascii_isxdigit(c) || c == ':' || c == '.';
}

static bool parse_port(const char *text, uint16_t *port)
{
    unsigned value = 0;
    const char *digit = text;
    while (g_ascii_isdigit(*digit) && value <= UINT16_MAX)
        value = value * 10 + (unsigned)(*digit++ - '0');
    *port = (uint16_t)value;
    return digit > text && !*digit && value <= UINT16_MAX;
}

bool wsn_authority_parse(const char *text, wsn_authority *out)
{
    bool is_bracketed = *text == '[';
    const char *host = text + is_bracketed, *end = host;
    while (is_bracketed ? is_ipv6_character(*end) : is_name_character(*end))
        end++;
    size_t length = (size_t)(end - host);
    if (length == 0 || length >= sizeof out->host || (is_bracketed && *end++ != ']'))
        return false;

    memcpy(out->host, host, length);
    out->host[length] = '\0';
    out->port = 0;
    out->has_port = *end == ':';
    return out->has_port ? parse_port(end + 1, &out->port) : !*end;
}

char **wsn_list_split(const char *text)
{
    char **items = g_strsplit_set(text ? text : "", ", \t\r\n", -1);
    size_t kept = 0;
    for (char **item = items; *item; item++) {
        if (**item)
            items[kept++] = *item;
        else
            g_free(*item);
    }
    items[kept] = NULL;
    return items;
}

char *wsn_field_flatten(char *text)
{
    for (char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    return text;
}
