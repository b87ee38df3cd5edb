#include "topic/syntax.h"

#include "base/xpath_token.h"
#include "topic/declared.h"

#define BLANKS " \t\r\n"

static const wsn_step gap = { { "", 0 }, { "", 0 }, { "**", 2 } };

static bool is_gap(const wsn_step *step)
{
    return step->name.at == gap.name.at;
}

wsn_status wsn_path_reader_start(wsn_path_reader *reader, const wsn_expression *expression,
                                 const wsn_topic_set *set, wsn_error *err)
{
    const char *text = expression->text + strspn(expression->text, BLANKS);
    *reader = (wsn_path_reader){ expression, set, wsn_dialect_read(expression->dialect), text };
    if (!*text)
        return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION,
                        "The topic is empty: name one, or leave the element out.");
    if (text[0] == '?' && !text[1 + strspn(text + 1, BLANKS)])
        return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION,
                        "The topic is still the placeholder \"?\": name one.");
    if (reader->dialect == WSN_FOREIGN || reader->dialect == WSN_ITEM_FILTER)
        return wsn_dialect_refuse(expression->dialect, WSN_DIALECT_UNKNOWN, "topics", WSN_FULL,
                                  err);
    return WSN_OK;
}

static wsn_status refuse(const wsn_path_reader *reader, const char *expected, wsn_error *err)
{
    return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION,
                    "\"%.200s\" is not a topic expression: %s is expected at %s%.30s%s. Topics are "
                    "XML names joined by /, as in p:boiler/temp.",
                    reader->expression->text, expected, *reader->at ? "\"" : "the end", reader->at,
                    *reader->at ? "\"" : "");
}

static bool skip(wsn_path_reader *reader, char c)
{
    if (*reader->at != c)
        return false;
    reader->at++;
    return true;
}

static const char *bound_uri(const wsn_expression *expression, wsn_span prefix)
{
    for (char **pair = expression->bindings; pair && *pair; pair += 2)
        if (wsn_span_is(prefix, pair[0]))
            return pair[1];
    return NULL;
}

/* Reads any `prefix:` or `{uri}`, and else the name too. */
static wsn_status read_qualifier(wsn_path_reader *reader, wsn_step *step, wsn_error *err)
{
    *step = (wsn_step){ wsn_span_of(""), wsn_span_of(""), wsn_span_of("") };
    const char *close = *reader->at == '{' ? strchr(reader->at, '}') : NULL;
    if (close) {
        step->uri = (wsn_span){ reader->at + 1, (size_t)(close - reader->at - 1) };
        reader->at = close + 1;
        return WSN_OK;
    }

    wsn_span name = { reader->at, wsn_ncname_length(reader->at) };
    reader->at += name.length;
    if (!name.length || !skip(reader, ':')) {
        step->name = name;
        return WSN_OK;
    }

    const char *uri = bound_uri(reader->expression, name);
    if (!uri || !*uri)
        WSN_TRY(wsn_topic_set_resolve(reader->set, name, &uri, err));
    step->prefix = name;
    step->uri = wsn_span_of(uri);
    return WSN_OK;
}

static bool is_qualified(const wsn_step *step)
{
    return step->prefix.length || step->uri.length;
}

static wsn_status read_name(wsn_path_reader *reader, wsn_step *step, bool may_be_star,
                            wsn_error *err)
{
    if (step->name.length)
        return WSN_OK;
    size_t length = may_be_star && *reader->at == '*' ? 1 : wsn_ncname_length(reader->at);
    if (!length)
        return refuse(reader, "a name", err);
    step->name = (wsn_span){ reader->at, length };
    reader->at += length;
    return WSN_OK;
}

/* TP-20. In XPath a name without a prefix never has a namespace. */
static void apply_default_namespace(const wsn_path_reader *reader, wsn_step *root)
{
    const char *uri = bound_uri(reader->expression, wsn_span_of(""));
    if (uri && reader->dialect != WSN_XPATH && !wsn_is_protocol_namespace(uri))
        root->uri = wsn_span_of(uri);
}

static wsn_status read_root(wsn_path_reader *reader, wsn_branch *branch, wsn_error *err)
{
    wsn_step *root = &branch->draft.steps[0];
    bool is_bare = *reader->at != '{';
    WSN_TRY(read_qualifier(reader, root, err));
    if (!root->name.length && g_str_has_prefix(reader->at, "//")) {
        /* ONVIF's clients write `tns1://.` for what Full spells with a star. */
        if (reader->at[2] == '.' && reader->dialect != WSN_CONCRETE_SET &&
            reader->dialect != WSN_XPATH) {
            reader->at += 2;
            return refuse(reader, "a name or *", err);
        }
        root->name = wsn_span_of("*");
        branch->from_any_level = is_qualified(root);
        branch->draft.count = is_qualified(root);
        return WSN_OK;
    }

    if (is_bare && root->name.length)
        apply_default_namespace(reader, root);
    branch->draft.count = 1;
    return read_name(reader, root, true, err);
}

/* After a slash. */
static wsn_status read_step(wsn_path_reader *reader, wsn_draft *draft, wsn_error *err)
{
    bool is_first = !draft->count;
    if (skip(reader, '/') && (is_first || !is_gap(&draft->steps[draft->count - 1])))
        draft->steps[draft->count++] = gap;

    wsn_step *step = &draft->steps[draft->count];
    if (skip(reader, '.')) {
        if (is_first)
            draft->steps[draft->count++] = (wsn_step){ gap.prefix, gap.uri, wsn_span_of("*") };
        return WSN_OK;
    }
    WSN_TRY(read_qualifier(reader, step, err));
    draft->count++;
    /* CXF's topics are free text, and its users write orders/2027. */
    if (g_ascii_isdigit(*reader->at) && reader->dialect != WSN_XPATH) {
        step->name =
            (wsn_span){ reader->at,
                        strspn(reader->at, G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z "._-") };
        reader->at += step->name.length;
    }
    return read_name(reader, step, !is_qualified(step), err);
}

/* Petals' clients add `[@wstop:topic='true']`, which holds for every topic. */
static void skip_topic_predicate(wsn_path_reader *reader)
{
    static const char *const tokens[][3] = {
        { "[" }, { "@" }, { "wstop:topic" }, { "=" }, { "'true'", "\"true\"" }, { "]" },
    };
    if (*reader->at != '[')
        return;
    wsn_token token = { .at = reader->at };
    for (size_t i = 0; i < G_N_ELEMENTS(tokens); i++) {
        token = wsn_token_after(token);
        if (!wsn_token_among(token, tokens[i]))
            return;
    }
    reader->at = token.at + token.length;
}

static wsn_status read_end(wsn_path_reader *reader, wsn_error *err)
{
    skip_topic_predicate(reader);
    const char *next = reader->at + strspn(reader->at, BLANKS);
    if (!*next) {
        reader->at = NULL;
        return WSN_OK;
    }

    /* TP-16 forbids white space in the dialects of WS-Topics only. */
    bool may_be_spaced = reader->dialect == WSN_CONCRETE_SET || reader->dialect >= WSN_XPATH;
    if (may_be_spaced)
        reader->at = next;
    if (!skip(reader, '|'))
        return refuse(reader, "/ or | without white space", err);
    if (may_be_spaced)
        reader->at += strspn(reader->at, BLANKS);
    return WSN_OK;
}

static wsn_dialect narrowest_dialect(const wsn_draft *draft)
{
    for (size_t i = 0; i < draft->count; i++)
        if (*draft->steps[i].name.at == '*')
            return is_gap(&draft->steps[i]) && i + 1 == draft->count ? WSN_CONCRETE_SET : WSN_FULL;
    return draft->count > 1 ? WSN_CONCRETE : WSN_SIMPLE;
}

wsn_status wsn_path_reader_next(wsn_path_reader *reader, wsn_branch *out, wsn_error *err)
{
    wsn_draft *draft = &out->draft;
    draft->count = 0;
    out->from_any_level = false;
    WSN_TRY(read_root(reader, out, err));
    for (size_t levels = 1; skip(reader, '/'); levels++) {
        if (levels == WSN_PATH_MAX_LEVELS && !g_str_has_prefix(reader->at, "/."))
            return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION,
                            "A topic may have at most %d levels.", WSN_PATH_MAX_LEVELS);
        WSN_TRY(read_step(reader, draft, err));
        if (levels == WSN_PATH_MAX_LEVELS)
            break;
    }
    out->from_any_level &= draft->count > 2;
    out->fits = narrowest_dialect(draft);
    return read_end(reader, err);
}

void wsn_branch_append(GString *out, const wsn_branch *branch)
{
    const wsn_draft *draft = &branch->draft;
    for (size_t i = 0; i < draft->count; i++) {
        const wsn_step *step = &draft->steps[i];
        if (is_gap(step)) {
            g_string_append(out, i + 1 == draft->count ? "//." : "/");
            continue;
        }
        g_string_append_printf(out, "%s%.*s%s", i ? "/" : "", WSN_SPAN(step->prefix),
                               step->prefix.length ? ":" : "");
        if (i || !branch->from_any_level)
            g_string_append_len(out, step->name.at, (gssize)step->name.length);
    }
}

wsn_status wsn_topic_parse(const wsn_expression *expression, const wsn_topic_set *set,
                           wsn_topic **out, wsn_error *err)
{
    wsn_path_reader reader;
    wsn_branch branch;
    WSN_TRY(wsn_path_reader_start(&reader, expression, set, err));
    WSN_TRY(wsn_path_reader_next(&reader, &branch, err));
    if (reader.at || branch.fits == WSN_FULL)
        return wsn_fail(err, WSN_MULTIPLE_TOPICS,
                        "\"%.200s\" can select several topics: name one, without * // or |.",
                        expression->text);

    /* Some cameras publish on the expression that they were subscribed with. */
    if (branch.fits == WSN_CONCRETE_SET)
        branch.draft.count--;
    return wsn_path_new(&branch.draft, out, err);
}

wsn_status wsn_topic_from_key(const char *key, wsn_topic **out, wsn_error *err)
{
    wsn_expression expression = { .text = (char *)key };
    g_autoptr(wsn_topic) topic = NULL;
    if (wsn_topic_parse(&expression, NULL, &topic, NULL) != WSN_OK ||
        !g_str_equal(wsn_topic_key(topic), key))
        return wsn_fail(err, WSN_INVALID_TOPIC_EXPRESSION,
                        "\"%.200s\" is not a topic such as {urn:plant}boiler/temp or news/sport.",
                        key);
    *out = g_steal_pointer(&topic);
    return WSN_OK;
}
