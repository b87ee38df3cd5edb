#include "config/entry.h"

#include <string.h>

#include "base/names.h"
#include "config/checks.h"

#define ENTRY(key, type, member, ...)                                                              \
    {                                                                                              \
        key, WSN_FIELD_##type, WSN_MEMBER(wsn_config_entry, member), .fallback = __VA_ARGS__       \
    }

const wsn_field wsn_entry_fields[] = {
    ENTRY("consumerReference", LIST, consumers, "", .check = wsn_check_address),
    ENTRY("topicName", TEXT, topic_name, ""),
    ENTRY("topicURI", TEXT, topic_uri, "", .check = wsn_check_namespace),
    ENTRY("topicPrefix", TEXT, topic_prefix, "", .check = wsn_check_prefix),
    ENTRY("allTopics", FLAG, all_topics, "false"),
    ENTRY("dialect", TEXT, dialect, ""),
    ENTRY("realm", TEXT, realm, ""),
    ENTRY("content", TEXT, content, "", .check = wsn_check_filter),
    ENTRY("producerProperties", TEXT, producer_properties, "", .check = wsn_check_filter),
    ENTRY("producer", TEXT, producer, "", .check = wsn_check_producer),
    ENTRY("raw", FLAG, raw, "false"),
    ENTRY("soap", CHOICE, soap_version, "1.1", .choices = "1.1|1.2"),
    ENTRY("user", TEXT, destination.user, ""),
    ENTRY("password", TEXT, destination.password, ""),
    ENTRY("auth", CHOICE, destination.auth, "basic", .choices = "basic|digest|token"),
    ENTRY("ca", FILE, destination.ca, ""),
    ENTRY("certificate", FILE, destination.certificate, ""),
    ENTRY("key", FILE, destination.key, ""),
    ENTRY("proxy", TEXT, destination.proxy, ""),
    { 0 },
};

static const wsn_field subscriber_fields[] = {
    ENTRY("batch", COUNT, batch, "0", .max = 10000),
    ENTRY("overflow", CHOICE, overflow, "refuse", .choices = "refuse|drop-oldest"),
    ENTRY("secret", TEXT, destination.secret, ""),
    { 0 },
};

static wsn_status check_camera(const char *text, wsn_error *err)
{
    if (g_regex_match_simple("^https?://", text, G_REGEX_CASELESS, 0) &&
        wsn_check_address(text, NULL) == WSN_OK)
        return WSN_OK;
    return wsn_refuse_value(text, "addresses such as http://192.0.2.10, with commas between them",
                            err);
}

static const wsn_field consumer_fields[] = {
    ENTRY("producerReference", LIST, producers, "", .check = wsn_check_upstream),
    ENTRY("camera", LIST, cameras, "", .check = check_camera),
    ENTRY("collect", CHOICE, collect, "pull", .choices = "pull|push"),
    { 0 },
};

const wsn_field *const wsn_own_entry_fields[] = { subscriber_fields, consumer_fields };

static wsn_config_entry *new_entry(const char *id, const char *place)
{
    wsn_config_entry *entry = g_new0(wsn_config_entry, 1);
    entry->id = g_strdup(id);
    entry->place = g_strdup(place);
    entry->places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    entry->prefixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    wsn_fields_init(wsn_entry_fields, entry);
    for (int file = 0; file < WSN_STANDING_FILES; file++)
        wsn_fields_init(wsn_own_entry_fields[file], entry);
    return entry;
}

static void free_entry(void *data)
{
    wsn_config_entry *entry = data;
    wsn_fields_clear(wsn_entry_fields, entry);
    for (int file = 0; file < WSN_STANDING_FILES; file++)
        wsn_fields_clear(wsn_own_entry_fields[file], entry);
    g_hash_table_unref(entry->prefixes);
    g_hash_table_unref(entry->places);
    g_free(entry->place);
    g_free(entry->id);
    g_free(entry);
}

const char *wsn_entry_place(const wsn_config_entry *entry, const char *key)
{
    const char *place = g_hash_table_lookup(entry->places, key);
    return place ? place : entry->place;
}

static void refuse_key(wsn_loader *loader, wsn_standing_file file, const wsn_config_entry *entry,
                       const char *key, const wsn_property *property)
{
    if (wsn_field_find(wsn_own_entry_fields[!file], key)) {
        wsn_findings_error(loader->findings, property->place, "%s is a key for %s only",
                           property->key, wsn_standing_file_name(!file));
        return;
    }
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *prefix = g_strconcat(entry->id, ".", NULL);
    wsn_list_keys(known, prefix, wsn_entry_fields);
    wsn_list_keys(known, prefix, wsn_own_entry_fields[file]);
    wsn_loader_unknown(loader, property->place, property->key, known,
                       "the manual's page on configuration lists the keys");
}

static void set_key(wsn_loader *loader, wsn_standing_file file, wsn_config_entry *entry,
                    const char *key, const wsn_property *property)
{
    const char *earlier = g_hash_table_lookup(entry->places, key);
    const wsn_field *field = wsn_field_find(wsn_entry_fields, key);
    if (!field)
        field = wsn_field_find(wsn_own_entry_fields[file], key);

    /* Letting the later one win would drop a subscriber that was copied and not renamed. */
    if (earlier)
        wsn_findings_error(loader->findings, property->place,
                           "%s is already set at %s; give each entry an ID of its own",
                           property->key, earlier);
    else if (field)
        wsn_loader_set(loader, field, entry, property);
    else if (g_str_has_prefix(key, "prefix."))
        wsn_loader_set_prefix(loader, entry->prefixes, key + strlen("prefix."), property);
    else
        refuse_key(loader, file, entry, key, property);
    g_hash_table_insert(entry->places, g_strdup(key), g_strdup(property->place));
}

static void take_camera_defaults(void *data, void *unused G_GNUC_UNUSED)
{
    wsn_config_entry *entry = data;
    if (!entry->cameras)
        return;
    if (!g_hash_table_contains(entry->places, "allTopics"))
        entry->all_topics = !entry->topic_name;
    if (!g_hash_table_contains(entry->places, "soap"))
        entry->soap_version = WSN_SOAP_12;
    if (!g_hash_table_contains(entry->places, "auth"))
        entry->destination.auth = WSN_AUTH_EITHER;
}

GPtrArray *wsn_entries_read(wsn_loader *loader, wsn_standing_file file)
{
    g_autoptr(GPtrArray) properties =
        wsn_loader_read_properties(loader, wsn_standing_file_name(file));
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *entries = g_ptr_array_new_with_free_func(free_entry);

    for (guint i = 0; i < properties->len; i++) {
        const wsn_property *property = properties->pdata[i];
        const char *dot = strstr(property->key, ".prefix.");
        dot = dot ? dot : strrchr(property->key, '.');
        if (!dot || dot == property->key) {
            wsn_findings_error(loader->findings, property->place,
                               "this key has no ID; write ID.KEY = VALUE, with a name of your "
                               "choice as ID, such as audit.topicName = news");
            continue;
        }

        g_autofree char *id = g_strndup(property->key, (size_t)(dot - property->key));
        wsn_config_entry *entry = g_hash_table_lookup(by_id, id);
        if (!entry) {
            entry = new_entry(id, property->place);
            g_ptr_array_add(entries, entry);
            g_hash_table_insert(by_id, entry->id, entry);
        }
        size_t errors = wsn_findings_error_count(loader->findings);
        set_key(loader, file, entry, dot + 1, property);
        entry->is_faulty |= wsn_findings_error_count(loader->findings) > errors;
    }
    g_ptr_array_foreach(entries, take_camera_defaults, NULL);
    return entries;
}

static const char *topic_prefix(const wsn_config_entry *entry)
{
    return entry->topic_prefix ? entry->topic_prefix : entry->topic_uri ? "tns" : NULL;
}

wsn_expression *wsn_entry_expression(const wsn_config_entry *entry, const char *dialect,
                                     const char *text)
{
    wsn_expression *expression = wsn_expression_new(dialect, text);
    if (entry->topic_uri)
        wsn_expression_bind(expression, topic_prefix(entry), entry->topic_uri);

    GHashTableIter prefixes;
    g_hash_table_iter_init(&prefixes, entry->prefixes);
    for (void *prefix, *uri; g_hash_table_iter_next(&prefixes, &prefix, &uri);)
        wsn_expression_bind(expression, prefix, uri);
    return expression;
}

static const char *dialect_uri(const char *name)
{
    static const char *const dialects[][2] = {
        { "simple", WSN_DIALECT_SIMPLE }, { "concrete", WSN_DIALECT_CONCRETE },
        { "full", WSN_DIALECT_FULL },     { "concreteset", WSN_DIALECT_CONCRETE_SET },
        { "xpath", WSN_DIALECT_XPATH },
    };
    for (size_t i = 0; name && i < G_N_ELEMENTS(dialects); i++)
        if (g_ascii_strcasecmp(name, dialects[i][0]) == 0)
            return dialects[i][1];
    return name;
}

/* Puts `prefix` before each path of a union that has none of its own. */
static char *qualify(const char *name, const char *prefix)
{
    g_auto(GStrv) paths = g_strsplit(name, "|", strchr(name, '[') ? 1 : 0);
    for (char **path = paths; *path; path++) {
        g_strstrip(*path);
        if ((*path)[strcspn(*path, ":/[(")] != ':') {
            g_autofree char *bare = *path;
            *path = g_strconcat(prefix, ":", bare, NULL);
        }
    }
    return g_strjoinv("|", paths);
}

wsn_expression *wsn_entry_topic(const wsn_config_entry *entry)
{
    const char *name = entry->topic_name, *prefix = topic_prefix(entry);
    if (!name)
        return NULL;

    const char *dialect = dialect_uri(entry->dialect);
    bool is_xpath = g_strcmp0(dialect, WSN_DIALECT_XPATH) == 0 && strpbrk(name, "/(");
    g_autofree char *text = prefix && !is_xpath ? qualify(name, prefix) : g_strdup(name);
    return wsn_entry_expression(entry, dialect, text);
}
