#include "base/xpath_rewrite.h"

#include "base/xpath_meter.h"
#include "base/xpath_parser.h"

enum {
    MAX_BYTES = 65536,
    MAX_TOKENS = 4096, /* libxml2 recurses along a chain of operators, and stops at 5,000 */
    MAX_NESTING = 64,
};

static const struct function {
    const char *name;
    unsigned least, most;
    wsn_term_type takes, gives;
} functions[] = {
    { "boolean", 1, 1, WSN_TRUTH, WSN_TRUTH },
    { "ceiling", 1, 1, WSN_ANY_TEXT, WSN_NUMBER },
    { "concat", 2, UINT_MAX, WSN_ANY_TEXT, WSN_STRING },
    { "contains", 2, 2, WSN_ANY_TEXT, WSN_TRUTH },
    { "count", 1, 1, WSN_NODES, WSN_NUMBER },
    { "false", 0, 0, WSN_TRUTH, WSN_TRUTH },
    { "floor", 1, 1, WSN_ANY_TEXT, WSN_NUMBER },
    { "id", 1, 1, WSN_ANY_TEXT, WSN_NODES },
    { "lang", 1, 1, WSN_ANY_TEXT, WSN_TRUTH },
    { "last", 0, 0, WSN_TRUTH, WSN_NUMBER },
    { "local-name", 0, 1, WSN_NODES, WSN_STRING },
    { "name", 0, 1, WSN_NODES, WSN_STRING },
    { "namespace-uri", 0, 1, WSN_NODES, WSN_STRING },
    { "normalize-space", 0, 1, WSN_ANY_TEXT, WSN_STRING },
    { "not", 1, 1, WSN_TRUTH, WSN_TRUTH },
    { "number", 0, 1, WSN_ANY_TEXT, WSN_NUMBER },
    { "position", 0, 0, WSN_TRUTH, WSN_NUMBER },
    { "round", 1, 1, WSN_ANY_TEXT, WSN_NUMBER },
    { "starts-with", 2, 2, WSN_ANY_TEXT, WSN_TRUTH },
    { "string", 0, 1, WSN_ANY_TEXT, WSN_STRING },
    { "string-length", 0, 1, WSN_ANY_TEXT, WSN_NUMBER },
    { "substring", 2, 3, WSN_ANY_TEXT, WSN_STRING },
    { "substring-after", 2, 2, WSN_ANY_TEXT, WSN_STRING },
    { "substring-before", 2, 2, WSN_ANY_TEXT, WSN_STRING },
    { "sum", 1, 1, WSN_NODES_TEXT, WSN_NUMBER },
    { "translate", 3, 3, WSN_ANY_TEXT, WSN_STRING },
    { "true", 0, 0, WSN_TRUTH, WSN_TRUTH },
};

/* From the loosest binding to the tightest. */
static const struct {
    const char *signs[5];
    wsn_term_type takes, gives;
} levels[] = {
    { { "or" }, WSN_TRUTH, WSN_TRUTH },
    { { "and" }, WSN_TRUTH, WSN_TRUTH },
    { { "=", "!=" }, WSN_ANY_TEXT, WSN_TRUTH },
    { { "<", "<=", ">", ">=" }, WSN_ANY_TEXT, WSN_TRUTH },
    { { "+", "-" }, WSN_ANY_TEXT, WSN_NUMBER },
    { { "*", "div", "mod" }, WSN_ANY_TEXT, WSN_NUMBER },
};

static wsn_term parse_level(wsn_parser *p, size_t level);

/* Prepares `operand`, whose code ends at `end`, for a consumer that `takes` it so. */
static void convert(wsn_parser *p, wsn_term operand, size_t end, wsn_term_type takes,
                    const char *consumer)
{
    if ((takes == WSN_NODES || takes == WSN_NODES_TEXT) && operand.type != WSN_NODES)
        wsn_parser_refuse(p, "%s needs a path, not a string, number or truth value", consumer);
    else if ((takes == WSN_ANY_TEXT || takes == WSN_NODES_TEXT) && operand.type == WSN_NODES)
        wsn_parser_wrap(p, operand.start, end, "read(", ")");
}

wsn_term wsn_parser_nested(wsn_parser *p)
{
    if (++p->nesting > MAX_NESTING)
        wsn_parser_refuse(p, "it nests more than %d deep", MAX_NESTING);
    wsn_term inner = parse_level(p, 0);
    p->nesting--;
    return inner;
}

static void write_literal(wsn_parser *p)
{
    const char *text = p->token.at + 1;
    int length = (int)p->token.length - 2;
    char quote = memchr(text, '\'', (size_t)length) ? '"' : '\'';
    bool is_long = length > WSN_METER_BYTES_PER_OPERATION;
    g_string_append_printf(p->code, is_long ? "read(%c%.*s%c)" : "%c%.*s%c", quote, length, text,
                           quote);
    p->token = wsn_token_after(p->token);
}

static const struct function *find_function(wsn_token name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (wsn_token_is(name, functions[i].name))
            return &functions[i];
    return NULL;
}

static wsn_term parse_call(wsn_parser *p)
{
    wsn_term call = { .start = p->code->len };
    const struct function *function = find_function(p->token);
    if (!function) {
        wsn_parser_refuse(p, "XPath 1.0 has no function %.*s()", (int)p->token.length, p->token.at);
        return call;
    }

    wsn_parser_copy_token(p);
    wsn_parser_expect(p, "(");
    unsigned count = 0;
    for (bool more = !wsn_token_is(p->token, ")"); more;
         more = wsn_parser_copy_if(p, ","), count++) {
        wsn_term argument = wsn_parser_nested(p);
        convert(p, argument, p->code->len, function->takes, function->name);
        call.is_comparison = argument.is_comparison && g_str_equal(function->name, "boolean");
    }
    if (count == 0 && function->takes == WSN_ANY_TEXT)
        g_string_append(p->code, "read(.)");
    wsn_parser_expect(p, ")");
    if (count < function->least || count > function->most)
        wsn_parser_refuse(p, "%s() cannot take %u argument%s", function->name, count,
                          count == 1 ? "" : "s");
    call.type = function->gives;
    return call;
}

static wsn_term parse_path(wsn_parser *p)
{
    wsn_term value = { .start = p->code->len, .is_constant = true };
    if (p->token.kind == WSN_TOKEN_LITERAL) {
        value.type = WSN_STRING;
        write_literal(p);
    } else if (p->token.kind == WSN_TOKEN_NUMBER) {
        value.type = WSN_NUMBER;
        wsn_parser_copy_token(p);
    } else if (wsn_parser_copy_if(p, "(")) {
        wsn_term inner = wsn_parser_nested(p);
        wsn_parser_expect(p, ")");
        value = (wsn_term){ value.start, inner.type, .is_comparison = inner.is_comparison };
    } else if (wsn_parser_is_at_function(p)) {
        value = parse_call(p);
    } else {
        return wsn_parser_location(p);
    }

    if (wsn_token_among(p->token, WSN_CHOICES("[", "/", "//")))
        convert(p, value, p->code->len, WSN_NODES, "a predicate or a step");
    wsn_parser_predicates(p);
    wsn_parser_further_steps(p, &value);
    return value;
}

/* Turns the code of two node-sets, which meet at `middle`, into a call of pair(). */
static void write_pair(wsn_parser *p, size_t start, size_t middle, wsn_token sign)
{
    wsn_parser_wrap(p, start, middle, "pair(", ",");
    g_string_append_printf(p->code, ",'%.*s')", (int)sign.length, sign.at);
}

static wsn_term parse_union(wsn_parser *p)
{
    wsn_term left = parse_path(p);
    for (wsn_token sign = p->token; wsn_parser_skip(p, "|"); sign = p->token) {
        wsn_term right = parse_path(p);
        convert(p, left, right.start, WSN_NODES, "|");
        convert(p, right, p->code->len, WSN_NODES, "|");
        write_pair(p, left.start, right.start, sign);
        left.is_one_node = false;
    }
    return left;
}

static wsn_term parse_unary(wsn_parser *p)
{
    size_t start = p->code->len;
    while (wsn_parser_copy_if(p, "-"))
        continue;
    wsn_term operand = parse_union(p);
    if (operand.start == start)
        return operand;
    convert(p, operand, p->code->len, WSN_ANY_TEXT, "-");
    return (wsn_term){ start, WSN_NUMBER, .is_constant = false };
}

static bool is_subject(wsn_term operand)
{
    return !operand.is_constant && (operand.type == WSN_NODES || operand.type == WSN_STRING);
}

/* The last comparison to be noted is the outermost. `first` starts it, and it has just ended. */
static bool note_comparison(wsn_parser *p, wsn_token first, wsn_term left, wsn_token sign,
                            wsn_term right)
{
    wsn_rewritten *out = p->out;
    wsn_token second = wsn_token_after(sign);
    out->sign = sign;
    out->is_reversed = left.is_constant;
    out->constant = left.is_constant ? first : second;
    out->subject = left.is_constant ? second : first;
    out->subject.length = (size_t)((left.is_constant ? p->token.at : sign.at) - out->subject.at);
    return left.is_constant ? is_subject(right) : right.is_constant && is_subject(left);
}

/* Notes a part of the outermost `and`, from `first` to here. */
static void note_part(wsn_parser *p, wsn_token first)
{
    first.length = (size_t)(p->token.at - first.at);
    if (p->out->part_count < WSN_XPATH_MAX_PARTS)
        p->out->parts[p->out->part_count] = first;
    p->out->part_count++;
}

static wsn_term parse_operand(wsn_parser *p, size_t level)
{
    wsn_token first = p->token;
    wsn_term operand = parse_level(p, level + 1);
    if (p->nesting == 0 && g_str_equal(levels[level].signs[0], "and"))
        note_part(p, first);
    p->has_outer_or |= p->nesting == 0 && wsn_token_is(p->token, "or");
    return operand;
}

static wsn_term parse_level(wsn_parser *p, size_t level)
{
    if (level == G_N_ELEMENTS(levels))
        return parse_unary(p);

    bool compares = levels[level].takes == WSN_ANY_TEXT && levels[level].gives == WSN_TRUTH;
    wsn_token first = p->token;
    wsn_term left = parse_operand(p, level);
    while (wsn_token_among(p->token, levels[level].signs)) {
        wsn_token sign = p->token;
        p->token = wsn_token_after(sign);
        wsn_term right = parse_operand(p, level);
        if (compares && left.type == WSN_NODES && right.type == WSN_NODES) {
            write_pair(p, left.start, right.start, sign);
        } else {
            g_autofree char *spaced = g_strdup_printf(" %.*s ", (int)sign.length, sign.at);
            convert(p, right, p->code->len, levels[level].takes, spaced);
            g_string_insert(p->code, (gssize)right.start, spaced);
            convert(p, left, right.start, levels[level].takes, spaced);
        }
        left =
            (wsn_term){ left.start, levels[level].gives,
                        .is_comparison = compares && note_comparison(p, first, left, sign, right) };
    }
    return left;
}

static size_t count_tokens(const char *text)
{
    size_t count = 0;
    for (wsn_token token = wsn_token_first(text); token.length; token = wsn_token_after(token))
        count++;
    return count;
}

wsn_status wsn_xpath_rewrite(const wsn_expression *expression, wsn_reason reason,
                             wsn_rewritten *out, wsn_error *err)
{
    const char *text = expression->text;
    *out = (wsn_rewritten){ .code = g_string_new(NULL),
                            .uris = g_ptr_array_new(),
                            .used = wsn_expression_new(NULL, text) };
    if (strlen(text) > MAX_BYTES || count_tokens(text) > MAX_TOKENS)
        return wsn_fail(err, reason,
                        "An XPath expression may have at most %d bytes, and %d names and signs.",
                        MAX_BYTES, MAX_TOKENS);
    if (!g_utf8_validate(text, -1, NULL))
        return wsn_fail(err, reason, "The XPath expression is not valid UTF-8.");

    wsn_parser p = { expression, out, out->code, .token = wsn_token_first(text) };
    if (p.token.kind == WSN_TOKEN_END)
        return wsn_fail(err, reason, "The XPath expression is empty.");
    out->is_comparison = parse_level(&p, 0).is_comparison;
    if (p.token.kind != WSN_TOKEN_END)
        wsn_parser_refuse_token(&p, "an operator");
    if (p.has_outer_or || out->part_count == 1 || out->part_count > WSN_XPATH_MAX_PARTS)
        out->part_count = 0;

    g_autofree char *problem = p.problem;
    if (problem)
        return wsn_fail(err, reason, "\"%.200s\" is not usable XPath: %s.", text, problem);
    return WSN_OK;
}

void wsn_rewritten_clear(wsn_rewritten *rewritten)
{
    g_string_free(rewritten->code, true);
    g_ptr_array_unref(rewritten->uris);
    wsn_expression_free(rewritten->used);
}
