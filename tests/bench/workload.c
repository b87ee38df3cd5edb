#include "bench/workload.h"

#include <stdint.h>

/* Numbers have a fixed width, so that a message is made by overwriting the previous one. */
#define DIGITS "0000000000"
#define TOPIC_START "topic"
#define NUMBER_START "<number>"
#define KEY_START "</number><key>"
#define SIMPLE "Dialect=\"http://docs.oasis-open.org/wsn/t-1/TopicExpression/Simple\""

/* No namespace, because CXF's filters cannot use prefixes. */
#define PAYLOAD_START "<order>"
#define PAYLOAD_END "</order>"

enum {
    WIDTH = sizeof DIGITS - 1,
    NUMBER_AT = sizeof NUMBER_START - 1,
    KEY_AT = NUMBER_AT + WIDTH + sizeof KEY_START - 1,
    REST_AT = KEY_AT + WIDTH,
};

workload workload_usual(size_t fanout)
{
    return (workload){ .subscribers = 100, .fanout = fanout, .payload_bytes = 1200 };
}

size_t workload_groups(const workload *work)
{
    return work->subscribers / work->fanout;
}

static size_t topic_number(const workload *work, size_t group)
{
    return work->filters == EQUALITY_FILTERS ? 0 : group;
}

char *workload_topic(const workload *work, size_t group)
{
    return g_strdup_printf(TOPIC_START "%0*zu", WIDTH, topic_number(work, group));
}

char *workload_filter(const workload *work, size_t subscriber)
{
    if (work->filters == PASSING_FILTERS)
        return g_strdup_printf("customer/tier = 'gold' and total > %zu", subscriber);
    if (work->filters == EQUALITY_FILTERS)
        return g_strdup_printf("key = '%0*zu'", WIDTH, subscriber / work->fanout);
    return NULL;
}

char *workload_payload(const workload *work)
{
    static const char end[] = "</note>" PAYLOAD_END;
    GString *text = g_string_new(PAYLOAD_START NUMBER_START DIGITS KEY_START DIGITS
                                 "</key><customer><name>Harbour Supplies</name><tier>gold</tier>"
                                 "</customer><total>1000000</total>");
    for (unsigned line = 1; text->len + 200 < work->payload_bytes; line++)
        g_string_append_printf(text,
                               "<line sku=\"A%06u\"><text>Galvanised bolt, M%u, in boxes of fifty"
                               "</text><quantity>%u</quantity><price>%u.50</price></line>",
                               line * 7919 % 1000000, line % 24, line % 9 + 1, line % 90);
    g_string_append(text, "<note>");
    while (text->len + strlen(end) < work->payload_bytes)
        g_string_append_c(text, 'x');
    return g_string_free(g_string_append(text, end), false);
}

char *workload_notify(const workload *work, size_t group)
{
    g_autofree char *topic = workload_topic(work, group);
    g_autofree char *payload = workload_payload(work);
    return g_strconcat("<n:Notify><n:NotificationMessage><n:Topic " SIMPLE ">", topic,
                       "</n:Topic><n:Message>", payload,
                       "</n:Message></n:NotificationMessage></n:Notify>", NULL);
}

char *workload_subscribe(const workload *work, size_t subscriber, const char *address)
{
    g_autofree char *topic = workload_topic(work, subscriber / work->fanout);
    g_autofree char *filter = workload_filter(work, subscriber);
    g_autofree char *content =
        filter ? g_markup_printf_escaped("<n:MessageContent Dialect=\"http://www.w3.org/TR/1999/"
                                         "REC-xpath-19991116\">%s</n:MessageContent>",
                                         filter)
               : g_strdup("");
    return g_strconcat("<n:Subscribe><n:ConsumerReference>"
                       "<a:Address xmlns:a=\"http://www.w3.org/2005/08/addressing\">",
                       address,
                       "</a:Address></n:ConsumerReference><n:Filter><n:TopicExpression " SIMPLE ">",
                       topic, "</n:TopicExpression>", content, "</n:Filter></n:Subscribe>", NULL);
}

static void write_digits(char *to, size_t value)
{
    for (size_t i = WIDTH; i-- > 0; value /= 10)
        to[i] = (char)('0' + value % 10);
}

void workload_stamp(const workload *work, char *text, size_t number)
{
    size_t group = number % workload_groups(work);
    char *content = strstr(text, NUMBER_START);
    write_digits(content + NUMBER_AT, number);
    write_digits(content + KEY_AT, group);

    char *topic = memmem(text, (size_t)(content - text), ">" TOPIC_START, sizeof TOPIC_START);
    if (topic)
        write_digits(topic + sizeof TOPIC_START, topic_number(work, group));
}

size_t workload_number(const char *text)
{
    return strtoul(strstr(text, NUMBER_START) + NUMBER_AT, NULL, 10);
}

bool workload_read(const workload *work, const GString *payload, const char **at, const char *end,
                   size_t *number)
{
    /* The root's start tag is left out: brokers add namespace declarations to it. */
    const char *wanted = payload->str + strlen(PAYLOAD_START);
    size_t size = payload->len - strlen(PAYLOAD_START);
    const char *content = memmem(*at, (size_t)(end - *at), NUMBER_START, NUMBER_AT);
    if (!content)
        return false;

    *number = SIZE_MAX;
    *at = content + MIN(size, (size_t)(end - content));
    if (*at != content + size || memcmp(content + REST_AT, wanted + REST_AT, size - REST_AT) != 0)
        return true;
    size_t stamped = workload_number(content);
    if (strtoul(content + KEY_AT, NULL, 10) == stamped % workload_groups(work))
        *number = stamped;
    return true;
}
