#include "base/xpath.h"

#include <libxml/xpathInternals.h>

#include "base/lock.h"
#include "base/xpath_meter.h"
#include "base/xpath_rewrite.h"

enum {
    /* For each thread, in bytes of code. Compiled, that takes about twenty times as much. */
    CACHE_BYTES = 512 * 1024,
    ENTRY_BYTES = 32,
};

struct wsn_xpath {
    atomic_uint references;
    guint hash;
    wsn_expression *expression;
    wsn_comparison comparison;
    wsn_xpath **parts;
    uint8_t part_count;
    bool selects_text;
    size_t code_bytes;
    char key[]; /* the code, then each URI as a space, its length, a colon and its text */
};

typedef struct {
    wsn_xpath *xpath;
    xmlXPathCompExpr *program;
    GPtrArray *namespaces; /* xmlNs */
} compiled;

typedef struct {
    xmlXPathContext *context;
    wsn_meter meter;
    GHashTable *by_xpath;
    GPtrArray *entries; /* compiled */
    size_t bytes;
    size_t hand; /* where the last eviction was */
} evaluator;

static void free_compiled(void *pointer)
{
    compiled *entry = pointer;
    wsn_xpath_unref(entry->xpath);
    xmlXPathFreeCompExpr(entry->program);
    g_ptr_array_unref(entry->namespaces);
    g_free(entry);
}

static void free_evaluator(void *pointer)
{
    evaluator *self = pointer;
    g_hash_table_unref(self->by_xpath);
    g_ptr_array_unref(self->entries);
    xmlXPathFreeContext(self->context);
    g_free(self);
}

static void ignore_error(void *context G_GNUC_UNUSED, const xmlError *error G_GNUC_UNUSED)
{
}

static evaluator *this_evaluator(void)
{
    static GPrivate slot = G_PRIVATE_INIT(free_evaluator);
    evaluator *self = g_private_get(&slot);
    if (self)
        return self;

    self = g_new0(evaluator, 1);
    self->context = xmlXPathNewContext(NULL);
    self->context->error = (xmlStructuredErrorFunc)ignore_error;
    xmlXPathContextSetCache(self->context, true, -1, 0);
    wsn_meter_install(&self->meter, self->context);
    self->by_xpath = g_hash_table_new(wsn_xpath_hash, wsn_xpath_equal);
    self->entries = g_ptr_array_new_with_free_func(free_compiled);
    g_private_set(&slot, self);
    return self;
}

/* Not the least recently used: filters come round in a cycle, which would then always miss. */
static void evict_any(evaluator *self)
{
    self->hand = (self->hand * 31 + 7919) % self->entries->len;
    const compiled *victim = self->entries->pdata[self->hand];
    self->bytes -= ENTRY_BYTES + victim->xpath->code_bytes;
    g_hash_table_remove(self->by_xpath, victim->xpath);
    g_ptr_array_remove_index_fast(self->entries, (guint)self->hand);
}

static GPtrArray *namespaces_of(const wsn_xpath *xpath)
{
    GPtrArray *namespaces = g_ptr_array_new_with_free_func((GDestroyNotify)xmlFreeNs);
    for (const char *at = xpath->key + xpath->code_bytes; *at;) {
        char *colon;
        size_t length = strtoul(at, &colon, 10);
        g_autofree char *uri = g_strndup(colon + 1, length);
        g_autofree char *prefix = g_strdup_printf("n%u", namespaces->len);
        g_ptr_array_add(namespaces, xmlNewNs(NULL, BAD_CAST uri, BAD_CAST prefix));
        at = colon + 1 + length;
    }
    return namespaces;
}

static xmlXPathCompExpr *compile(evaluator *self, const wsn_xpath *xpath)
{
    g_autofree char *code = g_strndup(xpath->key, xpath->code_bytes);
    /* Within parentheses, a plain path does not go to libxml2's second, streaming evaluator. */
    g_autofree char *enclosed = g_strconcat("(", code, ")", NULL);
    self->context->depth = 0;
    return xmlXPathCtxtCompile(self->context, BAD_CAST enclosed);
}

static const compiled *find_compiled(evaluator *self, const wsn_xpath *xpath)
{
    compiled *entry = g_hash_table_lookup(self->by_xpath, xpath);
    if (entry)
        return entry;

    while (self->bytes > CACHE_BYTES)
        evict_any(self);
    entry = g_new(compiled, 1);
    *entry = (compiled){ wsn_xpath_ref(xpath), compile(self, xpath), namespaces_of(xpath) };
    self->bytes += ENTRY_BYTES + xpath->code_bytes;
    g_hash_table_insert(self->by_xpath, entry->xpath, entry);
    g_ptr_array_add(self->entries, entry);
    return entry;
}

static wsn_xpath *new_xpath(wsn_rewritten *rewritten)
{
    GString *key = rewritten->code;
    size_t code_bytes = key->len;
    for (guint i = 0; i < rewritten->uris->len; i++) {
        const char *uri = rewritten->uris->pdata[i];
        g_string_append_printf(key, " %zu:%s", strlen(uri), uri);
    }

    wsn_xpath *xpath = g_malloc0(sizeof *xpath + key->len + 1);
    atomic_init(&xpath->references, 1);
    xpath->hash = g_str_hash(key->str);
    xpath->expression = g_steal_pointer(&rewritten->used);
    xpath->selects_text = rewritten->selects_text;
    xpath->code_bytes = code_bytes;
    memcpy(xpath->key, key->str, key->len + 1);
    return xpath;
}

static wsn_status parse_piece(const wsn_xpath *whole, wsn_token piece, wsn_reason reason,
                              wsn_xpath **out, wsn_error *err)
{
    g_autofree char *text = g_strchomp(g_strndup(piece.at, piece.length));
    wsn_expression expression = { .text = text, .bindings = whole->expression->bindings };
    return wsn_xpath_parse(&expression, reason, out, err);
}

static wsn_status read_comparison(wsn_xpath *xpath, const wsn_rewritten *from, wsn_reason reason,
                                  wsn_error *err)
{
    wsn_comparison *comparison = &xpath->comparison;
    char sign = from->sign.at[0];
    bool differs = sign == '!';
    comparison->if_less = differs || sign == (from->is_reversed ? '>' : '<');
    comparison->if_greater = differs || sign == (from->is_reversed ? '<' : '>');
    comparison->if_equal = !differs && from->sign.at[from->sign.length - 1] == '=';

    size_t quote = from->constant.kind == WSN_TOKEN_LITERAL;
    g_autofree char *text = g_strndup(from->constant.at + quote, from->constant.length - 2 * quote);
    comparison->number = xmlXPathCastStringToNumber(BAD_CAST text);
    if (quote && (differs || sign == '='))
        comparison->text = g_steal_pointer(&text);

    return parse_piece(xpath, from->subject, reason, &comparison->subject, err);
}

wsn_status wsn_xpath_parse(const wsn_expression *expression, wsn_reason reason, wsn_xpath **out,
                           wsn_error *err)
{
    g_auto(wsn_rewritten) rewritten;
    WSN_TRY(wsn_xpath_rewrite(expression, reason, &rewritten, err));
    g_autoptr(wsn_xpath) xpath = new_xpath(&rewritten);

    xmlXPathCompExpr *program = compile(this_evaluator(), xpath);
    if (!program)
        return wsn_fail(err, reason, "\"%.200s\" is too intricate for XPath: simplify it.",
                        expression->text);
    xmlXPathFreeCompExpr(program);

    if (rewritten.is_comparison)
        WSN_TRY(read_comparison(xpath, &rewritten, reason, err));
    xpath->parts = g_new0(wsn_xpath *, rewritten.part_count);
    for (size_t i = 0; i < rewritten.part_count; i++)
        WSN_TRY(parse_piece(xpath, rewritten.parts[i], reason, &xpath->parts[xpath->part_count++],
                            err));
    *out = g_steal_pointer(&xpath);
    return WSN_OK;
}

wsn_xpath *wsn_xpath_ref(const wsn_xpath *xpath)
{
    wsn_xpath *shared = (wsn_xpath *)xpath;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void wsn_xpath_unref(wsn_xpath *xpath)
{
    if (!xpath || atomic_fetch_sub(&xpath->references, 1) > 1)
        return;
    wsn_expression_free(xpath->expression);
    wsn_xpath_unref(xpath->comparison.subject);
    g_free(xpath->comparison.text);
    for (size_t i = 0; i < xpath->part_count; i++)
        wsn_xpath_unref(xpath->parts[i]);
    g_free((void *)xpath->parts);
    g_free(xpath);
}

const wsn_expression *wsn_xpath_expression(const wsn_xpath *xpath)
{
    return xpath->expression;
}

const char *wsn_xpath_key(const wsn_xpath *xpath)
{
    return xpath->key;
}

guint wsn_xpath_hash(gconstpointer xpath)
{
    return ((const wsn_xpath *)xpath)->hash;
}

gboolean wsn_xpath_equal(gconstpointer a, gconstpointer b)
{
    return a == b || g_str_equal(wsn_xpath_key(a), wsn_xpath_key(b));
}

const wsn_comparison *wsn_xpath_comparison(const wsn_xpath *xpath)
{
    return xpath->comparison.subject ? &xpath->comparison : NULL;
}

size_t wsn_xpath_part_count(const wsn_xpath *xpath)
{
    return MAX(xpath->part_count, 1);
}

const wsn_xpath *wsn_xpath_part(const wsn_xpath *xpath, size_t index)
{
    return xpath->part_count ? xpath->parts[index] : xpath;
}

static xmlXPathCompExpr *prepare(evaluator *self, const wsn_xpath *xpath, const xmlNode *node,
                                 unsigned long budget)
{
    /* Without these numbers, each comparison in a sort searches through siblings. */
    const xmlNode *root = xmlDocGetRootElement(node->doc);
    if (root && !root->content)
        xmlXPathOrderDocElems(node->doc);

    const compiled *entry = find_compiled(self, xpath);
    xmlXPathContext *context = self->context;
    context->doc = node->doc;
    context->node = (xmlNode *)node;
    context->contextSize = context->proximityPosition = 1;
    context->namespaces = (xmlNs **)entry->namespaces->pdata;
    context->nsNr = (int)entry->namespaces->len;
    context->opLimit = MAX(budget, 1);
    context->opCount = 0;
    context->depth = 0;
    if (xpath->selects_text)
        wsn_meter_allow_for_runs(context);
    return entry->program;
}

static wsn_status fail(const xmlXPathContext *context, const wsn_xpath *xpath, wsn_error *err)
{
    if (wsn_meter_is_spent(context))
        return wsn_fail(err, WSN_EVALUATION_FAILED,
                        "\"%.200s\" needs more than its budget of %lu operations.",
                        xpath->expression->text, context->opLimit);
    return wsn_fail(err, WSN_EVALUATION_FAILED, "\"%.200s\" is too intricate to evaluate.",
                    xpath->expression->text);
}

wsn_status wsn_xpath_evaluate(const wsn_xpath *xpath, const xmlNode *node, unsigned long budget,
                              xmlXPathObject **out, wsn_error *err)
{
    evaluator *self = this_evaluator();
    g_autoptr(xmlXPathObject) result =
        xmlXPathCompiledEval(prepare(self, xpath, node, budget), self->context);
    if (!result || !wsn_meter_read(self->context, result))
        return fail(self->context, xpath, err);
    *out = g_steal_pointer(&result);
    return WSN_OK;
}

wsn_status wsn_xpath_test(const wsn_xpath *xpath, const xmlNode *node, unsigned long budget,
                          bool *holds, wsn_error *err)
{
    evaluator *self = this_evaluator();
    int result = xmlXPathCompiledEvalToBoolean(prepare(self, xpath, node, budget), self->context);
    if (result < 0 || wsn_meter_is_spent(self->context))
        return fail(self->context, xpath, err);
    *holds = result;
    return WSN_OK;
}
