/* wsnctl register, renew and unregister. */
#include "cmd/wsnctl/lookup.h"
#include "config/field.h"

#define USUAL_LEASE "1h"

static GOptionEntry lease_option(char **text)
{
    return (GOptionEntry){ "lease",   0,
                           0,         G_OPTION_ARG_FILENAME,
                           text,      "How long it lasts (" USUAL_LEASE "); 0 for no end",
                           "DURATION" };
}

static bool read_lease(const ctl_command *command, const char *text, int64_t *lease_ms)
{
    static const wsn_field field = { "--lease", WSN_FIELD_DURATION, .width = sizeof(int64_t) };
    wsn_error err;
    if (wsn_field_set(&field, lease_ms, text ? text : USUAL_LEASE, NULL, &err) == WSN_OK)
        return true;
    ctl_misused(command, "--lease %s", err.text);
    return false;
}

static int run_register(const ctl_command *command, char **arguments)
{
    g_auto(ctl_connection) connection;
    ctl_connection_init(&connection);
    g_auto(GStrv) topics = NULL;
    g_autofree char *address = NULL, *lease = NULL;
    const GOptionEntry entries[] = {
        { "topic", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &topics,
          "What it publishes, if not anything; may be repeated", "TOPIC" },
        { "address", 0, 0, G_OPTION_ARG_FILENAME, &address, "Where others find it", "URL" },
        lease_option(&lease),
        { 0 },
    };
    g_auto(GStrv) attributes = ctl_parse_attributes(command, arguments, entries, &connection);
    wsn_register_options options = { .topics = (const char *const *)topics,
                                     .attributes = (const char *const *)attributes,
                                     .address = address };
    if (!attributes || !read_lease(command, lease, &options.lease_ms))
        return CTL_MISUSED;

    wsn_error err;
    g_autoptr(wsn_broker) broker = NULL;
    wsn_registration made;
    if (ctl_connect(&connection, (wsn_options){ 0 }, &broker, &err) ||
        wsn_register(broker, &options, &made, &err))
        return ctl_fail(&err);
    ctl_say("%s %s", made.id, made.publish_url);
    return CTL_OK;
}

static int change(const ctl_command *command, char **arguments, bool renews)
{
    g_auto(ctl_connection) connection;
    ctl_connection_init(&connection);
    g_autofree char *lease = NULL;
    const GOptionEntry entries[] = { lease_option(&lease), { 0 } };
    const GOptionEntry *tables[] = { connection.entries, renews ? entries : NULL, NULL };
    g_auto(GStrv) id = ctl_parse(command, arguments, tables, 1, 1);
    int64_t lease_ms = 0;
    if (!id || !read_lease(command, lease, &lease_ms))
        return CTL_MISUSED;

    wsn_error err;
    g_autoptr(wsn_broker) broker = NULL;
    if (ctl_connect(&connection, (wsn_options){ 0 }, &broker, &err) ||
        (renews ? wsn_renew(broker, *id, lease_ms, &err) : wsn_unregister(broker, *id, &err)))
        return ctl_fail(&err);
    return CTL_OK;
}

static int run_renew(const ctl_command *command, char **arguments)
{
    return change(command, arguments, true);
}

static int run_unregister(const ctl_command *command, char **arguments)
{
    return change(command, arguments, false);
}

const ctl_command ctl_register = {
    "register",
    "[NAME=VALUE...]",
    "Register a publisher with attributes, and print its id and the URL for it to publish to",
    "  wsnctl register room=302 --topic heat --lease 10m",
    run_register,
};

const ctl_command ctl_renew = {
    "renew",
    "ID",
    "Extend a publisher's registration, by the id that register or lookup has printed",
    "  wsnctl renew \"$id\" --lease 10m",
    run_renew,
};

const ctl_command ctl_unregister = {
    "unregister",
    "ID",
    "End a publisher's registration, by the id that register has printed",
    "  wsnctl unregister \"$id\"",
    run_unregister,
};
