/* notification.cfg, then the WSND_ variables, then --set. */
#include <string.h>

#include "config/loader.h"

#define VARIABLE_START "WSND_"
#define SEE_HELP "`wsnd --help` lists the keys"

static const char *const petals_keys[] = { "endpoint", "interface", "service", "supported-topics",
                                           NULL };

/* Every key, with those of the realm `realm`. */
static GPtrArray *list_keys(const char *realm)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *prefix = g_strdup_printf("realm.%s.", realm);
    wsn_list_keys(keys, "", wsn_broker_fields);
    wsn_list_keys(keys, "", wsn_realm_fields);
    wsn_list_keys(keys, prefix, wsn_realm_fields);
    wsn_list_keys(keys, prefix, wsn_own_realm_fields);
    return keys;
}

/* The NAME in realm.NAME.KEY or realm_NAME_KEY, or else a placeholder. */
static char *realm_in(const char *key, const char *separator)
{
    g_auto(GStrv) parts = g_strsplit(key, separator, 3);
    return g_strdup(g_strv_length(parts) == 3 && strcmp(parts[0], "realm") == 0 ? parts[1]
                                                                                : "NAME");
}

static char *variable_for(const char *key)
{
    g_autofree char *upper = g_ascii_strup(key, -1);
    return g_strconcat(VARIABLE_START, g_strdelimit(upper, ".-", '_'), NULL);
}

static void add_variable(wsn_loader *loader, GPtrArray *properties, const char *name,
                         const char *value)
{
    g_autofree char *lower = g_ascii_strdown(name + strlen(VARIABLE_START), -1);
    if (g_str_has_prefix(lower, "prefix_")) {
        lower[strlen("prefix")] = '.';
        wsn_properties_add(properties, lower, value, name);
        return;
    }

    g_autofree char *realm = realm_in(lower, "_");
    g_autoptr(GPtrArray) keys = list_keys(realm);
    g_autoptr(GPtrArray) variables = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < keys->len; i++) {
        g_ptr_array_add(variables, variable_for(keys->pdata[i]));
        if (strcmp(variables->pdata[i], name) == 0) {
            wsn_properties_add(properties, keys->pdata[i], value, name);
            return;
        }
    }
    wsn_loader_unknown(loader, "the environment", name, variables, SEE_HELP);
}

/* Kubernetes sets such variables in every pod, once there is a service called wsnd. */
static bool is_service_link(const char *name, const char *value)
{
    return strstr(name, "_SERVICE_") || strstr(name, "_PORT_") || g_str_has_prefix(value, "tcp://");
}

/* KEY and VALUE, trimmed; or NULL. */
static char **split_assignment(const char *text)
{
    if (!strchr(text, '=') || !g_utf8_validate(text, -1, NULL))
        return NULL;
    char **parts = g_strsplit(text, "=", 2);
    g_strstrip(parts[0]);
    g_strstrip(parts[1]);
    return parts;
}

static void add_environment(wsn_loader *loader, GPtrArray *properties)
{
    for (const char *const *at = loader->source->environment; at && *at; at++) {
        if (!g_str_has_prefix(*at, VARIABLE_START))
            continue;
        g_auto(GStrv) parts = split_assignment(*at);
        if (!parts)
            wsn_findings_error(loader->findings, "the environment", "%.*s is not UTF-8 text",
                               (int)strcspn(*at, "="), *at);
        else if (!is_service_link(parts[0], parts[1]))
            add_variable(loader, properties, parts[0], parts[1]);
    }
}

static void add_overrides(wsn_loader *loader, GPtrArray *properties)
{
    for (const char *const *at = loader->source->overrides; at && *at; at++) {
        g_auto(GStrv) parts = split_assignment(*at);
        if (parts)
            wsn_properties_add(properties, parts[0], parts[1], "--set");
        else
            wsn_findings_error(loader->findings, "--set", "write KEY=VALUE in UTF-8, not \"%.*s\"",
                               (int)strcspn(*at, "="), *at);
    }
}

static void warn_of_repeats(wsn_loader *loader, const GPtrArray *properties)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < properties->len; i++) {
        wsn_property *property = properties->pdata[i];
        const wsn_property *earlier = g_hash_table_lookup(seen, property->key);
        if (earlier && strcmp(earlier->value, property->value) != 0)
            wsn_findings_warn(loader->findings, property->place, "%s replaces its value from %s",
                              property->key, earlier->place);
        g_hash_table_insert(seen, property->key, property);
    }
}

static wsn_realm_config *add_realm(wsn_config *config, const char *name, const char *path)
{
    wsn_realm_config *realm = g_new0(wsn_realm_config, 1);
    realm->name = g_strdup(name);
    wsn_fields_init(wsn_realm_fields, &realm->options);
    realm->options.path = g_strdup(path);
    for (int file = 0; file < WSN_STANDING_FILES; file++)
        realm->drafts[file] = g_ptr_array_new_with_free_func((GDestroyNotify)wsn_resource_unref);
    g_ptr_array_add(config->realms, realm);
    return realm;
}

/* The field of a key realm.NAME.KEY, or NULL. */
static const wsn_field *find_realm_field(const char *key)
{
    const char *dot = g_str_has_prefix(key, "realm.") ? strchr(key + strlen("realm."), '.') : NULL;
    const wsn_field *field = dot ? wsn_field_find(wsn_realm_fields, dot + 1) : NULL;
    return field || !dot ? field : wsn_field_find(wsn_own_realm_fields, dot + 1);
}

static void add_named_realm(wsn_loader *loader, const wsn_property *property)
{
    g_autofree char *name = realm_in(property->key, ".");
    g_autofree char *path = g_strconcat("/", name, NULL);
    if (!g_regex_match_simple("^[a-z][a-z0-9_-]{0,39}$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        wsn_findings_error(loader->findings, property->place,
                           "a realm cannot be called \"%s\"; start with a lower-case letter, and "
                           "go on with at most 39 of those, digits, - and _",
                           name);
    else if (!wsn_config_realm(loader->config, name))
        add_realm(loader->config, name, path);
}

static void set_general(wsn_loader *loader, const wsn_property *property)
{
    const GPtrArray *realms = loader->config->realms;
    const wsn_field *field;
    if ((field = wsn_field_find(wsn_broker_fields, property->key))) {
        wsn_loader_set(loader, field, &loader->config->settings, property);
    } else if ((field = wsn_field_find(wsn_realm_fields, property->key))) {
        for (guint i = 0; i < realms->len; i++)
            wsn_loader_set(loader, field, &((wsn_realm_config *)realms->pdata[i])->options,
                           property);
    } else if (g_str_has_prefix(property->key, "prefix.")) {
        wsn_loader_set_prefix(loader, loader->config->prefixes, property->key + strlen("prefix."),
                              property);
    } else if (!g_strv_contains(petals_keys, property->key)) {
        g_autofree char *realm = realm_in(property->key, ".");
        g_autoptr(GPtrArray) keys = list_keys(realm);
        wsn_loader_unknown(loader, property->place, property->key, keys, SEE_HELP);
    }
}

static void set_for_realm(wsn_loader *loader, const wsn_property *property)
{
    g_autofree char *name = realm_in(property->key, ".");
    wsn_realm_config *realm = wsn_config_realm(loader->config, name);
    if (realm)
        wsn_loader_set(loader, find_realm_field(property->key), &realm->options, property);
}

static void for_each(wsn_loader *loader, const GPtrArray *properties, bool of_a_realm,
                     void (*apply)(wsn_loader *, const wsn_property *))
{
    for (guint i = 0; i < properties->len; i++) {
        const wsn_property *property = properties->pdata[i];
        g_hash_table_insert(loader->places, g_strdup(property->key), g_strdup(property->place));
        if ((find_realm_field(property->key) != NULL) == of_a_realm)
            apply(loader, property);
    }
}

static bool is_within(const char *path, const char *outer)
{
    return g_str_has_prefix(path, outer) && strchr("/", path[strlen(outer)]);
}

static void check_path(wsn_loader *loader, guint index)
{
    const wsn_realm_config *realm = loader->config->realms->pdata[index];
    const char *path = realm->options.path;
    g_autofree char *key = g_strdup_printf("realm.%s.path", realm->name);
    if (!path) {
        wsn_findings_error(loader->findings, wsn_loader_place(loader, key),
                           "%s is empty; write a path such as /%s", key, realm->name);
        return;
    }
    for (guint i = 0; i < index; i++) {
        const wsn_realm_config *other = loader->config->realms->pdata[i];
        const char *taken = other->options.path;
        if (taken && other->listener == realm->listener &&
            (is_within(path, taken) || is_within(taken, path)))
            wsn_findings_error(loader->findings, wsn_loader_place(loader, key),
                               "%s is %s, which overlaps %s of the realm %s; choose another", key,
                               path, taken, other->name);
    }
}

/* Fills in what follows from other settings. */
static void derive(wsn_config *config)
{
    wsn_settings *settings = &config->settings;
    for (guint i = 0; i < config->realms->len; i++) {
        wsn_realm_settings *engine =
            &((wsn_realm_config *)config->realms->pdata[i])->options.engine;
        engine->retry_min_ms = MIN(engine->retry_min_ms, engine->retry_max_ms);
    }
    const wsn_realm_config *business = wsn_config_realm(config, WSN_BUSINESS_REALM);
    settings->upstream.retry_min_ms = business->options.engine.retry_min_ms;
    settings->upstream.retry_max_ms = business->options.engine.retry_max_ms;

    for (int role = 0; role < WSN_LISTENERS; role++)
        for (char *url = settings->public_url[role]; url && g_str_has_suffix(url, "/");)
            url[strlen(url) - 1] = '\0';
}

void wsn_load_settings(wsn_loader *loader)
{
    wsn_config *config = loader->config;
    g_autoptr(GPtrArray) properties = wsn_loader_read_properties(loader, "notification.cfg");
    warn_of_repeats(loader, properties);
    add_environment(loader, properties);
    add_overrides(loader, properties);

    wsn_fields_init(wsn_broker_fields, &config->settings);
    add_realm(config, WSN_BUSINESS_REALM, "/wsn");
    add_realm(config, WSN_KERNEL_REALM, "/wsn")->listener = WSN_LISTEN_KERNEL;

    /* A realm's own key wins over the general one, wherever each was set. */
    for_each(loader, properties, true, add_named_realm);
    for_each(loader, properties, false, set_general);
    for_each(loader, properties, true, set_for_realm);

    for (guint i = 0; i < config->realms->len; i++)
        check_path(loader, i);
    derive(config);
}
