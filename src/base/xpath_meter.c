#include "base/xpath_meter.h"

#include <libxml/xpathInternals.h>

enum {
    BYTES_PER_NODE = 32, /* what passing a node costs, as so much text */
    PAIRS_PER_OPERATION = 128,
    SIBLINGS_PER_OPERATION = 16,
};

bool wsn_meter_is_spent(const xmlXPathContext *context)
{
    return context->opCount >= context->opLimit;
}

static bool charge(xmlXPathContext *context, uint64_t operations)
{
    context->opCount += MIN(operations, context->opLimit - context->opCount);
    return !wsn_meter_is_spent(context);
}

static bool charge_or_stop(xmlXPathParserContext *run, uint64_t operations)
{
    if (charge(run->context, operations))
        return true;
    run->error = XPATH_OP_LIMIT_EXCEEDED;
    return false;
}

static uint64_t length_of(const xmlChar *text)
{
    return text ? strlen((const char *)text) : 0;
}

static bool has_subtree(const xmlNode *node)
{
    return node->type == XML_ELEMENT_NODE || node->type == XML_ATTRIBUTE_NODE ||
           node->type == XML_DOCUMENT_NODE;
}

static uint64_t bytes_within(const xmlNode *top)
{
    if (top->type == XML_NAMESPACE_DECL)
        return length_of(((const xmlNs *)top)->href);

    uint64_t bytes = 0;
    for (const xmlNode *node = top;; node = node->next) {
        for (; has_subtree(node) && node->children; node = node->children)
            bytes += BYTES_PER_NODE;
        bytes += BYTES_PER_NODE + (has_subtree(node) ? 0 : length_of(node->content));
        while (node != top && !node->next)
            node = node->parent;
        if (node == top)
            return bytes;
    }
}

static uint64_t size_of(const xmlXPathObject *set)
{
    return (uint64_t)xmlXPathNodeSetGetLength(set->nodesetval);
}

/* Stops counting once the budget could not pay for it. */
static uint64_t bytes_of(const xmlXPathContext *context, const xmlXPathObject *value)
{
    if (value->type != XPATH_NODESET)
        return value->type == XPATH_STRING ? length_of(value->stringval) : 0;

    uint64_t bytes = 0, left = context->opLimit - context->opCount;
    for (uint64_t i = 0; i < size_of(value) && bytes / WSN_METER_BYTES_PER_OPERATION <= left; i++)
        bytes += bytes_within(value->nodesetval->nodeTab[i]);
    return bytes;
}

bool wsn_meter_read(xmlXPathContext *context, const xmlXPathObject *value)
{
    return charge(context, bytes_of(context, value) / WSN_METER_BYTES_PER_OPERATION);
}

static unsigned long longest_run(const xmlNode *parent)
{
    unsigned long longest = 0, run = 0;
    for (const xmlNode *node = parent->children; node; node = node->next) {
        run = node->type == XML_ELEMENT_NODE ? 0 : run + 1;
        unsigned long length = run ? run : longest_run(node);
        longest = MAX(longest, length);
    }
    return longest;
}

void wsn_meter_allow_for_runs(xmlXPathContext *context)
{
    unsigned long price = 1 + longest_run((const xmlNode *)context->doc) / SIBLINGS_PER_OPERATION;
    charge(context, context->opLimit - context->opLimit / price);
}

static void call_read(xmlXPathParserContext *run, int count G_GNUC_UNUSED)
{
    if (!wsn_meter_read(run->context, run->value))
        run->error = XPATH_OP_LIMIT_EXCEEDED;
}

/* The argument that stands `back` places before the last. */
static xmlXPathObject *argument(const xmlXPathParserContext *run, int back)
{
    return run->valueTab[run->valueNr - 1 - back];
}

static void unite(xmlXPathParserContext *run)
{
    g_autoptr(xmlXPathObject) right = valuePop(run);
    run->value->nodesetval = xmlXPathNodeSetMerge(run->value->nodesetval, right->nodesetval);
}

static int compare(xmlXPathParserContext *run, const xmlChar *sign)
{
    if (sign[0] == '=')
        return xmlXPathEqualValues(run);
    if (sign[0] == '!')
        return xmlXPathNotEqualValues(run);
    return xmlXPathCompareValues(run, sign[0] == '<', sign[1] != '=');
}

static void call_pair(xmlXPathParserContext *run, int count G_GNUC_UNUSED)
{
    g_autoptr(xmlXPathObject) sign = valuePop(run);
    const xmlXPathObject *left = argument(run, 1), *right = argument(run, 0);
    if (sign->stringval[0] == '|') {
        if (charge_or_stop(run, size_of(left) * size_of(right) / PAIRS_PER_OPERATION))
            unite(run);
        return;
    }

    uint64_t left_bytes = bytes_of(run->context, left), right_bytes = bytes_of(run->context, right);
    uint64_t compared = MIN(size_of(left) * right_bytes, size_of(right) * left_bytes);
    if (charge_or_stop(run, (left_bytes + right_bytes + compared) / WSN_METER_BYTES_PER_OPERATION))
        valuePush(run, xmlXPathNewBoolean(compare(run, sign->stringval)));
}

static uint64_t *pop_tally(xmlXPathParserContext *run)
{
    wsn_meter *meter = run->context->funcLookupData;
    return &meter->merged[(size_t)xmlXPathPopNumber(run)];
}

static void call_from(xmlXPathParserContext *run, int count)
{
    if (count == 2)
        *pop_tally(run) = 0;
    else
        charge_or_stop(run, size_of(run->value) * size_of(run->value) / 2 / PAIRS_PER_OPERATION);
}

static void call_merge(xmlXPathParserContext *run, int count G_GNUC_UNUSED)
{
    uint64_t *gathered = pop_tally(run);
    if (run->context->proximityPosition == 1) {
        uint64_t arriving = (uint64_t)run->context->contextSize;
        charge_or_stop(run, *gathered * arriving / PAIRS_PER_OPERATION);
        *gathered += arriving;
    }
    valuePush(run, xmlXPathNewBoolean(true));
}

/* For the functions that may pass over their first argument once for each byte of the second. */
static void search(xmlXPathParserContext *run, int count, xmlXPathFunction function)
{
    uint64_t bytes = bytes_of(run->context, argument(run, count - 1)) *
                     bytes_of(run->context, argument(run, count - 2));
    if (charge_or_stop(run, bytes / WSN_METER_BYTES_PER_OPERATION / 2))
        function(run, count);
}

static void call_contains(xmlXPathParserContext *run, int count)
{
    search(run, count, xmlXPathContainsFunction);
}

static void call_before(xmlXPathParserContext *run, int count)
{
    search(run, count, xmlXPathSubstringBeforeFunction);
}

static void call_after(xmlXPathParserContext *run, int count)
{
    search(run, count, xmlXPathSubstringAfterFunction);
}

static void call_translate(xmlXPathParserContext *run, int count)
{
    search(run, count, xmlXPathTranslateFunction);
}

/* libxml2 copies what it has joined so far once for each argument. */
static void call_concat(xmlXPathParserContext *run, int count)
{
    uint64_t bytes = 0;
    for (int back = 0; back < count; back++)
        bytes += bytes_of(run->context, argument(run, back));
    if (charge_or_stop(run, bytes * (uint64_t)count / WSN_METER_BYTES_PER_OPERATION))
        xmlXPathConcatFunction(run, count);
}

static xmlXPathFunction find_function(void *meter G_GNUC_UNUSED, const xmlChar *name,
                                      const xmlChar *uri G_GNUC_UNUSED)
{
    static const struct {
        const char *name;
        xmlXPathFunction function;
    } functions[] = {
        { "read", call_read },
        { "pair", call_pair },
        { "from", call_from },
        { "merge", call_merge },
        { "contains", call_contains },
        { "substring-before", call_before },
        { "substring-after", call_after },
        { "translate", call_translate },
        { "concat", call_concat },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (xmlStrEqual(name, BAD_CAST functions[i].name))
            return functions[i].function;
    return NULL;
}

void wsn_meter_install(wsn_meter *meter, xmlXPathContext *context)
{
    xmlXPathRegisterFuncLookup(context, find_function, meter);
}
