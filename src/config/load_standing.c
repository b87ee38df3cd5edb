/* The entries of subscribers.cfg and consumer.cfg, as drafts in the realms that they join. */
#include <string.h>

#include "base/names.h"
#include "config/entry.h"
#include "discovery/finder.h"
#include "upstream/upstream.h"

typedef struct {
    wsn_loader *loader;
    wsn_standing_file file;
    const wsn_config_entry *entry;
} placing;

/* Adds a finding about ID.`key`, and returns false. */
static bool refuse(const placing *job, const char *key, const char *text)
{
    wsn_findings_error(job->loader->findings, wsn_entry_place(job->entry, key), "%s.%s%s%s",
                       job->entry->id, key, *text == ' ' ? "" : ": ", text);
    return false;
}

static bool has_repeats(char **addresses)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **address = addresses; address && *address; address++)
        if (!g_hash_table_add(seen, *address))
            return true;
    return false;
}

static bool is_complete(const placing *job)
{
    const wsn_config_entry *entry = job->entry;
    bool is_upstream = job->file == WSN_CONSUMER_FILE;
    const struct {
        bool applies;
        const char *key, *text;
    } faults[] = {
        { !is_upstream && !entry->consumers, "consumerReference",
          " is missing; give the address that notifications go to" },
        { is_upstream && !entry->producers && !entry->cameras, "producerReference",
          " is missing; give the address to subscribe at" },
        { entry->cameras && (entry->producers || entry->consumers), "camera",
          " cannot go with producerReference or consumerReference; give those an entry of their "
          "own" },
        { !entry->cameras && g_hash_table_contains(entry->places, "collect"), "collect",
          " is only for cameras; remove it, or write camera instead of producerReference" },
        { entry->cameras && (entry->producer || entry->producer_properties),
          entry->producer ? "producer" : "producerProperties",
          " is no filter that a camera knows; move it to the entry in subscribers.cfg" },
        { has_repeats(entry->cameras), "camera", " has the same address twice" },
        { has_repeats(entry->consumers), "consumerReference", " has the same address twice" },
        { has_repeats(entry->producers), "producerReference", " has the same address twice" },
        { !entry->topic_name && !entry->all_topics, "topicName",
          " is missing; name a topic, or set allTopics = true" },
        { entry->topic_name && entry->all_topics, "allTopics",
          " contradicts topicName; remove one of them" },
        { is_upstream && entry->raw && !entry->consumers, "raw",
          " needs a consumerReference, because this broker must be told each message's topic" },
        { entry->raw && entry->batch > 1, "batch",
          " cannot go with raw, which sends one bare message at a time; remove one of them" },
        { entry->realm && !wsn_config_realm(job->loader->config, entry->realm), "realm",
          " names no realm; write business, kernel or the NAME of realm.NAME.* settings" },
    };

    bool is_fit = true;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        if (faults[i].applies)
            is_fit = refuse(job, faults[i].key, faults[i].text);
    return is_fit;
}

static bool check_destination(const placing *job)
{
    const wsn_config_entry *entry = job->entry;
    const char *key = entry->producers ? "producerReference" : "consumerReference";
    char **peers = entry->producers ? entry->producers : entry->consumers;
    if (entry->cameras) {
        key = "camera";
        peers = entry->cameras;
    }
    wsn_error err;
    for (char **peer = peers; *peer; peer++)
        if (wsn_destination_check(&entry->destination, *peer, &err) != WSN_OK ||
            (g_str_has_prefix(*peer, WSN_DISCOVER) &&
             wsn_finder_check(*peer, &entry->destination, &err) != WSN_OK))
            return refuse(job, key, err.text);
    return true;
}

static bool declares(const wsn_realm_config *realm, const wsn_expression *topic)
{
    g_autoptr(wsn_pattern) pattern = NULL;
    if (wsn_pattern_parse(topic, realm->topics, &pattern, NULL) != WSN_OK)
        return false;
    if (wsn_pattern_topic(pattern))
        return wsn_topic_set_declares(realm->topics, wsn_pattern_topic(pattern));

    const GPtrArray *declared = wsn_topic_set_topics(realm->topics);
    for (guint i = 0; i < declared->len; i++)
        if (wsn_pattern_matches(pattern, realm->topics, declared->pdata[i]))
            return true;
    return false;
}

static GPtrArray *choose_realms(const placing *job, const wsn_expression *topic)
{
    const wsn_config *config = job->loader->config;
    const char *named = job->entry->realm;
    GPtrArray *realms = g_ptr_array_new();
    for (guint i = 0; topic && !named && i < config->realms->len; i++)
        if (declares(config->realms->pdata[i], topic))
            g_ptr_array_add(realms, config->realms->pdata[i]);
    if (realms->len == 0)
        g_ptr_array_add(realms, wsn_config_realm(config, named ? named : WSN_BUSINESS_REALM));
    return realms;
}

/* On others' behalf, the messages never enter a realm. */
static bool is_for_others(const wsn_config_entry *entry)
{
    return entry->producers && entry->consumers;
}

static bool parse_topic(const placing *job, const wsn_topic_set *set, const wsn_expression *topic,
                        wsn_pattern **out)
{
    wsn_error err;
    if (wsn_pattern_parse(topic, set, out, &err) != WSN_OK)
        return refuse(job, err.reason == WSN_DIALECT_UNKNOWN ? "dialect" : "topicName", err.text);
    if (!is_for_others(job->entry) && wsn_pattern_admit(*out, set, &err) != WSN_OK)
        return refuse(job, "topicName", err.text);
    return true;
}

static bool parse_selector(const placing *job, const wsn_topic_set *set,
                           const wsn_expression *topic, wsn_selector **out)
{
    const wsn_config_entry *entry = job->entry;
    g_autoptr(GArray) filters = wsn_filters_new();
    if (topic)
        wsn_filters_adopt(filters, WSN_FILTER_TOPIC, wsn_expression_copy(topic));
    if (entry->content)
        wsn_filters_adopt(filters, WSN_FILTER_CONTENT,
                          wsn_entry_expression(entry, WSN_DIALECT_XPATH, entry->content));
    if (entry->producer_properties)
        wsn_filters_adopt(
            filters, WSN_FILTER_PROPERTIES,
            wsn_entry_expression(entry, WSN_DIALECT_XPATH, entry->producer_properties));
    if (entry->producer)
        wsn_filters_adopt(filters, WSN_FILTER_PRODUCER, wsn_expression_new(NULL, entry->producer));

    wsn_error err;
    if (wsn_selector_parse(filters, set, out, &err) == WSN_OK)
        return true;
    bool is_properties = err.reason == WSN_INVALID_PROPERTIES_EXPRESSION;
    return refuse(job, is_properties ? "producerProperties" : "content", err.text);
}

static void add_draft(const placing *job, wsn_realm_config *realm, wsn_resource *draft,
                      const wsn_selector *selector)
{
    draft->selector = wsn_selector_ref(selector);
    draft->raw = job->entry->raw;
    draft->soap_version = job->entry->soap_version;
    wsn_destinations_add(job->loader->config->destinations, draft, &job->entry->destination);
    g_ptr_array_add(realm->drafts[job->file], draft);
}

static void add_subscriptions(const placing *job, wsn_realm_config *realm,
                              const wsn_selector *selector)
{
    for (char **consumer = job->entry->consumers; *consumer; consumer++) {
        wsn_resource *draft = wsn_resource_new(WSN_SUBSCRIPTION);
        draft->origin = WSN_FROM_FILE;
        draft->name = g_strdup(job->entry->id);
        draft->peer.address = g_strdup(*consumer);
        draft->batch = job->entry->batch;
        draft->drops_oldest = job->entry->overflow == WSN_OVERFLOW_DROP_OLDEST;
        add_draft(job, realm, draft, selector);
    }
}

static wsn_resource *new_registration(const wsn_config_entry *entry, const char *producer,
                                      guint consumer)
{
    if (entry->cameras)
        return wsn_upstream_camera_draft(entry->id, producer, entry->collect == WSN_COLLECT_PUSH);
    return wsn_upstream_draft(entry->id, producer,
                              entry->consumers ? entry->consumers[consumer] : NULL);
}

static void add_registrations(const placing *job, wsn_realm_config *realm,
                              const wsn_selector *selector, const wsn_pattern *pattern)
{
    const wsn_config_entry *entry = job->entry;
    guint consumers = entry->consumers ? g_strv_length(entry->consumers) : 1;
    for (char **producer = entry->cameras ? entry->cameras : entry->producers; *producer;
         producer++) {
        for (guint i = 0; i < consumers; i++) {
            wsn_resource *draft = new_registration(entry, *producer, i);
            if (pattern)
                wsn_resource_adopt_topic(draft, wsn_pattern_ref(pattern));
            add_draft(job, realm, draft, selector);
        }
    }
}

static bool join(const placing *job, wsn_realm_config *realm, const wsn_expression *topic)
{
    g_autoptr(wsn_pattern) pattern = NULL;
    g_autoptr(wsn_selector) selector = NULL;
    if (topic && !parse_topic(job, realm->topics, topic, &pattern))
        return false;
    if (!parse_selector(job, realm->topics, topic, &selector))
        return false;

    if (job->file == WSN_SUBSCRIBERS_FILE)
        add_subscriptions(job, realm, selector);
    else
        add_registrations(job, realm, selector, pattern);
    return true;
}

void wsn_load_standing(wsn_loader *loader, wsn_standing_file file)
{
    g_autoptr(GPtrArray) entries = wsn_entries_read(loader, file);
    for (guint i = 0; i < entries->len; i++) {
        placing job = { loader, file, entries->pdata[i] };
        if (job.entry->is_faulty || !is_complete(&job) || !check_destination(&job))
            continue;

        g_autoptr(wsn_expression) topic = wsn_entry_topic(job.entry);
        g_autoptr(GPtrArray) realms = choose_realms(&job, topic);
        guint count = is_for_others(job.entry) ? 1 : realms->len;
        for (guint r = 0; r < count && join(&job, realms->pdata[r], topic); r++)
            continue;
    }
}
