#include "cmd/wsnd/arguments.h"

#include <stdio.h>
#include <string.h>

#include "config/settings.h"

static void describe_fields(GString *out, const char *prefix, const wsn_field *table)
{
    for (const wsn_field *field = table; field->key; field++) {
        g_autofree char *key =
            g_strconcat(prefix, field->key, *field->fallback ? " = " : "", field->fallback, NULL);
        g_string_append_printf(out, "  %-40s %s\n", key, field->help);
    }
}

static char *describe_settings(void)
{
    GString *out =
        g_string_new("Settings, with their defaults. They come from notification.cfg, "
                     "then from variables\nsuch as WSND_DELIVERY_BATCH, then from --set.\n");
    describe_fields(out, "", wsn_broker_fields);
    g_string_append_printf(out, "  %-40s %s\n", "prefix.NAME",
                           "the namespace of a topic prefix that clients do not declare");
    g_string_append(out, "\nFor every realm, or as realm.NAME.KEY for one:\n");
    describe_fields(out, "", wsn_realm_fields);
    describe_fields(out, "realm.NAME.", wsn_own_realm_fields);
    g_string_append(out, "\nSIGHUP reloads the conf folder. SIGTERM stops cleanly.");
    return g_string_free(out, false);
}

/* One list takes both options, so that the later one wins. */
static gboolean add_setting(const char *option, const char *value, void *settings,
                            GError **error G_GNUC_UNUSED)
{
    g_autofree char *setting =
        g_strconcat(strcmp(option, "--listen") == 0 ? "listen=" : "", value, NULL);
    g_strv_builder_add(settings, setting);
    return true;
}

/* libwsn reads WSN_MEMORY and URLs as something other than folders. */
static void settle_folders(wsnd_arguments *arguments)
{
    g_autofree char *conf = arguments->conf, *data = arguments->data;
    if (conf)
        arguments->conf =
            strstr(conf, "://") ? g_canonicalize_filename(conf, NULL) : g_strdup(conf);
    else
        arguments->conf = g_file_test("conf", G_FILE_TEST_EXISTS) ? g_strdup("conf") : NULL;
    arguments->data = g_strdup(!data ? "data" : strcmp(data, WSN_MEMORY) ? data : "./" WSN_MEMORY);
}

bool wsnd_arguments_parse(wsnd_arguments *arguments, char **argv)
{
    const GOptionEntry entries[] = {
        { "conf", 0, 0, G_OPTION_ARG_FILENAME, &arguments->conf,
          "The configuration folder (./conf)", "DIR" },
        { "data", 0, 0, G_OPTION_ARG_FILENAME, &arguments->data,
          "The folder of the store, made if need be (./data)", "DIR" },
        { "listen", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_setting,
          "The same as --set listen=HOST:PORT", "HOST:PORT" },
        { "set", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_setting,
          "Override a setting; may be repeated", "KEY=VALUE" },
        { "check", 0, 0, G_OPTION_ARG_NONE, &arguments->checks,
          "Report every fault of the configuration, and exit", NULL },
        { "version", 0, 0, G_OPTION_ARG_NONE, &arguments->shows_version, "Print the version",
          NULL },
        { 0 },
    };
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    GOptionGroup *group = g_option_group_new("wsnd", "", "", settings, NULL);
    g_option_group_add_entries(group, entries);

    g_autofree char *description = describe_settings();
    g_autoptr(GOptionContext) context = g_option_context_new("- a WS-Notification 1.3 broker");
    g_option_context_set_main_group(context, group);
    g_option_context_set_description(context, description);

    g_auto(GStrv) rest = g_strdupv(argv);
    g_autoptr(GError) error = NULL;
    if (g_option_context_parse_strv(context, &rest, &error) && g_strv_length(rest) > 1)
        g_set_error(&error, G_OPTION_ERROR, 0, "%s is not an option", rest[1]);
    if (error) {
        fprintf(stderr, "wsnd: %s; see wsnd --help\n", error->message);
        return false;
    }
    arguments->settings = g_strv_builder_end(settings);
    settle_folders(arguments);
    return true;
}

void wsnd_arguments_clear(wsnd_arguments *arguments)
{
    g_free(arguments->conf);
    g_free(arguments->data);
    g_strfreev(arguments->settings);
}
