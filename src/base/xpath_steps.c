/* Location paths: their axes, node tests and predicates. */
#include "base/xpath_meter.h"
#include "base/xpath_parser.h"

static const char *const node_types[] = { "node", "text", "comment", "processing-instruction",
                                          NULL };

/* The axes on which two nodes never reach the same one, and the others. */
static const char *const disjoint_axes[] = { "child", "attribute", "self", "namespace", NULL };
static const char *const meeting_axes[] = {
    "parent",    "ancestor",          "ancestor-or-self", "descendant",        "descendant-or-self",
    "following", "following-sibling", "preceding",        "preceding-sibling", NULL
};

static void write_prefix(wsn_parser *p, const char *prefix)
{
    const char *uri = wsn_expression_uri(p->expression, prefix);
    guint index;
    if (g_str_equal(prefix, "xml")) {
        g_string_append(p->code, prefix);
    } else if (!uri || !*uri) {
        wsn_parser_refuse(p, "the prefix \"%s\" is not declared; add xmlns:%s", prefix, prefix);
    } else {
        if (!g_ptr_array_find_with_equal_func(p->out->uris, uri, g_str_equal, &index)) {
            index = p->out->uris->len;
            g_ptr_array_add(p->out->uris, (char *)uri);
        }
        wsn_expression_bind(p->out->used, prefix, uri);
        g_string_append_printf(p->code, "n%u", index);
    }
}

static bool is_call(wsn_token token)
{
    return token.kind == WSN_TOKEN_NAME && wsn_token_is(wsn_token_after(token), "(");
}

bool wsn_parser_is_at_function(const wsn_parser *p)
{
    return is_call(p->token) && !wsn_token_among(p->token, node_types);
}

static void parse_node_test(wsn_parser *p)
{
    if (p->token.kind != WSN_TOKEN_NAME || wsn_parser_is_at_function(p)) {
        wsn_parser_refuse_token(p, "a name or a value");
    } else if (is_call(p->token)) {
        p->out->selects_text = true;
        bool takes_target = wsn_token_is(p->token, "processing-instruction");
        wsn_parser_copy_token(p);
        wsn_parser_expect(p, "(");
        if (takes_target && p->token.kind == WSN_TOKEN_LITERAL)
            wsn_parser_copy_token(p);
        wsn_parser_expect(p, ")");
    } else {
        const char *colon = memchr(p->token.at, ':', p->token.length);
        if (colon) {
            g_autofree char *prefix = g_strndup(p->token.at, (size_t)(colon - p->token.at));
            p->token.length -= strlen(prefix);
            p->token.at = colon;
            write_prefix(p, prefix);
        }
        wsn_parser_copy_token(p);
    }
}

bool wsn_parser_predicates(wsn_parser *p)
{
    bool is_position = false;
    while (wsn_parser_copy_if(p, "[")) {
        wsn_term test = wsn_parser_nested(p);
        is_position = test.is_constant && test.type == WSN_NUMBER;
        wsn_parser_expect(p, "]");
    }
    return is_position;
}

/* Meters the step that starts at `step` in the code, and has just been written. */
static void meter_step(wsn_parser *p, wsn_term *path, size_t step, bool gives_one_node)
{
    if (path->is_one_node) {
        path->is_one_node = gives_one_node;
    } else if (gives_one_node) {
        wsn_parser_wrap(p, path->start, step, "from(", ")");
    } else if (p->merges == WSN_METER_MAX_MERGES) {
        wsn_parser_refuse(p, "it has more than %d steps such as //", WSN_METER_MAX_MERGES);
    } else {
        g_autofree char *tally = g_strdup_printf(",%u)", p->merges);
        wsn_parser_wrap(p, path->start, step, "from(", tally);
        g_string_append_printf(p->code, "[merge(%u)]", p->merges++);
    }
}

static wsn_token parse_axis(wsn_parser *p)
{
    wsn_token axis = p->token;
    if (wsn_parser_skip(p, "@"))
        return wsn_token_first("attribute");
    if (axis.kind != WSN_TOKEN_NAME || !wsn_token_is(wsn_token_after(axis), "::"))
        return wsn_token_first("child");
    if (!wsn_token_among(axis, disjoint_axes) && !wsn_token_among(axis, meeting_axes))
        wsn_parser_refuse_token(p, "an axis");
    else
        p->token = wsn_token_after(wsn_token_after(axis));
    return axis;
}

static bool is_name_without_predicate(wsn_token token)
{
    return token.kind == WSN_TOKEN_NAME &&
           !wsn_token_among(wsn_token_after(token), WSN_CHOICES("[", "(", "::"));
}

/* `separator` is "/", "//", or "" before the first step of a relative path. */
static void parse_step(wsn_parser *p, wsn_term *path, const char *separator)
{
    bool descends = g_str_equal(separator, "//");
    size_t step = p->code->len;
    p->out->selects_text |= descends && wsn_token_is(p->token, ".");
    if (descends && !is_name_without_predicate(p->token)) {
        g_string_append(p->code, "/descendant-or-self::node()");
        meter_step(p, path, step, false);
        step = p->code->len;
        descends = false;
    }
    g_string_append(p->code, *separator ? "/" : "");
    if (wsn_parser_copy_if(p, "."))
        return;
    if (wsn_parser_copy_if(p, "..")) {
        meter_step(p, path, step, true);
        return;
    }

    /* The axis is always spelt out: libxml2 misreads `/` before a name that is not ASCII. */
    wsn_token axis = descends ? wsn_token_first("descendant") : parse_axis(p);
    g_string_append_printf(p->code, "%.*s::", (int)axis.length, axis.at);
    parse_node_test(p);
    bool gives_one_node = wsn_parser_predicates(p) || wsn_token_is(axis, "parent");
    if (wsn_token_among(axis, meeting_axes))
        meter_step(p, path, step, gives_one_node);
    else
        path->is_one_node &= gives_one_node;
}

void wsn_parser_further_steps(wsn_parser *p, wsn_term *path)
{
    for (;;) {
        if (wsn_parser_skip(p, "/"))
            parse_step(p, path, "/");
        else if (wsn_parser_skip(p, "//"))
            parse_step(p, path, "//");
        else
            return;
    }
}

wsn_term wsn_parser_location(wsn_parser *p)
{
    wsn_term path = { .start = p->code->len, .type = WSN_NODES, .is_one_node = true };
    wsn_token next = wsn_token_after(p->token);
    bool step_follows =
        next.kind == WSN_TOKEN_NAME || wsn_token_among(next, WSN_CHOICES("@", ".", ".."));
    if (!step_follows && wsn_parser_skip(p, "/")) {
        g_string_append(p->code, "(/)");
        return path;
    }
    if (!wsn_token_among(p->token, WSN_CHOICES("/", "//")))
        parse_step(p, &path, "");
    wsn_parser_further_steps(p, &path);
    return path;
}
