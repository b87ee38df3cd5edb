#include <stdio.h>
#include <unistd.h>

#include "admin/admin.h"
#include "cmd/wsnctl/command.h"
#include "config/config.h"
#include "store/archive.h"

static wsn_status load_config(const char *folder, const char *uri, wsn_config **out, wsn_error *err)
{
    g_autofree char *setting = uri ? g_strconcat("store=", uri, NULL) : NULL;
    g_autoptr(wsn_findings) findings = wsn_findings_new();
    wsn_config_source source = {
        .folder = folder || !g_file_test("conf", G_FILE_TEST_IS_DIR) ? folder : "conf",
        .environment = (const char *const *)environ,
        .overrides = (const char *const[]){ setting, NULL },
        .kernel_topics = wsn_admin_event_topics,
    };
    *out = wsn_config_load(&source, findings);
    return wsn_findings_report(findings, &(wsn_log){ 0 }, err);
}

static bool show_progress(void *realm, int64_t done, int64_t total)
{
    fprintf(stderr, "%s: %d%%\r", (const char *)realm, (int)(100 * done / MAX(total, 1)));
    return true;
}

static wsn_status copy_realm(const wsn_realm_config *realm, const char *data, wsn_error *err)
{
    wsn_store_options from = { .location = "sqlite", .data_folder = data, .realm = realm->name };
    wsn_store_options to = { .location = realm->options.store, .realm = realm->name };
    wsn_progress progress = { isatty(STDERR_FILENO) ? show_progress : NULL, realm->name };
    if (wsn_store_copy(&from, &to, progress, err) != WSN_OK)
        return wsn_error_prefix(err, "the realm %s is not copied: ", realm->name);
    printf("copied the realm %s\n", realm->name);
    return WSN_OK;
}

/* A realm that fails does not keep the others back, so a second run can finish the job. */
static int copy_realms(const ctl_command *command, const wsn_config *config, const char *only,
                       const char *data)
{
    int status = CTL_OK;
    size_t tried = 0;
    for (size_t i = 0; i < config->realms->len; i++) {
        const wsn_realm_config *realm = config->realms->pdata[i];
        if (!wsn_store_is_postgresql(realm->options.store) ||
            (only && !g_str_equal(only, realm->name)))
            continue;
        tried++;
        wsn_error err;
        if (copy_realm(realm, data, &err) != WSN_OK)
            status = ctl_fail(&err);
    }
    if (tried > 0)
        return status;
    return ctl_misused(command,
                       "no realm%s%s has a PostgreSQL store: name its postgresql:// URI, here or "
                       "as `store` in notification.cfg",
                       only ? " called " : "", only ? only : "");
}

static int run(const ctl_command *command, char **arguments)
{
    g_autofree char *conf = NULL, *data = NULL, *realm = NULL;
    const GOptionEntry entries[] = {
        { "conf", 0, 0, G_OPTION_ARG_FILENAME, &conf, "The configuration folder (./conf)", "DIR" },
        { "data", 0, 0, G_OPTION_ARG_FILENAME, &data, "The data folder (./data)", "DIR" },
        { "realm", 0, 0, G_OPTION_ARG_STRING, &realm, "Only this realm", "NAME" },
        { 0 },
    };
    g_auto(GStrv) operands =
        ctl_parse(command, arguments, (const GOptionEntry *[]){ entries, NULL }, 1, 2);
    if (!operands)
        return CTL_MISUSED;
    if (!g_str_equal(operands[0], "copy"))
        return ctl_misused(command, "write wsnctl store %s", command->operands);

    wsn_error err;
    g_autoptr(wsn_config) config = NULL;
    if (load_config(conf, operands[1], &config, &err) != WSN_OK)
        return ctl_fail(&err);
    return copy_realms(command, config, realm, data ? data : "data");
}

const ctl_command ctl_store = {
    "store",
    "copy [URI]",
    "Copy a stopped broker's SQLite stores into PostgreSQL, at URI or as `store` says",
    "  wsnctl store copy --conf /etc/wsnd --data /var/lib/wsnd\n"
    "  wsnctl store copy postgresql://wsnd@db.example.org/wsnd --realm business",
    run,
};
