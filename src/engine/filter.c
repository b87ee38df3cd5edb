#include "engine/filter.h"

#include <math.h>

/* A hurried trial does nothing that could take much more than its whole time. */
enum {
    HURRIED_US = 1000,
    HURRIED_BUDGET = 20000,
    HURRIED_PAYLOAD_BYTES = 128 * 1024,
};

/* The value of a subject, or with `failure` set, the lack of one. */
typedef struct {
    GHashTable *strings;
    GArray *numbers; /* double: those that are numbers, in order, once a comparison has asked */
    char *failure;
} subject_value;

/* Verdicts are these two, or else the text of a failure. */
static const char held[] = "true", did_not_hold[] = "false";

static void free_verdict(void *verdict)
{
    if (verdict != held && verdict != did_not_hold)
        g_free(verdict);
}

static void free_value(void *pointer)
{
    subject_value *value = pointer;
    g_clear_pointer(&value->strings, g_hash_table_unref);
    g_clear_pointer(&value->numbers, g_array_unref);
    g_free(value->failure);
    g_free(value);
}

void wsn_trial_clear(wsn_trial *trial)
{
    g_clear_pointer(&trial->payload, xmlFreeDoc);
    g_clear_pointer(&trial->verdicts, g_hash_table_unref);
    g_clear_pointer(&trial->subjects, g_hash_table_unref);
    g_free(trial->producer);
    g_free(trial->unreadable);
}

static GHashTable *new_memory(GDestroyNotify free_entry)
{
    return g_hash_table_new_full(wsn_xpath_hash, wsn_xpath_equal, (GDestroyNotify)wsn_xpath_unref,
                                 free_entry);
}

static wsn_status give_up(wsn_trial *trial, wsn_error *why)
{
    trial->has_given_up = true;
    return wsn_fail(why, WSN_BUSY, "The filters need more time.");
}

static wsn_status check_time(wsn_trial *trial, wsn_error *why)
{
    if (!trial->is_hurried)
        return WSN_OK;
    int64_t now_us = g_get_monotonic_time();
    if (!trial->deadline_us)
        trial->deadline_us = now_us + HURRIED_US;
    return now_us > trial->deadline_us ? give_up(trial, why) : WSN_OK;
}

static unsigned long budget_of(const wsn_trial *trial)
{
    return trial->is_hurried ? MIN(trial->query->budget, HURRIED_BUDGET) : trial->query->budget;
}

/* An evaluation that fails in a hurry may yet succeed with its whole budget. */
static wsn_status after_evaluation(wsn_trial *trial, wsn_status status, wsn_error *why)
{
    if (status == WSN_OK)
        return WSN_OK;
    trial->has_given_up |= budget_of(trial) < trial->query->budget;
    wsn_error cause = *why;
    return wsn_fail(why, cause.reason, "%s Simplify it, or raise limits.filter_operations.",
                    cause.text);
}

/* Its depth was checked when it was accepted, under whatever limit applied. */
static wsn_status parse_again(const char *text, size_t bytes, xmlDoc **out, wsn_error *why)
{
    return wsn_xml_parse(text, bytes, &(wsn_xml_options){ .max_depth = UINT_MAX }, out, why);
}

static wsn_status payload_of(wsn_trial *trial, const xmlNode **root, wsn_error *why)
{
    const wsn_message *message = trial->query->message;
    WSN_TRY(check_time(trial, why));
    if (trial->is_hurried && message->payload_bytes > HURRIED_PAYLOAD_BYTES)
        return give_up(trial, why);
    if (!trial->payload && !trial->unreadable &&
        parse_again(message->payload, message->payload_bytes, &trial->payload, why) != WSN_OK)
        trial->unreadable = g_strdup(why->text);
    if (trial->unreadable)
        return wsn_fail(why, WSN_EVALUATION_FAILED, "The payload cannot be read: %s",
                        trial->unreadable);
    *root = xmlDocGetRootElement(trial->payload);
    return WSN_OK;
}

static wsn_status read_strings(wsn_trial *trial, const wsn_xpath *subject, GHashTable **out,
                               wsn_error *why)
{
    const xmlNode *root = NULL;
    g_autoptr(xmlXPathObject) result = NULL;
    WSN_TRY(payload_of(trial, &root, why));
    WSN_TRY(after_evaluation(
        trial, wsn_xpath_evaluate(subject, root, budget_of(trial), &result, why), why));

    *out = g_hash_table_new_full(g_str_hash, g_str_equal, xmlFree, NULL);
    if (result->type != XPATH_NODESET)
        g_hash_table_add(*out, xmlXPathCastToString(result));
    else
        for (int i = 0; i < xmlXPathNodeSetGetLength(result->nodesetval); i++)
            g_hash_table_add(*out, xmlXPathCastNodeToString(result->nodesetval->nodeTab[i]));
    return WSN_OK;
}

static subject_value *value_of(wsn_trial *trial, const wsn_xpath *subject)
{
    if (!trial->subjects)
        trial->subjects = new_memory(free_value);
    subject_value *value = g_hash_table_lookup(trial->subjects, subject);
    if (value)
        return value;

    value = g_new0(subject_value, 1);
    wsn_error why;
    if (read_strings(trial, subject, &value->strings, &why) != WSN_OK)
        value->failure = g_strdup(why.text);
    g_hash_table_insert(trial->subjects, wsn_xpath_ref(subject), value);
    return value;
}

void wsn_trial_evaluate(wsn_trial *trial, const wsn_xpath *subject)
{
    value_of(trial, subject);
}

GHashTable *wsn_trial_strings(const wsn_trial *trial, const wsn_xpath *subject)
{
    const subject_value *value =
        trial->subjects ? g_hash_table_lookup(trial->subjects, subject) : NULL;
    return value ? value->strings : NULL;
}

static int order_numbers(const void *a, const void *b)
{
    double one = *(const double *)a, other = *(const double *)b;
    return (one > other) - (one < other);
}

static void read_numbers(subject_value *value)
{
    value->numbers = g_array_new(false, false, sizeof(double));
    GHashTableIter strings;
    g_hash_table_iter_init(&strings, value->strings);
    for (void *text; g_hash_table_iter_next(&strings, &text, NULL);) {
        double number = xmlXPathCastStringToNumber(text);
        if (!isnan(number))
            g_array_append_val(value->numbers, number);
    }
    g_array_sort(value->numbers, order_numbers);
}

static bool compare_numbers(subject_value *value, const wsn_comparison *wanted)
{
    if (!value->numbers)
        read_numbers(value);
    const double *numbers = (const double *)value->numbers->data;
    guint count = value->numbers->len;

    /* What is not a number differs from everything, and is neither less nor greater. */
    if (wanted->if_less && wanted->if_greater && count < g_hash_table_size(value->strings))
        return true;
    if (count == 0 || isnan(wanted->number))
        return false;
    return (wanted->if_less && numbers[0] < wanted->number) ||
           (wanted->if_greater && numbers[count - 1] > wanted->number) ||
           (wanted->if_equal &&
            bsearch(&wanted->number, numbers, count, sizeof *numbers, order_numbers));
}

static wsn_status test_comparison(wsn_trial *trial, const wsn_comparison *wanted, bool *holds,
                                  wsn_error *why)
{
    subject_value *value = value_of(trial, wanted->subject);
    if (value->failure)
        return wsn_fail(why, WSN_EVALUATION_FAILED, "%s", value->failure);
    if (!wanted->text) {
        *holds = compare_numbers(value, wanted);
        return WSN_OK;
    }
    guint equal = g_hash_table_contains(value->strings, wanted->text) ? 1 : 0;
    *holds = wanted->if_equal ? equal : g_hash_table_size(value->strings) > equal;
    return WSN_OK;
}

static wsn_status test_payload(wsn_trial *trial, const wsn_xpath *xpath, bool *holds,
                               wsn_error *why)
{
    const xmlNode *root = NULL;
    WSN_TRY(payload_of(trial, &root, why));
    return after_evaluation(trial, wsn_xpath_test(xpath, root, budget_of(trial), holds, why), why);
}

static wsn_status test_part(wsn_trial *trial, const wsn_xpath *xpath, bool *holds, wsn_error *why)
{
    const wsn_comparison *comparison = wsn_xpath_comparison(xpath);
    if (comparison)
        return test_comparison(trial, comparison, holds, why);

    if (!trial->verdicts)
        trial->verdicts = new_memory(free_verdict);
    const char *verdict = g_hash_table_lookup(trial->verdicts, xpath);
    if (!verdict) {
        if (test_payload(trial, xpath, holds, why) != WSN_OK)
            verdict = g_strdup(why->text);
        else
            verdict = *holds ? held : did_not_hold;
        g_hash_table_insert(trial->verdicts, wsn_xpath_ref(xpath), (char *)verdict);
    }
    *holds = verdict == held;
    if (verdict != held && verdict != did_not_hold)
        return wsn_fail(why, WSN_EVALUATION_FAILED, "%s", verdict);
    return WSN_OK;
}

static wsn_status test_content(wsn_trial *trial, const wsn_xpath *xpath, bool *holds,
                               wsn_error *why)
{
    *holds = true;
    for (size_t i = 0; *holds && i < wsn_xpath_part_count(xpath); i++)
        WSN_TRY(test_part(trial, wsn_xpath_part(xpath, i), holds, why));
    return WSN_OK;
}

static wsn_status test_properties(wsn_trial *trial, const wsn_xpath *xpath, wsn_key key,
                                  bool *holds, wsn_error *why)
{
    const wsn_route_query *query = trial->query;
    if (trial->is_hurried)
        return give_up(trial, why);
    g_autofree char *text = query->properties(query->context, key);
    if (!text)
        return wsn_fail(why, WSN_EVALUATION_FAILED, "The broker's properties cannot be read.");
    g_autoptr(xmlDoc) document = NULL;
    WSN_TRY(parse_again(text, strlen(text), &document, why));
    return after_evaluation(
        trial, wsn_xpath_test(xpath, xmlDocGetRootElement(document), query->budget, holds, why),
        why);
}

static wsn_status read_producer(wsn_trial *trial, wsn_error *why)
{
    g_autofree char *text = g_strconcat("<r>", trial->query->message->producer, "</r>", NULL);
    size_t bytes = strlen(text);
    if (trial->is_hurried && bytes > HURRIED_PAYLOAD_BYTES)
        return give_up(trial, why);
    g_autoptr(xmlDoc) reference = NULL;
    WSN_TRY(parse_again(text, bytes, &reference, why));
    const xmlNode *address = wsn_xml_child(xmlDocGetRootElement(reference), NULL, "Address");
    trial->producer = address ? wsn_xml_text(address) : g_strdup("");
    return WSN_OK;
}

static wsn_status test_producer(wsn_trial *trial, const char *address, bool *holds, wsn_error *why)
{
    if (!trial->producer && trial->query->message->producer)
        WSN_TRY(read_producer(trial, why));
    *holds = trial->producer && g_str_equal(trial->producer, address);
    return WSN_OK;
}

static wsn_status test_topic(wsn_trial *trial, const wsn_pattern *pattern, bool *holds,
                             wsn_error *why)
{
    const wsn_route_query *query = trial->query;
    if (!query->topic)
        return WSN_OK;
    WSN_TRY(check_time(trial, why));
    return after_evaluation(
        trial, wsn_pattern_test(pattern, query->set, query->topic, budget_of(trial), holds, why),
        why);
}

static wsn_status test(wsn_trial *trial, const wsn_term *term, wsn_key key, bool *holds,
                       wsn_error *why)
{
    switch (term->kind) {
    case WSN_FILTER_TOPIC:
        return test_topic(trial, term->pattern, holds, why);
    case WSN_FILTER_CONTENT:
        return test_content(trial, term->xpath, holds, why);
    case WSN_FILTER_PROPERTIES:
        return test_properties(trial, term->xpath, key, holds, why);
    case WSN_FILTER_PRODUCER:
        return test_producer(trial, term->producer, holds, why);
    }
    g_assert_not_reached();
}

wsn_interest wsn_trial_judge(wsn_trial *trial, const wsn_term *term, wsn_key key, wsn_error *why)
{
    bool holds = false;
    if (test(trial, term, key, &holds, why) != WSN_OK)
        return WSN_UNDECIDED;
    return holds ? WSN_WANTED : WSN_NOT_WANTED;
}
