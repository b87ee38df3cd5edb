#include "config/checks.h"

#include <libxml/tree.h>
#include <string.h>

#include "config/field.h"
#include "discovery/finder.h"
#include "http/ip.h"

static wsn_status expect(const char *text, const char *regex, const char *advice, wsn_error *err)
{
    if (g_regex_match_simple(regex, text, G_REGEX_DOLLAR_ENDONLY, 0))
        return WSN_OK;
    return wsn_refuse_value(text, advice, err);
}

wsn_status wsn_check_listen(const char *text, wsn_error *err)
{
    WSN_TRY(expect(text, "^(off|([\\w.-]+|\\[[[:xdigit:]:.]+\\]):[0-9]{1,5})$",
                   "HOST:PORT, such as 127.0.0.1:8084 or [::1]:8084, or off", err));
    const char *port = strrchr(text, ':');
    if (port && g_ascii_strtoll(port + 1, NULL, 10) > UINT16_MAX)
        return wsn_refuse_value(text, "a port up to 65535", err);
    return WSN_OK;
}

wsn_status wsn_check_base_url(const char *text, wsn_error *err)
{
    return expect(text, "^https?://[^\\s/?#@]+(/[^\\s?#]*)?$",
                  "a URL without a query, such as https://broker.example.org/events", err);
}

wsn_status wsn_check_path(const char *text, wsn_error *err)
{
    return expect(text, "^(/[A-Za-z0-9_][A-Za-z0-9_.-]*)+$",
                  "a path without a final slash, such as /plant", err);
}

wsn_status wsn_check_store(const char *text, wsn_error *err)
{
    if (g_regex_match_simple("^(sqlite$|memory$|postgres(ql)?://)", text, 0, 0))
        return WSN_OK;

    /* A libpq connection string would have its password in it. */
    return wsn_refuse_value(strchr(text, '=') ? "..." : text,
                            "sqlite, memory or postgresql://USER@HOST/DATABASE", err);
}

wsn_status wsn_check_networks(const char *text, wsn_error *err)
{
    g_autoptr(wsn_networks) networks = NULL;
    if (wsn_networks_parse(text, "", &networks, NULL) == WSN_OK)
        return WSN_OK;
    return wsn_refuse_value(text, "addresses and networks, such as 192.0.2.7, 10.0.0.0/8", err);
}

static bool is_one_word(const char *text)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (g_unichar_isspace(g_utf8_get_char(at)) || strchr("\"<>", *at))
            return false;
    return *text != '\'';
}

wsn_status wsn_check_address(const char *text, wsn_error *err)
{
    const char *colon = strchr(text, ':');
    if (g_uri_peek_scheme(text) && g_str_has_prefix(colon, "://") && colon[3] &&
        is_one_word(text) && !g_regex_match_simple(";[a-z+]+://", text, 0, 0))
        return WSN_OK;
    return wsn_refuse_value(
        text, "addresses such as http://localhost:9000/consumer, with commas between them", err);
}

wsn_status wsn_check_upstream(const char *text, wsn_error *err)
{
    return g_str_has_prefix(text, WSN_DISCOVER) ? wsn_finder_check(text, NULL, err)
                                                : wsn_check_address(text, err);
}

wsn_status wsn_check_namespace(const char *text, wsn_error *err)
{
    if (*text && is_one_word(text))
        return WSN_OK;
    return wsn_refuse_value(text, "a namespace URI such as urn:example:plant", err);
}

wsn_status wsn_check_prefix(const char *text, wsn_error *err)
{
    if (xmlValidateNCName((const xmlChar *)text, 0) == 0)
        return WSN_OK;
    return wsn_refuse_value(text, "an XML prefix such as plant, without a colon", err);
}

wsn_status wsn_check_producer(const char *text, wsn_error *err)
{
    return is_one_word(text) ? WSN_OK : wsn_refuse_value(text, "one address", err);
}

/* In quotes a filter is sound XPath, a string, and would let every message through. */
wsn_status wsn_check_filter(const char *text, wsn_error *err)
{
    if (g_regex_match_simple("^(\"[^\"]*\"|'[^']*')$", text, 0, 0))
        return wsn_refuse_value(text, "an XPath condition", err);
    return WSN_OK;
}
