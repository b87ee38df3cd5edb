#include "engine/selector.h"

#include "base/lock.h"
#include "base/names.h"
#include "base/xpath_token.h"
#include "engine/filter.h"
#include "topic/dialect.h"

struct wsn_selector {
    atomic_uint references;
    uint32_t count;
    wsn_term terms[];
};

static void clear_filter(void *filter)
{
    wsn_expression_free(((wsn_filter *)filter)->expression);
}

GArray *wsn_filters_new(void)
{
    GArray *filters = g_array_new(false, false, sizeof(wsn_filter));
    g_array_set_clear_func(filters, clear_filter);
    return filters;
}

void wsn_filters_adopt(GArray *filters, wsn_filter_kind kind, wsn_expression *expression)
{
    wsn_filter filter = { kind, expression };
    g_array_append_val(filters, filter);
}

/* ItemFilter knows only ONVIF's elements, so clients leave `tt` undeclared, or out. */
static wsn_expression *with_onvif_prefix(const wsn_expression *written)
{
    static const char *const elements[] = { "SimpleItem", "ElementItem", "Message", "Source",
                                            "Key",        "Data",        NULL };
    GString *text = g_string_new(NULL);
    const char *copied = written->text;
    for (wsn_token token = wsn_token_first(copied); token.length; token = wsn_token_after(token)) {
        if (!wsn_token_among(token, elements) || (token.at > copied && token.at[-1] == '@'))
            continue;
        g_string_append_len(text, copied, token.at - copied);
        g_string_append(text, "tt:");
        copied = token.at;
    }
    g_string_append(text, copied);

    wsn_expression *expression = wsn_expression_copy(written);
    g_free(expression->text);
    expression->text = g_string_free(text, false);
    if (!wsn_expression_uri(expression, "tt"))
        wsn_expression_bind(expression, "tt", WSN_NS_ONVIF_SCHEMA);
    return expression;
}

static wsn_status parse_query(const wsn_expression *expression, wsn_term *term, wsn_error *err)
{
    bool is_content = term->kind == WSN_FILTER_CONTENT;
    wsn_reason reason =
        is_content ? WSN_INVALID_CONTENT_EXPRESSION : WSN_INVALID_PROPERTIES_EXPRESSION;
    wsn_dialect dialect = wsn_dialect_read(expression->dialect);
    term->is_item_filter = is_content && dialect == WSN_ITEM_FILTER;
    if (term->is_item_filter) {
        g_autoptr(wsn_expression) prefixed = with_onvif_prefix(expression);
        return wsn_xpath_parse(prefixed, reason, &term->xpath, err);
    }
    if (dialect != WSN_XPATH && dialect != WSN_UNSTATED)
        return wsn_dialect_refuse(expression->dialect, reason,
                                  is_content ? "MessageContent" : "ProducerProperties", WSN_XPATH,
                                  err);
    return wsn_xpath_parse(expression, reason, &term->xpath, err);
}

static wsn_status parse_term(const wsn_filter *filter, const wsn_topic_set *set, wsn_term *term,
                             wsn_error *err)
{
    term->kind = filter->kind;
    if (filter->kind == WSN_FILTER_TOPIC)
        return wsn_pattern_parse(filter->expression, set, &term->pattern, err);
    if (filter->kind != WSN_FILTER_PRODUCER)
        return parse_query(filter->expression, term, err);

    term->producer = g_strstrip(g_strdup(filter->expression->text));
    if (!*term->producer)
        return wsn_fail(err, WSN_BAD_REQUEST, "The producer filter is empty: give an address.");
    return WSN_OK;
}

wsn_status wsn_selector_parse(const GArray *filters, const wsn_topic_set *set, wsn_selector **out,
                              wsn_error *err)
{
    guint count = filters ? filters->len : 0;
    if (count > WSN_MAX_FILTERS)
        return wsn_fail(err, WSN_TOO_LARGE, "A subscription may have at most %d filters.",
                        WSN_MAX_FILTERS);

    g_autoptr(wsn_selector) selector = g_malloc0(sizeof *selector + count * sizeof(wsn_term));
    atomic_init(&selector->references, 1);
    for (guint i = 0; i < count; i++)
        WSN_TRY(parse_term(&g_array_index(filters, wsn_filter, i), set,
                           &selector->terms[selector->count++], err));
    *out = g_steal_pointer(&selector);
    return WSN_OK;
}

wsn_selector *wsn_selector_ref(const wsn_selector *selector)
{
    wsn_selector *shared = (wsn_selector *)selector;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void wsn_selector_unref(wsn_selector *selector)
{
    if (!selector || atomic_fetch_sub(&selector->references, 1) > 1)
        return;
    for (size_t i = 0; i < selector->count; i++) {
        wsn_term *term = &selector->terms[i];
        if (term->kind == WSN_FILTER_TOPIC)
            wsn_pattern_unref(term->pattern);
        else if (term->kind == WSN_FILTER_PRODUCER)
            g_free(term->producer);
        else
            wsn_xpath_unref(term->xpath);
    }
    g_free(selector);
}

static wsn_expression *expression_of(const wsn_term *term)
{
    if (term->kind == WSN_FILTER_TOPIC)
        return wsn_pattern_to_expression(term->pattern);
    if (term->kind == WSN_FILTER_PRODUCER)
        return wsn_expression_new(NULL, term->producer);
    wsn_expression *expression = wsn_expression_copy(wsn_xpath_expression(term->xpath));
    expression->dialect =
        g_strdup(term->is_item_filter ? WSN_DIALECT_ITEM_FILTER : WSN_DIALECT_XPATH);
    return expression;
}

GArray *wsn_selector_to_filters(const wsn_selector *selector)
{
    GArray *filters = wsn_filters_new();
    for (size_t i = 0; i < selector->count; i++)
        wsn_filters_adopt(filters, selector->terms[i].kind, expression_of(&selector->terms[i]));
    return filters;
}

static bool equal_terms(const wsn_term *a, const wsn_term *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind == WSN_FILTER_TOPIC)
        return wsn_pattern_equal(a->pattern, b->pattern);
    if (a->kind == WSN_FILTER_PRODUCER)
        return g_str_equal(a->producer, b->producer);
    return wsn_xpath_equal(a->xpath, b->xpath);
}

bool wsn_selector_equal(const wsn_selector *a, const wsn_selector *b)
{
    if (a->count != b->count)
        return false;
    bool is_paired[WSN_MAX_FILTERS] = { false };
    for (size_t i = 0; i < a->count; i++) {
        size_t j = 0;
        while (j < b->count && (is_paired[j] || !equal_terms(&a->terms[i], &b->terms[j])))
            j++;
        if (j == b->count)
            return false;
        is_paired[j] = true;
    }
    return true;
}

guint wsn_selector_hash(const wsn_selector *selector)
{
    guint sum = 0;
    for (size_t i = 0; i < selector->count; i++) {
        const wsn_term *term = &selector->terms[i];
        guint hash = term->kind == WSN_FILTER_TOPIC      ? wsn_pattern_hash(term->pattern)
                     : term->kind == WSN_FILTER_PRODUCER ? g_str_hash(term->producer)
                                                         : wsn_xpath_hash(term->xpath);
        /* Mixed, or else a/1 with x = 2 would collide with a/2 with x = 1. */
        hash *= 2654435761U;
        sum += hash ^ hash >> 15;
    }
    return sum;
}

size_t wsn_selector_term_count(const wsn_selector *selector)
{
    return selector->count;
}

const wsn_term *wsn_selector_term(const wsn_selector *selector, size_t index)
{
    return &selector->terms[index];
}

size_t wsn_selector_pattern_count(const wsn_selector *selector)
{
    size_t count = 0;
    for (size_t i = 0; i < selector->count; i++)
        count += selector->terms[i].kind == WSN_FILTER_TOPIC;
    return count;
}

const wsn_pattern *wsn_selector_pattern(const wsn_selector *selector, size_t index)
{
    for (size_t i = 0; i < selector->count; i++)
        if (selector->terms[i].kind == WSN_FILTER_TOPIC && index-- == 0)
            return selector->terms[i].pattern;
    return NULL;
}

const char *wsn_selector_dialect(const wsn_selector *selector)
{
    const wsn_pattern *first = wsn_selector_pattern(selector, 0);
    return first ? wsn_pattern_dialect(first) : WSN_DIALECT_CONCRETE;
}
