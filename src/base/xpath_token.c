#include "base/xpath_token.h"

#include "base/xml.h"

#define DIGITS "0123456789"

size_t wsn_ncname_length(const char *text)
{
    size_t length = 0;
    bool is_ascii = true;
    for (;; length++) {
        char c = text[length];
        if (c & 0x80)
            is_ascii = false;
        else if (!g_ascii_isalnum(c) && c != '_' && c != '-' && c != '.')
            break;
    }
    if (is_ascii)
        return g_ascii_isalpha(text[0]) || text[0] == '_' ? length : 0;

    /* libxml2 would print its objection to other text. */
    g_autofree char *name = g_strndup(text, length);
    return wsn_xml_can_hold(name) && xmlValidateNCName(BAD_CAST name, 0) == 0 ? length : 0;
}

static size_t name_length(const char *text)
{
    if (text[0] == '*')
        return 1;
    size_t length = wsn_ncname_length(text);
    if (length == 0 || text[length] != ':')
        return length;
    size_t local = text[length + 1] == '*' ? 1 : wsn_ncname_length(text + length + 1);
    return local ? length + 1 + local : length;
}

static size_t number_length(const char *text)
{
    size_t whole = strspn(text, DIGITS);
    if (text[whole] != '.')
        return whole;
    size_t fraction = strspn(text + whole + 1, DIGITS);
    return whole + fraction ? whole + 1 + fraction : 0;
}

static size_t symbol_length(const char *text)
{
    static const char pairs[][3] = { "//", "::", "..", "!=", "<=", ">=" };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (text[0] == pairs[i][0] && text[1] == pairs[i][1])
            return 2;
    return strchr("()[].@,/|+-=<>$", text[0]) ? 1 : 0;
}

wsn_token wsn_token_first(const char *text)
{
    const char *at = text + strspn(text, " \t\r\n");
    if (!*at)
        return (wsn_token){ WSN_TOKEN_END, at, 0 };

    const char *quote = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
    if (quote)
        return (wsn_token){ WSN_TOKEN_LITERAL, at, (size_t)(quote + 1 - at) };

    size_t length;
    if ((length = number_length(at)))
        return (wsn_token){ WSN_TOKEN_NUMBER, at, length };
    if ((length = symbol_length(at)))
        return (wsn_token){ WSN_TOKEN_SYMBOL, at, length };
    if ((length = name_length(at)))
        return (wsn_token){ WSN_TOKEN_NAME, at, length };
    return (wsn_token){ WSN_TOKEN_BAD, at, 0 };
}

wsn_token wsn_token_after(wsn_token token)
{
    return wsn_token_first(token.at + token.length);
}

bool wsn_token_is(wsn_token token, const char *text)
{
    return strncmp(token.at, text, token.length) == 0 && text[token.length] == '\0';
}

bool wsn_token_among(wsn_token token, const char *const *choices)
{
    for (; *choices; choices++)
        if (wsn_token_is(token, *choices))
            return true;
    return false;
}
