#include "base/xpath_rewrite.h"

#include "base/xpath_meter.h"

enum {
    MAX_BYTES = 65536,
    MAX_TOKENS = 4096, /* libxml2 recurses along a chain of operators, and stops at 5,000 */
    MAX_NESTING = 64,
};

#define CHOICES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The types of values, then the further ways in which a function or operator takes them. */
typedef enum {
    NODES,
    STRING,
    NUMBER,
    TRUTH,
    ANY_TEXT,
    NODES_TEXT,
} type;

static const struct function {
    const char *name;
    unsigned least, most;
    type takes, gives;
} functions[] = {
    { "boolean", 1, 1, TRUTH, TRUTH },
    { "ceiling", 1, 1, ANY_TEXT, NUMBER },
    { "concat", 2, UINT_MAX, ANY_TEXT, STRING },
    { "contains", 2, 2, ANY_TEXT, TRUTH },
    { "count", 1, 1, NODES, NUMBER },
    { "false", 0, 0, TRUTH, TRUTH },
    { "floor", 1, 1, ANY_TEXT, NUMBER },
    { "id", 1, 1, ANY_TEXT, NODES },
    { "lang", 1, 1, ANY_TEXT, TRUTH },
    { "last", 0, 0, TRUTH, NUMBER },
    { "local-name", 0, 1, NODES, STRING },
    { "name", 0, 1, NODES, STRING },
    { "namespace-uri", 0, 1, NODES, STRING },
    { "normalize-space", 0, 1, ANY_TEXT, STRING },
    { "not", 1, 1, TRUTH, TRUTH },
    { "number", 0, 1, ANY_TEXT, NUMBER },
    { "position", 0, 0, TRUTH, NUMBER },
    { "round", 1, 1, ANY_TEXT, NUMBER },
    { "starts-with", 2, 2, ANY_TEXT, TRUTH },
    { "string", 0, 1, ANY_TEXT, STRING },
    { "string-length", 0, 1, ANY_TEXT, NUMBER },
    { "substring", 2, 3, ANY_TEXT, STRING },
    { "substring-after", 2, 2, ANY_TEXT, STRING },
    { "substring-before", 2, 2, ANY_TEXT, STRING },
    { "sum", 1, 1, NODES_TEXT, NUMBER },
    { "translate", 3, 3, ANY_TEXT, STRING },
    { "true", 0, 0, TRUTH, TRUTH },
};

/* From the loosest binding to the tightest. */
static const struct {
    const char *signs[5];
    type takes, gives;
} levels[] = {
    { { "or" }, TRUTH, TRUTH },         { { "and" }, TRUTH, TRUTH },
    { { "=", "!=" }, ANY_TEXT, TRUTH }, { { "<", "<=", ">", ">=" }, ANY_TEXT, TRUTH },
    { { "+", "-" }, ANY_TEXT, NUMBER }, { { "*", "div", "mod" }, ANY_TEXT, NUMBER },
};

static const char *const node_types[] = { "node", "text", "comment", "processing-instruction",
                                          NULL };

/* The axes on which two nodes never reach the same one, and the others. */
static const char *const disjoint_axes[] = { "child", "attribute", "self", "namespace", NULL };
static const char *const meeting_axes[] = {
    "parent",    "ancestor",          "ancestor-or-self", "descendant",        "descendant-or-self",
    "following", "following-sibling", "preceding",        "preceding-sibling", NULL
};

/* After a failure the token stays at the end, so every rule unwinds without checking. */
typedef struct {
    const wsn_expression *expression;
    wsn_rewritten *out;
    GString *code;
    wsn_token token;
    unsigned nesting, merges;
    bool has_outer_or;
    char *problem;
} parser;

/* A part of the expression whose code has been written. */
typedef struct {
    size_t start; /* in the code */
    type type;
    bool is_one_node;
    bool is_constant, is_comparison;
} part;

static part parse_level(parser *p, size_t level);

G_GNUC_PRINTF(2, 3) static void refuse(parser *p, const char *format, ...)
{
    if (!p->problem) {
        va_list arguments;
        va_start(arguments, format);
        p->problem = g_strdup_vprintf(format, arguments);
        va_end(arguments);
    }
    p->token = wsn_token_first(p->token.at + strlen(p->token.at));
}

static void refuse_token(parser *p, const char *expected)
{
    if (p->token.kind == WSN_TOKEN_END)
        refuse(p, "%s is missing at the end", expected);
    else if (wsn_token_is(p->token, "$"))
        refuse(p, "there are no variables, so write the value in place of \"%.30s\"", p->token.at);
    else
        refuse(p, "%s is expected at \"%.30s\"", expected, p->token.at);
}

static bool skip(parser *p, const char *text)
{
    if (!wsn_token_is(p->token, text))
        return false;
    p->token = wsn_token_after(p->token);
    return true;
}

static void copy_token(parser *p)
{
    g_string_append_len(p->code, p->token.at, (gssize)p->token.length);
    p->token = wsn_token_after(p->token);
}

static bool copy_if(parser *p, const char *text)
{
    if (!skip(p, text))
        return false;
    g_string_append(p->code, text);
    return true;
}

static void expect(parser *p, const char *text)
{
    if (!copy_if(p, text))
        refuse_token(p, text);
}

static void wrap(parser *p, size_t start, size_t end, const char *before, const char *after)
{
    g_string_insert(p->code, (gssize)end, after);
    g_string_insert(p->code, (gssize)start, before);
}

/* Prepares `operand`, whose code ends at `end`, for a consumer that `takes` it so. */
static void convert(parser *p, part operand, size_t end, type takes, const char *consumer)
{
    if ((takes == NODES || takes == NODES_TEXT) && operand.type != NODES)
        refuse(p, "%s needs a path, not a string, number or truth value", consumer);
    else if ((takes == ANY_TEXT || takes == NODES_TEXT) && operand.type == NODES)
        wrap(p, operand.start, end, "read(", ")");
}

static part parse_nested(parser *p)
{
    if (++p->nesting > MAX_NESTING)
        refuse(p, "it nests more than %d deep", MAX_NESTING);
    part inner = parse_level(p, 0);
    p->nesting--;
    return inner;
}

static void write_literal(parser *p)
{
    const char *text = p->token.at + 1;
    int length = (int)p->token.length - 2;
    char quote = memchr(text, '\'', (size_t)length) ? '"' : '\'';
    bool is_long = length > WSN_METER_BYTES_PER_OPERATION;
    g_string_append_printf(p->code, is_long ? "read(%c%.*s%c)" : "%c%.*s%c", quote, length, text,
                           quote);
    p->token = wsn_token_after(p->token);
}

static void write_prefix(parser *p, const char *prefix)
{
    const char *uri = wsn_expression_uri(p->expression, prefix);
    guint index;
    if (g_str_equal(prefix, "xml")) {
        g_string_append(p->code, prefix);
    } else if (!uri || !*uri) {
        refuse(p, "the prefix \"%s\" is not declared; add xmlns:%s", prefix, prefix);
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

static void parse_node_test(parser *p)
{
    if (p->token.kind != WSN_TOKEN_NAME ||
        (is_call(p->token) && !wsn_token_among(p->token, node_types))) {
        refuse_token(p, "a name or a value");
    } else if (is_call(p->token)) {
        p->out->selects_text = true;
        bool takes_target = wsn_token_is(p->token, "processing-instruction");
        copy_token(p);
        expect(p, "(");
        if (takes_target && p->token.kind == WSN_TOKEN_LITERAL)
            copy_token(p);
        expect(p, ")");
    } else {
        const char *colon = memchr(p->token.at, ':', p->token.length);
        if (colon) {
            g_autofree char *prefix = g_strndup(p->token.at, (size_t)(colon - p->token.at));
            p->token.length -= strlen(prefix);
            p->token.at = colon;
            write_prefix(p, prefix);
        }
        copy_token(p);
    }
}

/* Returns whether the last predicate is a position. */
static bool parse_predicates(parser *p)
{
    bool is_position = false;
    while (copy_if(p, "[")) {
        part test = parse_nested(p);
        is_position = test.is_constant && test.type == NUMBER;
        expect(p, "]");
    }
    return is_position;
}

/* Meters the step that starts at `step` in the code, and has just been written. */
static void meter_step(parser *p, part *path, size_t step, bool gives_one_node)
{
    if (path->is_one_node) {
        path->is_one_node = gives_one_node;
    } else if (gives_one_node) {
        wrap(p, path->start, step, "from(", ")");
    } else if (p->merges == WSN_METER_MAX_MERGES) {
        refuse(p, "it has more than %d steps such as //", WSN_METER_MAX_MERGES);
    } else {
        g_autofree char *tally = g_strdup_printf(",%u)", p->merges);
        wrap(p, path->start, step, "from(", tally);
        g_string_append_printf(p->code, "[merge(%u)]", p->merges++);
    }
}

static wsn_token parse_axis(parser *p)
{
    wsn_token axis = p->token;
    if (skip(p, "@"))
        return wsn_token_first("attribute");
    if (axis.kind != WSN_TOKEN_NAME || !wsn_token_is(wsn_token_after(axis), "::"))
        return wsn_token_first("child");
    if (!wsn_token_among(axis, disjoint_axes) && !wsn_token_among(axis, meeting_axes))
        refuse_token(p, "an axis");
    else
        p->token = wsn_token_after(wsn_token_after(axis));
    return axis;
}

static bool is_name_without_predicate(wsn_token token)
{
    return token.kind == WSN_TOKEN_NAME &&
           !wsn_token_among(wsn_token_after(token), CHOICES("[", "(", "::"));
}

/* `separator` is "/", "//", or "" before the first step of a relative path. */
static void parse_step(parser *p, part *path, const char *separator)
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
    if (copy_if(p, "."))
        return;
    if (copy_if(p, "..")) {
        meter_step(p, path, step, true);
        return;
    }

    /* The axis is always spelt out: libxml2 misreads `/` before a name that is not ASCII. */
    wsn_token axis = descends ? wsn_token_first("descendant") : parse_axis(p);
    g_string_append_printf(p->code, "%.*s::", (int)axis.length, axis.at);
    parse_node_test(p);
    bool gives_one_node = parse_predicates(p) || wsn_token_is(axis, "parent");
    if (wsn_token_among(axis, meeting_axes))
        meter_step(p, path, step, gives_one_node);
    else
        path->is_one_node &= gives_one_node;
}

static void parse_further_steps(parser *p, part *path)
{
    for (;;) {
        if (skip(p, "/"))
            parse_step(p, path, "/");
        else if (skip(p, "//"))
            parse_step(p, path, "//");
        else
            return;
    }
}

static part parse_location(parser *p)
{
    part path = { .start = p->code->len, .type = NODES, .is_one_node = true };
    wsn_token next = wsn_token_after(p->token);
    bool step_follows =
        next.kind == WSN_TOKEN_NAME || wsn_token_among(next, CHOICES("@", ".", ".."));
    if (!step_follows && skip(p, "/")) {
        g_string_append(p->code, "(/)");
        return path;
    }
    if (!wsn_token_among(p->token, CHOICES("/", "//")))
        parse_step(p, &path, "");
    parse_further_steps(p, &path);
    return path;
}

static const struct function *find_function(wsn_token name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (wsn_token_is(name, functions[i].name))
            return &functions[i];
    return NULL;
}

static part parse_call(parser *p)
{
    part call = { .start = p->code->len };
    const struct function *function = find_function(p->token);
    if (!function) {
        refuse(p, "XPath 1.0 has no function %.*s()", (int)p->token.length, p->token.at);
        return call;
    }

    copy_token(p);
    expect(p, "(");
    unsigned count = 0;
    for (bool more = !wsn_token_is(p->token, ")"); more; more = copy_if(p, ","), count++) {
        part argument = parse_nested(p);
        convert(p, argument, p->code->len, function->takes, function->name);
        call.is_comparison = argument.is_comparison && g_str_equal(function->name, "boolean");
    }
    if (count == 0 && function->takes == ANY_TEXT)
        g_string_append(p->code, "read(.)");
    expect(p, ")");
    if (count < function->least || count > function->most)
        refuse(p, "%s() cannot take %u argument%s", function->name, count, count == 1 ? "" : "s");
    call.type = function->gives;
    return call;
}

static part parse_path(parser *p)
{
    part value = { .start = p->code->len, .is_constant = true };
    if (p->token.kind == WSN_TOKEN_LITERAL) {
        value.type = STRING;
        write_literal(p);
    } else if (p->token.kind == WSN_TOKEN_NUMBER) {
        value.type = NUMBER;
        copy_token(p);
    } else if (copy_if(p, "(")) {
        part inner = parse_nested(p);
        expect(p, ")");
        value = (part){ value.start, inner.type, .is_comparison = inner.is_comparison };
    } else if (is_call(p->token) && !wsn_token_among(p->token, node_types)) {
        value = parse_call(p);
    } else {
        return parse_location(p);
    }

    if (wsn_token_among(p->token, CHOICES("[", "/", "//")))
        convert(p, value, p->code->len, NODES, "a predicate or a step");
    parse_predicates(p);
    parse_further_steps(p, &value);
    return value;
}

/* Turns the code of two node-sets, which meet at `middle`, into a call of pair(). */
static void write_pair(parser *p, size_t start, size_t middle, wsn_token sign)
{
    wrap(p, start, middle, "pair(", ",");
    g_string_append_printf(p->code, ",'%.*s')", (int)sign.length, sign.at);
}

static part parse_union(parser *p)
{
    part left = parse_path(p);
    for (wsn_token sign = p->token; skip(p, "|"); sign = p->token) {
        part right = parse_path(p);
        convert(p, left, right.start, NODES, "|");
        convert(p, right, p->code->len, NODES, "|");
        write_pair(p, left.start, right.start, sign);
        left.is_one_node = false;
    }
    return left;
}

static part parse_unary(parser *p)
{
    size_t start = p->code->len;
    while (copy_if(p, "-"))
        continue;
    part operand = parse_union(p);
    if (operand.start == start)
        return operand;
    convert(p, operand, p->code->len, ANY_TEXT, "-");
    return (part){ start, NUMBER, .is_constant = false };
}

static bool is_subject(part operand)
{
    return !operand.is_constant && (operand.type == NODES || operand.type == STRING);
}

/* The last comparison to be noted is the outermost. `first` starts it, and it has just ended. */
static bool note_comparison(parser *p, wsn_token first, part left, wsn_token sign, part right)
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
static void note_part(parser *p, wsn_token first)
{
    first.length = (size_t)(p->token.at - first.at);
    if (p->out->part_count < WSN_XPATH_MAX_PARTS)
        p->out->parts[p->out->part_count] = first;
    p->out->part_count++;
}

static part parse_operand(parser *p, size_t level)
{
    wsn_token first = p->token;
    part operand = parse_level(p, level + 1);
    if (p->nesting == 0 && g_str_equal(levels[level].signs[0], "and"))
        note_part(p, first);
    p->has_outer_or |= p->nesting == 0 && wsn_token_is(p->token, "or");
    return operand;
}

static part parse_level(parser *p, size_t level)
{
    if (level == G_N_ELEMENTS(levels))
        return parse_unary(p);

    bool compares = levels[level].takes == ANY_TEXT && levels[level].gives == TRUTH;
    wsn_token first = p->token;
    part left = parse_operand(p, level);
    while (wsn_token_among(p->token, levels[level].signs)) {
        wsn_token sign = p->token;
        p->token = wsn_token_after(sign);
        part right = parse_operand(p, level);
        if (compares && left.type == NODES && right.type == NODES) {
            write_pair(p, left.start, right.start, sign);
        } else {
            g_autofree char *spaced = g_strdup_printf(" %.*s ", (int)sign.length, sign.at);
            convert(p, right, p->code->len, levels[level].takes, spaced);
            g_string_insert(p->code, (gssize)right.start, spaced);
            convert(p, left, right.start, levels[level].takes, spaced);
        }
        left = (part){ left.start, levels[level].gives,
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

    parser p = { expression, out, out->code, .token = wsn_token_first(text) };
    if (p.token.kind == WSN_TOKEN_END)
        return wsn_fail(err, reason, "The XPath expression is empty.");
    out->is_comparison = parse_level(&p, 0).is_comparison;
    if (p.token.kind != WSN_TOKEN_END)
        refuse_token(&p, "an operator");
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
