#include "cmd/wsnctl/connection.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"

#define DEFAULT_URL "http://127.0.0.1:8084"

void ctl_connection_init(ctl_connection *connection)
{
    *connection = (ctl_connection){
        .entries = {
            { "url", 0, 0, G_OPTION_ARG_FILENAME, &connection->url,
              "The broker's endpoint, or discover:GROUP ($WSNCTL_URL, else " DEFAULT_URL ")", "URL" },
            { "prefix", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &connection->prefixes,
              "Declare a prefix; may be repeated", "NAME=URI" },
            { "user", 0, 0, G_OPTION_ARG_FILENAME, &connection->user,
              "Sign in, with the password in $WSNCTL_PASSWORD", "NAME" },
            { "ca", 0, 0, G_OPTION_ARG_FILENAME, &connection->ca,
              "Trust these authorities instead of the system's", "PEM" },
            { "certificate", 0, 0, G_OPTION_ARG_FILENAME, &connection->certificate,
              "Show this client certificate", "PEM" },
            { "key", 0, 0, G_OPTION_ARG_FILENAME, &connection->key, "Its key", "PEM" },
            { "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &connection->settings,
              "A setting such as delivery.timeout=5s; may be repeated", "KEY=VALUE" },
        },
    };
}

void ctl_connection_clear(ctl_connection *connection)
{
    g_free(connection->url);
    g_free(connection->user);
    g_free(connection->ca);
    g_free(connection->certificate);
    g_free(connection->key);
    g_strfreev(connection->prefixes);
    g_strfreev(connection->settings);
}

static void add_setting(GStrvBuilder *settings, const char *start, const char *rest)
{
    g_autofree char *setting = rest ? g_strconcat(start, rest, NULL) : NULL;
    if (setting)
        g_strv_builder_add(settings, setting);
}

/* Errors come back as results, and are printed from there. */
static void log_line(void *context G_GNUC_UNUSED, const wsn_log_entry *entry)
{
    if (entry->level != WSN_LOG_ERROR)
        fprintf(stderr, "wsnctl: %s\n", entry->text);
}

wsn_status ctl_connect(const ctl_connection *connection, wsn_options options, wsn_broker **out,
                       wsn_error *err)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *setting = options.settings; setting && *setting; setting++)
        add_setting(builder, "", *setting);
    for (char **prefix = connection->prefixes; prefix && *prefix; prefix++)
        add_setting(builder, "prefix.", *prefix);
    add_setting(builder, "delivery.ca=", connection->ca);
    add_setting(builder, "delivery.certificate=", connection->certificate);
    add_setting(builder, "delivery.key=", connection->key);
    for (char **setting = connection->settings; setting && *setting; setting++)
        add_setting(builder, "", *setting);
    g_auto(GStrv) settings = g_strv_builder_end(builder);

    options.settings = (const char *const *)settings;
    options.log = log_line;
    options.user = connection->user;
    options.password = connection->user ? g_getenv("WSNCTL_PASSWORD") : NULL;
    if (options.user && !options.password)
        return wsn_fail(err, WSN_BAD_CONFIG, "--user needs the password in WSNCTL_PASSWORD");

    /* Anything but a URL would open a broker of our own, where messages would go nowhere. */
    const char *given = connection->url ? connection->url : g_getenv("WSNCTL_URL");
    given = given ? given : DEFAULT_URL;
    bool is_whole = strstr(given, "://") || g_str_has_prefix(given, WSN_DISCOVER);
    g_autofree char *url = g_strconcat(is_whole ? "" : "http://", given, NULL);
    return wsn_open(url, &options, out, err);
}
