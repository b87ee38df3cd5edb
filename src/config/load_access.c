/* Users, rules and certificates, and whether each listener may open with them. */
#include <string.h>

#include "config/loader.h"

enum {
    SIDE_CONNECTIONS = 256
};

static bool is_loopback(const char *address)
{
    wsn_ip ip;
    g_autofree char *host = g_strndup(address, strcspn(address, ":"));
    return wsn_ip_parse(address, &ip) ? wsn_ip_kind_of(&ip) == WSN_IP_LOOPBACK
                                      : wsn_ip_is_localhost(host);
}

static bool authenticates(const wsn_config *config)
{
    return g_hash_table_contains(config->files, "users") ||
           config->settings.authenticator.carrier_identifies;
}

bool wsn_config_listener(const wsn_config *config, wsn_listener_role role,
                         wsn_listener_options *out)
{
    const wsn_settings *settings = &config->settings;
    *out = settings->listener;
    out->setting = wsn_listener_key(role);
    out->address = settings->listen[role];
    out->public_url = settings->public_url[role];
    out->may_be_public = role == WSN_LISTEN_ADMIN /* it has its token */ || authenticates(config) ||
                         settings->authenticator.admits_anonymous;

    /* Each listener may take a third of the descriptors, and the stores need some too. */
    if (role != WSN_LISTEN_MAIN)
        out->max_connections = MIN(out->max_connections, SIDE_CONNECTIONS);

    /* The certificate is for a public name, so local tools could not verify it. */
    out->tls = role == WSN_LISTEN_MAIN || !is_loopback(out->address) ? config->tls : NULL;
    return strcmp(out->address, "off") != 0;
}

static void add_problems(wsn_loader *loader, const GPtrArray *problems, const wsn_error *err)
{
    for (guint i = 0; i < problems->len; i++)
        wsn_findings_error(loader->findings, NULL, "%s", (const char *)problems->pdata[i]);
    if (problems->len == 0)
        wsn_findings_error(loader->findings, NULL, "%s", err->text);
}

static void load_users(wsn_loader *loader)
{
    g_autofree char *path = NULL;
    g_autoptr(GBytes) content = wsn_loader_read(loader, "users", &path);
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    wsn_error err;
    if (content && wsn_users_load(path, problems, &loader->config->users, &err) != WSN_OK)
        add_problems(loader, problems, &err);
}

static void load_rules(wsn_loader *loader)
{
    wsn_config *config = loader->config;
    g_autofree wsn_rules_realm *realms = g_new(wsn_rules_realm, config->realms->len);
    for (guint i = 0; i < config->realms->len; i++) {
        const wsn_realm_config *realm = config->realms->pdata[i];
        realms[i] = (wsn_rules_realm){ realm->name, realm->topics };
    }

    g_autofree char *path = NULL;
    g_autoptr(GBytes) content = wsn_loader_read(loader, "rules", &path);
    wsn_rules_options options = { config->folder ? path : "", realms, config->realms->len,
                                  authenticates(config) };
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    wsn_error err;
    if (wsn_rules_load(&options, problems, &config->rules, &err) != WSN_OK)
        add_problems(loader, problems, &err);
    else if (authenticates(config) && wsn_rules_count(config->rules) == 0)
        wsn_findings_warn(loader->findings, path,
                          "authentication is on and no rule grants anything, so every request "
                          "will be refused; add a line such as: alice publish, subscribe *");
    if (config->rules)
        wsn_rules_bind_users(config->rules, config->users);
}

static void load_certificate(wsn_loader *loader)
{
    const wsn_tls_options *tls = &loader->config->settings.tls;
    const char *place = wsn_loader_place(loader, "tls.certificate");
    const char *dependent = tls->key               ? "tls.key"
                            : tls->client_ca       ? "tls.client_ca"
                            : tls->client_required ? "tls.client_required"
                                                   : NULL;
    wsn_error err;
    if (!tls->certificate && dependent)
        wsn_findings_error(loader->findings, wsn_loader_place(loader, dependent),
                           "%s needs a tls.certificate", dependent);
    else if (tls->certificate && wsn_tls_load(tls, &loader->config->tls, &err) != WSN_OK)
        wsn_findings_error(loader->findings, place, "%s", err.text);
}

static void check_connections(wsn_loader *loader)
{
    wsn_error err;
    for (int role = 0; role < WSN_LISTENERS; role++) {
        wsn_listener_options options;
        if (wsn_config_listener(loader->config, role, &options) &&
            wsn_listener_check(&options, &err) != WSN_OK)
            wsn_findings_error(loader->findings, wsn_loader_place(loader, options.setting), "%s",
                               err.text);
    }

    const wsn_http_client_options *client = &loader->config->settings.client;
    wsn_http_credentials own = { .ca = client->ca,
                                 .certificate = client->certificate,
                                 .key = client->key };
    if (wsn_http_credentials_check(&own, &err) != WSN_OK)
        wsn_findings_error(loader->findings, "delivery.ca, delivery.certificate or delivery.key",
                           "%s", err.text);
}

void wsn_load_access(wsn_loader *loader)
{
    wsn_settings *settings = &loader->config->settings;
    const wsn_config *running = loader->source->running;

    /* The rules must suit the authenticator, which a reload does not replace. */
    settings->authenticator.carrier_identifies =
        running ? running->settings.authenticator.carrier_identifies
                : settings->tls.client_ca || settings->listener.identity_header;

    load_users(loader);
    load_rules(loader);
    load_certificate(loader);
    check_connections(loader);
}
