#include "base/xpath_parser.h"

void wsn_parser_refuse(wsn_parser *p, const char *format, ...)
{
    if (!p->problem) {
        va_list arguments;
        va_start(arguments, format);
        p->problem = g_strdup_vprintf(format, arguments);
        va_end(arguments);
    }
    p->token = wsn_token_first(p->token.at + strlen(p->token.at));
}

void wsn_parser_refuse_token(wsn_parser *p, const char *expected)
{
    if (p->token.kind == WSN_TOKEN_END)
        wsn_parser_refuse(p, "%s is missing at the end", expected);
    else if (wsn_token_is(p->token, "$"))
        wsn_parser_refuse(p, "there are no variables, so write the value in place of \"%.30s\"",
                          p->token.at);
    else
        wsn_parser_refuse(p, "%s is expected at \"%.30s\"", expected, p->token.at);
}

bool wsn_parser_skip(wsn_parser *p, const char *text)
{
    if (!wsn_token_is(p->token, text))
        return false;
    p->token = wsn_token_after(p->token);
    return true;
}

void wsn_parser_copy_token(wsn_parser *p)
{
    g_string_append_len(p->code, p->token.at, (gssize)p->token.length);
    p->token = wsn_token_after(p->token);
}

bool wsn_parser_copy_if(wsn_parser *p, const char *text)
{
    if (!wsn_parser_skip(p, text))
        return false;
    g_string_append(p->code, text);
    return true;
}

void wsn_parser_expect(wsn_parser *p, const char *text)
{
    if (!wsn_parser_copy_if(p, text))
        wsn_parser_refuse_token(p, text);
}

void wsn_parser_wrap(wsn_parser *p, size_t start, size_t end, const char *before, const char *after)
{
    g_string_insert(p->code, (gssize)end, after);
    g_string_insert(p->code, (gssize)start, before);
}
