#include "config/config.h"

#include <string.h>

#include "config/loader.h"

const char *wsn_standing_file_name(wsn_standing_file file)
{
    return file == WSN_SUBSCRIBERS_FILE ? "subscribers.cfg" : "consumer.cfg";
}

wsn_resource_kind wsn_standing_file_kind(wsn_standing_file file)
{
    return file == WSN_SUBSCRIBERS_FILE ? WSN_SUBSCRIPTION : WSN_REGISTRATION;
}

static void free_realm(void *data)
{
    wsn_realm_config *realm = data;
    wsn_fields_clear(wsn_realm_fields, &realm->options);
    wsn_fields_clear(wsn_own_realm_fields, &realm->options);
    g_clear_pointer(&realm->topics, wsn_topic_set_unref);
    for (int file = 0; file < WSN_STANDING_FILES; file++)
        g_ptr_array_unref(realm->drafts[file]);
    g_free(realm->name);
    g_free(realm);
}

static GHashTable *new_text_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

wsn_config *wsn_config_load(const wsn_config_source *source, wsn_findings *findings)
{
    wsn_config *config = g_new0(wsn_config, 1);
    config->folder = g_strdup(source->folder);
    config->prefixes = new_text_table();
    config->files = new_text_table();
    config->realms = g_ptr_array_new_with_free_func(free_realm);
    config->destinations = wsn_destinations_new();

    if (source->folder && !g_file_test(source->folder, G_FILE_TEST_IS_DIR))
        wsn_findings_error(findings, source->folder,
                           "there is no such conf folder; an empty one is enough");

    g_autoptr(GHashTable) places = new_text_table();
    wsn_loader loader = { source, config, findings, places };
    wsn_load_settings(&loader);
    wsn_load_topics(&loader);
    wsn_load_standing(&loader, WSN_SUBSCRIBERS_FILE);
    wsn_load_standing(&loader, WSN_CONSUMER_FILE);
    wsn_load_access(&loader);
    return config;
}

void wsn_config_free(wsn_config *config)
{
    if (!config)
        return;
    wsn_destinations_free(config->destinations);
    wsn_rules_free(config->rules);
    wsn_users_free(config->users);
    g_clear_pointer(&config->tls, wsn_tls_free);
    g_hash_table_unref(config->files);
    g_ptr_array_unref(config->realms);
    g_hash_table_unref(config->prefixes);
    wsn_fields_clear(wsn_broker_fields, &config->settings);
    g_free(config->folder);
    g_free(config);
}

wsn_realm_config *wsn_config_realm(const wsn_config *config, const char *name)
{
    for (guint i = 0; i < config->realms->len; i++) {
        wsn_realm_config *realm = config->realms->pdata[i];
        if (strcmp(realm->name, name) == 0)
            return realm;
    }
    return NULL;
}
